"""ONNX Runtime against PyTorch, which is the reference."""

import numpy as np
import onnx
import pytest

from tureen.decoding.protocols import Pass, Source
from tureen.formats.model_folder import ModelFolder
from tureen.nn.backend import TorchBackend
from tureen.nn.model import Model
from tureen.runtime import backend as onnx_backend
from tureen.runtime.backend import OnnxBackend
from tureen.runtime.graphs import StackGraph
from tureen.text.subwords import Subwords

TEXTS = [
    "Where is the red lamp?",
    "Anna found the old key yesterday.",
    "Is the big book here? " * 30,
    "We",
]


def outputs(backend, folder, texts):
    """For each text: the drafter's scores, and two passes of each scorer, the second branching."""
    subwords = Subwords(ModelFolder(folder).subwords())
    shortlist = np.arange(len(subwords))
    states = backend.encode([Source(subwords.encode_source(t, "de"), shortlist) for t in texts])
    first = Pass(np.array([0, 40]), np.array([[0, -1], [1, 0]]))
    second = Pass(np.array([41, 42]), np.array([[2, 1, 0, -1], [1, -1, -1, 0]]))
    results = [backend.draft(states)]
    for stack in ("decoder", "rescorer"):
        for new in (first, second):
            results.append(backend.score(stack, states, [new] * len(texts)))
    return [np.concatenate([a.ravel() for a in each]) for each in zip(*results, strict=True)]


@pytest.fixture(scope="module")
def float_model(toy_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("float") / "model"
    Model.load(toy_model).save(folder)
    return folder


def test_float32_equals_pytorch(float_model):
    ours = outputs(OnnxBackend(ModelFolder(float_model)), float_model, TEXTS)
    reference = outputs(TorchBackend(Model.load(float_model).network), float_model, TEXTS)

    np.testing.assert_allclose(np.concatenate(ours), np.concatenate(reference), atol=2e-3)


def test_int8_is_close_to_pytorch(toy_model):
    ours = outputs(OnnxBackend(ModelFolder(toy_model)), toy_model, TEXTS[:2])
    reference = outputs(TorchBackend(Model.load(toy_model).network), toy_model, TEXTS[:2])

    assert np.abs(np.concatenate(ours) - np.concatenate(reference)).mean() < 0.15


@pytest.mark.parametrize("count", [2, 3, 5, 8, 13])
def test_a_sentence_gets_the_same_bits_in_any_company(toy_model, count):
    backend = OnnxBackend(ModelFolder(toy_model))
    texts = (TEXTS * 4)[:count]

    for text, together in zip(texts, outputs(backend, toy_model, texts), strict=True):
        np.testing.assert_array_equal(together, outputs(backend, toy_model, [text])[0])


def test_the_arithmetic_for_older_processors_gives_the_same_bits(toy_model, monkeypatch):
    usual = outputs(OnnxBackend(ModelFolder(toy_model)), toy_model, TEXTS)
    monkeypatch.setattr(onnx_backend, "integer_arithmetic", lambda: "uint8")

    older = outputs(OnnxBackend(ModelFolder(toy_model)), toy_model, TEXTS)

    np.testing.assert_array_equal(np.concatenate(older), np.concatenate(usual))


def test_the_onnx_package_reads_our_bytes(toy_model):
    folder = ModelFolder(toy_model)
    arrays = folder.arrays("encoder")

    graph = StackGraph(folder.config.architecture, "encoder", arrays, "int8", slots=3).encoder()

    model = onnx.load_from_string(graph.serialized())
    assert (len(model.graph.input), len(model.graph.output)) == (3 * 2, 3)
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    assert graph.weights
    assert all(tuple(tensors[name].dims) == array.shape for name, array in graph.weights.items())
    inline = [onnx.numpy_helper.to_array(t) for n, t in tensors.items() if n not in graph.weights]
    assert any(np.array_equal(values, arrays["norm.weight"]) for values in inline)


def test_drafting_leaves_the_decoders_scores_as_they_are(toy_model):
    backend, first = OnnxBackend(ModelFolder(toy_model)), Pass(np.array([0]), np.array([[0]]))
    drafted, plain = backend.encode([Source([3, 40, 1], np.arange(60))] * 2)

    backend.draft([drafted])

    np.testing.assert_array_equal(*backend.score("decoder", [drafted, plain], [first] * 2))
