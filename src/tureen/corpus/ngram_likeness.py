"""How much a sentence resembles a guide, by Kneser-Ney language models."""

from collections.abc import Sequence

from tureen.corpus.words import Words, repeated_words
from tureen.text.ngram import NgramModel

_OTHER = "<other>"


class NgramLikeness:
    """Log-probability per token under the guide's model, less that under a model of the pool.

    Without the subtraction (Moore and Lewis 2010), merely common sentences would win. Both models
    know only the guide's words, or else a small guide would favour whatever it had never seen.
    """

    def __init__(self, guide: Sequence[Words], general: Sequence[Words]) -> None:
        self._vocabulary = set(repeated_words(set(map(tuple, guide))))
        self._guide = NgramModel(map(self._known, guide))
        # A model knows its own sentences by heart, so those are scored by the other half's.
        distinct = list(dict.fromkeys(map(self._known, general)))
        self._first_half = set(distinct[::2])
        self._general = NgramModel(distinct[::2]), NgramModel(distinct[1::2])

    def __call__(self, words: Words) -> float:
        known = self._known(words)
        general = self._general[known in self._first_half]
        return self._guide.mean_logprob(known) - general.mean_logprob(known)

    def _known(self, words: Words) -> tuple[str, ...]:
        return tuple([word if word in self._vocabulary else _OTHER for word in words])
