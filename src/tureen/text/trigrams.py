"""Which pieces tend to follow which, in one language: a pruned trigram model in four arrays.

A score says by how many nats the two pieces before make a piece likelier than it is anywhere.
"""

from bisect import bisect_left
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

STEPS_PER_NAT = 8
ARRAYS = ("histories", "starts", "pieces", "gains")


def history_key(history: tuple[int, ...]) -> int:
    """Of one piece or two."""
    return history[0] if len(history) == 1 else (history[0] + 1) << 16 | history[1]


class Trigrams:
    """Each history has a row of pieces in rising order, with what each gains from that history.

    A row begins with START, which never follows anything; its gain goes to every piece.
    """

    def __init__(self, arrays: Mapping[str, NDArray[Any]], language: str) -> None:
        histories, starts, self.pieces, self.gains = (arrays[f"{language}.{n}"] for n in ARRAYS)
        # Views give Python's own numbers, several times as fast as the arrays do.
        self._histories, self._starts, self._pieces, self._gains = (
            np.require(array, requirements="A").data
            for array in (histories, starts, self.pieces, self.gains)
        )

    def rows(self, first: int, second: int) -> list[slice]:
        """Those of the last piece and of both, where they are known."""
        found = []
        for key in history_key((second,)), history_key((first, second)):
            index = bisect_left(self._histories, key)
            if index < len(self._histories) and self._histories[index] == key:
                found.append(slice(self._starts[index], self._starts[index + 1]))
        return found

    def score(self, first: int, second: int, piece: int) -> float:
        total = 0
        for row in self.rows(first, second):
            total += self._gains[row.start]
            index = bisect_left(self._pieces, piece, row.start + 1, row.stop)
            if index < row.stop and self._pieces[index] == piece:
                total += self._gains[index]
        return total / STEPS_PER_NAT
