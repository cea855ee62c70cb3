"""Reranking: the hypothesis with the best weighted sum of features."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from tureen.combination import mbr
from tureen.combination.mira import mira
from tureen.combination.pool import Array, Pool, split_words
from tureen.errors import InputError
from tureen.text.ngram import NgramModel

# (sources, hypotheses) to a log-probability for each pair.
Scorer = Callable[[Sequence[str], Sequence[str]], Sequence[float]]
Features = dict[str, Array]  # by name, a value for each of a pool's entries

SCORER_PREFIX = "scorer:"
LIST_PREFIX = "list:"  # a score that every hypothesis brings


def language_model_scorer(lines: Iterable[str]) -> Scorer:
    """Scores fluency by an n-gram model of some text; per word, or the shortest would win."""
    model = NgramModel(map(split_words, lines))
    return lambda _, hypotheses: [model.mean_logprob(split_words(text)) for text in hypotheses]


def given_features(
    pools: Sequence[Pool], names: Sequence[str], scorers: Mapping[str, Scorer]
) -> list[Features]:
    """What the scorers and the lists say of each entry. A scorer sees each distinct pair once."""
    pairs = list({(p.source, e.hypothesis.text): None for p in pools for e in p.entries})
    features = [_shared_features(pool) | _system_features(pool, names) for pool in pools]
    for name, scorer in scorers.items():
        scores = np.array(scorer([pair[0] for pair in pairs], [pair[1] for pair in pairs]))
        is_numbers = scores.dtype.kind in "biuf" and np.isfinite(scores).all()
        if not is_numbers or scores.shape != (len(pairs),):
            raise InputError(f"the scorer {name!r} must give one finite number for each hypothesis")
        known = dict(zip(pairs, scores.astype(float), strict=True))
        for pool, found in zip(pools, features, strict=True):
            values = [known[pool.source, entry.hypothesis.text] for entry in pool.entries]
            found[SCORER_PREFIX + name] = np.array(values)
    return features


def pool_features(pool: Pool, weights: Array) -> Features:
    """Length, and agreement with the other entries."""
    votes, lengths = pool.votes(weights), pool.lengths
    support = votes @ pool.ngrams[1]
    matches = pool.by_order(support)
    return {
        "length": lengths,
        "length_gap": abs(np.log((lengths + 1) / (votes @ lengths + 1))),
        "agreement": mbr.expected_bleu(pool, votes) * (votes @ lengths),
        **{f"matches_{n}": column for n, column in enumerate(matches.T, 1)},
    }


def default_weights(features: Iterable[str]) -> dict[str, float]:
    """Untuned, the scorers count equally; without any, agreement decides."""
    return {name: 1.0 for name in features if name.startswith(SCORER_PREFIX)} or {"agreement": 1.0}


def names_after(prefix: str, features: Iterable[str]) -> set[str]:
    return {name.removeprefix(prefix) for name in features if name.startswith(prefix)}


def choose(features: Features, weights: Mapping[str, float]) -> int:
    return int(np.argmax(sum(weights.get(name, 0.0) * row for name, row in features.items())))


def tune_weights(
    pools: Sequence[Pool], features: Sequence[Features], references: Sequence[str]
) -> dict[str, float]:
    names = sorted(set().union(*features))
    tables = []
    for pool, found in zip(pools, features, strict=True):
        table = np.column_stack([found.get(name, np.zeros(len(pool.entries))) for name in names])
        tables.append(table - table.mean(0))
    # MIRA takes steps of one size in all directions, so the features need one scale.
    scale = np.concatenate(tables).std(0)
    scale[scale < 1e-9] = np.inf
    start = default_weights(names)
    weights = mira(
        [table / scale for table in tables],
        [_statistics(*pair) for pair in zip(pools, references, strict=True)],
        np.array([start.get(name, 0.0) for name in names]),
    )
    return dict(zip(names, (weights / scale).tolist(), strict=True))


def _statistics(pool: Pool, reference: str) -> Array:
    hits = pool.found_in(reference)
    length = np.full(len(pool.entries), len(split_words(reference)))
    return np.column_stack([pool.by_order(hits), pool.by_order(np.ones_like(hits)), length])


def _shared_features(pool: Pool) -> Features:
    """The scores that all entries have, as after rescoring every list with the same models."""
    rows = [entry.hypothesis.features for entry in pool.entries]
    shared = [name for name in rows[0] if all(name in row for row in rows)]
    return {LIST_PREFIX + name: np.array([row[name] for row in rows], float) for name in shared}


def _system_features(pool: Pool, names: Sequence[str]) -> Features:
    """Who proposed each text, and that system's own scores, with its lowest for other texts."""
    texts = [entry.hypothesis.text for entry in pool.entries]
    shares: dict[str, dict[str, float]] = {}
    values: dict[str, dict[str, float]] = {}
    for entry, text in zip(pool.entries, texts, strict=True):
        system = names[entry.system]
        proposed = shares.setdefault(f"system:{system}", {})
        proposed[text] = proposed.get(text, 0.0) + entry.share
        for name, value in {"total": entry.hypothesis.score, **entry.hypothesis.features}.items():
            values.setdefault(f"system:{system}:{name}", {}).setdefault(text, value)
    features = {name: np.array([row.get(t, 0.0) for t in texts]) for name, row in shares.items()}
    for name, row in values.items():
        if (lowest := min(row.values())) < max(row.values()):
            features[name] = np.array([row.get(text, lowest) for text in texts])
    return features
