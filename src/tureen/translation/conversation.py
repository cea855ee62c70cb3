"""A chat between people who write different languages."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tureen.translation.engine import Formality
from tureen.translation.glossary import Glossary
from tureen.translation.results import Translation
from tureen.translation.translator import Format, Translator


@dataclass(frozen=True)
class Turn:
    """Something that was said, with its translation and language if they are known."""

    speaker: str
    text: str
    translation: str = ""
    language: str | None = None


class Conversation:
    """Translates each turn from its speaker's language into that of the others."""

    def __init__(
        self,
        translator: Translator,
        languages: Mapping[str, str] | None = None,
        *,
        formality: Formality | None = None,
        glossary: Glossary | None = None,
        history: Iterable[Turn] = (),
    ) -> None:
        self._translator = translator
        self._formality = formality
        self.languages = dict(languages or {})
        self.history = list(history)

    def say(
        self,
        speaker: str,
        text: str,
        format: Format = "text",
        *,
        alternatives: int = 0,
        explain: bool = False,
    ) -> Translation:
        """Translate a turn and remember it."""
        result = self._translator.translate(
            text, self.languages.get(speaker), formality=self._formality, explain=explain
        )
        self.history.append(Turn(speaker, text, result.text, result.source))
        return result
