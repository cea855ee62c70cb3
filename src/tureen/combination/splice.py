"""The default method: builds the sentence with the highest expected BLEU from systems' segments.

Corpus BLEU is made linear around the tuning set's statistics (Tromble et al. 2008): each n-gram
earns its probability of matching and pays a fixed cost, and each word gets a bonus that stands
for the brevity penalty.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tureen.combination.pool import ORDERS, Array, Pick, Pool, split_words
from tureen.combination.predictor import Evidence, Predictor, fit_predictor
from tureen.combination.search import climb

_MAX_BONUS = 0.85  # at 1 a word would be free, however unlikely
_BISECTIONS = 4
_SAMPLE_WORDS = 8000


@dataclass(frozen=True)
class Splicer:
    """Without a predictor, an n-gram's probability is its share of the vote."""

    rewards: list[float]  # for a match, by order
    costs: list[float]  # of an n-gram, by order
    word_bonus: float
    predictor: Predictor | None

    def splice(self, pool: Pool, weights: Array) -> list[Pick]:
        if self.predictor is None:
            return self._climb(pool, pool.votes(weights) @ pool.ngrams[1])
        return self._climb(pool, self.predictor.predict(Evidence(pool), weights))

    def _climb(self, pool: Pool, chances: Array) -> list[Pick]:
        worth = chances * np.array(self.rewards)[pool.orders - 1]
        return climb(pool, worth, [self.costs[0] - self.word_bonus, *self.costs[1:]])


def untuned_splicer(pools: Sequence[Pool], weights: Array) -> Splicer:
    """Takes the systems for the references, and aims at their mean length."""
    chances = [pool.votes(weights) @ pool.ngrams[1] for pool in pools]
    length = sum(float(pool.votes(weights) @ pool.lengths) for pool in pools)
    return _fit(pools, chances, weights, length, None)


def tuned_splicer(lines: Sequence[Evidence], references: Sequence[str], weights: Array) -> Splicer:
    predictor, chances = fit_predictor(lines, references, weights)
    length = sum(len(split_words(reference)) for reference in references)
    return _fit([line.pool for line in lines], chances, weights, length, predictor)


def _fit(
    pools: Sequence[Pool],
    chances: list[Array],
    weights: Array,
    length: float,
    predictor: Predictor | None,
) -> Splicer:
    """Take BLEU's slopes at the average system, and the least bonus that reaches `length`."""
    matches, totals = np.ones(len(ORDERS)), np.ones(len(ORDERS))
    for pool, chance in zip(pools, chances, strict=True):
        matches += pool.votes(weights) @ pool.by_order(chance)
        totals += pool.votes(weights) @ pool.by_order(np.ones_like(chance))
    unit = totals[0] / len(ORDERS)
    splicer = Splicer((unit / matches).tolist(), (unit / totals).tolist(), 0.0, predictor)
    # The references' length is known best from all lines, but the search needs only a sample.
    usual = np.array([pool.votes(weights) @ pool.lengths for pool in pools])
    step = math.ceil(usual.sum() / _SAMPLE_WORDS) or 1
    sample = list(zip(pools, chances, strict=True))[::step]
    target = length * usual[::step].sum() / max(usual.sum(), 1) - 1e-6
    low, high, short, spare = 0.0, _MAX_BONUS, math.inf, 0.0
    for _ in range(_BISECTIONS):
        trial = replace(splicer, word_bonus=(low + high) / 2)
        excess = sum(len(trial._climb(*line)) - 1 for line in sample) - float(target)
        if excess < 0:
            low, short = trial.word_bonus, -excess
        else:
            high, spare = trial.word_bonus, excess
    return replace(splicer, word_bonus=high - (high - low) * spare / (spare + short))
