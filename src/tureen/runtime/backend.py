"""The decoders' back end on ONNX Runtime."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tureen.decoding.protocols import Ids, Logprobs, Pass, Source
from tureen.errors import ModelError
from tureen.formats.architecture import (
    FRAMES_PER_TOKEN,
    MAX_DISTANCE,
    is_causal,
    position_buckets,
)
from tureen.formats.model_folder import ModelFolder
from tureen.runtime.graphs import Arithmetic, StackGraph
from tureen.runtime.sessions import Session, integer_arithmetic, require_device, start_session
from tureen.text.subwords import START

SLOTS = 8  # sentences in one run of a wide graph
_FEWEST_FOR_WIDE = 3
_FEWEST_TO_BUILD_WIDE = 32  # the wide graphs hold a second copy of the weights
_CACHED_BIAS_LENGTH = 96
_HIDDEN = -1e9

Floats = NDArray[np.float32]
Feed = dict[str, NDArray[Any]]
Kind = Literal["encoder", "drafter", "memory", "scorer"]


@dataclass
class _Sentence:
    """S: source tokens, N: shortlist, D: model width."""

    encoded: Floats  # [1, S, D]
    words: Floats  # [N, D], the shortlist's rows of the output layer
    wide: bool
    memory: dict[str, list[Floats]] = field(default_factory=dict)  # by stack
    past: dict[str, list[Floats]] = field(default_factory=dict)


class OnnxBackend:
    """Builds each graph when it is first needed, so a decoder loads only the stacks it uses."""

    def __init__(self, folder: ModelFolder, device: str = "cpu", *, float32: bool = False) -> None:
        require_device(device)
        self._folder, self._device = folder, device
        self._architecture = architecture = folder.config.architecture
        embedding = folder.arrays("embedding")
        self._embedding = embedding["weight"]
        self._scales = embedding.get("weight_scale", np.ones(len(self._embedding), np.float32))
        quantized = self._embedding.dtype == np.int8 and device == "cpu" and not float32
        self._arithmetic: Arithmetic = integer_arithmetic() if quantized else "float32"
        self._output_scales = self._scales * np.float32(architecture.width**-0.5)
        self._no_past = np.zeros(
            (1, architecture.heads, 0, architecture.width // architecture.heads), np.float32
        )
        self._blank = np.zeros(architecture.width, np.float32)
        self._sessions: dict[tuple[str, Kind, int], Session] = {}
        self._bias_tables: dict[str, Floats] = {}  # [H, distance + MAX_DISTANCE]
        self._biases: dict[tuple[str, int], Floats] = {}
        self._lock = threading.Lock()

    def encode(self, sources: Sequence[Source], *, wide: bool = False) -> list[_Sentence]:
        self._session("encoder", "encoder", 1)
        feeds = [
            {"states": self._embed(s.tokens), "bias": self._sequence_bias("encoder", len(s.tokens))}
            for s in sources
        ]
        outputs = self._run("encoder", "encoder", feeds, "states", wide)
        return [
            _Sentence(encoded, self._words(source.shortlist), wide)
            for (encoded,), source in zip(outputs, sources, strict=True)
        ]
