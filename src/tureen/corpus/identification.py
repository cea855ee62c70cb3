"""Language identification for whole batches: py3langid's model and scores, several times faster.

py3langid walks an automaton over a text's bytes to find its n-grams, and adds up their rows of a
naive Bayes table. Here all the texts of a batch take each step together.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tureen.text.languages import language_code

_MAX_BYTES = 400  # more add time and no certainty


class Identifier:
    def __init__(self) -> None:
        from py3langid.langid import MODEL_FILE, LanguageIdentifier

        model = LanguageIdentifier.from_model_file(MODEL_FILE)
        self._codes = [language_code(label) for label in model.nb_classes]
        self._moves = np.asarray(model.tk_nextmove)
        self._first_move = np.asarray(model.tk_row, np.intp) << 8
        self._features = np.asarray(model.tk_output, np.int32)
        self._table = model.nb_ptc.astype(np.float32)
        self._prior = model.nb_pc

    def knows(self, language: str) -> bool:
        return language_code(language) in self._codes

    def shortfalls(self, texts: Sequence[str], languages: Sequence[str]) -> NDArray[np.float32]:
        """[texts, languages]: by how many nats each language trails a text's likeliest one."""
        scores = self._scores(texts)
        columns = [np.equal(self._codes, language_code(language)) for language in languages]
        wanted = [scores[:, column].max(1, initial=-np.inf) for column in columns]
        return scores.max(1, keepdims=True) - np.stack(wanted, 1)

    def _scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        keys, counts = np.unique(self._occurrences(texts), return_counts=True)
        features, weights = keys & 0xFFFFFFFF, np.log1p(counts, dtype=np.float32)
        bounds = np.searchsorted(keys >> 32, np.arange(len(texts) + 1)).tolist()
        scores = np.empty((len(texts), len(self._codes)), np.float32)
        for row, (start, end) in zip(scores, pairwise(bounds), strict=True):
            np.dot(weights[start:end], self._table.take(features[start:end], 0), out=row)
        return scores + self._prior

    def _occurrences(self, texts: Sequence[str]) -> NDArray[np.int64]:
        """Each n-gram found, as its text's number in the high bits and its feature in the low."""
        encoded = [(t.lower() if t.isupper() else t).encode()[:_MAX_BYTES] for t in texts]
        lengths = np.fromiter(map(len, encoded), np.int64, len(texts))
        data = np.frombuffer(b"".join(encoded), np.uint8)
        # Longest first, so that the texts that are still being read are always the first ones.
        order = np.argsort(-lengths)
        starts = (np.cumsum(lengths) - lengths)[order]
        unfinished = np.searchsorted(-lengths[order], -np.arange(lengths.max(initial=0)))
        visited = np.empty(len(data), self._moves.dtype)
        states = np.zeros(len(texts), self._moves.dtype)
        for step, count in enumerate(unfinished.tolist()):
            places = starts[:count] + step
            states = self._moves.take(self._first_move.take(states[:count]) + data.take(places))
            visited[places] = states
        features = self._features.take(visited)
        return (np.repeat(np.arange(len(texts)) << 32, lengths) | features)[features >= 0]


@cache
def identifier() -> Identifier:
    """This process's identifier, which takes half a second to load."""
    return Identifier()
