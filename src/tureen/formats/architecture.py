"""The shape of a network, as both back ends must understand it.

Every stack is built like T5's: pre-norm layers with RMS norms, no biases, a ReLU feed-forward
block, unscaled attention, and one table of learnt biases for the distance between two tokens.
All stacks share one embedding, which is also their output layer.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tureen.errors import InputError
from tureen.formats.schema import require_choice, require_positive

STACKS = ("encoder", "decoder", "drafter", "rescorer", "context")
OBJECTIVES = ("ctc", "vanilla", "cmlm", "glat")
NORM_EPSILON = 1e-6
POSITION_BUCKETS = 32
MAX_DISTANCE = 128  # tokens further apart than this look alike
HIDDEN = -1e9  # the bias of a key that may not be seen
FRAMES_PER_TOKEN = 2  # the drafter's output slots for each source token
LENGTH_CLASSES = 256  # of a target's length less its source's; the middle one is 0
PLACES = 256  # that a length-based drafter tells apart
CONTEXT_GATE_BIAS = -3.0


@dataclass(frozen=True, kw_only=True)
class StackShape:
    layers: int
    feed_forward: int

    def __post_init__(self) -> None:
        require_positive(self, "layers", "feed_forward")


@dataclass(frozen=True, kw_only=True)
class DrafterShape(StackShape):
    """All objectives but CTC predict a length first, and only they take the other options."""

    objective: str = "ctc"
    dslp: bool = False  # every layer predicts, and tells the next one
    copy: bool = False  # the encoded source is spread evenly over the input
    window: int | None = None  # CCAN: source tokens to each side of a head's best one

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice(self, "objective", *OBJECTIVES)
        if self.objective == "ctc" and (self.dslp or self.copy or self.window is not None):
            raise InputError("dslp, copy and window are not for the objective ctc")
        if self.window is not None and self.window < 0:
            raise InputError(f"window must be 0 or more, got {self.window}")


@dataclass(frozen=True, kw_only=True)
class Architecture:
    vocabulary: int
    width: int
    heads: int
    encoder: StackShape
    decoder: StackShape  # autoregressive
    drafter: DrafterShape | None = None  # non-autoregressive
    rescorer: StackShape | None = None  # a shallow stand-in for the decoder
    context: StackShape | None = None  # encodes earlier turns, for the encoder and the decoder

    def __post_init__(self) -> None:
        require_positive(self, "vocabulary", "width", "heads")
        if self.width % self.heads:
            raise InputError(f"width {self.width} is not a multiple of {self.heads} heads")

    @property
    def stacks(self) -> dict[str, StackShape]:
        return {name: shape for name in STACKS if (shape := getattr(self, name))}

    @property
    def fills(self) -> bool:
        """Whether it has a drafter that fills a predicted length."""
        return self.drafter is not None and self.drafter.objective != "ctc"

    def reads(self, stack: str) -> tuple[str, ...]:
        """The blocks with which a stack's layers read the earlier turns and the source."""
        context = ("context",) if self.context and stack in ("encoder", "decoder") else ()
        has_cross = is_causal(stack) or (stack == "drafter" and self.fills)
        return (*context, "cross") if has_cross else context

    def window(self, stack: str) -> int | None:
        return self.drafter.window if self.drafter and stack == "drafter" else None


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
