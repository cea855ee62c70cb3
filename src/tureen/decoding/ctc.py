"""Candidates from the drafter's frames, by a CTC prefix beam search."""

import math
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from tureen.decoding.protocols import Logprobs
from tureen.text.subwords import END, START

BLANK = START

_WORTH_TRYING = math.log(0.03)  # a label less likely than this starts no candidate
_MIN_BEAM = 4

Tokens = tuple[int, ...]


class Draft(NamedTuple):
    tokens: Tokens
    logprob: float  # of all the alignments that the search met


def find_drafts(frames: Logprobs, count: int, spread: float) -> list[Draft]:
    """Up to `count` distinct drafts within `spread` nats of the best, which comes first."""
    frames[:, END] = -np.inf  # a draft ends with its frames
    # Keyed by a prefix and whether its last frame was blank, so that a repeat can follow.
    beam: dict[tuple[Tokens, bool], float] = {((), True): 1.0}
    scale = 0.0
    for labels in _labels(frames):
        grown: dict[tuple[Tokens, bool], float] = {}
        top = labels[0][1]
        scale += top
        for label, logprob in labels:
            weight = math.exp(logprob - top)
            for (tokens, after_blank), probability in beam.items():
                if label == BLANK:
                    key = tokens, True
                elif after_blank or tokens[-1] != label:
                    key = (*tokens, label), False
                else:
                    key = tokens, False
                grown[key] = grown.get(key, 0.0) + probability * weight
        beam = grown
        if len(beam) > (width := max(2 * count, _MIN_BEAM)):
            beam = dict(sorted(beam.items(), key=itemgetter(1), reverse=True)[:width])
    totals: dict[Tokens, float] = {}
    for (tokens, _), probability in beam.items():
        totals[tokens] = totals.get(tokens, 0.0) + probability
    ranked = sorted(totals.items(), key=itemgetter(1), reverse=True)[:count]
    floor = ranked[0][1] * math.exp(-spread)
    return [Draft(tokens, scale + math.log(p)) for tokens, p in ranked if p >= floor and p > 0]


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
