"""Predicts which of a pool's n-grams a reference translation would have.

A logistic regression over who proposes the n-gram, as in MEMT's match features (Heafield and
Lavie 2010), and over how the same words fared in the tuning set. It learns from every n-gram
rather than from one choice a sentence, which is why a few hundred lines are enough.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tureen.combination.pool import ORDERS, Array, Pool
from tureen.formats.nbest import Hypothesis

# For a phrase: how often it was proposed, and how many more hits it had than its votes promised.
Record = dict[str, tuple[float, float]]

_LETTERS = re.compile(r"[^\W\d]+")
_DIGITS = re.compile(r"\d+")
_RIDGE = 30.0
_PRIOR = (5.0, -3.0, -3.0, -3.0, -3.0)  # with little data: the vote, and a bias for each order
_PHRASE_SMOOTHING, _SHAPE_SMOOTHING = 1.5, 20.0
_MIN_SURPRISE = 0.2  # a phrase that fared as promised is not worth storing


class Evidence:
    """What a pool says about each of its n-grams, before anything has been learnt."""

    def __init__(self, pool: Pool) -> None:
        columns, table = pool.ngrams
        self.pool = pool
        self.support = table.mean(0)
        self.in_source = pool.found_in(pool.source)
        self.is_repeat = np.array([earlier > 0 for _, earlier in columns])
        # The columns of each n-gram without its last word, and without its first.
        self.head = np.array([columns[g[:-1] or g, k] for g, k in columns], np.intp)
        self.tail = np.array([columns[g[1:] or g, k] for g, k in columns], np.intp)
        # A shape is a phrase with only its punctuation left, which carries habits such as „a“.
        words = {ord(code): word + " " for code, word in pool.words.items()}
        shapes = {code: _DIGITS.sub("0", _LETTERS.sub("a", word)) for code, word in words.items()}
        self.phrases = [ngram.translate(words)[:-1] for ngram, _ in columns]
        self.shapes = [ngram.translate(shapes)[:-1] for ngram, _ in columns]

    def over_words(self, values: Array, merge: Callable[[Array, Array], Array]) -> Array:
        """For each n-gram, its words' values merged into one."""
        merged = values.copy()
        for n in ORDERS[1:]:
            rows = self.pool.orders == n
            merged[rows] = merge(merged[self.head[rows]], merged[self.tail[rows]])
        return merged


@dataclass(frozen=True)
class Predictor:
    coefficients: list[float]
    phrases: Record
    shapes: Record

    def predict(self, evidence: Evidence, weights: Array) -> Array:
        """The probability of each of the pool's n-grams."""
        features = _features(
            evidence,
            weights,
            _look_up(self.phrases, evidence.phrases),
            _look_up(self.shapes, evidence.shapes),
        )
        return _sigmoid(features @ np.array(self.coefficients))


def feature_count(systems: int) -> int:
    blank, no_records = Evidence(Pool([[Hypothesis("")]] * systems)), np.zeros((0, 2))
    return _features(blank, np.ones(systems), no_records, no_records).shape[1]


def fit_predictor(
    lines: Sequence[Evidence], references: Sequence[str], weights: Array
) -> tuple[Predictor, list[Array]]:
    """The predictor, and its predictions for each line with that line's own record left out."""
    hits = [line.pool.found_in(text) for line, text in zip(lines, references, strict=True)]
    surprises = _surprises(lines, hits, weights)
    phrases, other_phrases = _tally([line.phrases for line in lines], surprises)
    shapes, other_shapes = _tally([line.shapes for line in lines], surprises)
    features = [
        _features(line, weights, *records)
        for line, *records in zip(lines, other_phrases, other_shapes, strict=True)
    ]
    coefficients = _regress(np.concatenate(features), np.concatenate(hits))
    predictor = Predictor(coefficients.tolist(), phrases, shapes)
    return predictor, [_sigmoid(rows @ coefficients) for rows in features]


