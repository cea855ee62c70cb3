"""Runs a stack for any number of sentences, in graphs that have a fixed number of slots."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tureen.decoding.protocols import IN_STEP
from tureen.formats.architecture import BLOCKS, FRAMES_PER_TOKEN, Architecture
from tureen.formats.model_folder import Arrays
from tureen.runtime.graphs import Arithmetic, Kind, StackGraph
from tureen.runtime.sessions import Session, start_session

# For a sentence, a turn and a file. Each size holds its own copy of the weights, once it is used.
SLOTS = (1, 3, IN_STEP)

Floats = NDArray[np.float32]


class _Loaded(NamedTuple):
    session: Session
    inputs: list[str]
    outputs: list[str]


class StackRunner:
    def __init__(
        self,
        architecture: Architecture,
        stack: str,
        arrays: Arrays,
        arithmetic: Arithmetic,
        device: str,
    ) -> None:
        self._architecture, self._arrays = architecture, arrays
        self._stack, self._arithmetic, self._device = stack, arithmetic, device
        self._idle = _idle_inputs(self._architecture, stack)
        self._loaded: dict[tuple[Kind, int], _Loaded] = {}
        self._lock = threading.Lock()

    def run(self, kind: Kind, sentences: Sequence[list[Floats]]) -> list[list[Floats]]:
        """Each sentence's outputs from its inputs, in the order that `StackGraph` lists them."""
        results: list[list[Floats]] = []
        while left := len(sentences) - len(results):
            slots = max(size for size in SLOTS if size < 2 * left)  # more than half full
            group = sentences[len(results) : len(results) + slots]
            session, inputs, outputs = self._loaded.get((kind, slots)) or self._load(kind, slots)
            values = [value for sentence in group for value in sentence]
            values += self._idle[kind] * (slots - len(group))
            size = len(outputs) // slots
            found = session.run(
                outputs[: size * len(group)], dict(zip(inputs, values, strict=True))
            )
            results += (found[start : start + size] for start in range(0, len(found), size))
        return results

    def _load(self, kind: Kind, slots: int) -> _Loaded:
        with self._lock:
            if (kind, slots) not in self._loaded:
                graph = StackGraph(
                    self._architecture, self._stack, self._arrays, self._arithmetic, slots
                )
                session = start_session(getattr(graph, kind)(), self._device)
                ports = session.get_inputs(), session.get_outputs()
                inputs, outputs = ([port.name for port in side] for side in ports)
                self._loaded[kind, slots] = _Loaded(session, inputs, outputs)
            return self._loaded[kind, slots]


def _idle_inputs(architecture: Architecture, stack: str) -> dict[Kind, list[Floats]]:
    """What an empty slot gets: a sentence of one token."""

    def zeros(*shape: int) -> Floats:
        return np.zeros(shape, np.float32)

    width, heads = architecture.width, architecture.heads
    row, bias, words = zeros(1, 1, width), zeros(1, heads, 1, 1), zeros(1, width)
    layers = architecture.stacks[stack].layers
    parts = 2 * layers
    reads = len(architecture.reads(stack))
    memory = [zeros(1, heads, 1, width // heads)] * parts * reads
    past = [zeros(1, heads, 0, width // heads)] * parts
    return {
        "encoder": [row, bias, *memory],
        "drafter": [row, zeros(1, heads, FRAMES_PER_TOKEN, FRAMES_PER_TOKEN), words],
        "filler": [row, bias, words, *memory],
        "masked_filler": [row, bias, words, *memory, zeros(BLOCKS * layers, 1, width)],
        "memory": [row] * reads,
        "scorer": [row, bias, words, *memory, *past],
    }
