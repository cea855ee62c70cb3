"""Learns the trigrams that `text.trigrams` reads."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from itertools import chain, islice, pairwise
from random import Random

import numpy as np

from tureen.corpus.noise import Noise
from tureen.formats.model_folder import Arrays
from tureen.formats.pairs import Pair
from tureen.text.ngram import NgramModel
from tureen.text.subwords import END, START, Subwords
from tureen.text.trigrams import ARRAYS, STEPS_PER_NAT, history_key
from tureen.training.lexicon import into_language

_MAX_SENTENCES = 400_000  # bounds the memory
_MAX_ENTRIES = 300_000
_CHANCE_COUNT = 0.8  # of a count, what will not come again in new text
_UNSEEN = -1

_Rows = dict[int, dict[int, int]]  # gains by history key and piece


def learn_trigrams(sentences: Iterable[Sequence[int]], language: str, earlier: Arrays) -> Arrays:
    """They are added to any that the `earlier` lexicon has."""
    rows: _Rows = defaultdict(dict, _rows_in(earlier, language))
    for key, row in _estimated(sentences).items():
        rows[key] |= {piece: max(gain, rows[key].get(piece, gain)) for piece, gain in row.items()}
    keys = sorted(rows)
    entries = [sorted(rows[key].items()) for key in keys]
    pieces, gains = np.array(list(chain.from_iterable(entries))).reshape(-1, 2).T
    arrays = (
        np.array(keys, np.uint32),
        np.cumsum([0, *map(len, entries)], dtype=np.uint32),
        pieces.astype(np.uint16),
        gains.clip(-127, 127).astype(np.int8),
    )
    return {f"{language}.{name}": array for name, array in zip(ARRAYS, arrays, strict=True)}


def target_tokens(pairs: Sequence[Pair], subwords: Subwords, language: str) -> Iterator[list[int]]:
    """With sentinels, as in training: or else a draft would be more fluent for losing one."""
    distinct = {pair.target: pair for pair in into_language(pairs, language)}
    noise, random = Noise(), Random(0)
    for pair in islice(distinct.values(), _MAX_SENTENCES):
        yield subwords.encode(noise.apply(pair.source, pair.target, random, subwords.sentinels)[1])


def _estimated(sentences: Iterable[Sequence[int]]) -> _Rows:
    framed = [(START, START, *sentence, END) for sentence in sentences]
    model = NgramModel(framed, order=3)
    counts = Counter(
        sentence[end - length : end]
        for sentence in framed
        for end in range(3, len(sentence) + 1)
        for length in (2, 3)
    )

    def lift(ngram: tuple[int, ...]) -> int:
        """What its first piece adds to the score of its last."""
        return round(STEPS_PER_NAT * (model.last_logprob(ngram) - model.last_logprob(ngram[1:])))

    shared = {history: lift((*history, _UNSEEN)) for history in {ngram[:-1] for ngram in counts}}
    gains = {ngram: lift(ngram) - shared[ngram[:-1]] for ngram in counts}
    rows: _Rows = defaultdict(dict)
    for ngram in nlargest(_MAX_ENTRIES, counts, lambda n: (counts[n] - _CHANCE_COUNT) * gains[n]):
        rows[history_key(ngram[:-1])] |= {START: shared[ngram[:-1]], ngram[-1]: gains[ngram]}
    return rows


def _rows_in(lexicon: Arrays, language: str) -> _Rows:
    keys, starts, pieces, gains = (
        lexicon.get(f"{language}.{name}", np.zeros(0)).tolist() for name in ARRAYS
    )
    return {
        key: dict(zip(pieces[start:end], gains[start:end], strict=True))
        for key, (start, end) in zip(keys, pairwise(starts), strict=True)
    }
