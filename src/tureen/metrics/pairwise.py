"""sacreBLEU's sentence chrF between all pairs of some texts.

Each text's n-grams are counted once, and matrix products compare them. That is several times as
fast as fastchrf, which compares pair by pair.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

_ORDERS = 6
_BETA = 2


def pairwise_chrf(texts: Sequence[str]) -> NDArray[np.float64]:
    """[hypotheses, references], from 0 to 1."""
    shape = (len(texts), len(texts))
    precision, recall, orders = np.zeros(shape), np.zeros(shape), np.zeros(shape)
    for counts in _ngram_counts(["".join(text.split()) for text in texts]):
        matches = _clipped_matches(counts)
        totals = np.diag(matches)
        precision += matches / np.maximum(totals, 1)[:, None]
        recall += matches / np.maximum(totals, 1)
        orders += np.outer(totals, totals) > 0
    denominator = (_BETA**2 * precision + recall) * orders
    return (1 + _BETA**2) * precision * recall / np.where(denominator, denominator, 1)


def _ngram_counts(texts: list[str]) -> Iterator[NDArray[np.int32]]:
    """For each order, how often each text has each character n-gram [texts, n-grams]."""
    characters = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    ids = np.zeros(len(characters), np.int64)  # of the n-gram that starts at each character
    for offset in range(min(_ORDERS, len(characters))):
        size = len(characters) - offset
        kinds, ids = np.unique(ids[:size] << 32 | characters[offset:], return_inverse=True)
        within = owners[:size] == owners[offset:]
        counts = np.zeros((len(texts), len(kinds)), np.int32)
        np.add.at(counts, (owners[:size], ids), within.astype(np.int32))
        yield counts


def _clipped_matches(counts: NDArray[np.int32]) -> NDArray[np.float64]:
    """The sum of the smaller count, for each two rows: a product for each level of counts."""
    matches = np.zeros((len(counts), len(counts)))
    highest = counts.max(0)
    for level in range(highest.max()):
        above = (counts[:, highest > level] > level).astype(np.float32)
        matches += above @ above.T
    return matches
