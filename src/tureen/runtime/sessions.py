"""Starts ONNX Runtime sessions, and finds out which arithmetic the machine does right."""

from functools import cache
from typing import TypeAlias

import numpy as np
import onnxruntime

from tureen.errors import InputError
from tureen.runtime.graphs import Arithmetic
from tureen.runtime.onnx_graph import Graph

Session: TypeAlias = onnxruntime.InferenceSession

_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}


def require_device(device: str) -> None:
    if _PROVIDERS[device] not in onnxruntime.get_available_providers():
        raise InputError(
            f"device {device}: install onnxruntime-gpu in place of onnxruntime, "
            "or use the torch back end"
        )


def start_session(graph: Graph, device: str = "cpu") -> Session:
    """A session on one thread: sentences are too short to share, so threads take one each."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # The graphs are fused already, and a memory plan for each new shape would grow without end.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = False  # each session would keep its own peak for ever
    options.log_severity_level = 3
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in graph.weights.values()]
    if values:
        options.add_external_initializers(list(graph.weights), values)
    session = Session(graph.serialized(), options, providers=[_PROVIDERS[device]])
    session.borrowed = values  # it may go on reading them
    return session


@cache
def integer_arithmetic() -> Arithmetic:
    """Signed weights are faster, but x86 without VNNI adds their products in 16 bits, and clips."""
    size = 16
    graph = Graph()
    weights = graph.constant(np.full((size, size), 127, np.int8))
    name = graph.input(np.uint8)
    graph.output(graph.op("MatMulInteger", name, weights), np.int32)
    rows = np.full((2, size), 255, np.uint8)
    (product,) = start_session(graph).run(None, {name: rows})
    return "int8" if (product == size * 255 * 127).all() else "uint8"
