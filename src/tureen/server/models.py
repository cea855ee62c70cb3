"""Several translators that act as one, each request going to the first that has its languages."""

from collections.abc import Iterable, Sequence
from typing import Any

from tureen.errors import LanguageError
from tureen.text.languages import identify, language_name
from tureen.translation.results import Detection
from tureen.translation.routing import prose
from tureen.translation.translator import Format, Translation, Translator

_PLAUSIBLE = 5.0  # nats by which a model's language may trail the likeliest of all models'
_LISTED = 12
_WARM_UP = "Hello 🙂, order 1 is *here*. Thanks."


class Models:
    """Has the methods of `Translator`, but takes only plain language codes."""

    def __init__(self, translators: Iterable[Translator]) -> None:
        self._languages = {
            translator: {code for pair in translator.directions for code in pair}
            for translator in translators
        }
        self._pairs = {translator: set(translator.directions) for translator in self._languages}
        self.directions = tuple(sorted(set().union(*self._pairs.values())))
        self.context_turns = max(translator.context_turns for translator in self._languages)

    def warm_up(self) -> None:
        """Load what is otherwise loaded on first use, so that no request waits for it."""
        identify("")
        for translator in self._languages:
            translator.detect(_WARM_UP)
            translator.translate(_WARM_UP, *translator.directions[0])

    def detect(self, text: str, format: Format = "text") -> Detection:
        # A model judges its own languages best, so the general identifier only picks the judge.
        judges = list(self._languages)
        if not all(self._languages[judges[0]] >= codes for codes in self._languages.values()):
            scores = identify(prose(text, format))
            lowest = min(scores.values())
            best = {
                judge: max(scores.get(code, lowest) for code in codes)
                for judge, codes in self._languages.items()
            }
            judges = [judge for judge in judges if best[judge] >= max(best.values()) - _PLAUSIBLE]
        return judges[0].detect(text, format)

    def translate(
        self, text: str, source: str | None, target: str | None, format: Format, **options: Any
    ) -> Translation:
        return self.translate_batch([text], source, target, format, **options)[0]

    def translate_batch(
        self,
        texts: Sequence[str],
        source: str | None,
        target: str | None,
        format: Format,
        **options: Any,
    ) -> list[Translation]:
        able = self._able(source, target)
        if not able:
            raise self._unsupported(source, target)
        groups: dict[Translator, list[int]] = {}
        for index, text in enumerate(texts):
            chosen = able
            if source is None and len(able) > 1:
                chosen = self._able(self.detect(text, format).language, target) or able
            groups.setdefault(chosen[0], []).append(index)
        results: dict[int, Translation] = {}
        for translator, indexes in groups.items():
            group = [texts[index] for index in indexes]
            translations = translator.translate_batch(group, source, target, format, **options)
            results.update(zip(indexes, translations, strict=True))
        return [results[index] for index in range(len(texts))]

    def _able(self, source: str | None, target: str | None) -> list[Translator]:
        """The translators that have a direction. None stands for any language."""
        if source and source == target:
            return [translator for translator, codes in self._languages.items() if source in codes]
        return [
            translator
            for translator, pairs in self._pairs.items()
            if (source, target) in pairs
            or any(source in (None, start) and target in (None, end) for start, end in pairs)
        ]

    def _unsupported(self, source: str | None, target: str | None) -> LanguageError:
        wanted = [
            f"{word} {language_name(code)}"
            for word, code in (("from", source), ("into", target))
            if code is not None
        ]
        offer = ", ".join(f"{start}->{end}" for start, end in self.directions[:_LISTED])
        more = " and more" if len(self.directions) > _LISTED else ""
        return LanguageError(
            f"this server does not translate {' '.join(wanted)}; it has {offer}{more}"
        )
