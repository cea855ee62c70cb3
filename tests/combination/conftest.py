import random

import pytest

WORDS = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


@pytest.fixture(scope="session")
def task():
    """Makes references, and systems that each get a given share of the words wrong."""

    def make(lines, seed=0, **error_rates):
        rng = random.Random(seed)
        references = [rng.sample(WORDS, rng.randint(6, 12)) for _ in range(lines)]
        systems = {
            name: [
                " ".join(rng.choice(WORDS) if rng.random() < rate else word for word in words)
                for words in references
            ]
            for name, rate in error_rates.items()
        }
        return systems, [" ".join(words) for words in references]

    return make
