"""What the searches need from a back end.

N: tokens in a sentence's shortlist, F: frames, T: tokens of this pass, P: tokens of earlier passes
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tureen.text.trigrams import Trigrams

Ids = NDArray[np.int64]
Logprobs = NDArray[np.float32]

IN_STEP = 12  # the most sentences that the decoders give a back end in one call


@dataclass(frozen=True)
class Source:
    tokens: Sequence[int]
    shortlist: Ids  # [N], the tokens that may be written, in rising order from START
    context: Sequence[int] = ()  # the earlier turns, for a model that reads them
    avoided: Sequence[int] = ()  # tokens that the decoder may not write; they keep their share
    trigrams: Trigrams | None = None  # of the target language


@dataclass(frozen=True)
class Pass:
    """Tokens to add to those that a scorer has already seen for one sentence."""

    tokens: Ids  # [T]
    distances: Ids  # [T, P + T], how far each token lies before each new one; -1 hides it


class Drafter(Protocol):
    def encode(self, sources: Sequence[Source]) -> list[Any]:
        """The back end's own state for each sentence, which `draft` and `score` take."""

    def draft(self, states: Sequence[Any]) -> list[Logprobs]:
        """Each sentence's CTC log-probabilities [F, N]. Column 0 is the blank."""

    def length(self, state: Any) -> int:
        """The tokens, with the end marker, that a length-based drafter expects."""

    def fill(
        self, state: Any, sentences: Sequence[Ids], dropout: float = 0
    ) -> list[list[Logprobs]]:
        """For tokens with UNKNOWN in the gaps, each predicting layer's log-probabilities [T, N].

        With `dropout`, each sentence loses other activations.
        """


class Scorer(Protocol):
    def score(self, stack: str, states: Sequence[Any], passes: Sequence[Pass]) -> list[Logprobs]:
        """For each sentence, the log-probabilities [T, N] of what follows each new token.

        `stack` is `decoder` or `rescorer`. The state keeps each one's keys and values.
        """


class Backend(Drafter, Scorer, Protocol):
    """Both roles on one encoder. No sentence's result depends on the others in a call."""


def length_limit(source_length: int) -> int:
    """The most tokens that a search writes before it gives up on an ending."""
    return 2 * source_length + 10
