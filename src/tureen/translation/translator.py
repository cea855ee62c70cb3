"""The way of a message: route, split, protect, translate, verify, restore."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from tureen.errors import InputError
from tureen.translation.assembly import Job
from tureen.translation.engine import Engine, Formality
from tureen.translation.glossary import Glossary, Memory
from tureen.translation.loading import load_engine
from tureen.translation.message import Format, Splitter
from tureen.translation.results import Detection, Translation
from tureen.translation.routing import Router, prose
from tureen.translation.safeguards import translate_safely
from tureen.translation.settings import Settings

__all__ = ["Format", "Translation", "Translator"]

FORMATS = ("text", "html")
FORMALITIES = ("formal", "informal")
MAX_ALTERNATIVES = 10
_PATH = (str, os.PathLike)


class Translator:
    """Translates whole messages. Several threads may use one translator at once.

    `model` is a model folder, a Hugging Face folder or hub id, or None for the bundled model.
    `ensemble` has further model folders, whose probabilities are averaged with its own.
    `scorer` is a model folder that scores the drafts in place of its own decoder.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Engine | None = None,
        decoder: str | None = None,
        threads: int = 1,
        *,
        candidates: int | None = None,
        margin: float | None = None,
        device: str = "cpu",
        backend: str = "onnx",
        ensemble: Sequence[str | os.PathLike[str]] = (),
        scorer: str | os.PathLike[str] | None = None,
        formality: Formality = "formal",
        glossary: Glossary | str | os.PathLike[str] | None = None,
        memory: Memory | str | os.PathLike[str] | None = None,
    ) -> None:
        if isinstance(ensemble, _PATH):
            raise TypeError("ensemble is a list of model folders, not one folder")
        settings = Settings(
            decoder=decoder,
            candidates=candidates,
            margin=margin,
            threads=threads,
            device=device,
            backend=backend,
            ensemble=tuple(Path(folder).expanduser() for folder in ensemble),
            scorer=Path(scorer).expanduser() if scorer else None,
        )
        _choose("formality", formality, FORMALITIES)
        self._formality = formality
        self._glossary = Glossary.read(glossary) if isinstance(glossary, _PATH) else glossary
        self._memory = Memory.read(memory) if isinstance(memory, _PATH) else memory
        if model is None or isinstance(model, _PATH):
            model = load_engine(model, settings)
        self._engine = model
        self._router = Router(model)

    @property
    def directions(self) -> tuple[tuple[str, str], ...]:
        """The (source, target) language codes that the model translates."""
        return self._router.directions

    @property
    def context_turns(self) -> int:
        """How many earlier turns the model reads; 0 if none."""
        return self._engine.context_turns

    def detect(self, text: str, format: Format = "text") -> Detection:
        """The language of a text, which may be one that the model does not cover."""
        _choose("format", format, FORMATS)
        return self._router.detect(text, format)

    def translate(
        self,
        text: str,
        source: str | None = None,
        target: str | None = None,
        format: Format = "text",
        *,
        formality: Formality | None = None,
        glossary: Glossary | None = None,
        context: Sequence[str] = (),
        alternatives: int = 0,
        explain: bool = False,
        strict: bool = True,
    ) -> Translation:
        """Translate one message. Languages left out are detected.

        `formality` and `glossary` replace the translator's own. `context` is earlier turns in the
        source language. A message found to be in a language that the model does not cover raises
        LanguageError; without `strict` it comes back unchanged, with a confidence of 0.
        """
        return self.translate_batch(
            [text],
            source,
            target,
            format,
            formality=formality,
            glossary=glossary,
            context=context,
            alternatives=alternatives,
            explain=explain,
            strict=strict,
        )[0]

    def translate_batch(
        self,
        texts: Iterable[str],
        source: str | None = None,
        target: str | None = None,
        format: Format = "text",
        *,
        formality: Formality | None = None,
        glossary: Glossary | None = None,
        context: Sequence[str] = (),
        alternatives: int = 0,
        explain: bool = False,
        strict: bool = True,
    ) -> list[Translation]:
        """What `translate` gives for each text, in order and faster."""
        engine, router = self._engine, self._router
        formality = formality or self._formality
        glossary = self._glossary if glossary is None else glossary
        _choose("format", format, FORMATS)
        _choose("formality", formality, FORMALITIES)
        if not 0 <= alternatives <= MAX_ALTERNATIVES:
            raise InputError(f"alternatives must be 0 to {MAX_ALTERNATIVES}, got {alternatives}")
        if isinstance(texts, str) or isinstance(context, str):
            raise TypeError("texts and context are lists of strings, not one string")
        source, target = router.check(source, target)
        turns = context[-engine.context_turns :] if engine.context_turns else ()
        earlier = tuple(filter(None, (prose(turn, "text") for turn in turns)))

        jobs = []
        for text in texts:
            language = source or router.source_for(text, format, target)
            if not router.covers(language, target):
                if strict:
                    raise router.refusal(language)
                jobs.append(Job([text], language, language, confidence=0.0))
                continue
            into = target or router.target_for(language)
            splitter = Splitter(
                engine=engine,
                source=language,
                format=format,
                terms=glossary.index(language, into, engine) if glossary else None,
                memory=self._memory.index(language, into, engine) if self._memory else None,
            )
            parts = [text] if language == into else splitter.split(text)
            jobs.append(Job(parts, language, into, formality, earlier))

        requests = [request for job in jobs for request in job.requests]
        outcomes = iter(translate_safely(engine, requests, explain=explain))
        return [job.finish(outcomes, engine, alternatives, explain) for job in jobs]


def _choose(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be {' or '.join(choices)}, got {value!r}")
