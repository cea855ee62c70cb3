"""One Transformer stack, which serves as encoder, decoder or drafter.

B: batch, T: tokens, S: keys, H: heads, D: model width
"""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tureen.formats.architecture import (
    CONTEXT_GATE_BIAS,
    HIDDEN,
    MAX_DISTANCE,
    NORM_EPSILON,
    PLACES,
    POSITION_BUCKETS,
    Architecture,
    is_causal,
    position_buckets,
)

KeysValues = tuple[Tensor, Tensor]  # each [B, H, S, D / H]


@dataclass
class Encoded:
    states: Tensor  # [B, S, D]
    present: Tensor  # [B, S], False on padding
    context: "Encoded | None" = None  # the earlier turns


@dataclass
class Memory:
    """Something encoded, as one stack's layers see it."""

    layers: list[KeysValues]
    bias: Tensor  # [B, 1, 1, S]


Memories = dict[str, Memory]  # by the block that reads each: `context` or `cross`


class Norm(nn.RMSNorm):
    def __init__(self, width: int) -> None:
        super().__init__(width, eps=NORM_EPSILON)

    def forward(self, states: Tensor) -> Tensor:
        return in_precision(super().forward(states))

    def fork(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """What a block adds to, and what it reads."""
        return states, self(states)

    @property
    def gain(self) -> Tensor:
        """Scales what is read, and nothing else."""
        return self.weight


class LayerNorm(nn.LayerNorm):
    gain: Tensor

    def __init__(self, width: int, *, post: bool) -> None:
        super().__init__(width, eps=NORM_EPSILON)
        self._post = post
        self.register_buffer("gain", torch.ones(width))

    def forward(self, states: Tensor) -> Tensor:
        return self.fork(states)[1]

    def fork(self, states: Tensor) -> tuple[Tensor, Tensor]:
        normed = super().forward(states)
        return normed if self._post else states, in_precision(normed * self.gain)


def new_norm(width: int, style: str) -> Norm | LayerNorm:
    return Norm(width) if style == "t5" else LayerNorm(width, post=style == "bert")


class Attention(nn.Module):
    def __init__(self, width: int, heads: int, style: str = "t5") -> None:
        super().__init__()
        self.heads, bias = heads, style != "t5"
        self.norm = new_norm(width, style)
        self.query = linear(width, width, gain=(width / heads) ** -0.5, bias=bias)
        self.key = linear(width, width)  # a bias here would change no attention
        self.value = linear(width, width, bias=bias)
        self.output = linear(width, width, gain=0.5, bias=bias)

    def keys_values(self, states: Tensor) -> KeysValues:
        return self._by_head(self.key(states)), self._by_head(self.value(states))

    def forward(self, normed: Tensor, keys_values: KeysValues, bias: Tensor) -> Tensor:
        return self.output(self._mixed(self.query(normed), keys_values, bias))

    def _mixed(self, query: Tensor, keys_values: KeysValues, bias: Tensor) -> Tensor:
        mixed = _attended(self._by_head(query), *keys_values, bias)
        return mixed.transpose(1, 2).flatten(2)  # [B, T, D]

    def _by_head(self, states: Tensor) -> Tensor:
        return states.unflatten(2, (self.heads, -1)).transpose(1, 2)  # [B, H, T, D / H]


class WindowedAttention(Attention):
    """CCAN (Ding et al. 2020): a gate mixes in attention that stays near each head's best key."""

    def __init__(self, width: int, heads: int, window: int) -> None:
        super().__init__(width, heads)
        self.window = window
        self.gate = nn.Parameter(torch.randn(width, 1) * width**-0.5)

    def _mixed(self, query: Tensor, keys_values: KeysValues, bias: Tensor) -> Tensor:
        scores = self._by_head(query) @ keys_values[0].mT + bias  # [B, H, T, S]
        places = torch.arange(scores.shape[-1], device=scores.device)
        near = (places - scores.argmax(-1, keepdim=True)).abs() <= self.window
        whole = super()._mixed(query, keys_values, bias)
        local = super()._mixed(query, keys_values, torch.where(near, bias, HIDDEN))
        return local + (query @ self.gate).sigmoid() * (whole - local)


class ContextAttention(Attention):
    """Reads the earlier turns through a gate (Zhang et al. 2018), which starts nearly shut."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads)
        self.gate = linear(2 * width, width)

    def forward(self, normed: Tensor, keys_values: KeysValues, bias: Tensor) -> Tensor:
        read = super().forward(normed, keys_values, bias)
        gate = self.gate(torch.cat([normed, unit_sized(read)], dim=-1))
        return read * (gate + CONTEXT_GATE_BIAS).sigmoid()


class FeedForward(nn.Module):
    def __init__(self, width: int, inner: int, style: str) -> None:
        super().__init__()
        self.activation = F.relu if style == "t5" else F.gelu
        self.norm = new_norm(width, style)
        self.expand = linear(width, inner, bias=style != "t5")
        self.output = linear(inner, width, gain=0.5, bias=style != "t5")

    def forward(self, normed: Tensor) -> Tensor:
        return self.output(self.activation(self.expand(normed)))


class Layer(nn.Module):
    def __init__(self, architecture: Architecture, stack: str, reads: tuple[str, ...]) -> None:
        super().__init__()
        width, heads, shape = architecture.width, architecture.heads, architecture.stacks[stack]
        self.attention = Attention(width, heads, shape.style)
        self.context = ContextAttention(width, heads) if "context" in reads else None
        self.cross: Attention | None = None
        if (window := architecture.window(stack)) is not None:
            self.cross = WindowedAttention(width, heads, window)
        elif "cross" in reads:
            self.cross = Attention(width, heads, shape.style)
        self.feed_forward = FeedForward(width, shape.feed_forward, shape.style)

    def reader(self, name: str) -> Attention:
        return getattr(self, name)


class Entry(nn.Module):
    """What BERT and BART do to embedded tokens before their first layer."""

    def __init__(self, width: int, style: str, *, joined: bool) -> None:
        super().__init__()
        self.places = nn.Parameter(torch.randn(PLACES, width))
        self.earlier = nn.Parameter(torch.randn(width)) if joined else None  # marks earlier turns
        self.norm = nn.LayerNorm(width, eps=NORM_EPSILON) if style == "bart" else nn.Identity()

    def forward(self, embedded: Tensor, places: Tensor) -> Tensor:
        return self.norm(embedded + self.places[places.clamp(max=PLACES - 1)])


class Stack(nn.Module):
    buckets: Tensor

    def __init__(self, architecture: Architecture, name: str, *, alone: bool = False) -> None:
        """One that is `alone` reads no source, as a language model."""
        super().__init__()
        self.causal, self.reads = is_causal(name), () if alone else architecture.reads(name)
        count, style = architecture.stacks[name].layers, architecture.stacks[name].style
        joined = architecture.joined_context and name == "encoder"
        self.entry = None if style == "t5" else Entry(architecture.width, style, joined=joined)
        self.layers = nn.ModuleList(Layer(architecture, name, self.reads) for _ in range(count))
        self.norm = new_norm(architecture.width, style)
        self.dropout = nn.Dropout(0.0)
        positions = torch.zeros if self.entry else torch.randn  # a weight of size 0 never moves
        self.positions = nn.Parameter(positions(POSITION_BUCKETS, architecture.heads))
        self.register_buffer("buckets", torch.tensor(position_buckets(causal=self.causal)), False)

    def each_layer(self) -> list[Layer]:
        return [layer for layer in self.layers if isinstance(layer, Layer)]

    def read(self, source: Encoded | None, context: Encoded | None) -> Memories:
        """Project for each layer what this stack reads of the two."""
        return {
            name: Memory(
                [layer.reader(name).keys_values(encoded.states) for layer in self.each_layer()],
                padding_bias(encoded.present).to(encoded.states.dtype),
            )
            for name, encoded in (("context", context), ("cross", source))
            if encoded and name in self.reads
        }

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

    def padded_bias(self, present: Tensor) -> Tensor:
        return self.sequence_bias(present.shape[1]) + padding_bias(present)

    def forward(
        self,
        states: Tensor,
        bias: Tensor,
        memories: Memories | None = None,
        cache: list[KeysValues] | None = None,
        places: Tensor | None = None,
    ) -> Tensor:
        """Map states [B, T, D] to the same shape. A `cache` (empty at first) is extended.

        `places` says where in their sentences the tokens stand, unless they begin them.
        """
        if self.entry:
            first = torch.arange(states.shape[1], device=states.device)
            states = self.entry(states, first if places is None else places)
        bias = in_precision(bias)
        for index in range(len(self.layers)):
            states = self._layer(index, states, bias, memories or {}, cache)
        return self.norm(states)

    def _layer(
        self,
        index: int,
        states: Tensor,
        bias: Tensor,
        memories: Memories,
        cache: list[KeysValues] | None = None,
        masks: Iterator[Tensor] | None = None,
    ) -> Tensor:
        def dropped(added: Tensor) -> Tensor:
            return added * next(masks) if masks else self.dropout(added)

        layer = self.each_layer()[index]
        states, normed = layer.attention.norm.fork(states)
        keys, values = layer.attention.keys_values(normed)
        if cache is not None:
            if index < len(cache):
                keys = torch.cat([cache[index][0], keys], dim=2)
                values = torch.cat([cache[index][1], values], dim=2)
            cache[index : index + 1] = [(keys, values)]
        states = states + dropped(layer.attention(normed, (keys, values), bias))
        for name, memory in memories.items():
            reader = layer.reader(name)
            states, normed = reader.norm.fork(states)
            states = states + dropped(reader(normed, memory.layers[index], memory.bias))
        states, normed = layer.feed_forward.norm.fork(states)
        return states + dropped(layer.feed_forward(normed))


def _attended(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    if not (queries.requires_grad and queries.is_cpu):
        return F.scaled_dot_product_attention(queries, keys, values, attn_mask=bias, scale=1.0)
    # For sentences, a CPU's fused and bfloat16 kernels take longer to set up than to run.
    with torch.autocast("cpu", enabled=False):
        queries, keys, values = (
            each.to(torch.float32, memory_format=torch.contiguous_format)
            for each in (queries, keys, values)
        )
        return (queries @ keys.mT + bias).softmax(-1) @ values


def in_precision(values: Tensor) -> Tensor:
    """Under mixed precision, cast once what several operations would each cast."""
    device = values.device.type
    mixed = torch.is_autocast_enabled(device)
    return values.to(torch.get_autocast_dtype(device)) if mixed else values


def unit_sized(vectors: Tensor) -> Tensor:
    return F.rms_norm(vectors, vectors.shape[-1:], eps=NORM_EPSILON)


def padding_bias(present: Tensor) -> Tensor:
    return torch.where(present, 0.0, HIDDEN)[:, None, None, :]  # [B, 1, 1, S]


def linear(inputs: int, outputs: int, gain: float = 1.0, *, bias: bool = False) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=bias)
    nn.init.normal_(layer.weight, std=gain * inputs**-0.5)
    return layer
