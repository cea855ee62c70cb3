"""Minimum Bayes risk: the hypothesis that the others, taken as references, score best."""

from collections.abc import Callable

import numpy as np
from fastchrf import pairwise_chrf

from tureen.combination.pool import ORDERS, Array, Pool
from tureen.metrics.ter import align

METRICS = ("bleu", "chrf", "ter")


def choose(pool: Pool, votes: Array, metric: str) -> int:
    """The index of the best entry; on a tie, the one with more of the vote."""
    utility = expected_utility(pool, votes, metric)
    return int(np.argmax(utility + 1e-9 * votes))


def expected_utility(pool: Pool, votes: Array, metric: str) -> Array:
    """Each entry's mean score against all entries. Quadratic in the distinct ones."""
    texts = [entry.hypothesis.text for entry in pool.entries]
    first = {text: texts.index(text) for text in texts}
    distinct = list(first.values())
    if len(distinct) == 1:
        return np.zeros(len(texts))
    places = np.searchsorted(distinct, [first[text] for text in texts])
    return (_UTILITIES[metric](pool, distinct) @ np.bincount(places, votes))[places]


def _bleu(pool: Pool, indices: list[int]) -> Array:
    """Sentence BLEU, with one added to the counts of longer n-grams (Lin and Och 2004)."""
    table = pool.ngrams[1][indices].astype(np.float32)
    logs = np.zeros((len(indices), len(indices)))
    for n in ORDERS:
        part = table[:, pool.orders == n]
        smoothing = 1.0 if n > 1 else 1e-6
        logs += np.log((part @ part.T + smoothing) / (part.sum(1, keepdims=True) + smoothing))
    lengths = np.maximum(pool.lengths[indices], 1e-6)
    return np.exp(logs / len(ORDERS) + np.minimum(0, 1 - lengths / lengths[:, None]))


def _chrf(pool: Pool, indices: list[int]) -> Array:
    texts = [pool.entries[index].hypothesis.text for index in indices]
    return np.array(pairwise_chrf([texts], [texts])[0]) / 100


def _ter(pool: Pool, indices: list[int]) -> Array:
    """Negated, and capped at 1 so that one very short entry cannot outweigh the rest."""
    codes = [pool.entries[index].code for index in indices]
    edits = [[0 if hyp == ref else align(hyp, ref).edits for ref in codes] for hyp in codes]
    return -np.minimum(1, np.array(edits) / np.maximum(pool.lengths[indices], 1))


# Each gives [hypotheses, references].
_UTILITIES: dict[str, Callable[[Pool, list[int]], Array]] = {
    "bleu": _bleu,
    "chrf": _chrf,
    "ter": _ter,
}
