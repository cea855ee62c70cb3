"""Joins the translated sentences of a message and its finished text into a result."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from tureen.translation.engine import Engine, Formality, Request
from tureen.translation.results import Explanation, Translation
from tureen.translation.safeguards import Outcome, safe_alternatives
from tureen.translation.sentence import Sentence


class Job:
    """A message on its way: `requests` go to the model, and `finish` takes their outcomes."""

    def __init__(
        self,
        parts: Iterable[str | Sentence],
        source: str,
        target: str,
        formality: Formality = "formal",
        context: tuple[str, ...] = (),
        confidence: float = 1.0,
    ) -> None:
        self._parts = list(parts)
        self._source, self._target, self._confidence = source, target, confidence
        self._sentences = [part for part in self._parts if isinstance(part, Sentence)]
        self.requests = [
            Request(text=text, source=source, target=target, formality=formality, context=context)
            for sentence in self._sentences
            for text in sentence.texts
        ]

    def finish(
        self, outcomes: Iterator[Outcome], engine: Engine, alternatives: int, explain: bool
    ) -> Translation:
        """Take this message's outcomes from the iterator, and build its translation."""
        own = {r.text: (r, o) for r, o in zip(self.requests, outcomes, strict=False)}
        phrases = {text: outcome.text for text, (_, outcome) in own.items()}
        wholes = [own[sentence.texts[0]] for sentence in self._sentences]
        texts = [s.finish(phrases[s.texts[0]], phrases) for s in self._sentences]
        text = self._joined(texts)

        explanations = [
            Explanation(
                text=final, candidates=tuple(sentence.finish(c, phrases) for c in best.candidates)
            )
            for sentence, final, (_, best) in zip(self._sentences, texts, wholes, strict=True)
            if explain
        ]
        others = []
        for sentence, final, (request, _) in zip(self._sentences, texts, wholes, strict=True):
            found = safe_alternatives(engine, request, alternatives + 1) if alternatives else ()
            finished = dict.fromkeys(sentence.finish(other, phrases) for other in found)
            others.append([other for other in finished if other != final])
        return Translation(
            text=text,
            source=self._source,
            target=self._target,
            confidence=min((best.confidence for _, best in wholes), default=self._confidence),
            alternatives=tuple(islice(self._variants(texts, others), alternatives)),
            sentences=tuple(explanations),
        )

    def _variants(self, texts: list[str], others: list[list[str]]) -> Iterator[str]:
        """The message with each sentence's second translation, then each one's third, and so on."""
        for rank in range(max(map(len, others), default=0)):
            yield self._joined(
                [o[rank] if rank < len(o) else text for text, o in zip(texts, others, strict=True)]
            )

    def _joined(self, sentences: Sequence[str]) -> str:
        translated = iter(sentences)
        return "".join(
            [part if isinstance(part, str) else next(translated) for part in self._parts]
        )
