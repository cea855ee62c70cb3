"""Tureen's own route: one turn of a conversation."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field
from typing_extensions import TypedDict

from tureen.server.api import Api, Call
from tureen.server.jobs import Say
from tureen.server.parameters import Language, unless_auto
from tureen.translation.conversation import Turn
from tureen.translation.engine import Formality
from tureen.translation.results import LOW_CONFIDENCE
from tureen.translation.translator import MAX_ALTERNATIVES, Format

api = Api(
    name="Conversation",
    description="A chat in two languages. The client keeps the history, so any replica can answer.",
)

MAX_TURNS = 1000
MAX_SPEAKERS = 100

Speaker = Annotated[str, Field(max_length=200)]


def _few_speakers(languages: object) -> object:
    """Pydantic would check every item of a table before its length."""
    if isinstance(languages, dict) and len(languages) > MAX_SPEAKERS:
        raise ValueError(f"should have at most {MAX_SPEAKERS} speakers")
    return languages


class EarlierTurn(BaseModel):
    """An earlier reply of this route will do."""

    speaker: Speaker
    text: str
    translation: str | None = None
    source: Language | None = None


class TurnParameters(BaseModel):
    speaker: Speaker = Field(description="Any name.", examples=["customer"])
    text: str = Field(examples=["Wo ist mein Paket?"])
    history: list[EarlierTurn] = Field(
        [], description="Earlier turns, the oldest first.", max_length=MAX_TURNS, fail_fast=True
    )
    languages: Annotated[dict[Speaker, Language], BeforeValidator(_few_speakers)] = Field(
        {},
        description="Speakers' languages. The rest are learnt from what they write.",
        examples=[{"agent": "en"}],
    )
    source: Language | None = Field(None, description="Overrides the speaker's language.")
    target: Language | None = Field(None, description="Overrides the listeners' language.")
    format: Format = "text"
    formality: Formality | None = Field(None, description="Sie or du.")
    glossary_id: str | None = Field(None, description="A stored glossary; used in both directions.")
    alternatives: int = Field(0, ge=0, le=MAX_ALTERNATIVES)
    explain: bool = Field(False, description="Whether to fill in `sentences`.")


class Explained(TypedDict):
    text: str
    candidates: Annotated[list[str], Field(description="The drafts that were fused.")]


class TranslatedTurn(TypedDict):
    speaker: str
    text: str
    translation: str
    source: str
    target: str
    confidence: Annotated[float, Field(description="0 to 1, that of the weakest sentence.")]
    low_confidence: Annotated[bool, Field(description="Whether someone should check it.")]
    alternatives: list[str]
    sentences: list[Explained]
    languages: Annotated[dict[str, str], Field(description="As given or learnt so far.")]
    milliseconds: Annotated[float, Field(description="Spent translating, without any waiting.")]


@api.route("POST", "/conversation")
async def say(call: Call, given: TurnParameters) -> TranslatedTurn:
    """Translate a turn from its speaker's language into that of the others.

    Append the reply to `history` for the next turn.
    """
    service = call.service
    history = [Turn(t.speaker, t.text, t.translation or "", t.source) for t in given.history]
    job = Say(
        speaker=given.speaker,
        text=given.text,
        history=history,
        languages=given.languages,
        source=unless_auto(given.source),
        target=unless_auto(given.target),
        format=given.format,
        formality=given.formality,
        glossaries=await service.find_glossaries([given.glossary_id] if given.glossary_id else []),
        alternatives=given.alternatives,
        explain=given.explain,
    )
    context = [text for turn in history for text in (turn.text, turn.translation)]
    result, languages, seconds = await service.run(job, [job.text], context, job.alternatives)
    service.count([job.text], [result])
    return {
        "speaker": given.speaker,
        "text": given.text,
        "translation": result.text,
        "source": result.source,
        "target": result.target,
        "confidence": round(result.confidence, 4),
        "low_confidence": result.confidence < LOW_CONFIDENCE,
        "alternatives": list(result.alternatives),
        "sentences": [{"text": s.text, "candidates": list(s.candidates)} for s in result.sentences],
        "languages": dict(languages),
        "milliseconds": round(1000 * seconds, 1),
    }
