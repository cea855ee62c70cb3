"""The non-autoregressive stacks: one for CTC, and one for a length that it predicts.

B: batch, S: source tokens, T: target tokens, F: frames, D: model width
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from tureen.formats.architecture import (
    FRAMES_PER_TOKEN,
    LENGTH_CLASSES,
    PLACES,
    Architecture,
    DrafterShape,
)
from tureen.nn.layers import Encoded, Stack, in_precision, linear, unit_sized


class CtcDrafter(Stack):
    """Fills a fixed number of frames for each source token at once; CTC collapses them.

    The frames are made from the encoded source, so it needs no cross-attention.
    """

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture, "drafter")
        width = architecture.width
        self.upsample = linear(width, FRAMES_PER_TOKEN * width)
        self.blank = nn.Parameter(torch.randn(width))  # stands in for START in the output layer

    def frames(self, encoded: Encoded) -> tuple[Tensor, Tensor]:
        """Its own arguments: the input [B, F, D] and the bias."""
        frames = self.upsample(encoded.states).unflatten(2, (FRAMES_PER_TOKEN, -1))
        present = encoded.present.repeat_interleave(FRAMES_PER_TOKEN, dim=1)
        return frames.flatten(1, 2).float(), self.padded_bias(present)

    def source_readers(self) -> list[nn.Linear]:
        return [self.upsample]


class Filler(Stack):
    """Predicts every token of a sentence whose length, and perhaps some tokens, are given.

    Vanilla NAT, CMLM and GLAT are this one network; they differ in what training shows it.
    """

    def __init__(self, architecture: Architecture, shape: DrafterShape) -> None:
        super().__init__(architecture, "drafter")
        width = architecture.width
        self.places = nn.Parameter(torch.randn(PLACES, width))  # or all gaps would look alike
        self.length = linear(width, LENGTH_CLASSES)
        self.copy = linear(width, width) if shape.copy else None
        gaps = shape.layers - 1 if shape.dslp else 0
        self.feedback = nn.ModuleList(linear(2 * width, width, gain=0.5) for _ in range(gaps))

    def length_logits(self, encoded: Encoded) -> Tensor:
        """[B, LENGTH_CLASSES], for the target's length less the source's."""
        present = encoded.present[..., None]
        mean = (encoded.states * present).sum(1, keepdim=True) / present.sum(1, keepdim=True)
        return self.length(mean)[:, 0]

    def fill(
        self,
        shown: Tensor,
        present: Tensor,
        encoded: Encoded,
        guess: Callable[[Tensor], Tensor],
        masks: Tensor | None = None,
    ) -> list[Tensor]:
        """The states [B, T, D] of each layer that predicts, from the embedded tokens `shown`.

        Under DSLP (Huang et al. 2021) all do, and the next layer gets the embeddings that `guess`
        gives for those states.
        """
        places = torch.arange(shown.shape[1], device=shown.device)
        states = unit_sized(shown) + self.places[places.clamp(max=PLACES - 1)]
        if self.copy:
            last = encoded.present.sum(1, keepdim=True) - 1
            evenly = places * last // (present.sum(1, keepdim=True) - 1).clamp(min=1)
            copied = self.copy(encoded.states)
            states = states + copied.take_along_dim(evenly.minimum(last)[..., None], dim=1)
        bias, memories = in_precision(self.padded_bias(present)), self.read(encoded, None)
        outputs, factors = [], None if masks is None else iter(masks)
        for index in range(len(self.layers)):
            states = self._layer(index, states, bias, memories, masks=factors)
            if index < len(self.feedback):
                outputs.append(normed := self.norm(states))
                both = torch.cat([unit_sized(states), unit_sized(guess(normed))], dim=-1)
                states = states + self.feedback[index](both)
        return [*outputs, self.norm(states)]

    def source_readers(self) -> list[nn.Linear]:
        return [self.length, *([self.copy] if self.copy else [])]
