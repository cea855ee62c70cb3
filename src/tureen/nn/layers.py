"""One Transformer stack, which serves as encoder, decoder or drafter.

B: batch, T: tokens, S: keys, H: heads, D: model width
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tureen.formats.architecture import (
    HIDDEN,
    MAX_DISTANCE,
    NORM_EPSILON,
    POSITION_BUCKETS,
    StackShape,
    position_buckets,
)

KeysValues = tuple[Tensor, Tensor]  # each [B, H, S, D / H]


@dataclass
class Memory:
    """The encoded source as one stack's layers see it."""

    layers: list[KeysValues]
    bias: Tensor  # [B, 1, 1, S]


class Norm(nn.RMSNorm):
    def __init__(self, width: int) -> None:
        super().__init__(width, eps=NORM_EPSILON)

    def forward(self, states: Tensor) -> Tensor:
        states = super().forward(states)
        device = states.device.type
        # Cast once here, not in each of the matrices that follow.
        mixed = torch.is_autocast_enabled(device)
        return states.to(torch.get_autocast_dtype(device)) if mixed else states


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = Norm(width)
        self.query = linear(width, width, gain=(width / heads) ** -0.5)
        self.key = linear(width, width)
        self.value = linear(width, width)
        self.output = linear(width, width, gain=0.5)

    def keys_values(self, states: Tensor) -> KeysValues:
        return self._by_head(self.key(states)), self._by_head(self.value(states))

    def forward(self, normed: Tensor, keys_values: KeysValues, bias: Tensor) -> Tensor:
        query = self._by_head(self.query(normed))
        mixed = F.scaled_dot_product_attention(query, *keys_values, attn_mask=bias, scale=1.0)
        return self.output(mixed.transpose(1, 2).flatten(2))  # [B, T, D]

    def _by_head(self, states: Tensor) -> Tensor:
        return states.unflatten(2, (self.heads, -1)).transpose(1, 2)  # [B, H, T, D / H]


class FeedForward(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.norm = Norm(width)
        self.expand = linear(width, inner)
        self.output = linear(inner, width, gain=0.5)

    def forward(self, states: Tensor) -> Tensor:
        return self.output(F.relu(self.expand(self.norm(states))))


class Layer(nn.Module):
    def __init__(self, width: int, heads: int, inner: int, *, reads_source: bool) -> None:
        super().__init__()
        self.attention = Attention(width, heads)
        self.cross = Attention(width, heads) if reads_source else None
        self.feed_forward = FeedForward(width, inner)


class Stack(nn.Module):
    buckets: Tensor

    def __init__(
        self, width: int, heads: int, shape: StackShape, *, causal: bool, reads_source: bool
    ) -> None:
        super().__init__()
        self.causal = causal
        self.layers = nn.ModuleList(
            Layer(width, heads, shape.feed_forward, reads_source=reads_source)
            for _ in range(shape.layers)
        )
        self.norm = Norm(width)
        self.dropout = nn.Dropout(0.0)
        self.positions = nn.Parameter(torch.randn(POSITION_BUCKETS, heads))
        self.register_buffer("buckets", torch.tensor(position_buckets(causal=causal)), False)

    def each_layer(self) -> list[Layer]:
        return [layer for layer in self.layers if isinstance(layer, Layer)]

    def read(self, encoded: Tensor, present: Tensor) -> Memory:
        """Project the encoder's states [B, S, D]; `present` [B, S] is False on padding."""
        layers = [layer.cross.keys_values(encoded) for layer in self.each_layer() if layer.cross]
        return Memory(layers, padding_bias(present).to(encoded.dtype))

    def position_bias(self, distances: Tensor) -> Tensor:
        """[1, H, T, S] from how far each key lies before each query, [T, S].

        A causal stack does not see keys at a negative distance.
        """
        buckets = self.buckets[distances.clamp(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE]
        bias = F.embedding(buckets, self.positions).permute(2, 0, 1)[None].contiguous()
        return bias.masked_fill(distances < 0, HIDDEN) if self.causal else bias

    def sequence_bias(self, length: int) -> Tensor:
        places = torch.arange(length, device=self.positions.device)
        return self.position_bias(places[:, None] - places)

    def forward(
        self,
        states: Tensor,
        bias: Tensor,
        memory: Memory | None = None,
        cache: list[KeysValues] | None = None,
    ) -> Tensor:
        """Map states [B, T, D] to the same shape. A `cache` (empty at first) is extended."""
        past = list(cache or ())
        for index, layer in enumerate(self.each_layer()):
            normed = layer.attention.norm(states)
            bias = bias.to(normed.dtype)
            keys, values = layer.attention.keys_values(normed)
            if past:
                keys = torch.cat([past[index][0], keys], dim=2)
                values = torch.cat([past[index][1], values], dim=2)
            if cache is not None:
                cache[index : index + 1] = [(keys, values)]
            states = states + self.dropout(layer.attention(normed, (keys, values), bias))
            if layer.cross and memory:
                normed = layer.cross.norm(states)
                states = states + self.dropout(
                    layer.cross(normed, memory.layers[index], memory.bias)
                )
            states = states + self.dropout(layer.feed_forward(states))
        return self.norm(states)


def padding_bias(present: Tensor) -> Tensor:
    return torch.where(present, 0.0, HIDDEN)[:, None, None, :]  # [B, 1, 1, S]


def linear(inputs: int, outputs: int, gain: float = 1.0) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.normal_(layer.weight, std=gain * inputs**-0.5)
    return layer
