"""Spoils real pairs in the ways that crawled corpora are spoilt."""

import string
from collections.abc import Callable
from random import Random

Texts = tuple[str, str]


def _cut(text: str, random: Random) -> str:
    words = text.split()
    return " ".join(words[: max(1, round(len(words) * random.uniform(0.3, 0.6)))])


def _shuffled(text: str, random: Random) -> str:
    words = text.split()
    return " ".join(random.sample(words, len(words)))


def _mistyped(text: str, random: Random) -> str:
    return "".join(
        random.choice(string.ascii_lowercase) if c.isalpha() and random.random() < 0.3 else c
        for c in text
    )


def _misdecoded(text: str, random: Random) -> str:
    return text.encode().decode(*random.choice([("latin-1",), ("ascii", "replace")]))


def _one_side(spoil: Callable[[str, Random], str]) -> Callable[[Texts, Texts, Random], Texts]:
    def spoil_pair(pair: Texts, _: Texts, random: Random) -> Texts:
        if random.random() < 0.5:
            return spoil(pair[0], random), pair[1]
        return pair[0], spoil(pair[1], random)

    return spoil_pair


# From a pair, another pair and chance; and the fewest words that the pair needs on each side.
KINDS: dict[str, tuple[Callable[[Texts, Texts, Random], Texts], int]] = {
    "copied": (lambda pair, _, random: (text := random.choice(pair), text), 1),
    "swapped": (lambda pair, _, random: (pair[1], pair[0]), 1),
    "cut": (_one_side(_cut), 4),
    "garbled: word order": (_one_side(_shuffled), 4),
    "garbled: letters": (_one_side(_mistyped), 1),
    "garbled: encoding": (_one_side(_misdecoded), 1),
    "misaligned": (lambda pair, other, random: (pair[0], other[1]), 1),
}


def planted(real: list[Texts], each: int, random: Random) -> dict[Texts, str]:
    """Noisy pairs with their kinds. None is a real pair, not even in another case."""
    taken = {(source.lower(), target.lower()) for source, target in real}
    noise: dict[Texts, str] = {}
    for kind, (spoil, words) in KINDS.items():
        wanted = len(noise) + each
        for pair in random.sample(real, len(real)):
            if len(noise) < wanted and min(len(text.split()) for text in pair) >= words:
                source, target = spoil(pair, random.choice(real), random)
                if (key := (source.lower(), target.lower())) not in taken:
                    taken.add(key)
                    noise[source, target] = kind
    return noise
