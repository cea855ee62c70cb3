import math
from collections import Counter
from itertools import groupby, product

import numpy as np
import pytest

from tureen.decoding.ctc import BLANK, find_drafts
from tureen.decoding.fluency import Fluency

A, B = 2, 3


def frames_of(*rows):
    """Each row maps labels to probabilities."""
    with np.errstate(divide="ignore"):
        return np.log(np.array([[row.get(n, 0) for n in range(4)] for row in rows], np.float32))


def test_a_repeat_needs_a_blank_between():
    frames = frames_of({A: 1}, {A: 1}, {BLANK: 1}, {A: 1}, {B: 1})

    assert [draft.tokens for draft in find_drafts(frames, 5, 9.0)] == [(A, A, B)]


def test_alignments_of_one_draft_add_up_and_can_beat_the_best_path():
    frames = frames_of({BLANK: 0.6, A: 0.4}, {BLANK: 0.6, A: 0.4})

    best, second = find_drafts(frames, 5, 9.0)

    assert (best.tokens, second.tokens) == ((A,), ())
    assert math.exp(best.logprob) == pytest.approx(1 - 0.6 * 0.6)


def test_drafts_that_trail_by_more_than_the_spread_are_left_out():
    frames = frames_of({A: 0.9, B: 0.1})

    assert len(find_drafts(frames.copy(), 5, math.log(9) + 0.01)) == 2
    assert len(find_drafts(frames.copy(), 5, math.log(9) - 0.01)) == 1


def test_trigrams_decide_what_the_frames_leave_open(trigrams_of):
    frames = frames_of({A: 1}, {BLANK: 1}, {A: 0.55, B: 0.45})
    fluency = Fluency(trigrams_of([[A, B], [B, A, B]] * 5), np.arange(4))

    plain, fluent = (find_drafts(frames, 5, 9.0, fluency, weight) for weight in (0, 0.3))

    assert (plain[0].tokens, fluent[0].tokens) == ((A, A), (A, B))
    assert sum(math.exp(draft.logprob) for draft in fluent) == pytest.approx(1)


def test_a_long_fluent_draft_is_still_a_probability(trigrams_of):
    fluency = Fluency(trigrams_of([[A, B] * 50, range(4, 3000)]), np.arange(4))

    (draft,) = find_drafts(frames_of(*[{A: 1}, {B: 1}] * 2000), 5, 9.0, fluency, 1)

    assert draft.logprob == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_a_wide_search_gives_the_exact_probabilities(seed):
    random = np.random.default_rng(seed)
    rows = [dict(zip((BLANK, A, B), 0.1 + 0.7 * random.dirichlet([1] * 3), strict=True))] * 2
    rows += [dict(zip((BLANK, A, B), 0.1 + 0.7 * random.dirichlet([1] * 3), strict=True))] * 2
    exact = Counter()
    for path in product((BLANK, A, B), repeat=4):
        tokens = tuple(label for label, _ in groupby(path) if label != BLANK)
        exact[tokens] += math.prod(row[label] for row, label in zip(rows, path, strict=True))

    drafts = find_drafts(frames_of(*rows), 50, 50.0)

    assert {d.tokens: math.exp(d.logprob) for d in drafts} == pytest.approx(exact, rel=1e-4)
