"""Candidates from a drafter that fills sentences of given lengths (Zheng et al. 2022)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tureen.decoding.fusion import Candidate
from tureen.decoding.protocols import Drafter, Ids, Logprobs, Source, length_limit
from tureen.formats.decoding import Decoding
from tureen.text.subwords import END, START, UNKNOWN


def fill_drafts(
    drafter: Drafter, state: Any, source: Source, count: int, settings: Decoding
) -> list[Candidate[int]]:
    """Up to `count` distinct drafts in shortlist columns, that of the predicted length first."""
    predicted = min(max(drafter.length(state) - 1, 1), length_limit(len(source.tokens)) - 1)
    by_layer = settings.drafts_from == "layers"
    dropout = settings.dropout if settings.drafts_from == "dropout" and count > 1 else 0
    lengths = [predicted] * (count if dropout else 1)
    if settings.drafts_from == "lengths":
        around = range(predicted - count // 2, predicted - count // 2 + count)
        lengths += (n for n in around if 0 < n != predicted)
    # Each sentence has a column and a score for each token, of which the hidden ones will change.
    drafts = [(np.zeros(n, np.int64), np.zeros(n, np.float32)) for n in lengths]
    hidden = [np.arange(n) for n in lengths]
    earlier_layers: list[tuple[Ids, Logprobs]] = []
    for done in range(1, settings.passes + 1):
        shown = [_shown(source, d[0], places) for d, places in zip(drafts, hidden, strict=True)]
        filled = drafter.fill(state, shown, dropout)
        if by_layer:
            earlier_layers = [_mended(drafts[0], hidden[0], each) for each in filled[0][-2::-1]]
        drafts = [
            _mended(draft, places, layers[-1])
            for draft, places, layers in zip(drafts, hidden, filled, strict=True)
        ]
        # Mask-predict (Ghazvininejad et al. 2019): the least likely tokens are predicted again.
        left = settings.passes - done
        hidden = [
            np.argsort(scores, kind="stable")[: len(scores) * left // settings.passes]
            for _, scores in drafts
        ]
    distinct: dict[Sequence[int], Candidate[int]] = {}
    for columns, scores in [*drafts, *earlier_layers][:count]:
        tokens = tuple(columns.tolist())
        distinct.setdefault(tokens, Candidate(tokens, scores.tolist()))
    return list(distinct.values())


def _shown(source: Source, columns: Ids, hidden: Ids) -> Ids:
    tokens = np.append(source.shortlist[columns], END)
    tokens[hidden] = UNKNOWN
    return tokens


def _mended(draft: tuple[Ids, Logprobs], hidden: Ids, logprobs: Logprobs) -> tuple[Ids, Logprobs]:
    columns, scores = draft[0].copy(), draft[1].copy()
    rows = logprobs[hidden]
    rows[:, [START, END]] = -np.inf
    columns[hidden], scores[hidden] = rows.argmax(axis=1), rows.max(axis=1)
    return columns, scores