def _features(line: Evidence, weights: Array, phrases: Array, shapes: Array) -> Array:
    """[n-grams, features], given each n-gram's record as a phrase and as a shape."""
    pool, support = line.pool, line.support
    vote = pool.votes(weights) @ pool.ngrams[1]
    columns = [
        vote,
        *(pool.orders == n for n in ORDERS),
        np.log(vote + 0.02),
        support,
        np.log(support),
        support == 1,
        line.is_repeat,
        np.minimum(vote[line.head], vote[line.tail]),
        np.maximum(vote[line.head], vote[line.tail]),
        np.log(np.minimum(support[line.head], support[line.tail])),
        line.over_words(vote, np.minimum),
        line.over_words(support, _mean),
        line.in_source,
        line.over_words(line.in_source, _mean),
        pool.first_votes(weights) @ pool.ngrams[1] - vote,
        np.log1p(phrases[:, 0]),
    ]
    for record, smoothing in ((phrases, _PHRASE_SMOOTHING), (shapes, _SHAPE_SMOOTHING)):
        luck = 4 * record[:, 1] / (record[:, 0] + smoothing)  # 4: to the scale of log-odds
        columns += luck, _mean(luck[line.head], luck[line.tail])
        columns += line.over_words(luck, np.minimum), line.over_words(luck, _mean)
    return np.column_stack([*columns, pool.presence]).astype(np.float32)


def _surprises(lines: Sequence[Evidence], hits: list[Array], weights: Array) -> list[Array]:
    """Each n-gram's hit or miss, less what its order and its vote would lead one to expect."""
    bases = []
    for line in lines:
        vote = line.pool.votes(weights) @ line.pool.ngrams[1]
        terms = [(line.pool.orders == n) * vote**power for n in ORDERS for power in range(3)]
        bases.append(np.column_stack(terms))
    curve = np.linalg.lstsq(np.concatenate(bases), np.concatenate(hits), rcond=None)[0]
    return [hit - basis @ curve for hit, basis in zip(hits, bases, strict=True)]


def _tally(keys: list[list[str]], surprises: list[Array]) -> tuple[Record, list[Array]]:
    """Each key's record over all lines, and for each line its keys' records over the others."""
    numbers: dict[str, int] = {}
    ids = [np.array([numbers.setdefault(k, len(numbers)) for k in row], np.intp) for row in keys]
    totals = _sums(np.concatenate(ids), np.concatenate(surprises))
    others = []
    for row, surprise in zip(ids, surprises, strict=True):
        local = np.unique(row, return_inverse=True)[1]
        rest = totals[row] - _sums(local, surprise)[local]
        others.append(rest * _is_notable(rest)[:, None])
    rows = zip(numbers, totals.round(2).tolist(), _is_notable(totals), strict=True)
    return {key: (int(seen), luck) for key, (seen, luck), kept in rows if kept}, others


def _sums(ids: np.ndarray, surprises: Array) -> Array:
    return np.column_stack([np.bincount(ids), np.bincount(ids, surprises)])


def _is_notable(records: Array) -> np.ndarray:
    return (records[:, 0] > 1) | (abs(records[:, 1]) > _MIN_SURPRISE)


def _look_up(record: Record, keys: list[str]) -> Array:
    return np.array([record.get(key, (0, 0)) for key in keys], float).reshape(-1, 2)


def _regress(features: Array, hits: Array) -> Array:
    """Newton's method on the logistic loss, with a ridge towards the prior."""
    prior = np.zeros(features.shape[1])
    prior[: len(_PRIOR)] = _PRIOR

    def loss(trial: Array) -> float:
        odds = features @ trial.astype(np.float32)
        errors = (np.logaddexp(0, odds) - hits * odds).sum(dtype=float)
        return errors + _RIDGE / 2 * ((trial - prior) ** 2).sum()

    coefficients, best = prior, loss(prior)
    for _ in range(30):
        chance = _sigmoid(features @ coefficients.astype(np.float32))
        gradient = features.T @ (chance - hits) + _RIDGE * (coefficients - prior)
        curvature = (features.T * (chance * (1 - chance))) @ features
        step = np.linalg.solve(curvature + _RIDGE * np.eye(len(prior)), gradient)
        while (found := loss(coefficients - step)) > best and abs(step).max() > 1e-3:
            step /= 2
        coefficients, best = coefficients - step, found
        if abs(step).max() < 1e-2:
            break
    return coefficients


def _mean(left: Array, right: Array) -> Array:
    return (left + right) / 2


def _sigmoid(odds: Array) -> Array:
    return (1 + np.tanh(odds / 2)) / 2
