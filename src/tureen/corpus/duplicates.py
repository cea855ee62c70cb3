"""Remembers which pairs have been seen, in eight bytes each."""

import numpy as np
from numpy.typing import NDArray


class SeenHashes:
    """Sorted runs of falling size: n hashes take O(n log n) time, and a ninth of a set's room."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.uint64]] = []

    def add(self, hashes: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """Add some hashes, and tell for each whether it has now come for the first time."""
        fresh, places = np.unique(hashes, return_index=True)
        for run in self._runs:
            is_new = run.take(run.searchsorted(fresh), mode="clip") != fresh
            fresh, places = fresh[is_new], places[is_new]
        while self._runs and len(self._runs[-1]) <= 2 * len(fresh):
            fresh = np.concatenate([self._runs.pop(), fresh])
            fresh.sort(kind="stable")  # which merges two sorted runs in linear time
        if len(fresh):
            self._runs.append(fresh)
        is_first = np.zeros(len(hashes), np.bool_)
        is_first[places] = True
        return is_first
