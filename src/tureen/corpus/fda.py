"""Feature decay (Biçici and Yuret 2011): picks the sentences that best cover a guide's n-grams.

An n-gram starts at a value of idf times its order, and loses half each time that it is picked. A
sentence is worth the values of its n-grams over its length. All values are kept as logarithms,
since half to the power of a count soon underflows.
"""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tureen.corpus.words import Words

Ngram = tuple[str, ...]

_MAX_ORDER = 3
_LOG_DECAY = math.log(0.5)
_XL_ROUNDS = 3


def ngrams(words: Words) -> Iterator[Ngram]:
    for order in range(1, _MAX_ORDER + 1):
        yield from zip(*(words[start:] for start in range(order)), strict=False)


class Features:
    """One language's wanted n-grams, and how rare each is in (a sample of) the pool."""

    def __init__(self, guide: Iterable[Words], pool: Sequence[Words]) -> None:
        self._counts = Counter(ngram for words in pool for ngram in ngrams(words))
        self._tokens = sum(map(len, pool)) + 1  # so that no idf is zero
        self.values = {ngram: self.value(ngram) for words in guide for ngram in ngrams(words)}

    def value(self, ngram: Ngram) -> float:
        return len(ngram) * math.log((self._tokens + 1) / max(1, self._counts[ngram]))

    def worth(self, words: Words) -> float:
        """A sentence's score before anything is picked."""
        values = self.values
        return sum([values.get(ngram, 0.0) for ngram in ngrams(words)]) / max(1, len(words))


@dataclass(frozen=True)
class FeatureDecay:
    sides: Sequence[Features]  # one for Mono-FDA, two for Bi-FDA
    enlarge: bool = False  # XL: what is picked joins the guide, in three rounds

    def picks(self, pool: Sequence[Sequence[Words]], count: int) -> list[int]:
        """The first `count` picks among sentences that are given by side. Those without a wanted
        n-gram are never picked.

        Scores only fall, so a heap of stale ones finds the best after a few rescorings.
        """
        run = _Run(self.sides, pool)
        rounds = _XL_ROUNDS if self.enlarge else 1
        for done in range(1, rounds + 1):
            run.pick_until(count * done // rounds)
            run.want_picked()
        return run.picked


class _Run:
    def __init__(self, sides: Sequence[Features], pool: Sequence[Sequence[Words]]) -> None:
        self.picked: list[int] = []
        self._log_values: list[float] = []  # by n-gram number
        self._is_wanted: list[bool] = []
        numbers: dict[tuple[int, Ngram], int] = {}
        self._sentences: list[list[tuple[int, float]]] = []  # n-gram numbers and log weights
        for sentence in pool:
            occurrences = []
            for side, (features, words) in enumerate(zip(sides, sentence, strict=True)):
                log_weight = -math.log(max(1, len(words)))
                for ngram in ngrams(words):
                    number = numbers.setdefault((side, ngram), len(numbers))
                    if number == len(self._log_values):
                        self._log_values.append(math.log(features.value(ngram)))
                        self._is_wanted.append(ngram in features.values)
                    occurrences.append((number, log_weight))
            self._sentences.append(occurrences)

    def pick_until(self, count: int) -> None:
        left = set(range(len(self._sentences))).difference(self.picked)
        wanted = {i: [o for o in self._sentences[i] if self._is_wanted[o[0]]] for i in left}
        heap = [(-self._score(found), index) for index, found in wanted.items() if found]
        heapq.heapify(heap)
        while heap and len(self.picked) < count:
            stale, index = heap[0]
            if (fresh := -self._score(wanted[index])) > stale:
                heapq.heapreplace(heap, (fresh, index))
                continue
            heapq.heappop(heap)
            self.picked.append(index)
            for number, _ in self._sentences[index]:
                self._log_values[number] += _LOG_DECAY

    def want_picked(self) -> None:
        for index in self.picked:
            for number, _ in self._sentences[index]:
                self._is_wanted[number] = True

    def _score(self, occurrences: Sequence[tuple[int, float]]) -> float:
        values = self._log_values
        terms = [values[number] + log_weight for number, log_weight in occurrences]
        most = max(terms)
        return most + math.log(sum([math.exp(term - most) for term in terms]))
