"""An n-gram language model with interpolated modified Kneser-Ney smoothing.

See Chen and Goodman (1998). Training takes time and memory in proportion to the text.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from tureen.errors import InputError

_UNKNOWN, _START, _END = range(3)
_FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)

_Ngram = tuple[int, ...]


class NgramModel:
    """Learns from sentences given as lists of words. All scores are natural logarithms."""

    def __init__(self, sentences: Iterable[Sequence[Hashable]], order: int = 4) -> None:
        if order < 1:
            raise InputError(f"order must be at least 1, got {order}")
        self.order = order
        self._ids: dict[Hashable, int] = {}
        # P(w | h) = _own[h + w] + _backoff[h] * P(w | h without its oldest word)
        self._own: dict[_Ngram, float] = {}
        self._backoff: dict[_Ngram, float] = {}
        for counts in self._adjusted_counts(sentences):
            self._estimate(counts)

    def logprobs(self, words: Sequence[str]) -> list[float]:
        """The log-probability of each word, and then of the sentence ending."""
        ids = (_START, *(self._ids.get(word, _UNKNOWN) for word in words), _END)
        return [
            self._logprob(ids[max(0, end - self.order) : end]) for end in range(2, len(ids) + 1)
        ]

    def last_logprob(self, words: Sequence[Hashable]) -> float:
        """Of the last word after the others, anywhere in a sentence."""
        return self._logprob(tuple([self._ids.get(word, _UNKNOWN) for word in words]))

    def mean_logprob(self, words: Sequence[str]) -> float:
        """The log-probability per token, counting the end, to compare sentences of any length."""
        return sum(self.logprobs(words)) / (len(words) + 1)

    def _logprob(self, ngram: _Ngram) -> float:
        probability = 1 / (len(self._ids) + 2)  # the words, the end and the unknown word
        for start in reversed(range(len(ngram))):
            backoff = self._backoff.get(ngram[start:-1])
            if backoff is None:
                break
            probability = self._own.get(ngram[start:], 0.0) + backoff * probability
        return math.log(probability)

    def _adjusted_counts(self, sentences: Iterable[Sequence[Hashable]]) -> list[Counter[_Ngram]]:
        """By order: raw counts at the top and at a sentence's start, else distinct predecessors."""
        counts: list[Counter[_Ngram]] = [Counter() for _ in range(self.order)]
        for words in sentences:
            ids = (_START, *(self._ids.setdefault(w, len(self._ids) + 3) for w in words), _END)
            for end in range(2, len(ids) + 1):
                ngram = ids[max(0, end - self.order) : end]
                counts[len(ngram) - 1][ngram] += 1
        for n in range(self.order - 1, 0, -1):
            counts[n - 1].update(ngram[1:] for ngram in counts[n])
        return counts

    def _estimate(self, counts: Counter[_Ngram]) -> None:
        discounts = _discounts(Counter(counts.values()))
        totals: Counter[_Ngram] = Counter()
        for ngram, count in counts.items():
            totals[ngram[:-1]] += count
        for ngram, count in counts.items():
            history, discount = ngram[:-1], discounts[min(count, 3)]
            self._own[ngram] = (count - discount) / totals[history]
            self._backoff[history] = self._backoff.get(history, 0.0) + discount / totals[history]


def _discounts(seen: Counter[int]) -> tuple[float, ...]:
    """What to take from a count of 0, 1, 2 and more, given how many n-grams have each count."""
    if not all(seen[count] for count in (1, 2, 3)):
        return _FALLBACK_DISCOUNTS
    ratio = seen[1] / (seen[1] + 2 * seen[2])
    discounts = [k - (k + 1) * ratio * seen[k + 1] / seen[k] for k in (1, 2, 3)]
    in_range = all(0 < discount < k for k, discount in enumerate(discounts, 1))
    return (0.0, *discounts) if in_range else _FALLBACK_DISCOUNTS
