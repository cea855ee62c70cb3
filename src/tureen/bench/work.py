"""What the default decoder does for a turn, and the least time that this machine needs for it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tureen.formats.architecture import FRAMES_PER_TOKEN, Architecture
from tureen.formats.model_folder import ModelFolder
from tureen.formats.pairs import Pair
from tureen.runtime.onnx_graph import Graph
from tureen.runtime.sessions import integer_arithmetic, start_session
from tureen.text.sentences import bare_sentences
from tureen.text.subwords import Subwords
from tureen.translation.engine import Request
from tureen.translation.own_engine import OwnEngine
from tureen.translation.settings import Settings

_TRIES = 15


@dataclass(frozen=True)
class Work:
    """Means over the turns."""

    scored: float  # the share of turns that the autoregressive model saw
    fused: float  # the share with several candidates to fuse
    mended: float  # the share whose translation is none of its candidates
    passes: float  # of the autoregressive model; a turn's sentences share them
    megabytes: float  # of weights read
    products: float  # millions of multiplications in the layers' matrices


@dataclass(frozen=True)
class Limits:
    """Of one core, through ONNX Runtime's int8 matrix product."""

    megabytes_per_ms: float
    products_per_ms: float  # in millions


def measure_work(folder: ModelFolder, turns: Sequence[Pair]) -> Work:
    engine, subwords = OwnEngine(folder.path, Settings()), Subwords(folder.subwords())
    encoder, drafter, upsample, memory, decoder = _weights(folder.config.architecture)
    rows = []
    for turn in turns:
        texts = bare_sentences(turn.source, turn.source_language)
        source, target = turn.source_language, turn.target_language
        found = engine.decode([Request(text=text, source=source, target=target) for text in texts])
        lengths = [len(subwords.encode_source(text, target)) for text in texts]
        passes = max(each.passes for each in found)
        products = sum(
            length * (encoder + upsample + FRAMES_PER_TOKEN * drafter + memory * (each.passes > 0))
            + each.scored_tokens * decoder
            for length, each in zip(lengths, found, strict=True)
        )
        read = encoder + upsample + drafter + memory * (passes > 0) + decoder * passes
        fused = any(len(each.drafts) > 1 for each in found)
        mended = any(
            each.drafts and all(each.translations[0].tokens != d.tokens for d in each.drafts)
            for each in found
        )
        rows.append((passes > 0, fused, mended, passes, read / 1e6, products / 1e6))
    return Work(*np.mean(rows, axis=0).tolist())


def measure_limits() -> Limits:
    """One row through 50 MB of weights is all traffic; 512 rows through 1 MB is all arithmetic."""
    size = 1024
    return Limits(
        megabytes_per_ms=48 * size**2 / 1e6 / _product_ms(1, size, matrices=48),
        products_per_ms=512 * size**2 / 1e6 / _product_ms(512, size, matrices=1),
    )


def _weights(architecture: Architecture) -> tuple[int, int, int, int, int]:
    """How many the encoder, the drafter, its upsampling, the memory and a decoder pass have."""
    width, stacks = architecture.width, architecture.stacks

    def count(stack: str, square_matrices: int) -> int:
        shape = stacks[stack]
        return shape.layers * width * (square_matrices * width + 2 * shape.feed_forward)

    memory = stacks["decoder"].layers * 2 * width**2
    upsample = FRAMES_PER_TOKEN * width**2
    return count("encoder", 4), count("drafter", 4), upsample, memory, count("decoder", 6)


def _product_ms(rows: int, size: int, matrices: int) -> float:
    graph, random = Graph(), np.random.default_rng(0)
    name = graph.input(np.uint8)
    for _ in range(matrices):
        weights: Any = random.integers(127, size=(size, size), dtype=integer_arithmetic())
        graph.output(graph.op("MatMulInteger", name, graph.constant(weights)), np.int32)
    session, feed = start_session(graph), {name: np.ones((rows, size), np.uint8)}
    times = []
    for _ in range(_TRIES):
        started = time.perf_counter()
        session.run(None, feed)
        times.append(1000 * (time.perf_counter() - started))
    return float(np.median(times))
