import numpy as np
import pytest

from tureen import Hypothesis, InputError, combine, tune
from tureen.combination.mira import mira


def test_mira_finds_planted_weights():
    rng = np.random.default_rng(0)
    planted = np.array([1.0, -2.0, 0.5, 0.0])
    features = [rng.normal(size=(10, 4)) for _ in range(80)]
    totals = np.array([20, 19, 18, 17])
    statistics = []
    for table in features:
        precision = 1 / (1 + np.exp(-table @ planted / 3))
        statistics.append(np.array([[*(p * totals), *totals, 20] for p in precision]))

    found = mira(features, statistics, start=np.array([0.0, 0, 0, 1]))

    assert found / np.linalg.norm(found) == pytest.approx(
        planted / np.linalg.norm(planted), abs=0.05
    )


@pytest.fixture(scope="module")
def lottery(task):
    """Two systems of which one is right at random, so that only a model can tell which."""

    def make(seed):
        made, references = task(40, seed, wrong=0.6)
        pairs = zip(references, made["wrong"], strict=True)
        lines = [pair if index % 2 else pair[::-1] for index, pair in enumerate(pairs)]
        return [list(output) for output in zip(*lines, strict=True)], references

    return make


def upper(lines):
    return [line.upper() for line in lines]


def knowing(sources, hypotheses):
    """A model that translates into lower case, and finds any other text unlikely."""
    return [
        -1.0 if text == source.lower() else -9.0
        for source, text in zip(sources, hypotheses, strict=True)
    ]


def test_a_scorer_is_a_plain_callable(lottery):
    systems, references = lottery(0)
    found = combine(systems, sources=upper(references), method="rerank", scorers={"l2r": knowing})
    assert [line.text for line in found] == references


def test_tuning_picks_rerank_and_the_scorer_that_helps(lottery):
    scorers = {"l2r": knowing, "noise": lambda _, texts: [ord(text[1]) * 100 for text in texts]}
    systems, references = lottery(0)
    weights = tune(systems, references, sources=upper(references), scorers=scorers)
    systems, references = lottery(1)

    found = combine(systems, sources=upper(references), weights=weights, scorers=scorers)

    assert weights.method == "rerank"
    assert [line.text for line in found] == references
    with pytest.raises(InputError, match="tuned with the scorer noise"):
        combine(systems, sources=upper(references), weights=weights, scorers={"l2r": knowing})
    with pytest.raises(InputError, match="tuned with the source"):
        combine(systems, weights=weights, scorers=scorers)


def test_scores_that_all_lists_bring_are_compared_across_systems(lottery):
    def rescored(seed):
        systems, references = lottery(seed)
        scores = [knowing(upper(references), output) for output in systems]
        return [
            [Hypothesis(text, features={"R2L": r2l}) for text, r2l in zip(*pair, strict=True)]
            for pair in zip(systems, scores, strict=True)
        ], references

    weights = tune(*rescored(0), method="rerank")
    systems, references = rescored(1)

    assert [line.text for line in combine(systems, weights=weights)] == references
    with pytest.raises(InputError, match="with the scores R2L, which these outputs lack"):
        combine(lottery(1)[0], weights=weights)


def test_a_scorer_sees_each_distinct_pair_once():
    seen = []

    def scorer(sources, hypotheses):
        seen.extend(zip(sources, hypotheses, strict=True))
        return [0] * len(sources)

    combine([["a", "a"], ["a", "b"]], sources=["s", "s"], method="rerank", scorers={"m": scorer})
    assert seen == [("s", "a"), ("s", "b")]


@pytest.mark.parametrize("scores", [[1.0], [1.0, np.nan], ["good", "bad"], None])
def test_a_scorer_must_give_a_number_for_each_hypothesis(scores):
    with pytest.raises(InputError, match="'m' must give one finite number"):
        combine([["a"], ["b"]], method="rerank", scorers={"m": lambda *_: scores})
