"""A language's trigrams for one sentence, whose tokens are columns of its shortlist.

A drafter fills all places at once, so no token knows what was written beside it. Trigrams do.
"""

from functools import cached_property

import numpy as np

from tureen.decoding.protocols import Ids, Logprobs
from tureen.text.subwords import START
from tureen.text.trigrams import STEPS_PER_NAT, Trigrams


class Fluency:
    def __init__(self, trigrams: Trigrams, shortlist: Ids) -> None:
        self._trigrams, self._shortlist, self._id = trigrams, shortlist, shortlist.item
        self._scores: dict[tuple[int, ...], float] = {}

    def of_last(self, tokens: tuple[int, ...]) -> float:
        """The score of a sentence's latest token."""
        if (score := self._scores.get(last := tokens[-3:])) is None:
            pieces = map(self._id, (START, START, *last)[-3:])
            score = self._scores[last] = self._trigrams.score(*pieces)
        return score

    def add_to(self, logits: Logprobs, first: int, second: int, weight: float) -> None:
        """Add each token's score after two others, less what all share. It spoils START's."""
        trigrams, step = self._trigrams, np.float32(weight / STEPS_PER_NAT)
        for row in trigrams.rows(self._id(first), self._id(second)):
            columns = self._columns.take(trigrams.pieces[row], mode="clip")
            logits[columns] += trigrams.gains[row] * step

    @cached_property
    def _columns(self) -> Ids:
        """By piece; START for those that the shortlist lacks."""
        columns = np.full(self._shortlist[-1] + 2, START)
        columns[self._shortlist] = np.arange(len(self._shortlist))
        return columns
