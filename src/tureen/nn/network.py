"""One encoder under up to three decoders, so that a message is encoded once.

B: batch, S: source tokens, T: target tokens, F: frames, D: model width, N: output classes
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from tureen.formats.architecture import FRAMES_PER_TOKEN, Architecture, StackShape
from tureen.nn.layers import Stack, linear, padding_bias
from tureen.text.subwords import START


@dataclass
class Encoded:
    states: Tensor  # [B, S, D]
    present: Tensor  # [B, S], False on padding


class Drafter(Stack):
    """Fills a fixed number of frames for each source token at once; CTC collapses them.

    The frames are made from the encoded source, so it needs no cross-attention.
    """

    def __init__(self, width: int, heads: int, shape: StackShape) -> None:
        super().__init__(width, heads, shape, causal=False, reads_source=False)
        self.upsample = linear(width, FRAMES_PER_TOKEN * width)
        self.blank = nn.Parameter(torch.randn(width))  # stands in for START in the output layer


class Network(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        width, heads = architecture.width, architecture.heads
        self.embedding = nn.Embedding(architecture.vocabulary, width)
        self.encoder = Stack(width, heads, architecture.encoder, causal=False, reads_source=False)
        self.decoder = Stack(width, heads, architecture.decoder, causal=True, reads_source=True)
        if shape := architecture.drafter:
            self.drafter = Drafter(width, heads, shape)
        if shape := architecture.rescorer:
            self.rescorer = Stack(width, heads, shape, causal=True, reads_source=True)

    @property
    def device(self) -> torch.device:
        return self.embedding.weight.device

    def stack(self, name: str) -> Stack:
        return getattr(self, name)

    def encode(self, source: Tensor) -> Encoded:
        present = source != START
        bias = self.encoder.sequence_bias(source.shape[1]) + padding_bias(present)
        return Encoded(self.encoder(self.embedding(source), bias), present)

    def decode(self, name: str, encoded: Encoded, target: Tensor) -> Tensor:
        """The states [B, T, D] from which an autoregressive stack predicts `target` [B, T]."""
        stack = self.stack(name)
        inputs = self.embedding(F.pad(target[:, :-1], (1, 0), value=START))
        memory = stack.read(encoded.states, encoded.present)
        return stack(inputs, stack.sequence_bias(target.shape[1]), memory)

    def frames(self, encoded: Encoded) -> tuple[Tensor, Tensor]:
        """The drafter's arguments: its input [B, F, D] and its bias."""
        frames = self.drafter.upsample(encoded.states).unflatten(2, (FRAMES_PER_TOKEN, -1))
        present = encoded.present.repeat_interleave(FRAMES_PER_TOKEN, dim=1)
        bias = self.drafter.sequence_bias(present.shape[1]) + padding_bias(present)
        return frames.flatten(1, 2).float(), bias

    def output_layer(self, name: str, classes: Tensor | None = None) -> Tensor:
        """The matrix [N, D] that scores some tokens, or all. `classes` begins with START."""
        weight = self.embedding.weight if classes is None else self.embedding(classes)
        if name == "drafter":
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
