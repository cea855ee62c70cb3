"""Runs the chosen method on one sentence's pool."""

from dataclasses import dataclass

import numpy as np

from tureen.combination import confusion, mbr, rerank, soups
from tureen.combination.pool import Pick, Pool, Segment
from tureen.combination.rerank import Features
from tureen.combination.weights import Weights

DEFAULT_METRICS = {"mbr": "chrf", "confusion": "ter", "conmbr": "ter"}


@dataclass(frozen=True)
class Combined:
    """A combined line. Its segments' texts add up to `text`."""

    text: str
    segments: list[Segment]


def combine_line(
    pool: Pool, weights: Weights, given: Features, token_scorer: soups.TokenScorer | None = None
) -> Combined:
    segments = pool.segments(_pick(pool, weights, given, token_scorer), list(weights.systems))
    return Combined("".join(segment.text for segment in segments), segments)


def _pick(
    pool: Pool, weights: Weights, given: Features, token_scorer: soups.TokenScorer | None
) -> list[Pick]:
    by_system = np.array(list(weights.systems.values()))
    votes = pool.votes(by_system)
    metric = weights.metric or DEFAULT_METRICS.get(weights.method, "")
    match weights.method:
        case "splice" if weights.splicer:
            return weights.splicer.splice(pool, by_system)
        case "mbr":
            return pool.whole(mbr.choose(pool, votes, metric))
        case "confusion":
            return confusion.consensus(pool, votes, metric)
        case "conmbr":
            return pool.whole(confusion.closest_to_consensus(pool, votes, metric))
        case "soups":
            return soups.fuse_systems(pool, votes, token_scorer)
    features = given | rerank.pool_features(pool, by_system)
    return pool.whole(rerank.choose(features, weights.features or rerank.default_weights(features)))
