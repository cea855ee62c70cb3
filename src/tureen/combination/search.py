"""Hill climbing over segment swaps, towards the sentence whose n-grams are worth most."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tureen.combination.pool import ORDERS, Array, Pick, Pool
from tureen.combination.swaps import SwapRules

_REACH = max(ORDERS) - 1  # words on each side of a swap whose n-grams it changes
_MAX_PASSES = 8
_MAX_DONORS = 16
_MIN_GAIN = 1e-6


class _Swap(NamedTuple):
    """Replaces words `start` to `end` by `code`, which the entry `donor` has at `position`."""

    start: int
    end: int
    code: str
    donor: int
    position: int


def climb(pool: Pool, worth: Array, costs: Sequence[float]) -> list[Pick]:
    """The best sentence found, starting from the best entry.

    A sentence earns the `worth` of each of `pool.ngrams` that it has, and pays `costs[n - 1]`
    for every n-gram. Its numbers, brackets and quotation marks stay those of some entry.
    """
    columns, table = pool.ngrams
    totals = [
        earned - sum(cost * max(0, len(entry.code) - i) for i, cost in enumerate(costs))
        for earned, entry in zip(table @ worth, pool.entries, strict=True)
    ]
    ranked: dict[str, int] = {}
    for index in np.argsort(-np.array(totals), kind="stable").tolist():
        ranked.setdefault(pool.entries[index].code, index)
    donors = list(ranked.values())[:_MAX_DONORS]
    worths = dict(zip(columns, worth.tolist(), strict=True))
    rules = SwapRules(pool)
    allowed = {rules.skeleton(pool.entries[index].code) for index in donors}
    # A pair of quotation marks changes in two swaps, so the first try checks only its result.
    sentence = _Sentence(pool, rules, donors[0], worths, costs)
    sentence.improve(donors, None)
    if rules.skeleton(sentence.code) not in allowed:
        sentence = _Sentence(pool, rules, donors[0], worths, costs)
        sentence.improve(donors, allowed)
    return sentence.picks


class _Sentence:
    def __init__(
        self,
        pool: Pool,
        rules: SwapRules,
        index: int,
        worths: dict[tuple[str, int], float],
        costs: Sequence[float],
    ) -> None:
        self.pool, self.rules, self.worths = pool, rules, worths
        self.costs = [0.0, *costs]  # by an n-gram's length
        self.code = pool.entries[index].code
        self.picks = pool.whole(index)
        self.counts = Counter(_ngrams(self.code, 0, len(self.code)))

    def improve(self, donors: list[int], allowed: set[tuple[object, ...]] | None) -> None:
        """In each pass, make the swaps that gain most and do not touch each other."""
        for _ in range(_MAX_PASSES):
            gains = [(self._gain(swap), swap) for swap in self._swaps(donors)]
            made: list[_Swap] = []
            for gain, swap in sorted(gains, key=lambda pair: -pair[0]):
                if gain < _MIN_GAIN:
                    break
                if any(swap.start < o.end + _REACH and o.start < swap.end + _REACH for o in made):
                    continue
                shift = sum(len(o.code) - o.end + o.start for o in made if o.start < swap.start)
                moved = swap._replace(start=swap.start + shift, end=swap.end + shift)
                code = self.code[: moved.start] + swap.code + self.code[moved.end :]
                if allowed is not None and self.rules.skeleton(code) not in allowed:
                    continue
                if self._gain(moved) >= _MIN_GAIN:  # an earlier swap may have used its words
                    self._make(moved, code)
                    made.append(swap)
            if not made:
                return

    def _swaps(self, donors: list[int]) -> Iterator[_Swap]:
        seen = set()
        for donor in donors:
            other = self.pool.entries[donor].code
            for start, end, position, stop in self.rules.spans(self.code, other):
                key = (start, end, other[position:stop])
                if key not in seen:
                    seen.add(key)
                    yield _Swap(*key, donor, position)

    def _changes(self, swap: _Swap) -> tuple[list[str], list[str]]:
        """The n-grams that a swap removes and adds."""
        left = self.code[max(0, swap.start - _REACH) : swap.start]
        window = left + swap.code + self.code[swap.end : swap.end + _REACH]
        return (
            _ngrams(self.code, swap.start, swap.end),
            _ngrams(window, len(left), len(left) + len(swap.code)),
        )

    def _gain(self, swap: _Swap) -> float:
        removed, added = self._changes(swap)
        worth, counts, costs = self.worths.get, self.counts, self.costs
        changed: dict[str, int] = {}
        gain = 0.0
        for ngram in removed:
            changed[ngram] = count = changed.get(ngram, counts[ngram]) - 1
            gain -= worth((ngram, count), 0.0) - costs[len(ngram)]
        for ngram in added:
            count = changed[ngram] if ngram in changed else counts.get(ngram, 0)
            changed[ngram] = count + 1
            gain += worth((ngram, count), 0.0) - costs[len(ngram)]
        return gain

    def _make(self, swap: _Swap, code: str) -> None:
        removed, added = self._changes(swap)
        self.counts.subtract(removed)
        self.counts.update(added)
        self.code = code
        self.picks[swap.start : swap.end] = [
            (swap.donor, swap.position + i) for i in range(len(swap.code))
        ]


def _ngrams(code: str, start: int, end: int) -> list[str]:
    """The n-grams that overlap a span, or that cross it if it is empty."""
    size = len(code)
    return [
        code[i : i + n]
        for n in ORDERS
        for i in range(max(0, start - n + 1), min(end, size - n + 1))
    ]
