"""What workers do. Each job is a picklable function of the models."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, cast

from tureen.server.glossary_store import GlossaryStore
from tureen.server.models import Models
from tureen.server.xml_rules import XmlRules
from tureen.translation.conversation import Conversation, Turn
from tureen.translation.engine import Formality
from tureen.translation.glossary import Glossary
from tureen.translation.results import Detection
from tureen.translation.translator import Format, Translation, Translator


class StoredGlossaries(NamedTuple):
    """Names glossaries of one direction. They never change, so a worker may keep them."""

    database: Path
    ids: tuple[str, ...]
    source: str
    target: str


@lru_cache(maxsize=32)
def _glossary(stored: StoredGlossaries) -> Glossary:
    store = GlossaryStore(stored.database)
    entries = (entry for each in stored.ids for entry in store.entries(each))
    return Glossary(entries, stored.source, stored.target)


@dataclass(frozen=True)
class Detect:
    texts: Sequence[str]
    format: Format = "text"

    def __call__(self, models: Models) -> list[Detection]:
        return [models.detect(text, self.format) for text in self.texts]


@dataclass(frozen=True, kw_only=True)
class Translate:
    texts: Sequence[str]
    source: str | None
    target: str
    format: Format = "text"
    formality: Formality | None = None
    glossaries: StoredGlossaries | None = None
    context: Sequence[str] = ()
    alternatives: int = 0
    rules: XmlRules | None = None

    def __call__(self, models: Models) -> list[Translation]:
        results = models.translate_batch(
            [self.rules.mark(text) for text in self.texts] if self.rules else self.texts,
            self.source,
            self.target,
            self.format,
            formality=self.formality,
            glossary=_glossary(self.glossaries) if self.glossaries else None,
            context=self.context,
            alternatives=self.alternatives,
            # One text in an uncovered language must not cost a list its other translations.
            strict=len(self.texts) == 1,
        )
        return [self.rules.unmark(result) for result in results] if self.rules else results


@dataclass(frozen=True)
class TranslateAndDetect:
    translate: Translate

    def __call__(self, models: Models) -> tuple[list[Translation], list[Detection]]:
        job = self.translate
        return job(models), [] if job.source else Detect(job.texts, job.format)(models)


class Said(NamedTuple):
    translation: Translation
    languages: Mapping[str, str]
    seconds: float


@dataclass(frozen=True, kw_only=True)
class Say:
    speaker: str
    text: str
    history: Sequence[Turn] = ()
    languages: Mapping[str, str] = field(default_factory=dict)
    source: str | None = None
    target: str | None = None
    format: Format = "text"
    formality: Formality | None = None
    glossaries: StoredGlossaries | None = None
    alternatives: int = 0
    explain: bool = False

    def __call__(self, models: Models) -> Said:
        start = time.perf_counter()
        chat = Conversation(
            cast(Translator, models),
            self.languages,
            formality=self.formality,
            glossary=_glossary(self.glossaries) if self.glossaries else None,
            history=self.history,
        )
        result = chat.say(
            self.speaker,
            self.text,
            self.format,
            source=self.source,
            target=self.target,
            alternatives=self.alternatives,
            explain=self.explain,
        )
        return Said(result, chat.languages, time.perf_counter() - start)
