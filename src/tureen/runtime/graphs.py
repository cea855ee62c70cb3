"""The networks of `tureen.nn` as ONNX graphs.

A graph takes the rows of several sentences at once, one sentence to a slot. Matrices see all rows,
so their weights are read once; attention runs slot by slot. There is no padding, and a sentence
goes through the same arithmetic whatever its neighbours.

R: the rows of all slots, T: one slot's rows, S: its source tokens, P: its earlier tokens,
N: its shortlist, D: model width, H: heads
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from tureen.formats.architecture import (
    BLOCKS,
    CONTEXT_GATE_BIAS,
    FRAMES_PER_TOKEN,
    HIDDEN,
    NORM_EPSILON,
    Architecture,
)
from tureen.formats.model_folder import Arrays, dequantized
from tureen.runtime.onnx_graph import Graph

Arithmetic = Literal["float32", "int8", "uint8"]  # of the weights in a matrix product
Kind = Literal["encoder", "drafter", "filler", "masked_filler", "memory", "scorer"]

Ports = list[list[str]]  # by port, then by slot

_KEY_VALUE = ("key", "value")
_ZERO = 128  # the uint8 that stands for 0 where values have a sign


@dataclass(frozen=True)
class Rows:
    """What enters a matrix: float32, or uint8 with the constants that give its scale and zero."""

    value: str
    scale: str = ""
    zero: str = ""


class StackGraph:
    """Builds one graph from one stack's weights. Each public method lists one slot's ports."""

    def __init__(
        self,
        architecture: Architecture,
        stack: str,
        arrays: Arrays,
        arithmetic: Arithmetic,
        slots: int,
    ) -> None:
        self._graph = Graph()
        self._arrays = arrays
        self._arithmetic = arithmetic
        self._slots = slots
        self._heads, self._width = architecture.heads, architecture.width
        self._layers = [f"layers.{n}" for n in range(architecture.stacks[stack].layers)]
        self._style = architecture.stacks[stack].style
        self._masks: Iterator[str] | None = None
        self._reads, self._window = architecture.reads(stack), architecture.window(stack)
        self._memory_ports = 2 * len(self._layers) * len(self._reads)
        self._lengths = ""  # how many of the rows each slot has
        self._outputs: list[Sequence[str]] = []

    def encoder(self) -> Graph:
        """Embedded tokens [1, T, D], bias [1, H, T, T], the memory -> encoded [1, T, D]."""
        states, biases, *memory = self._inputs(2 + self._memory_ports)
        self._outputs.append(self._split(self._stack(self._join(states), biases, memory)))
        return self._finish()

    def drafter(self) -> Graph:
        """The encoded source, the frames' bias, words [N, D] -> log-probabilities [frames, N]."""
        encoded, biases, words = self._inputs(3)
        rows = self._rows(self._join(encoded), "upsample")
        frames = self._reshape(self._linear(rows, "upsample"), 1, -1, self._width)
        if self._lengths:
            factor = self._graph.constant(np.int64(FRAMES_PER_TOKEN))
            self._lengths = self._graph.op("Mul", self._lengths, factor)
        self._predict(self._stack(frames, biases, []), words)
        return self._finish()

    def filler(self) -> Graph:
        """Inputs [1, T, D], bias, words, the memory -> log-probabilities by layer."""
        return self._filled(*self._inputs(3 + self._memory_ports))

    def masked_filler(self) -> Graph:
        """The same, with the architecture's `dropout_masks` as one more input."""
        *ports, masks = self._inputs(4 + self._memory_ports)
        joined, count = self._graph.op("Concat", *masks, axis=1), BLOCKS * len(self._layers)
        self._masks = iter(self._graph.ops("Split", count, joined, num_outputs=count))
        return self._filled(*ports)

    def _filled(self, *ports: list[str]) -> Graph:
        inputs, biases, words, *memory = ports
        graph, states = self._graph, self._join(inputs)
        for index in range(len(self._layers)):
            states = self._layer(index, states, biases, memory, [])
            if f"feedback.{index}.weight" in self._arrays:
                guesses = [
                    graph.op("Gather", own, graph.op("ArgMax", logprobs, axis=1, keepdims=0))
                    for own, logprobs in zip(
                        words, self._predict(self._norm(states, "norm"), words), strict=True
                    )
                ]
                guessed = self._reshape(graph.op("Concat", *guesses, axis=0), 1, -1, self._width)
                both = self._unit_sized(states), self._unit_sized(guessed)
                states = graph.op("Add", states, self._of_both(f"feedback.{index}", *both))
        self._predict(self._norm(states, "norm"), words)
        return self._finish()

    def memory(self) -> Graph:
        """Whatever the stack reads -> for each, each layer's keys and values [1, H, S, D / H]."""
        for block, encoded in zip(self._reads, self._inputs(len(self._reads)), strict=True):
            rows = self._rows(self._join(encoded), f"layers.0.{block}.key")
            for layer, part in product(self._layers, _KEY_VALUE):
                slots = self._split(self._linear(rows, f"{layer}.{block}.{part}"))
                self._outputs.append([self._by_head(slot) for slot in slots])
        return self._finish()

    def scorer(self) -> Graph:
        """Embedded tokens, bias [1, H, T, P + T], words, the memory, each layer's past keys and
        values -> the new past, log-probabilities [T, N]."""
        ports = self._memory_ports
        states, biases, words, *cached = self._inputs(3 + ports + 2 * len(self._layers))
        states_out = self._stack(self._join(states), biases, cached[:ports], cached[ports:])
        self._predict(states_out, words)
        return self._finish()

    def _stack(
        self, states: str, biases: list[str], memory: Ports, past: Ports | None = None
    ) -> str:
        if self._style == "bart":
            states = self._layer_norm(states, "entry.norm")
        for index in range(len(self._layers)):
            states = self._layer(index, states, biases, memory, past or [])
        return self._norm(states, "norm")

    def _layer(self, index: int, states: str, biases: list[str], memory: Ports, past: Ports) -> str:
        graph, layer = self._graph, self._layers[index]
        name = f"{layer}.attention"
        states, normed = self._fork(states, f"{name}.norm")
        rows = self._rows(normed, f"{name}.query")
        own = [self._split(self._linear(rows, f"{name}.{part}")) for part in _KEY_VALUE]
        mixed = self._attend(rows, name, own, biases, past[2 * index : 2 * index + 2])
        states = self._add(states, mixed)
        for number, block in enumerate(self._reads):
            name, first = f"{layer}.{block}", 2 * (number * len(self._layers) + index)
            states, normed = self._fork(states, f"{name}.norm")
            read = self._attend(
                self._rows(normed, f"{name}.query"), name, memory[first : first + 2]
            )
            if block == "context":
                gate = self._of_both(f"{name}.gate", normed, self._unit_sized(read))
                gate = graph.op("Add", gate, graph.constant(np.float32(CONTEXT_GATE_BIAS)))
                read = graph.op("Mul", read, graph.op("Sigmoid", gate))
            states = self._add(states, read)
        name = f"{layer}.feed_forward"
        states, normed = self._fork(states, f"{name}.norm")
        return self._add(states, self._feed_forward(self._rows(normed, f"{name}.expand"), name))

    def _add(self, states: str, added: str) -> str:
        if self._masks:
            added = self._graph.op("Mul", added, next(self._masks))
        return self._graph.op("Add", states, added)

    def _attend(
        self,
        rows: Rows,
        name: str,
        keys_values: Ports,
        biases: list[str] | None = None,
        past: Ports | None = None,
    ) -> str:
        results = []
        for slot, query in enumerate(self._split(self._linear(rows, f"{name}.query"))):
            inputs = [query, *(part[slot] for part in keys_values)]
            if self._window is not None and name.endswith(".cross"):
                results.append([self._windowed(name, *inputs)])
                continue
            inputs += ["", "", biases[slot]] if biases else []
            inputs += [part[slot] for part in past or ()]
            results.append(self._attention(inputs, 3 if past else 1))
        mixed, *present = zip(*results, strict=True)
        self._outputs += present
        joined = self._graph.op("Concat", *mixed, axis=1) if self._lengths else mixed[0]
        return self._linear(self._rows(joined, f"{name}.output"), f"{name}.output")

    def _attention(self, inputs: list[str], outputs: int = 1) -> list[str]:
        return self._graph.ops(
            "com.microsoft:MultiHeadAttention", outputs, *inputs, num_heads=self._heads, scale=1.0
        )

    def _windowed(self, name: str, query: str, keys: str, values: str) -> str:
        op, constant = self._graph.op, self._graph.constant
        scores = op("MatMul", self._by_head(query), op("Transpose", keys, perm=(0, 1, 3, 2)))
        length = op("Squeeze", op("Shape", keys, start=2, end=3))
        places = op("Range", constant(np.int64(0)), length, constant(np.int64(1)))
        distances = op("Abs", op("Sub", places, op("ArgMax", scores, axis=3)))
        far = op("Greater", distances, constant(np.array(self._window, np.int64)))
        bias = op("Where", far, constant(np.float32(HIDDEN)), constant(np.float32(0)))
        (whole,) = self._attention([query, keys, values])
        (local,) = self._attention([query, keys, values, "", "", bias])
        gate = op("Sigmoid", op("MatMul", query, self._weight(f"{name}.gate")))
        return op("Add", local, op("Mul", gate, op("Sub", whole, local)))

    def _of_both(self, name: str, first: str, second: str) -> str:
        return self._linear(self._rows(self._graph.op("Concat", first, second, axis=2), name), name)

    def _feed_forward(self, rows: Rows, name: str) -> str:
        graph = self._graph
        if self._arithmetic == "float32" or self._style != "t5":
            activation = "Relu" if self._style == "t5" else "Gelu"
            expanded = graph.op(activation, self._linear(rows, f"{name}.expand"))
            inner = self._rows(expanded, f"{name}.output")
        else:
            # With its zero at 0, the product's own rounding to uint8 is the ReLU.
            scale = graph.constant(np.float32(self._arrays[f"{name}.output.input_peak"] / 255))
            zero = graph.constant(np.uint8(0))
            operands = rows.value, rows.scale, rows.zero, *self._matrix(f"{name}.expand")
            inner = Rows(graph.op("QLinearMatMul", *operands, scale, zero), scale, zero)
        return self._linear(inner, f"{name}.output")

    def _predict(self, states: str, shortlists: list[str]) -> list[str]:
        graph, logprobs = self._graph, []
        for rows, words in zip(self._split(states), shortlists, strict=True):
            flat = self._reshape(rows, -1, self._width)
            # The shortlist is the left operand, which is the one that needs no packing.
            logits = graph.op("Transpose", graph.op("Gemm", words, flat, transB=1))
            logprobs.append(graph.op("LogSoftmax", logits))
        self._outputs.append(logprobs)
        return logprobs

    def _unit_sized(self, states: str) -> str:
        gain = self._graph.constant(np.ones(self._width, np.float32))
        return self._graph.op("SimplifiedLayerNormalization", states, gain, epsilon=NORM_EPSILON)

    def _norm(self, states: str, name: str) -> str:
        return self._fork(states, name)[1]

    def _fork(self, states: str, name: str) -> tuple[str, str]:
        """What a block adds to, and what it reads."""
        op = self._graph.op
        if self._style == "t5":
            gain = self._weight(f"{name}.weight")
            return states, op("SimplifiedLayerNormalization", states, gain, epsilon=NORM_EPSILON)
        normed = self._layer_norm(states, name)
        read = op("Mul", normed, self._weight(f"{name}.gain"))
        return normed if self._style == "bert" else states, read

    def _layer_norm(self, states: str, name: str) -> str:
        weights = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return self._graph.op("LayerNormalization", states, *weights, epsilon=NORM_EPSILON)

    def _weight(self, name: str) -> str:
        return self._graph.constant(self._arrays[name])

    def _rows(self, states: str, matrix: str) -> Rows:
        if self._arithmetic == "float32":
            return Rows(states)
        scale = self._graph.constant(np.float32(self._arrays[f"{matrix}.input_peak"] / 127))
        zero = self._graph.constant(np.uint8(_ZERO))
        return Rows(self._graph.op("QuantizeLinear", states, scale, zero), scale, zero)

    def _linear(self, rows: Rows, name: str) -> str:
        product = self._product(rows, name)
        if f"{name}.bias" in self._arrays:
            return self._graph.op("Add", product, self._weight(f"{name}.bias"))
        return product

    def _product(self, rows: Rows, name: str) -> str:
        if self._arithmetic == "float32":
            weight = self._graph.constant(dequantized(self._arrays, f"{name}.weight").T)
            return self._graph.op("MatMul", rows.value, weight)
        weight, scale, zero = self._matrix(name)
        operands = rows.value, weight, rows.scale, scale, rows.zero, zero
        return self._graph.op("com.microsoft:MatMulIntegerToFloat", *operands)

    def _matrix(self, name: str) -> list[str]:
        weight, scale = self._arrays[f"{name}.weight"], self._arrays[f"{name}.weight_scale"]
        zero: np.generic = np.int8(0)
        if self._arithmetic == "uint8":
            weight, zero = weight.view(np.uint8) ^ _ZERO, np.uint8(_ZERO)
        return [self._graph.constant(array) for array in (weight, scale, zero)]

    def _inputs(self, count: int) -> Ports:
        """The graph itself lists inputs and outputs slot by slot."""
        slots = [[self._graph.input() for _ in range(count)] for _ in range(self._slots)]
        return [list(port) for port in zip(*slots, strict=True)]

    def _finish(self) -> Graph:
        for slot in zip(*self._outputs, strict=True):
            for value in slot:
                self._graph.output(value)
        return self._graph

    def _join(self, slots: list[str]) -> str:
        if len(slots) == 1:
            return slots[0]
        lengths = (self._graph.op("Shape", slot, start=1, end=2) for slot in slots)
        self._lengths = self._graph.op("Concat", *lengths, axis=0)
        return self._graph.op("Concat", *slots, axis=1)

    def _by_head(self, rows: str) -> str:
        split = self._reshape(rows, 1, -1, self._heads, self._width // self._heads)
        return self._graph.op("Transpose", split, perm=(0, 2, 1, 3))

    def _split(self, rows: str) -> list[str]:
        if not self._lengths:
            return [rows]
        return self._graph.ops("Split", self._slots, rows, self._lengths, axis=1)

    def _reshape(self, value: str, *shape: int) -> str:
        return self._graph.op("Reshape", value, self._graph.constant(np.array(shape, np.int64)))
