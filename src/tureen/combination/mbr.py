"""Minimum Bayes risk: the hypothesis that the others, taken as references, score best."""

import numpy as np

from tureen.combination.pool import ORDERS, Array, Pool
from tureen.metrics.pairwise import pairwise_chrf
from tureen.metrics.ter import align

_TIE_BREAK = 1e-9


def choose(pool: Pool, votes: Array, metric: str) -> int:
    """The index of the best entry; on a tie, the one with more of the vote.

    Quadratic in the distinct entries.
    """
    indices, shares = _distinct(pool, votes)
    if len(indices) == 1:
        return indices[0]
    if metric == "ter":
        return indices[_least_ter(pool, indices, shares)]
    utilities = _chrf(pool, indices) if metric == "chrf" else _bleu(pool, indices)
    return indices[int(np.argmax(utilities @ shares + _TIE_BREAK * shares))]


def expected_bleu(pool: Pool, votes: Array) -> Array:
    """Each entry's mean sentence BLEU against all entries."""
    return _bleu(pool, list(range(len(pool.entries)))) @ votes


def _distinct(pool: Pool, votes: Array) -> tuple[list[int], Array]:
    """For each distinct text, the first entry that has it and the vote of all that do."""
    first: dict[str, int] = {}
    owners = [first.setdefault(e.hypothesis.text, i) for i, e in enumerate(pool.entries)]
    indices = list(first.values())
    return indices, np.bincount(owners, votes)[indices].astype(float)


def _bleu(pool: Pool, indices: list[int]) -> Array:
    """[hypotheses, references], with one added to longer n-grams' counts (Lin and Och 2004)."""
    table = pool.ngrams[1][indices].astype(np.float32)
    logs = np.zeros((len(indices), len(indices)))
    for n in ORDERS:
        part = table[:, pool.orders == n]
        smoothing = 1.0 if n > 1 else 1e-6
        logs += np.log((part @ part.T + smoothing) / (part.sum(1, keepdims=True) + smoothing))
    lengths = np.maximum(pool.lengths[indices], 1e-6)
    return np.exp(logs / len(ORDERS) + np.minimum(0, 1 - lengths / lengths[:, None]))


def _chrf(pool: Pool, indices: list[int]) -> Array:
    codes = (pool.entries[index].code for index in indices)
    return pairwise_chrf(["".join([pool.words[word] for word in code]) for code in codes])


def _least_ter(pool: Pool, indices: list[int], shares: Array) -> int:
    """Best first: TER is dear, so it is measured only for the entry whose lower bound leads.

    Rates are capped at 1, so that one very short entry cannot outweigh the rest.
    """
    codes = [pool.entries[index].code for index in indices]
    lengths = pool.lengths[indices]
    words = pool.ngrams[1][indices][:, pool.orders == 1].astype(np.float32)
    edits = np.maximum(lengths, lengths[:, None]) - words @ words.T  # if shifts were free
    edits = np.minimum(edits, lengths)
    price = shares / np.maximum(lengths, 1)
    risks = edits @ price - _TIE_BREAK * shares
    by_share = np.argsort(shares, kind="stable").tolist()
    unmeasured = [[ref for ref in by_share if ref != hyp] for hyp in range(len(codes))]
    while unmeasured[hyp := int(np.argmin(risks))]:
        ref = unmeasured[hyp].pop()
        measured = min(align(codes[hyp], codes[ref]).edits, lengths[ref])
        risks[hyp] += (measured - edits[hyp, ref]) * price[ref]
    return hyp
