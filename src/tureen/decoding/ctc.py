"""Candidates from the drafter's frames, by a CTC prefix beam search."""

import math
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from tureen.decoding.fluency import Fluency
from tureen.decoding.protocols import Logprobs
from tureen.text.subwords import END, START

BLANK = START

_WORTH_TRYING = math.log(0.03)  # a label less likely than this starts no candidate
_MIN_BEAM = 4

Tokens = tuple[int, ...]


class Draft(NamedTuple):
    tokens: Tokens
    logprob: float  # of all the alignments that the search met


def find_drafts(
    frames: Logprobs, count: int, spread: float, fluency: Fluency | None = None, weight: float = 0
) -> list[Draft]:
    """Up to `count` distinct drafts within `spread` nats of the best, which comes first.

    `fluency`, with its `weight`, moves probability between the drafts that the frames allow.
    """
    frames[:, END] = -np.inf  # a draft ends with its frames

    def favour(tokens: Tokens) -> float:
        return math.exp(weight * fluency.of_last(tokens)) if fluency and weight else 1.0

    # Keyed by a prefix and whether its last frame was blank, so that a repeat can follow.
    beam: dict[tuple[Tokens, bool], float] = {((), True): 1.0}
    width = max(2 * count, _MIN_BEAM)
    kept = 0.0  # the log of the share of all alignments that the beam holds
    for labels in _labels(frames):
        grown: dict[tuple[Tokens, bool], float] = {}
        total, top, tried = sum(beam.values()), labels[0][1], 0.0
        for label, logprob in labels:
            tried += (share := math.exp(logprob - top))
            for (tokens, after_blank), probability in beam.items():
                if label == BLANK:
                    key = tokens, True
                elif after_blank or tokens[-1] != label:
                    key = (*tokens, label), False
                    probability *= favour(key[0])
                else:
                    key = tokens, False
                grown[key] = grown.get(key, 0.0) + probability * share / total
        beam = grown
        if len(grown) > width:
            beam = dict(sorted(grown.items(), key=itemgetter(1), reverse=True)[:width])
            tried *= sum(beam.values()) / sum(grown.values())
        kept += top + math.log(tried)
    totals: dict[Tokens, float] = {}
    for (tokens, _), probability in beam.items():
        totals[tokens] = totals.get(tokens, 0.0) + probability * favour((*tokens, END))
    kept -= math.log(sum(totals.values()))
    ranked = sorted(totals.items(), key=itemgetter(1), reverse=True)[:count]
    floor = ranked[0][1] * math.exp(-spread)
    return [Draft(tokens, kept + math.log(p)) for tokens, p in ranked if p >= floor and p > 0]


def token_logprobs(frames: Logprobs, tokens: Tokens) -> list[float]:
    """How sure the drafter is of each token, in the frame that suits it best."""
    return frames[:, tokens].max(axis=0).tolist()


def _labels(frames: Logprobs) -> list[list[tuple[int, float]]]:
    """For each frame the labels worth trying, with their log-probabilities, the best first."""
    floor = np.minimum(frames.max(axis=1, keepdims=True), _WORTH_TRYING)
    places = np.flatnonzero(frames >= floor)
    rows, columns = np.divmod(places, frames.shape[1])
    labels = list(zip(columns.tolist(), frames.ravel()[places].tolist(), strict=True))
    starts = np.searchsorted(rows, np.arange(len(frames) + 1)).tolist()
    return [
        labels[a:b] if b - a == 1 else sorted(labels[a:b], key=itemgetter(1), reverse=True)
        for a, b in pairwise(starts)
    ]
