"""Candidate Soups exactly as the program of Zheng et al. (2022) runs it, faults included.

It drops true repeats and endings and splices inside words. It is the baseline for `fusion`.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import count
from typing import Any, TypeVar

T = TypeVar("T", bound=Hashable)

_START, _END = object(), object()
_END_SCORE = 1.0  # a fill value that the authors' program leaves in place


def walk(
    candidates: Sequence[tuple[Sequence[T], Sequence[float]]],
) -> Iterator[tuple[int | None, list[T]]]:
    """Yield the output's stretches, each with its candidate's index, or None if all agree."""
    items, scores = zip(*(_prepared(*candidate) for candidate in candidates), strict=True)
    cursors = [1] * len(items)
    while True:
        current = [row[cursor] for row, cursor in zip(items, cursors, strict=True)]
        if _END in current:
            return
        if len(set(current)) == 1:
            yield None, current[:1]
            cursors = [cursor + 1 for cursor in cursors]
            continue
        anchors = _anchors(items, cursors)
        windows = [row[a - 1 : b + 1] for row, a, b in zip(scores, cursors, anchors, strict=True)]
        values = [sum(window) / len(window) for window in windows]
        best = values.index(max(values))
        yield best, items[best][cursors[best] : anchors[best]]
        cursors = anchors


def _prepared(tokens: Sequence[T], logprobs: Sequence[float]) -> tuple[list[Any], list[float]]:
    """Keep the first of each run of equal tokens, and add the two markers."""
    kept = [i for i, token in enumerate(tokens) if i == 0 or token != tokens[i - 1]]
    ends_in_run = len(tokens) > 1 and tokens[-1] == tokens[-2]
    return (
        [_START, *(tokens[i] for i in kept), _END],
        [0.0, *(logprobs[i] for i in kept), max(logprobs[-2:]) if ends_in_run else _END_SCORE],
    )


def _anchors(items: Sequence[list[Any]], cursors: list[int]) -> list[int]:
    """Each candidate's position of the first item that all reach when looking ahead in step."""
    notes: list[dict[Any, int]] = [{} for _ in items]
    for ahead in count():
        looking = [(c, at + ahead) for c, at in enumerate(cursors) if at + ahead < len(items[c])]
        for c, position in looking:
            notes[c].setdefault(items[c][position], position)
        for c, position in looking:
            if all(items[c][position] in noted for noted in notes):
                anchors = [noted[items[c][position]] for noted in notes]
                anchors[c] = position  # even if the proposer saw the item earlier
                return anchors
    raise AssertionError("the end marker is always an anchor")
