"""The shape of a network, as both back ends must understand it.

Every stack is built like T5's: pre-norm layers with RMS norms, no biases, a ReLU feed-forward
block, unscaled attention, and one table of learnt biases for the distance between two tokens.
All stacks share one embedding, which is also their output layer.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tureen.errors import InputError
from tureen.formats.schema import require_positive

STACKS = ("encoder", "decoder", "drafter", "rescorer")
NORM_EPSILON = 1e-6
POSITION_BUCKETS = 32
MAX_DISTANCE = 128  # tokens further apart than this look alike
HIDDEN = -1e9  # the bias of a key that may not be seen
FRAMES_PER_TOKEN = 2  # the drafter's output slots for each source token


@dataclass(frozen=True, kw_only=True)
class StackShape:
    layers: int
    feed_forward: int

    def __post_init__(self) -> None:
        require_positive(self, "layers", "feed_forward")


@dataclass(frozen=True, kw_only=True)
class Architecture:
    vocabulary: int
    width: int
    heads: int
    encoder: StackShape
    decoder: StackShape  # autoregressive
    drafter: StackShape | None = None  # non-autoregressive, with CTC
    rescorer: StackShape | None = None  # a shallow stand-in for the decoder

    def __post_init__(self) -> None:
        require_positive(self, "vocabulary", "width", "heads")
        if self.width % self.heads:
            raise InputError(f"width {self.width} is not a multiple of {self.heads} heads")

    @property
    def stacks(self) -> dict[str, StackShape]:
        return {name: shape for name in STACKS if (shape := getattr(self, name))}


def is_causal(stack: str) -> bool:
    return stack in ("decoder", "rescorer")


def position_buckets(*, causal: bool) -> NDArray[np.int64]:
    """T5's bias bucket for a key that lies d tokens before its query, at index d + MAX_DISTANCE.

    Near distances have a bucket each; further ones share buckets that grow geometrically.
    """
    distances = np.arange(-MAX_DISTANCE, MAX_DISTANCE + 1)
    buckets = POSITION_BUCKETS if causal else POSITION_BUCKETS // 2
    exact = buckets // 2
    size = np.maximum(distances, 0) if causal else np.abs(distances)
    octaves = np.log2(np.maximum(size, 1) / exact) / np.log2(MAX_DISTANCE / exact)
    far = np.minimum(exact + (octaves * (buckets - exact) + 1e-9).astype(np.int64), buckets - 1)
    return np.where(size < exact, size, far) + (0 if causal else buckets * (distances < 0))
