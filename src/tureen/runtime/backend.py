"""The decoders' back end on ONNX Runtime.

S: source tokens, T: new tokens, P: earlier tokens, N: shortlist, D: model width, H: heads
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from tureen.decoding.protocols import Ids, Logprobs, Pass, Source
from tureen.formats.architecture import (
    FRAMES_PER_TOKEN,
    HIDDEN,
    MAX_DISTANCE,
    is_causal,
    position_buckets,
)
from tureen.formats.model_folder import ModelFolder
from tureen.runtime.graphs import Arithmetic
from tureen.runtime.sessions import integer_arithmetic, require_device
from tureen.runtime.slots import Floats, StackRunner
from tureen.text.subwords import START

_CACHED_BIAS_LENGTH = 64


@dataclass
class _Sentence:
    encoded: Floats  # [1, S, D]
    words: Floats  # [N, D], the shortlist's rows of the output layer
    memory: dict[str, list[Floats]] = field(default_factory=dict)  # by stack
    past: dict[str, list[Floats]] = field(default_factory=dict)


class OnnxBackend:
    """Loads a stack when it is first needed, so a decoder pays only for those that it uses."""

    def __init__(self, folder: ModelFolder, device: str = "cpu") -> None:
        require_device(device)
        self._folder, self._device = folder, device
        self._architecture = architecture = folder.config.architecture
        embedding = folder.arrays("embedding")
        self._embedding = embedding["weight"]
        self._scales = embedding.get("weight_scale", np.ones(len(self._embedding), np.float32))
        self._output_scale = np.float32(architecture.width**-0.5)
        quantized = self._embedding.dtype == np.int8 and device == "cpu"
        self._arithmetic: Arithmetic = integer_arithmetic() if quantized else "float32"
        self._no_past = np.zeros(
            (1, architecture.heads, 0, architecture.width // architecture.heads), np.float32
        )
        self._start = self._blank = self._words(np.array([START]))[0]
        self._runners: dict[str, StackRunner] = {}
        self._bias_tables: dict[str, Floats] = {}  # [H, distance + MAX_DISTANCE]
        self._biases: dict[tuple[str, int], Floats] = {}
        self._lock = threading.Lock()

    def encode(self, sources: Sequence[Source]) -> list[_Sentence]:
        outputs = self._runner("encoder").run(
            "encoder",
            [
                [self._embed(s.tokens), self._sequence_bias("encoder", len(s.tokens))]
                for s in sources
            ],
        )
        return [
            _Sentence(encoded, self._words(source.shortlist))
            for (encoded,), source in zip(outputs, sources, strict=True)
        ]

    def draft(self, states: Sequence[_Sentence]) -> list[Logprobs]:
        runner = self._runner("drafter")
        inputs = []
        for state in states:
            state.words[0] = self._blank  # in START's row for now, which spares a copy
            frames = state.encoded.shape[1] * FRAMES_PER_TOKEN
            inputs.append([state.encoded, self._sequence_bias("drafter", frames), state.words])
        outputs = runner.run("drafter", inputs)
        for state in states:
            state.words[0] = self._start
        return [logprobs for (logprobs,) in outputs]

    def score(
        self, stack: str, states: Sequence[_Sentence], passes: Sequence[Pass]
    ) -> list[Logprobs]:
        runner = self._runner(stack)
        if fresh := [state for state in states if stack not in state.memory]:
            memories = runner.run("memory", [[state.encoded] for state in fresh])
            for state, memory in zip(fresh, memories, strict=True):
                state.memory[stack], state.past[stack] = memory, [self._no_past] * len(memory)
        table = self._bias_tables[stack]
        inputs = [
            [
                self._embed(new.tokens),
                _bias(table, new.distances),
                state.words,
                *state.memory[stack],
                *state.past[stack],
            ]
            for state, new in zip(states, passes, strict=True)
        ]
        results = []
        for state, (*past, logprobs) in zip(states, runner.run("scorer", inputs), strict=True):
            state.past[stack] = past
            results.append(logprobs)
        return results

    def _embed(self, tokens: Sequence[int] | Ids) -> Floats:
        return (self._embedding.take(tokens, 0) * self._scales.take(tokens)[:, None])[None]

    def _words(self, shortlist: Ids) -> Floats:
        words = self._embedding.take(shortlist, 0).astype(np.float32, copy=False)
        words *= (self._scales.take(shortlist) * self._output_scale)[:, None]
        return words

    def _sequence_bias(self, stack: str, length: int) -> Floats:
        if (bias := self._biases.get((stack, length))) is None:
            places = np.arange(length)
            bias = _bias(self._bias_tables[stack], places[:, None] - places)
            if length <= _CACHED_BIAS_LENGTH:
                self._biases[stack, length] = bias
        return bias

    def _runner(self, stack: str) -> StackRunner:
        if stack not in self._runners:
            with self._lock:
                if stack not in self._runners:
                    self._load(stack)
        return self._runners[stack]

    def _load(self, stack: str) -> None:
        arrays = self._folder.arrays(stack)
        table = arrays["positions"][position_buckets(causal=is_causal(stack))].T.copy()
        if is_causal(stack):
            table[:, :MAX_DISTANCE] = HIDDEN
        self._bias_tables[stack] = table
        if stack == "drafter":
            self._blank = arrays["blank"] * self._output_scale
        self._runners[stack] = StackRunner(
            self._architecture, stack, arrays, self._arithmetic, self._device
        )


def _bias(table: Floats, distances: Ids) -> Floats:
    """[1, H, T, P + T] from how far each key lies before each query."""
    return table.take(distances + MAX_DISTANCE, axis=1, mode="clip")[None]
