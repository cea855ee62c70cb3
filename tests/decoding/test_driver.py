"""Many searches in step, on a back end that only counts."""

from random import Random

import pytest

from tureen.decoding.driver import drive
from tureen.decoding.protocols import IN_STEP


class Counting:
    def __init__(self):
        self.open, self.most_open, self.calls = 0, 0, []

    def encode(self, sources):
        self.open += len(sources)
        self.most_open = max(self.most_open, self.open)
        return list(sources)

    def score(self, stack, states, passes):
        self.calls.append(len(states))
        return [(stack, state, asked) for state, asked in zip(states, passes, strict=True)]

    def search(self, stacks):
        answers = []
        for number, stack in enumerate(stacks):
            answers.append((yield stack, number))
        self.open -= 1
        return answers


@pytest.mark.parametrize("seed", range(20))
def test_each_search_gets_its_own_answers_and_few_are_open(seed):
    random, backend = Random(seed), Counting()
    sources = [random.choices("ab", k=random.randrange(6)) for _ in range(random.randrange(100))]

    results = drive(backend, sources, lambda rows, _: map(backend.search, sources[rows]))

    assert results == [[(stack, s, n) for n, stack in enumerate(s)] for s in sources]
    assert backend.most_open < 2 * IN_STEP


def test_a_search_that_ends_makes_room_for_the_next():
    backend, sources = Counting(), ["a" * 10, *["a"] * (10 * IN_STEP - 10)]

    drive(backend, sources, lambda rows, _: map(backend.search, sources[rows]))

    assert backend.calls == [IN_STEP] * 10
