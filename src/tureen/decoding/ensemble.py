"""Several models behind one back end, which averages their decoders' probabilities."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tureen.decoding.protocols import Backend, Ids, Logprobs, Pass, Source


class Ensemble:
    """The members share their subwords. Only the first one drafts, and only its rescorer runs."""

    def __init__(self, members: Sequence[Backend], *, first_scores: bool = True) -> None:
        self._members = members
        self._scoring = range(0 if first_scores else 1, len(members))

    def encode(self, sources: Sequence[Source]) -> list[Any]:
        return list(zip(*(member.encode(sources) for member in self._members), strict=True))

    def draft(self, states: Sequence[Any]) -> list[Logprobs]:
        return self._members[0].draft([state[0] for state in states])

    def length(self, state: Any) -> int:
        return self._members[0].length(state[0])

    def fill(
        self, state: Any, sentences: Sequence[Ids], dropout: float = 0
    ) -> list[list[Logprobs]]:
        return self._members[0].fill(state[0], sentences, dropout)

    def score(self, stack: str, states: Sequence[Any], passes: Sequence[Pass]) -> list[Logprobs]:
        scores = [
            self._members[place].score(stack, [state[place] for state in states], passes)
            for place in (self._scoring if stack == "decoder" else [0])
        ]
        if len(scores) == 1:
            return scores[0]
        count = np.float32(np.log(len(scores)))
        return [np.logaddexp.reduce(each) - count for each in zip(*scores, strict=True)]
