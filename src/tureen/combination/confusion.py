"""Confusion networks and ConMBR (Sim et al. 2007), as Wang et al. (2020) use them."""

import numpy as np

from tureen.combination import mbr
from tureen.combination.pool import Array, Pick, Pool
from tureen.metrics.ter import align

# A slot's words, the empty one included, each with its vote and a place where it stands.
Slot = dict[str, tuple[float, Pick]]


def consensus(pool: Pool, votes: Array, metric: str) -> list[Pick]:
    """The heaviest word of each slot, around the backbone that MBR chooses."""
    backbone = mbr.choose(pool, votes, metric)
    picks = []
    for slot in network(pool, votes, backbone):
        word = max(slot, key=lambda word: round(slot[word][0], 9))  # the backbone's comes first
        if word:
            picks.append(slot[word][1])
    return [*picks, pool.whole(backbone)[-1]] if picks else pool.whole(backbone)


def closest_to_consensus(pool: Pool, votes: Array, metric: str) -> int:
    """ConMBR's final choice: the entry with the fewest TER edits from the consensus."""
    picks = consensus(pool, votes, metric)[:-1]
    target = "".join(pool.entries[index].code[position] for index, position in picks)
    edits = [align(entry.code, target).edits for entry in pool.entries]
    return int(np.argmin(edits - votes / 2))


def network(pool: Pool, votes: Array, backbone: int) -> list[Slot]:
    """A slot for each backbone word, and slots in its gaps that insertions share, left-aligned."""
    spine = pool.entries[backbone].code
    rows = {}
    for index in sorted(range(len(pool.entries)), key=lambda i: (i != backbone, -votes[i])):
        # By backbone position and rank in the gap before it; the word itself ranks last.
        row: dict[tuple[int, float], int | None] = {}
        gap = rank = 0
        for position, place in align(pool.entries[index].code, spine).pairs:
            if place is None:
                row[gap, rank] = position
                rank += 1
            else:
                row[place, np.inf] = position
                gap, rank = place + 1, 0
        rows[index] = row
    slots = []
    for key in sorted(set().union(*rows.values())):
        slot: Slot = {}
        for index, row in rows.items():
            position = row.get(key)
            word = "" if position is None else pool.entries[index].code[position]
            vote, pick = slot.get(word, (0.0, (index, position or 0)))
            slot[word] = (vote + votes[index], pick)
        slots.append(slot)
    return slots
