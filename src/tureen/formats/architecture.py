"""The shape of a network, as both back ends must understand it.

A stack is built like T5's: pre-norm layers with RMS norms, no biases, a ReLU feed-forward
block, unscaled attention, and one table of learnt biases for the distance between two tokens.
The styles of BERT and BART add biases and an embedding of each place, and use layer norms and GELU.
BERT's post-norm layers are written as pre-norm ones whose blocks add to their normed input.
All stacks share one embedding, which is also their output layer.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tureen.errors import InputError
from tureen.formats.schema import require_choice, require_positive

STACKS = ("encoder", "decoder", "drafter", "rescorer", "context")
OBJECTIVES = ("ctc", "vanilla", "cmlm", "glat")
STYLES = ("t5", "bert", "bart")
NORM_EPSILON = 1e-6
POSITION_BUCKETS = 32
MAX_DISTANCE = 128  # tokens further apart than this look alike
HIDDEN = -1e9  # the bias of a key that may not be seen
FRAMES_PER_TOKEN = 2  # the drafter's output slots for each source token
LENGTH_CLASSES = 256  # of a target's length less its source's; the middle one is 0
PLACES = 256  # that are told apart, by a stack that embeds them
BLOCKS = 3  # in each layer of a length-based drafter: attention, cross-attention and feed-forward
CONTEXT_GATE_BIAS = -3.0


@dataclass(frozen=True, kw_only=True)
class StackShape:
    layers: int
    feed_forward: int
    style: str = "t5"

    def __post_init__(self) -> None:
        require_positive(self, "layers", "feed_forward")
        require_choice(self, "style", *STYLES)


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
        require_choice(self, "style", "t5")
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
    joined_context: bool = False  # or the encoder itself reads them, after the sentence

    def __post_init__(self) -> None:
        require_positive(self, "vocabulary", "width", "heads")
        if self.width % self.heads:
            raise InputError(f"width {self.width} is not a multiple of {self.heads} heads")
        if self.context and {self.encoder.style, self.decoder.style} != {"t5"}:
            raise InputError("a context encoder needs an encoder and a decoder of the style t5")
        if self.joined_context and self.encoder.style == "t5":
            raise InputError("joined_context needs an encoder of the style bert or bart")

    @property
    def stacks(self) -> dict[str, StackShape]:
        return {name: shape for name in STACKS if (shape := getattr(self, name))}

    @property
    def reads_turns(self) -> bool:
        return self.joined_context or self.context is not None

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

    def dropout_masks(self, seed: int, length: int, share: float) -> NDArray[np.float32]:
        """Factors [blocks, length, width] for what each block of a length-based drafter adds.

        They are drawn here, so that every back end gives the same drafts, every time.
        """
        shape = BLOCKS * self.stacks["drafter"].layers, length, self.width
        kept = np.random.default_rng(seed).random(shape, np.float32) >= share
        return (kept / (1 - share)).astype(np.float32)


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
