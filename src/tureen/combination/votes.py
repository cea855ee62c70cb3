"""How much each system's vote counts."""

from collections.abc import Sequence

import numpy as np

from tureen.combination.pool import Array, Pool

_MIN_LINES = 20  # with fewer, agreement says nothing about a system
_PRIOR_NGRAMS = 20.0  # the pull towards equal weights, in n-grams of evidence


def weights_by_agreement(pools: Sequence[Pool], systems: int) -> Array:
    """Without references: near copies share one vote, and a system that agrees with none fades."""
    if len(pools) < _MIN_LINES or systems < 2:
        return np.full(systems, 1 / systems)
    overlap = sum((pool.presence.T @ pool.presence for pool in pools), 1e-9 * np.eye(systems))
    sizes = np.diag(overlap)
    similarity = 2 * overlap / (sizes[:, None] + sizes)
    likeness = similarity**8
    copies = likeness.sum(1)
    others = (1 - likeness) / copies + 1e-9
    agreement = (similarity * others).sum(1) / others.sum(1)
    # Copies keep a little more than one vote, which breaks a tie in their favour.
    weights = (agreement / agreement.max()) ** 2 / copies**0.8
    return weights / weights.sum()


def weights_by_references(pools: Sequence[Pool], references: Sequence[str]) -> Array:
    """The non-negative weights whose vote best predicts which n-grams the references have."""
    systems = pools[0].systems
    gram = _PRIOR_NGRAMS * np.eye(systems)
    target = np.full(systems, _PRIOR_NGRAMS / systems)
    for pool, reference in zip(pools, references, strict=True):
        gram += pool.presence.T @ pool.presence
        target += pool.presence.T @ pool.found_in(reference)
    weights = np.zeros(systems)
    for _ in range(200):  # coordinate descent
        for i in range(systems):
            weights[i] = max(0.0, weights[i] + (target[i] - gram[i] @ weights) / gram[i, i])
    return weights / weights.sum()
