"""Translation edit rate (Snover et al. 2006), with the alignment that sacreBLEU keeps to itself.

The limits and tie rules are Tercom's as sacreBLEU applies them, so the edit counts are equal.
Words are coded as single characters, which makes a shift a slice and a distance one native call.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from rapidfuzz.distance import Levenshtein

_MAX_BLOCK = 10  # words in one shift
_MAX_REACH = 50  # positions between a block and its match
_MAX_TRIALS = 1000  # shifts tried for one pair
_BAND = 25  # cells on each side of the diagonal

_Path = list[tuple[int | None, int | None]]
_Costs = Callable[[int, int], float]  # the distance between two prefixes, by their lengths


@dataclass(frozen=True)
class Alignment:
    """`pairs` holds (hypothesis index, reference index) in the reference's order, after shifts.

    None stands for the missing side of an insertion or deletion.
    """

    edits: int
    pairs: _Path


def align(hypothesis: Sequence[Hashable], reference: Sequence[Hashable]) -> Alignment:
    """Shift blocks greedily while that lowers the edit distance, then align what is left."""
    codes: dict[Hashable, str] = {}
    hyp, ref = (
        "".join([codes.setdefault(word, chr(len(codes))) for word in words])
        for words in (hypothesis, reference)
    )
    places: dict[str, list[int]] = {}
    for j, word in enumerate(ref):
        places.setdefault(word, []).append(j)
    masks = {word: sum(1 << j for j in found) for word, found in places.items()}
    order = list(range(len(hyp)))
    shifts, trials = 0, _MAX_TRIALS
    while True:
        distance, path = _edit_path(hyp, ref, masks)
        moves = list(islice(_possible_shifts(hyp, ref, places, path), trials))
        trials -= len(moves)
        move = _best_shift(hyp, ref, masks, distance, moves) if trials else None
        if move is None:
            pairs = [(None if i is None else order[i], j) for i, j in path]
            return Alignment(shifts + distance, pairs)
        hyp, order = _shifted(hyp, *move), _shifted(order, *move)
        shifts += 1


def _shifted(items: Any, start: int, size: int, target: int) -> Any:
    rest = items[:start] + items[start + size :]
    at = target - size if target > start + size else target
    return rest[:at] + items[start : start + size] + rest[at:]


def _possible_shifts(
    hyp: str, ref: str, places: dict[str, list[int]], path: _Path
) -> Iterator[tuple[int, int, int]]:
    """(start, size, target) for each misaligned block that matches a misaligned reference span."""
    hyp_right, ref_right = [False] * len(hyp), [False] * len(ref)
    after = [0]  # after[j + 1] is the place in the hypothesis that follows reference word j
    place = 0
    for i, j in path:
        if i is not None:
            place = i + 1
        if j is not None:
            after.append(place)
            if i is not None and hyp[i] == ref[j]:
                hyp_right[i] = ref_right[j] = True
    for i, word in enumerate(hyp):
        for j in places.get(word, ()):
            if abs(i - j) > _MAX_REACH or after[j + 1] == i + 1:
                continue
            for size in range(1, min(_MAX_BLOCK, len(hyp) - i, len(ref) - j) + 1):
                if hyp[i + size - 1] != ref[j + size - 1] or i < after[j + 1] <= i + size:
                    break
                if not all(hyp_right[i : i + size]) and not all(ref_right[j : j + size]):
                    for target in dict.fromkeys(after[j : j + size + 1]):
                        yield i, size, target


def _best_shift(
    hyp: str, ref: str, masks: dict[str, int], distance: int, moves: list[tuple[int, int, int]]
) -> tuple[int, int, int] | None:
    """The shift that gains most; on a tie the longest, then the earliest."""
    # The true distance is a lower bound of the banded one, so few moves need the slow measure.
    bounds = sorted(
        (Levenshtein.distance(_shifted(hyp, start, size, target), ref), -size, start, target)
        for start, size, target in set(moves)
    )
    best, move = (distance, -_MAX_BLOCK - 1, 0, 0), None
    for bound in bounds:
        if bound >= best:
            break
        trial = (bound[2], -bound[1], bound[3])
        measured = bound
        if bound[0] + abs(len(hyp) - len(ref)) >= _BAND - 1:  # its path may leave the band
            measured = (_edit_path(_shifted(hyp, *trial), ref, masks)[0], *bound[1:])
        if measured < best:
            best, move = measured, trial
    return move


def _edit_path(hyp: str, ref: str, masks: dict[str, int]) -> tuple[int, _Path]:
    """The cheapest path within the band. The best of all paths nearly always lies in it."""
    costs = _exact_costs(hyp, ref, masks)
    path, cells = _trace(hyp, ref, costs)
    if hyp and len(ref) >= _BAND:
        band = _band(len(hyp), len(ref))
        if not all(j in band[i] for i, j in cells):
            costs = _banded_costs(hyp, ref, band)
            path, _ = _trace(hyp, ref, costs)
    return int(costs(len(hyp), len(ref))), path


def _exact_costs(hyp: str, ref: str, masks: dict[str, int]) -> _Costs:
    """Myers' bit-parallel table: each row as the places where it rises and where it falls."""
    full = (1 << len(ref)) - 1
    rises, falls = full, 0
    rows = [(rises, falls)]
    for word in hyp:
        match = masks.get(word, 0) | falls
        level = (((match & rises) + rises) ^ rises) | match
        up = (falls | ~(level | rises)) << 1 | 1
        rises, falls = ((rises & level) << 1 | ~(level | up)) & full, up & level & full
        rows.append((rises, falls))

    def costs(i: int, j: int) -> int:
        prefix = (1 << j) - 1
        return i + (rows[i][0] & prefix).bit_count() - (rows[i][1] & prefix).bit_count()

    return costs


def _band(height: int, width: int) -> list[range]:
    """The columns that each row may use."""
    slope = width / height
    reach = math.ceil(slope / 2 + _BAND) if slope > 2 * _BAND else _BAND
    middles = [int(i * slope) for i in range(1, height + 1)]
    rows = [range(max(0, middle - reach), min(width + 1, middle + reach)) for middle in middles]
    return [range(width + 1), *rows[:-1], range(rows[-1].start, width + 1)]


def _banded_costs(hyp: str, ref: str, band: list[range]) -> _Costs:
    rows: list[dict[int, float]] = [{j: j for j in band[0]}]
    for word, columns in zip(hyp, band[1:], strict=True):
        above, row, cost = rows[-1], {}, math.inf
        for j in columns:
            diagonal = above[j - 1] + (word != ref[j - 1]) if j - 1 in above else math.inf
            row[j] = cost = min(diagonal, above.get(j, math.inf) + 1, cost + 1)
        rows.append(row)
    return lambda i, j: rows[i].get(j, math.inf)


def _trace(hyp: str, ref: str, costs: _Costs) -> tuple[_Path, list[tuple[int, int]]]:
    """Walk back through the table, preferring a match or substitution, then a hypothesis word."""
    i, j = len(hyp), len(ref)
    cost = costs(i, j)
    path: _Path = []
    cells = []
    while i or j:
        cells.append((i, j))
        if i and j and (before := costs(i - 1, j - 1)) + (hyp[i - 1] != ref[j - 1]) == cost:
            i, j, cost = i - 1, j - 1, before
            path.append((i, j))
        elif i and costs(i - 1, j) + 1 == cost:
            i, cost = i - 1, cost - 1
            path.append((i, None))
        else:
            j, cost = j - 1, cost - 1
            path.append((None, j))
    return path[::-1], cells
