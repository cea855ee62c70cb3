"""DeepL's v2 routes for translating."""

from typing import Annotated, Literal, NotRequired

from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from tureen.errors import InputError
from tureen.server.api import Api, Call
from tureen.server.jobs import StoredGlossaries, Translate
from tureen.server.parameters import Language, OneOrMore, Texts, unless_auto
from tureen.server.xml_rules import XmlRules
from tureen.text.languages import language_name
from tureen.translation.engine import Formality

api = Api(
    name="DeepL",
    description="For clients and plug-ins that speak to version 2 of the DeepL API.",
    error_field="message",
)

_FORMALITIES: dict[str, Formality] = {"more": "formal", "less": "informal"}
_WITH_FORMALITY = ("de",)
# DeepL's clients refuse the plain codes of these targets. A model writes one form of each.
_VARIANTS = {
    "en": {"EN-GB": "British", "EN-US": "American"},
    "pt": {"PT-BR": "Brazilian", "PT-PT": "European"},
}
_NO_QUOTA = 10**12  # a client reads 0 or -1 as a quota that is used up
_MAX_GLOSSARY_IDS = 5

Names = Annotated[Texts, OneOrMore]


class DeepLParameters(BaseModel):
    text: Annotated[Texts, OneOrMore] = Field(examples=[["Where is my parcel?"]])
    target_lang: Language = Field(description="A code such as `DE` or `EN-US`.", examples=["DE"])
    source_lang: Language | None = Field(None, description="Detected for each text if left out.")
    formality: Literal["default", "more", "less", "prefer_more", "prefer_less"] = "default"
    context: str = Field("", description="Earlier text, for models that read it.")
    glossary_id: str | None = Field(None, description="Needs `source_lang`.")
    glossary_ids: Names = Field([], description="Up to 5; the first that has a term wins.")
    tag_handling: Literal["html", "xml"] | None = None
    ignore_tags: Names = Field([], description="Elements whose content is left alone.")
    splitting_tags: Names = Field([], description="Elements that a sentence never crosses.")
    non_splitting_tags: Names = Field([], description="Exceptions to `outline_detection`.")
    outline_detection: bool = Field(
        True, description="In XML, an element with no text beside it is a splitting one."
    )
    show_billed_characters: bool = False
    model_type: str | None = Field(None, description="Adds `model_type_used`; changes nothing.")


class LanguagesParameters(BaseModel):
    type: Literal["source", "target"] = "source"


class DeepLTranslation(TypedDict):
    detected_source_language: str
    text: str
    billed_characters: NotRequired[int]
    model_type_used: NotRequired[str]


class DeepLTranslations(TypedDict):
    translations: list[DeepLTranslation]


class DeepLLanguage(TypedDict):
    language: str
    name: str
    supports_formality: NotRequired[bool]


class Usage(TypedDict):
    character_count: int
    character_limit: int


@api.route("POST GET", "/v2/translate")
async def translate(call: Call, given: DeepLParameters) -> DeepLTranslations:
    """Translate a list of texts.

    Lines and formatting are always kept, so `split_sentences` and `preserve_formatting` are
    ignored. A lone text in a language that no model covers is refused; among others it comes back
    unchanged, with its language.
    """
    job = Translate(
        texts=given.text,
        source=unless_auto(given.source_lang),
        target=given.target_lang,
        format="html" if given.tag_handling else "text",
        formality=_formality(given),
        glossaries=await _glossaries(call, given),
        context=[given.context] if given.context else [],
        rules=_rules(given),
    )
    translations = []
    for text, result in zip(job.texts, await call.service.translate(job), strict=True):
        item = DeepLTranslation(detected_source_language=result.source.upper(), text=result.text)
        if given.show_billed_characters:
            item["billed_characters"] = len(text)
        if given.model_type:
            item["model_type_used"] = "latency_optimized"
        translations.append(item)
    return {"translations": translations}


@api.route("GET POST", "/v2/languages")
async def languages(call: Call, given: LanguagesParameters) -> list[DeepLLanguage]:
    """List the source or the target languages."""
    if given.type == "source":
        sources = sorted({source for source, _ in call.service.directions})
        return [{"language": code.upper(), "name": language_name(code)} for code in sources]
    return [
        {
            "language": label,
            "name": language_name(code) + (f" ({region})" if region else ""),
            "supports_formality": code in _WITH_FORMALITY,
        }
        for code in sorted({target for _, target in call.service.directions})
        for label, region in _VARIANTS.get(code, {code.upper(): ""}).items()
    ]


@api.route("GET POST", "/v2/usage")
async def usage(call: Call) -> Usage:
    """Count the characters translated since the server started. There is no quota."""
    return {"character_count": call.service.metrics.characters, "character_limit": _NO_QUOTA}


def _formality(given: DeepLParameters) -> Formality | None:
    if given.formality in _FORMALITIES and given.target_lang not in _WITH_FORMALITY:
        raise InputError(
            f"formality is not supported for {language_name(given.target_lang)}; "
            f"use prefer_{given.formality}"
        )
    return _FORMALITIES.get(given.formality.removeprefix("prefer_"))


async def _glossaries(call: Call, given: DeepLParameters) -> StoredGlossaries | None:
    ids = [given.glossary_id] if given.glossary_id else []
    ids += _split(given.glossary_ids)
    if len(ids) > _MAX_GLOSSARY_IDS:
        raise InputError(f"glossary_ids: the limit is {_MAX_GLOSSARY_IDS}")
    found = await call.service.find_glossaries(ids)
    if found and (found.source, found.target) != (given.source_lang, given.target_lang):
        raise InputError(
            f"the glossary needs source_lang {found.source.upper()} "
            f"and target_lang {found.target.upper()}"
        )
    return found


def _rules(given: DeepLParameters) -> XmlRules | None:
    if not given.tag_handling:
        return None
    return XmlRules(
        ignore=frozenset(_split(given.ignore_tags)),
        splitting=frozenset(_split(given.splitting_tags)),
        non_splitting=frozenset(_split(given.non_splitting_tags)),
        outline=given.tag_handling == "xml" and given.outline_detection,
    )


def _split(items: list[str]) -> list[str]:
    """In a form, a list is one field with commas."""
    return [name.strip() for item in items for name in item.split(",") if name.strip()]
