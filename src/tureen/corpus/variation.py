"""New sentences that bring a pretrained model's rare words into a narrow corpus.

A student only learns from its teacher the words that the corpus holds. So each rare word is put
where a word of similar meaning stood, and the teacher translates the result.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray

_WORD = re.compile(r"\b[a-z]{3,}\b(?!')")
_NEIGHBOURS = 4
_MAX_CHARACTERS = 100


def vary(
    sentences: Sequence[str],
    words: Sequence[str],
    vectors: NDArray[np.float32],
    wanted: int,
    random: Random,
) -> Iterator[str]:
    """Sentences enough for each of `words` to occur about `wanted` times. One vector a word."""
    homes: dict[str, list[str]] = defaultdict(list)
    counts: Counter[str] = Counter()
    for sentence in sentences:
        found = _WORD.findall(sentence)
        counts.update(found)
        if len(sentence) <= _MAX_CHARACTERS:
            for word in found:
                homes[word].append(sentence)
    common = [index for index, word in enumerate(words) if len(homes[word]) >= 5]
    if not common:
        return
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    common_units = units[common]
    for index, word in enumerate(words):
        # A word that the corpus never has may be another language's, or a word's first half.
        if not 0 < counts[word] < wanted:
            continue
        nearest = (words[common[n]] for n in np.argsort(-common_units @ units[index])[:20])
        alike = [other for other in nearest if other != word and _ending(other) == _ending(word)]
        for _ in range(wanted - counts[word] if alike else 0):
            other = random.choice(alike[:_NEIGHBOURS])
            yield _swap(random.choice(homes[other]), other, word)


def _ending(word: str) -> str:
    """A rough word class, so that a plural replaces a plural."""
    match = re.search(r"(ing|ed|ly|(?<![su])s)$", word)
    return match[0] if match else ""


def _swap(sentence: str, old: str, new: str) -> str:
    def put(match: re.Match[str]) -> str:
        article = f"{match[1]}{'n' * (new[0] in 'aeiou')} " if match[1] else ""
        return article + new

    return re.sub(rf"\b(?:([Aa])n? )?{old}\b", put, sentence, count=1)
