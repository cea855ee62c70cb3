"""Joins the translated sentences of a message and its finished text into a result."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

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
        done = {request.text: next(outcomes) for request in self.requests}
        texts, confidences = [], []
        for sentence in self._sentences:
            outcome = sentence.outcome(done)
            texts.append(sentence.finish(outcome.text, done, self._target))
            confidences.append(outcome.confidence)
        return Translation(
            text=self._joined(texts),
            source=self._source,
            target=self._target,
            confidence=min(confidences, default=self._confidence),
            alternatives=self._variants(texts, done, engine, alternatives) if alternatives else (),
            sentences=tuple(self._explanations(texts, done)) if explain else (),
        )

    def _explanations(self, texts: list[str], done: Mapping[str, Outcome]) -> Iterator[Explanation]:
        for sentence, text in zip(self._sentences, texts, strict=True):
            drafts = done[sentence.texts[0]].candidates
            finished = tuple(sentence.finish(draft, done, self._target) for draft in drafts)
            yield Explanation(text=text, candidates=finished)

    def _variants(
        self, texts: list[str], done: Mapping[str, Outcome], engine: Engine, count: int
    ) -> tuple[str, ...]:
        """The message with each sentence's second translation, then each one's third, and so on."""
        requests = {request.text: request for request in self.requests}
        choices = []
        for sentence, text in zip(self._sentences, texts, strict=True):
            found = safe_alternatives(engine, requests[sentence.texts[0]], count + 1)
            finished = (sentence.finish(other, done, self._target) for other in found)
            choices.append(list(dict.fromkeys([text, *finished])))
        return tuple(
            self._joined([options[rank if rank < len(options) else 0] for options in choices])
            for rank in range(1, min(max(map(len, choices), default=0), count + 1))
        )

    def _joined(self, sentences: Sequence[str]) -> str:
        translated = iter(sentences)
        return "".join(
            [part if isinstance(part, str) else next(translated) for part in self._parts]
        )
