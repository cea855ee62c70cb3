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
    LENGTH_CLASSES,
    MAX_DISTANCE,
    NORM_EPSILON,
    is_causal,
    position_buckets,
)
from tureen.formats.model_folder import ModelFolder, dequantized
from tureen.runtime.graphs import Arithmetic
from tureen.runtime.sessions import integer_arithmetic, require_device
from tureen.runtime.slots import Floats, StackRunner
from tureen.text.subwords import END, START

_CACHED_BIAS_LENGTH = 64
_OUTSIDE = {
    "places": "places",
    "entry.places": "places",
    "entry.earlier": "earlier",
    "length.weight": "length",
    "copy.weight": "copy",
}


@dataclass
class _Sentence:
    encoded: Floats  # [1, S, D]
    words: Floats  # [N, D], the shortlist's rows of the output layer
    context: Floats | None  # the encoded earlier turns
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
        self._outside: dict[tuple[str, str], Floats] = {}  # by stack, weights that no graph holds
        self._runners: dict[str, StackRunner] = {}
        self._bias_tables: dict[str, Floats] = {}  # [H, distance + MAX_DISTANCE]
        self._biases: dict[tuple[str, int], Floats] = {}
        self._lock = threading.Lock()

    def encode(self, sources: Sequence[Source]) -> list[_Sentence]:
        encoder = self._runner("encoder")
        contexts: Sequence[Floats | None] = [None] * len(sources)
        memories: list[list[Floats]] = [[]] * len(sources)
        if self._architecture.context:
            earlier = [self._embed(source.context or [END]) for source in sources]
            turns = self._encode("context", earlier, memories)
            memories = encoder.run("memory", [[each] for each in turns])
            contexts = turns
        encoded = self._encode("encoder", list(map(self._source_input, sources)), memories)
        return [
            _Sentence(states[:, : len(source.tokens)], self._words(source.shortlist), context)
            for states, source, context in zip(encoded, sources, contexts, strict=True)
        ]

    def _source_input(self, source: Source) -> Floats:
        embedded = self._embed(source.tokens)
        if self._architecture.joined_context:
            earlier = self._embed(source.context or [END]) + self._outside["encoder", "earlier"]
            embedded = np.concatenate([embedded, earlier], axis=1)
        if ("encoder", "places") in self._outside:
            embedded += self._places("encoder", np.arange(embedded.shape[1]))
        return embedded

    def _encode(
        self, stack: str, sentences: list[Floats], memories: list[list[Floats]]
    ) -> list[Floats]:
        runner = self._runner(stack)
        inputs = [
            [embedded, self._sequence_bias(stack, embedded.shape[1]), *memory]
            for embedded, memory in zip(sentences, memories, strict=True)
        ]
        return [encoded for (encoded,) in runner.run("encoder", inputs)]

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

    def length(self, state: _Sentence) -> int:
        self._runner("drafter")
        logits = self._outside["drafter", "length"] @ state.encoded[0].mean(axis=0)
        return max(state.encoded.shape[1] + int(logits.argmax()) - LENGTH_CLASSES // 2, 2)

    def fill(
        self, state: _Sentence, sentences: Sequence[Ids], dropout: float = 0
    ) -> list[list[Logprobs]]:
        runner = self._runner("drafter")
        self._remember("drafter", [state])
        inputs = [
            [
                self._filler_input(state, tokens),
                self._sequence_bias("drafter", len(tokens)),
                state.words,
                *state.memory["drafter"],
            ]
            for tokens in sentences
        ]
        for seed, tokens in enumerate(sentences if dropout else ()):
            inputs[seed].append(self._architecture.dropout_masks(seed, len(tokens), dropout))
        return runner.run("masked_filler" if dropout else "filler", inputs)

    def _filler_input(self, state: _Sentence, tokens: Ids) -> Floats:
        embedded, places = self._embed(tokens), np.arange(len(tokens))
        inputs = embedded / np.sqrt(np.square(embedded).mean(-1, keepdims=True) + NORM_EPSILON)
        inputs += self._places("drafter", places)
        if ("drafter", "copy") in self._outside:
            evenly = places * (state.encoded.shape[1] - 1) // (len(tokens) - 1)
            inputs += state.encoded[:, evenly] @ self._outside["drafter", "copy"].T
        return inputs

    def _remember(self, stack: str, states: Sequence[_Sentence]) -> None:
        """Project what a stack reads, for the sentences that it has not met."""
        if not (fresh := [state for state in states if stack not in state.memory]):
            return
        reads = len(self._architecture.reads(stack))
        inputs = [
            [state.encoded]
            if reads == 1 or state.context is None
            else [state.context, state.encoded]
            for state in fresh
        ]
        no_past = [self._no_past] * 2 * self._architecture.stacks[stack].layers
        for state, memory in zip(fresh, self._runner(stack).run("memory", inputs), strict=True):
            state.memory[stack], state.past[stack] = memory, no_past

    def score(
        self, stack: str, states: Sequence[_Sentence], passes: Sequence[Pass]
    ) -> list[Logprobs]:
        runner = self._runner(stack)
        self._remember(stack, states)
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
        if (stack, "places") in self._outside:
            for (embedded, *_), new in zip(inputs, passes, strict=True):
                embedded += self._places(stack, new.distances.max(axis=1))
        results = []
        for state, (*past, logprobs) in zip(states, runner.run("scorer", inputs), strict=True):
            state.past[stack] = past
            results.append(logprobs)
        return results

    def _embed(self, tokens: Sequence[int] | Ids) -> Floats:
        return (self._embedding.take(tokens, 0) * self._scales.take(tokens)[:, None])[None]

    def _places(self, stack: str, places: Ids) -> Floats:
        return self._outside[stack, "places"].take(places, axis=0, mode="clip")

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
        for name in arrays.keys() & _OUTSIDE.keys():
            self._outside[stack, _OUTSIDE[name]] = dequantized(arrays, name)
        if "blank" in arrays:
            self._blank = arrays["blank"] * self._output_scale
        self._runners[stack] = StackRunner(
            self._architecture, stack, arrays, self._arithmetic, self._device
        )


def _bias(table: Floats, distances: Ids) -> Floats:
    """[1, H, T, P + T] from how far each key lies before each query."""
    return table.take(distances + MAX_DISTANCE, axis=1, mode="clip")[None]
