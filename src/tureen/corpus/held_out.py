"""Keeps the sentences of evaluation sets out of training data."""

import re
from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path

import numpy as np

from tureen.formats.files import atomic_path
from tureen.formats.pairs import Pair
from tureen.text.sentences import split_sentences

_LOOSE_FROM = 5  # words from which case and punctuation no longer tell two sentences apart


class HeldOut:
    """Holds hashes only, so that a build can move to a machine that lacks the sets."""

    def __init__(self, hashes: Iterable[int] = ()) -> None:
        self._hashes = set(hashes)

    @classmethod
    def load(cls, path: Path) -> "HeldOut":
        return cls(np.fromfile(path, "<u8").tolist())

    def save(self, path: Path) -> None:
        with atomic_path(path) as temporary:
            np.array(sorted(self._hashes), "<u8").tofile(temporary)

    def add(self, text: str, language: str) -> None:
        self._hashes.update(map(_hash, [text, *split_sentences(text, language)]))

    def touches(self, pair: Pair) -> bool:
        return any(text and _hash(text) in self._hashes for text in (pair.source, pair.target))


def _hash(text: str) -> int:
    words = re.findall(r"\w+", text.lower())
    key = " ".join(words if len(words) >= _LOOSE_FROM else text.split())
    return int.from_bytes(blake2b(key.encode(), digest_size=8).digest(), "little")
