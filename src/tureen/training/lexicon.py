"""Learns from a corpus which target pieces a source piece may need, and each language's pieces."""

from collections.abc import Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray

from tureen.formats.model_folder import Arrays
from tureen.formats.pairs import Pair
from tureen.text.subwords import UNKNOWN, Subwords

COMMON_PIECES = 256  # target pieces that every shortlist has

_TRANSLATIONS = 48  # the most that one source piece adds
_ADDED_TRANSLATIONS = 16
_MIN_PROBABILITY = 0.001
_ENOUGH = 150  # sentences; one whose pieces have all been seen this often teaches nothing new
_MAX_LINKS = 60_000_000  # bounds the memory
_ROUNDS = 3

Tokens = list[int]


def learn_lexicon(
    pairs: Sequence[Pair], subwords: Subwords, languages: Sequence[str], common_pieces: int
) -> Arrays:
    """For each language: `frequency`, and as a target its `common` pieces and `translations`."""
    size = len(subwords)
    arrays: Arrays = {}
    for language in languages:
        into = into_language(pairs, language)
        sources = [subwords.encode(pair.source) for pair in into]
        targets = [subwords.encode(pair.target) for pair in into]
        counts = _counts(targets, size)
        counts[: UNKNOWN + 1] = 0
        common = np.argsort(-counts, kind="stable")[:common_pieces]
        common = common[counts[common] > 0]
        arrays[f"{language}.common"] = common.astype(np.uint16)
        arrays[f"{language}.translations"] = _translations(sources, targets, common, size)
        # Chat is often typed in lower case, which has other pieces.
        counts = (
            counts + _counts([subwords.encode(p.target.lower()) for p in into[::4]], size) + 0.5
        )
        arrays[f"{language}.frequency"] = np.log(counts / counts.sum()).astype(np.float16)
    return arrays


def into_language(pairs: Sequence[Pair], language: str) -> list[Pair]:
    """Those that have it, turned so that it is their target, in a random order."""
    into = [
        p if p.target_language == language else p.reversed() for p in pairs if language in p[:2]
    ]
    Random(0).shuffle(into)
    return into


def widened(lexicon: Arrays, news: Arrays) -> Arrays:
    """A lexicon with the likeliest entries of a smaller corpus's lexicon added."""
    result = dict(lexicon)
    for name, new in news.items():
        if name.endswith(".common"):
            result[name] = np.union1d(lexicon[name], new)
        elif name.endswith(".translations"):
            result[name] = np.hstack([lexicon[name], new[:, :_ADDED_TRANSLATIONS]])
    return result


def _counts(sentences: list[Tokens], size: int) -> NDArray[np.float64]:
    tokens = np.fromiter((token for sentence in sentences for token in sentence), np.int64)
    return np.bincount(tokens, minlength=size).astype(np.float64)


def _translations(
    sources: list[Tokens], targets: list[Tokens], common: NDArray[np.int64], size: int
) -> NDArray[np.uint16]:
    """[source piece, rank]: the likeliest targets under IBM Model 1, then zeros."""
    table = np.zeros((size, _TRANSLATIONS), np.uint16)
    links, occurrence = _links(sources, targets, {*common.tolist(), UNKNOWN}, size)
    if not len(links):
        return table
    kinds, kind = np.unique(links, return_inverse=True)
    source, target = np.divmod(kinds, size)
    uses = _counts(sources, size) + 1
    weights = 1 / np.sqrt(uses[source])  # a first guess: rare pieces explain rare pieces
    for _ in range(_ROUNDS):
        shares = weights[kind]
        shares /= np.bincount(occurrence, shares)[occurrence]
        expected = np.bincount(kind, shares)
        weights = expected / np.bincount(source, expected, size)[source]
    order = np.lexsort((-weights, source))
    order = order[weights[order] >= _MIN_PROBABILITY]
    source, target = source[order], target[order]
    rank = np.arange(len(order)) - np.searchsorted(source, source)
    fits = rank < _TRANSLATIONS
    table[source[fits], rank[fits]] = target[fits]
    return table


def _links(
    sources: list[Tokens], targets: list[Tokens], given: set[int], size: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each (source piece, target piece) of a pair as one number, and which target token it is for.

    Targets that a shortlist has anyway, the `given` ones and copies, need no explaining.
    """
    seen_source, seen_target = [0] * size, [0] * size
    links, widths = [np.zeros(0, np.int64)], []
    total = 0
    for source, target in zip(sources, targets, strict=True):
        pieces = set(source)
        wanted = set(target) - given - pieces
        if not (pieces and wanted) or total > _MAX_LINKS:
            continue
        rarest = min(min(seen_source[t] for t in pieces), min(seen_target[t] for t in wanted))
        if rarest >= _ENOUGH:
            continue
        for token in pieces:
            seen_source[token] += 1
        for token in wanted:
            seen_target[token] += 1
        links.append(np.add.outer(list(wanted), np.array(list(pieces)) * size).ravel())
        widths += [len(pieces)] * len(wanted)
        total += len(links[-1])
    return np.concatenate(links), np.repeat(np.arange(len(widths)), widths)
