"""The searches on made-up scorers, whose scores follow from a token's prefix alone."""

from itertools import pairwise, product
from random import Random

import numpy as np
import pytest

from tureen.decoding.autoregressive import beam, greedy, mean_logprob
from tureen.decoding.check import check
from tureen.decoding.fluency import Fluency
from tureen.decoding.guesses import Hints
from tureen.decoding.tree import ROOT, Tree
from tureen.text.subwords import END, START

SIZE = 12
LIMIT = 30


def run(search, scorer):
    """Answer a search's passes, reading each new token's prefix off the distances."""
    seen, answer = [], None
    try:
        while True:
            _, new = search.send(answer)
            seen += new.tokens.tolist()
            prefixes = [
                [seen[n] for n in np.argsort(-row)[: (row >= 0).sum()]] for row in new.distances
            ]
            assert all(prefix[0] == START for prefix in prefixes)
            answer = np.array([scorer(prefix[1:]) for prefix in prefixes], np.float32)
    except StopIteration as stop:
        return stop.value


def new_tree(size=SIZE):
    return Tree("decoder", np.arange(size))


def random_scorer(seed, size=SIZE, longest=LIMIT):
    def scorer(prefix):
        logits = 2 * np.random.default_rng([seed, 1, *prefix]).normal(size=size)
        logits[END] += 50 * (len(prefix) >= longest)
        return logits - np.logaddexp.reduce(logits)

    return scorer


def insisting_on(wanted, gap=5.0):
    """Prefers by `gap` nats what follows the last token in `wanted`, or else that place's token."""
    following = dict(pairwise([*wanted, END]))

    def scorer(prefix):
        logprobs = np.full(SIZE, -gap)
        by_place = [*wanted, END][min(len(prefix), len(wanted))]
        logprobs[following.get(prefix[-1], by_place) if prefix else by_place] = 0
        return logprobs

    return scorer


def checked(draft, scorer, margin, fluency=None):
    tree = new_tree()
    hints = Hints(np.where(np.isin(np.arange(SIZE), draft), 0, -3).astype(np.float32), fluency)
    return run(check(tree, draft, margin, LIMIT, hints), scorer).tokens, tree.passes


def test_candidates_share_their_prefixes():
    tree, scorer = new_tree(), random_scorer(0)

    run(tree.grow([(ROOT, [3, 4, 5]), (ROOT, [3, 4, 6])]), scorer)

    assert len(tree.best) == 1 + 4
    expected = [scorer([])[3], scorer([3])[4], scorer([3, 4])[6]]
    assert tree.candidate([3, 4, 6]).logprobs == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(100))
def test_check_at_margin_0_is_greedy_whatever_the_draft(seed):
    random, scorer = Random(seed), random_scorer(seed)
    expected = run(greedy(new_tree(), LIMIT), scorer).tokens
    draft = list(expected)
    for _ in range(random.randrange(6)):
        at = random.randint(0, len(draft))
        draft[at : at + random.randrange(3)] = random.choices(range(2, SIZE), k=random.randrange(3))

    assert checked(draft, scorer, 0.0)[0] == expected


WANTED = [2, 3, 4, 5, 6, 7, 8, 9]


@pytest.mark.parametrize(
    ("draft", "passes"),
    [
        (WANTED, 1),
        ([2, 3, 11, 5, 6, 7, 8, 9], 2),  # a wrong token
        ([2, 4, 5, 6, 7, 8, 10, 9], 2),  # two faults
        ([2, 3, 4, 5, 7, 8, 9], 2),  # a lost one
        ([2, 3, 3, 4, 5, 6, 7, 8, 9], 2),  # a stutter
        ([*WANTED, 10, 11], 1),  # too long
    ],
)
def test_check_mends_a_fault_in_one_more_pass(draft, passes):
    assert checked(draft, insisting_on(WANTED), 1.0) == (WANTED, passes)


def test_trigrams_guess_a_whole_phrase_that_the_draft_lacks(trigrams_of):
    wanted, others = [3, 4, 5, 6, 7, 8, 9], range(20, 500)
    fluency = Fluency(trigrams_of([*[wanted] * 9, others]), np.arange(SIZE))

    plain, fluent = (checked([3, 9], insisting_on(wanted), 1.0, f) for f in (None, fluency))

    assert plain[0] == fluent[0] == wanted
    assert plain[1] > 3
    assert fluent[1] == 2


def test_check_keeps_a_token_that_is_within_the_margin():
    draft = [2, 3, 11, 5, 6, 7, 8, 9]

    assert checked(draft, insisting_on(WANTED, gap=0.9), 1.0) == (draft, 1)


@pytest.mark.parametrize("seed", range(10))
def test_a_wide_beam_finds_the_best_translation(seed):
    scorer = random_scorer(seed, size=4, longest=3)
    found = run(beam(new_tree(4), LIMIT, 20), scorer)

    def mean(tokens):
        steps = [scorer(tokens[:n])[token] for n, token in enumerate([*tokens, END])]
        return sum(steps) / len(steps)

    best = max(mean(list(t)) for length in range(4) for t in product((2, 3), repeat=length))
    assert mean_logprob(found[0]) == pytest.approx(best, abs=1e-5)
    assert [mean_logprob(c) for c in found] == sorted(map(mean_logprob, found), reverse=True)


def test_a_search_that_never_ends_stops_at_the_limit():
    def endless(prefix):
        return np.where(np.arange(SIZE) == 3, 0.0, -5.0)

    assert len(run(greedy(new_tree(), LIMIT), endless).tokens) == LIMIT
    assert len(checked([3, 3], endless, 1.0)[0]) == LIMIT


def test_a_higher_length_penalty_gives_longer_translations():
    def total(penalty):
        searches = ((beam(new_tree(), LIMIT, 4, penalty), random_scorer(s)) for s in range(20))
        return sum(len(run(*search)[0].tokens) for search in searches)

    assert total(0) < total(1)


def test_an_avoided_token_is_never_written_and_the_others_keep_their_scores():
    scorer = random_scorer(3)
    usual = run(greedy(new_tree(), LIMIT), scorer).tokens[0]

    found = run(beam(Tree("decoder", np.arange(SIZE), [usual]), LIMIT, 4), scorer)

    assert not any(usual in candidate.tokens for candidate in found)
    assert found[0].logprobs[0] == pytest.approx(scorer([])[found[0].tokens[0]])
