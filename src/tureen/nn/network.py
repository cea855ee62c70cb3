"""One encoder under up to three decoders, so that a message is encoded once.

B: batch, S: source tokens, T: target tokens, F: frames, D: model width, N: output classes
"""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from tureen.formats.architecture import LENGTH_CLASSES, Architecture
from tureen.nn.drafters import CtcDrafter, Filler
from tureen.nn.layers import Encoded, Stack, padding_bias
from tureen.text.subwords import END, START


class Network(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.embedding = nn.Embedding(architecture.vocabulary, architecture.width)
        self.encoder = Stack(architecture, "encoder")
        self.decoder = Stack(architecture, "decoder")
        if shape := architecture.drafter:
            self.drafter: CtcDrafter | Filler = (
                Filler(architecture, shape) if architecture.fills else CtcDrafter(architecture)
            )
        if architecture.rescorer:
            self.rescorer = Stack(architecture, "rescorer")
        if architecture.context:
            self.context = Stack(architecture, "context")

    @property
    def device(self) -> torch.device:
        return self.embedding.weight.device

    def stack(self, name: str) -> Stack:
        return getattr(self, name)

    def encode(self, source: Tensor, context: Tensor | None = None) -> Encoded:
        """Only some networks read `context`; None stands for no earlier turn."""
        if not self.architecture.reads_turns:
            return self._encode(self.encoder, source, None)
        context = torch.full_like(source[:, :1], END) if context is None else context
        if self.architecture.joined_context:
            return self._encode_joined(source, context)
        return self._encode(self.encoder, source, self._encode(self.context, context, None))

    def _encode_joined(self, source: Tensor, context: Tensor) -> Encoded:
        """After Li et al. (2019): the sentence has the first places, and only it is passed on."""
        encoder, length = self.encoder, source.shape[1]
        assert encoder.entry
        earlier = self.embedding(context) + encoder.entry.earlier
        embedded = torch.cat([self.embedding(source), earlier], dim=1)
        present = torch.cat([source, context], dim=1) != START
        states = encoder(embedded, padding_bias(present), places=present.cumsum(1) - 1)
        return Encoded(states[:, :length], present[:, :length])

    def _encode(self, stack: Stack, tokens: Tensor, context: Encoded | None) -> Encoded:
        present = tokens != START
        memories = stack.read(None, context)
        states = stack(self.embedding(tokens), stack.padded_bias(present), memories)
        return Encoded(states, present, context)

    def decode(self, name: str, encoded: Encoded, target: Tensor) -> Tensor:
        """The states [B, T, D] from which an autoregressive stack predicts `target` [B, T]."""
        stack = self.stack(name)
        inputs = self.embedding(F.pad(target[:, :-1], (1, 0), value=START))
        memories = stack.read(encoded, encoded.context)
        return stack(inputs, stack.sequence_bias(target.shape[1]), memories)

    def draft(self, encoded: Encoded) -> Tensor:
        """The states [B, F, D] of a CTC drafter's frames."""
        assert isinstance(self.drafter, CtcDrafter)
        return self.drafter(*self.drafter.frames(encoded))

    def lengths(self, encoded: Encoded) -> Tensor:
        """How many tokens [B], with the end marker, a length-based drafter expects."""
        assert isinstance(self.drafter, Filler)
        difference = self.drafter.length_logits(encoded).argmax(-1) - LENGTH_CLASSES // 2
        return (encoded.present.sum(1) + difference).clamp(min=2)

    def fill(
        self,
        encoded: Encoded,
        shown: Tensor,
        words: Tensor,
        told: Tensor | None = None,
        masks: Tensor | None = None,
    ) -> list[Tensor]:
        """A length-based drafter's states [B, T, D] by layer, for tokens with UNKNOWN in the gaps.

        Its layers guess among `words` [N, D], except where `told` [B, T] has a row of those.
        `masks` are the architecture's `dropout_masks`.
        """
        assert isinstance(self.drafter, Filler)

        def guess(states: Tensor) -> Tensor:
            best = F.linear(states.detach(), words.detach()).argmax(-1)
            return F.embedding(best if told is None else told.where(told != START, best), words)

        return self.drafter.fill(self.embedding(shown), shown != START, encoded, guess, masks)

    def output_layer(self, name: str, classes: Tensor | None = None) -> Tensor:
        """The matrix [N, D] that scores some tokens, or all. `classes` begins with START."""
        weight = self.embedding.weight if classes is None else self.embedding(classes)
        if name == "drafter" and isinstance(self.drafter, CtcDrafter):
            weight = torch.cat([self.drafter.blank[None], weight[1:]])
        return weight * self.architecture.width**-0.5


def padded(rows: list[list[int]]) -> Tensor:
    """Sentences as one tensor [B, longest]."""
    longest = max(map(len, rows))
    return torch.tensor([row + [START] * (longest - len(row)) for row in rows])


def computes_bfloat16(device: torch.device) -> bool:
    """Where the hardware only emulates bfloat16, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


@contextmanager
def mixed_precision(device: torch.device, *, enabled: bool = True) -> Iterator[None]:
    # cuDNN's attention is left out: it compiles a kernel for each new shape of batch.
    kernels = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    enabled = enabled and computes_bfloat16(device)
    with torch.autocast(device.type, torch.bfloat16, enabled=enabled), sdpa_kernel(kernels):
        yield
