"""Which segments may change places between two translations without breaking the sentence.

BLEU alone would allow far more: it rewards dropping a verb on which the systems disagree.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from tureen.combination.pool import Pool

_CLAUSE_ENDS = frozenset(",.;:!?，。；：！？")
_PUNCTUATION = _CLAUSE_ENDS | frozenset("\"'„“”‘’«»「」、-–—…")
_PAIRS = (
    "()",
    "[]",
    "{}",
    "<>",
    "«»",
    "»«",
    "（）",
    "《》",
    "「」",
    "【】",
    '""',
    "„“",
    "„”",
    "“”",
)
_PAIRED = re.compile(f"[{re.escape(''.join(_PAIRS))}]")
_NUMBER = re.compile(r"\d+")
_MAX_JOINED = 3  # neighbouring differences that one swap may cover
_MAX_BETWEEN = 2  # shared words between two such differences


class Span(NamedTuple):
    """Words `start` to `end` of a sentence, for which a donor has `donor_start` to `donor_end`."""

    start: int
    end: int
    donor_start: int
    donor_end: int

    def through(self, last: "Span") -> "Span":
        return Span(self.start, last.end, self.donor_start, last.donor_end)


class SwapRules:
    """The rules for one pool. Sentences are given in its codes."""

    def __init__(self, pool: Pool) -> None:
        self._words = pool.words
        self._clause_ends = {code for code, word in pool.words.items() if word in _CLAUSE_ENDS}
        self._without_punctuation = {
            ord(code): None for code, word in pool.words.items() if word in _PUNCTUATION
        }

    def spans(self, sentence: str, donor: str) -> Iterator[Span]:
        """A whole clause, punctuation alone, or words of a clause that both build alike.

        Where one has words that the other lacks, the clause's differences may depend on each
        other, as the two halves of a German verb do, so they are only taken together.
        """
        for differences in self._clauses(sentence, donor):
            yield differences[0].through(differences[-1])
            is_parallel = all(_is_alike(*self._sizes(d, sentence, donor)) for d in differences)
            for span in _runs(differences):
                sizes = self._sizes(span, sentence, donor)
                if sizes == (0, 0) or (is_parallel and _is_alike(*sizes)):
                    yield span

    def skeleton(self, sentence: str) -> tuple[object, ...]:
        """What a new sentence must share with one entry: its numbers, and what is left open."""
        text = " ".join([self._words[code] for code in sentence])
        unclosed: list[str] = []
        for mark in _PAIRED.findall(text):
            if unclosed and unclosed[-1] + mark in _PAIRS:
                unclosed.pop()
            else:
                unclosed.append(mark)
        return *_NUMBER.findall(text), "".join(unclosed), bool(text)

    def _clauses(self, sentence: str, donor: str) -> list[list[Span]]:
        """Where the two differ, grouped by the punctuation that both have."""
        clauses: list[list[Span]] = [[]]
        here = there = 0
        for start, donor_start, size in LCSseq.opcodes(sentence, donor).as_matching_blocks():
            if (start, donor_start) != (here, there):
                clauses[-1].append(Span(here, start, there, donor_start))
            here, there = start + size, donor_start + size
            if not self._clause_ends.isdisjoint(sentence[start:here]):
                clauses.append([])
        return [differences for differences in clauses if differences]

    def _sizes(self, span: Span, sentence: str, donor: str) -> tuple[int, int]:
        """The words that a swap takes out and puts in, not counting punctuation."""
        old = sentence[span.start : span.end].translate(self._without_punctuation)
        new = donor[span.donor_start : span.donor_end].translate(self._without_punctuation)
        return len(old), len(new)


def _is_alike(old: int, new: int) -> bool:
    return bool(old) == bool(new) and abs(old - new) <= 1


def _runs(differences: list[Span]) -> Iterator[Span]:
    """Each difference, alone and together with those close behind it."""
    for index, span in enumerate(differences):
        yield span
        for following in differences[index + 1 : index + _MAX_JOINED]:
            if following.start - span.end > _MAX_BETWEEN:
                break
            span = span.through(following)
            yield span
