"""A chat between people who write different languages."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from tureen.errors import LanguageError
from tureen.text.languages import language_code, language_name
from tureen.translation.engine import Formality
from tureen.translation.glossary import Glossary
from tureen.translation.results import Translation
from tureen.translation.translator import Format, Translator

# Evidence is in nats. What earlier turns say about a speaker outweighs a turn of names or
# loanwords, but not a whole sentence in another language.
_MOST_REMEMBERED = 14.0
_MOST_IN_A_TURN = 30.0
_DIFFERENT = 3.0  # how strongly a new speaker is expected not to share the others' language
_TURNS_READ_AHEAD = 6


@dataclass(frozen=True)
class Turn:
    """Something that was said, with its translation and language if they are known."""

    speaker: str
    text: str
    translation: str = ""
    language: str | None = None
    target: str | None = None  # the language of the translation


class Conversation:
    """Translates each turn from its speaker's language into that of the others.

    `languages` gives speakers' languages; the rest are learnt from what they write. `history`
    takes up an earlier conversation without translating it again. For one thread at a time.
    """

    def __init__(
        self,
        translator: Translator,
        languages: Mapping[str, str] | None = None,
        *,
        formality: Formality | None = None,
        glossary: Glossary | None = None,
        history: Iterable[Turn] = (),
    ) -> None:
        self._translator, self._formality, self._glossary = translator, formality, glossary
        self._covered = sorted({code for pair in translator.directions for code in pair})
        self._given = {name: self._checked(code) for name, code in (languages or {}).items()}
        self._evidence: dict[str, dict[str, float]] = {}  # 0 for a speaker's likeliest language
        self.history = list(history)
        for turn in self.history:
            self.learn(turn.speaker, turn.text)

    @property
    def languages(self) -> dict[str, str]:
        """Each speaker's language, as given or as learnt so far."""
        return {name: _likeliest(known) for name, known in self._evidence.items()} | self._given

    def learn(self, speaker: str, text: str, format: Format = "text") -> None:
        """Learn a speaker's language from a text, without translating or remembering it."""
        if speaker and speaker not in self._given:
            self._weigh(speaker, self._translator.detect(text, format).probabilities)

    def say(
        self,
        speaker: str,
        text: str,
        format: Format = "text",
        *,
        source: str | None = None,
        target: str | None = None,
        alternatives: int = 0,
        explain: bool = False,
        strict: bool = True,
    ) -> Translation:
        """Translate a turn and remember it. The keywords are those of `Translator.translate`."""
        source, target = self._route(Turn(speaker, text, language=source, target=target), format)
        result = self._translator.translate(
            text,
            source,
            target,
            format,
            formality=self._formality,
            glossary=self._glossary,
            context=self._context(speaker, source),
            alternatives=alternatives,
            explain=explain,
            strict=strict,
        )
        self._remember(speaker, text, result)
        return result

    def say_all(
        self, turns: Sequence[Turn], format: Format = "text", *, strict: bool = True
    ) -> list[Translation]:
        """Translate a recorded conversation, in which later turns tell the language of a "Hi"."""
        for turn in reversed(turns[:_TURNS_READ_AHEAD]):
            self.learn(turn.speaker, turn.text, format)
        if self._translator.context_turns:  # each turn waits for the translations before it
            return [
                self.say(
                    t.speaker, t.text, format, source=t.language, target=t.target, strict=strict
                )
                for t in turns
            ]
        routes = [self._route(turn, format) for turn in turns]
        results = {}
        for route in dict.fromkeys(routes):
            batch = self._translator.translate_batch(
                [turn.text for turn, its in zip(turns, routes, strict=True) if its == route],
                *route,
                format,
                formality=self._formality,
                glossary=self._glossary,
                strict=strict,
            )
            results[route] = iter(batch)
        ordered = [next(results[route]) for route in routes]
        for turn, result in zip(turns, ordered, strict=True):
            self._remember(turn.speaker, turn.text, result)
        return ordered

    def _remember(self, speaker: str, text: str, result: Translation) -> None:
        self.history.append(Turn(speaker, text, result.text, result.source, result.target))

    def _route(self, turn: Turn, format: Format) -> tuple[str | None, str | None]:
        if turn.language:
            source: str | None = language_code(turn.language)
        else:
            source = self._source(turn.speaker, turn.text, format)
        return source, turn.target or self._target(turn.speaker, source)

    def _checked(self, language: str) -> str:
        code = language_code(language)
        if code not in self._covered:
            raise LanguageError(
                f"the model does not cover {language_name(code)}; it has {', '.join(self._covered)}"
            )
        return code

    def _source(self, speaker: str, text: str, format: Format) -> str | None:
        """The language of a turn; None if it is not covered, which the translator will report."""
        found = self._translator.detect(text, format)
        if found.language not in self._covered:
            return None
        if speaker in self._given:
            return self._given[speaker]
        if not speaker:  # nobody in particular, so there is nothing to learn
            return found.language
        self._weigh(speaker, found.probabilities)
        scores = dict(self._evidence.get(speaker) or dict.fromkeys(self._covered, 0.0))
        for code in set(self._others(speaker)):
            scores[code] -= _DIFFERENT
        return max(scores, key=lambda code: (scores[code], code == found.language))

    def _weigh(self, speaker: str, probabilities: Mapping[str, float]) -> None:
        if not probabilities or _likeliest(probabilities) not in self._covered:
            return
        known, floor = self._evidence.get(speaker, {}), math.exp(-_MOST_IN_A_TURN)
        scores = {
            code: known.get(code, 0.0) + math.log(max(probabilities.get(code, 0.0), floor))
            for code in self._covered
        }
        best = max(scores.values())
        self._evidence[speaker] = {c: max(s - best, -_MOST_REMEMBERED) for c, s in scores.items()}

    def _others(self, speaker: str) -> list[str]:
        return [code for name, code in self.languages.items() if name != speaker]

    def _target(self, speaker: str, source: str | None) -> str | None:
        """The first other language among the listeners; None leaves it to the translator."""
        others = self._others(speaker) if source and len(self._covered) > 2 else ()
        return next((code for code in others if code != source), None)

    def _context(self, speaker: str, source: str | None) -> list[str]:
        """The last turns in the source language: as they were written, or as we translated them."""
        turns, wanted = [], self._translator.context_turns
        for turn in self.history[-wanted:] if wanted else ():
            is_ours = turn.language == source if turn.language else turn.speaker == speaker
            turns.append(turn.text if is_ours else turn.translation)
        return list(filter(None, turns))


def _likeliest(scores: Mapping[str, float]) -> str:
    return max(scores, key=scores.__getitem__)
