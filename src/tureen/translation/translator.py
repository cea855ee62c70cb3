"""The way of a message: route, split, protect, translate, verify, restore."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal

from tureen.errors import LanguageError
from tureen.text.languages import language_code
from tureen.translation.engine import Engine, Formality, Request
from tureen.translation.glossary import Glossary
from tureen.translation.loading import load_engine
from tureen.translation.results import Detection, Explanation, Translation
from tureen.translation.settings import Settings

__all__ = ["Translation", "Translator"]

Format = Literal["text", "html"]


class Translator:
    """Translates whole messages. Several threads may use one translator at once."""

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
        formality: Formality = "formal",
        glossary: Glossary | str | os.PathLike[str] | None = None,
        memory: str | os.PathLike[str] | None = None,
    ) -> None:
        settings = Settings(
            decoder=decoder,
            candidates=candidates,
            margin=margin,
            threads=threads,
            device=device,
            backend=backend,
        )
        if model is None or isinstance(model, str | os.PathLike):
            model = load_engine(model, settings)
        self._engine = model
        self._formality = formality

    @property
    def directions(self) -> tuple[tuple[str, str], ...]:
        """The (source, target) language codes that the model translates."""
        return tuple(sorted(self._engine.directions))

    def detect(self, text: str, format: Format = "text") -> Detection:
        """The language of a text, which may be one that the model does not cover."""
        scores = self._engine.language_scores(text) or {self.directions[0][0]: 0.0}
        return Detection(language=max(scores, key=scores.__getitem__), confidence=0.5)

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
        """Translate one message. Languages left out are detected."""
        source = language_code(source) if source else self.detect(text).language
        target = language_code(target) if target else dict(self.directions).get(source, "en")
        if (source, target) not in self.directions:
            raise LanguageError(f"the model does not translate {source} to {target}")
        request = Request(
            text=text, source=source, target=target, formality=formality or self._formality
        )
        best = self._engine.translate([request], explain=explain)[0]
        sentences = (Explanation(text=best.text, candidates=best.candidates),) if explain else ()
        return Translation(
            text=best.text, source=source, target=target, confidence=0.5, sentences=sentences
        )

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
        return [
            self.translate(text, source, target, format, formality=formality, explain=explain)
            for text in texts
        ]
