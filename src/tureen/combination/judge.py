"""A model folder as the judge of other systems' translations."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tureen.combination.rerank import Scorer
from tureen.decoding.fusion import Candidate
from tureen.errors import LanguageError
from tureen.text.normalization import plain_characters
from tureen.text.sentences import bare_sentences, halve
from tureen.translation.engine import Request
from tureen.translation.own_engine import OwnEngine
from tureen.translation.settings import Settings

_Piece = tuple[str, str]  # of a source and of its translation


class Judge:
    """Scores translations from `source` to `target` by forced decoding."""

    def __init__(self, folder: Path, source: str, target: str, threads: int = 1) -> None:
        self._engine = OwnEngine(folder, Settings(decoder="greedy", threads=threads))
        self._forward, self._backward = (source, target), (target, source)
        self._folder = folder
        if not {self._forward, self._backward} & {*self._engine.directions}:
            raise LanguageError(f"{folder}: does not translate between {source} and {target}")

    def scorers(self, name: str) -> dict[str, Scorer]:
        """For `rerank`: log P(hypothesis | source) as NAME, and the reverse as NAME:t2s.

        A right-to-left model gives no NAME:t2s, and any model only the ways that it translates.
        """
        found: dict[str, Scorer] = {}
        if self._forward in self._engine.directions:
            found[name] = lambda sources, texts: self._totals(self._forward, sources, texts)
        if self._backward in self._engine.directions and not self._engine.right_to_left:
            found[f"{name}:t2s"] = lambda sources, texts: self._totals(
                self._backward, texts, sources
            )
        return found

    def token_scores(self, sources: Sequence[str], texts: Sequence[str]) -> list[Candidate[str]]:
        """For `soups`: each hypothesis in the model's subwords, with their log-probabilities."""
        if self._forward not in self._engine.directions:
            raise LanguageError(f"{self._folder}: does not translate {' to '.join(self._forward)}")
        return self._scored(self._forward, sources, texts)

    def _totals(
        self, way: tuple[str, str], sources: Sequence[str], texts: Sequence[str]
    ) -> list[float]:
        return [sum(c.logprobs) + c.eos_logprob for c in self._scored(way, sources, texts)]

    def _scored(
        self, way: tuple[str, str], sources: Sequence[str], texts: Sequence[str]
    ) -> list[Candidate[str]]:
        lines = [list(self._pieces(way, *pair)) for pair in zip(sources, texts, strict=True)]
        distinct = list(dict.fromkeys(piece for line in lines for piece in line))
        requests = [Request(text=source, source=way[0], target=way[1]) for source, _ in distinct]
        scores = self._engine.score(requests, [text for _, text in distinct])
        known = dict(zip(distinct, scores, strict=True))
        return [
            Candidate(
                [token for _, text in line for token in self._engine.subwords_of(text)],
                [logprob for piece in line for logprob in known[piece][:-1]],
                sum(known[piece][-1] for piece in line),
            )
            for line in lines
        ]

    def _pieces(self, way: tuple[str, str], source: str, text: str) -> Iterator[_Piece]:
        """Sentence by sentence, as the model translates, if both sides have equally many."""
        sides = [" ".join(plain_characters(side).split()) for side in (source, text)]
        sentences = [bare_sentences(*pair) for pair in zip(sides, way, strict=True)]
        if len(sentences[0]) != len(sentences[1]) or not all(sentences):
            sentences = [[side] for side in sides]
        for first, second in zip(*sentences, strict=True):
            yield from self._fitting(first, second)

    def _fitting(self, source: str, text: str) -> Iterator[_Piece]:
        """Halves of both sides, until they are short enough for the model."""
        if max(map(self._engine.count_subwords, (source, text))) <= self._engine.max_subwords:
            yield source, text
            return
        for halves in zip(_halves(source), _halves(text), strict=True):
            yield from self._fitting(*halves)


def _halves(text: str) -> tuple[str, str]:
    cut = halve(text) or len(text) // 2
    return text[:cut].rstrip(), text[cut:].lstrip()
