"""The parts that the papers' models are combined from, on random weights."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from tureen.decoding.protocols import Pass, Source
from tureen.errors import InputError
from tureen.formats.architecture import Architecture, DrafterShape, StackShape
from tureen.formats.model_folder import ModelConfig, ModelFolder
from tureen.nn.backend import TorchBackend
from tureen.nn.model import Model
from tureen.nn.network import Network
from tureen.runtime.backend import OnnxBackend
from tureen.text.subwords import END, START, UNKNOWN, Subwords
from tureen.training.growth import Depths, cut_down, grown
from tureen.training.objectives import hidden_tokens
from tureen.training.optimizer import Optimizer

SHAPE = StackShape(layers=2, feed_forward=32)
SOURCE = torch.tensor([[5, 9, 7, 30, 12, 8, 21, END]])
GAPS = torch.tensor([[UNKNOWN, 11, UNKNOWN, UNKNOWN, END]])


def network(context=None, style="t5", **options):
    torch.manual_seed(0)
    drafter = DrafterShape(layers=3, feed_forward=32, objective="cmlm", **options)
    shape = replace(SHAPE, style=style)
    shapes = {"encoder": shape, "decoder": shape, "drafter": drafter, "context": context}
    sizes = {"vocabulary": 40, "width": 16, "heads": 2}
    return Network(Architecture(**sizes, **shapes, joined_context=style == "bert")).eval()


def filled(net, source=SOURCE, shown=GAPS, told=None):
    return net.fill(net.encode(source), shown, net.output_layer("drafter"), told)


@pytest.mark.parametrize("sentences", [1, 3])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"dslp": True, "copy": True},
        {"window": 1},
        {"context": SHAPE},
        {"style": "bert"},
        {"style": "bart"},
    ],
)
def test_onnx_computes_what_pytorch_does(tmp_path, toy_model, options, sentences):
    net = network(**options)
    config = ModelConfig(languages=("en", "de"), architecture=net.architecture)
    Model(config, Subwords(ModelFolder(toy_model).subwords()), net).save(tmp_path / "model")
    sources = [Source([5, 9, 7, 30, 12, END][n:], np.arange(30), [8, 4, END][n:]) for n in range(3)]
    first = Pass(np.array([START]), np.array([[0]]))
    second = Pass(np.array([4, 6]), np.array([[1, 0, -1], [2, 1, 0]]))

    def outputs(backend):
        states = backend.encode(sources[:sentences])
        gaps = [GAPS[0].numpy()[n:] for n in range(sentences)]
        drafts = [*backend.fill(states[0], gaps, 0), *backend.fill(states[0], gaps, 0.3)]
        scores = backend.score("decoder", states, [first] * sentences)
        scores += backend.score("decoder", states, [second] * sentences)
        rows = np.concatenate([*(layer for layers in drafts for layer in layers), *scores])
        return list(map(backend.length, states)), rows

    lengths, rows = outputs(OnnxBackend(ModelFolder(tmp_path / "model")))

    assert lengths == outputs(TorchBackend(net))[0]
    np.testing.assert_allclose(rows, outputs(TorchBackend(net))[1], atol=1e-4)


@pytest.mark.parametrize(("window", "is_plain"), [(7, True), (1, False)])
def test_a_window_over_the_whole_source_is_plain_attention(window, is_plain):
    windowed, plain = network(window=window), network()
    plain.load_state_dict(windowed.state_dict(), strict=False)

    assert torch.allclose(filled(windowed)[0], filled(plain)[0], atol=1e-5) == is_plain


def test_padding_changes_nothing_in_a_filler():
    net = network(dslp=True, copy=True, window=1)
    source, shown = (torch.nn.functional.pad(row, (0, 3)) for row in (SOURCE, GAPS))

    torch.testing.assert_close(filled(net, source, shown)[-1][:, :5], filled(net)[-1])


def test_under_dslp_every_layer_predicts_and_tells_the_next():
    net = network(dslp=True)

    own, told = filled(net), filled(net, told=torch.full_like(GAPS, 33))

    assert len(own) == 3
    assert torch.equal(own[0], told[0])
    assert not torch.allclose(own[1], told[1])


def test_what_each_objective_hides():
    torch.manual_seed(0)
    words = (torch.arange(10) < 8).expand(4000, 10)
    half_wrong = (torch.arange(10) % 2 == 0).expand(4000, 10)

    counts = hidden_tokens("cmlm", words, None, 0).sum(1).bincount()
    revealed = words & ~hidden_tokens("glat", words, half_wrong, 0.5)

    assert torch.equal(hidden_tokens("vanilla", words, None, 0.5), words)
    assert counts.tolist() == pytest.approx([0, *[500] * 8], rel=0.15)
    assert revealed.sum(1).float().mean().item() == pytest.approx(0.5 * 4, rel=0.05)
    assert torch.equal(hidden_tokens("glat", words, ~words, 0.5), words)


def test_context_starts_near_the_sentence_model_and_can_learn_alone():
    sentence = network()
    document = grown(sentence, context_layers=1)
    before, after = (net.encode(SOURCE, SOURCE).states for net in (sentence, document))

    trained = Optimizer(document, {"context": 0.01}, muon=True).weights

    assert document.architecture == replace(sentence.architecture, context=replace(SHAPE, layers=1))
    assert 0 < (after - before).norm() < 0.2 * before.norm()
    assert set(trained) == set(document.state_dict()) - set(sentence.state_dict())


def test_a_drafter_of_another_kind_can_start_from_the_old_one():
    ctc = grown(network(), DrafterShape(layers=2, feed_forward=32))
    shape = DrafterShape(layers=2, feed_forward=32, objective="glat", copy=True)
    encoded = ctc.encode(SOURCE)

    new, reused = (grown(ctc, shape, reuse_drafter=reuse).drafter for reuse in (False, True))

    old = ctc.drafter.layers[1].feed_forward.expand.weight
    assert torch.equal(reused.layers[1].feed_forward.expand.weight, old)
    assert not torch.equal(new.layers[1].feed_forward.expand.weight, old)
    frames = ctc.drafter.frames(encoded)[0].unflatten(1, (-1, 2))
    torch.testing.assert_close(reused.copy(encoded.states), frames.mean(2))


def test_a_reused_drafter_must_have_layers_of_the_same_size():
    with pytest.raises(InputError, match="feed_forward = 32"):
        grown(network(), DrafterShape(layers=2, feed_forward=64), reuse_drafter=True)


def test_dropout_makes_drafts_differ_but_alike_every_time():
    backend = TorchBackend(network())
    (state,) = backend.encode([Source(SOURCE[0].tolist(), np.arange(30))])

    first, again = (backend.fill(state, [GAPS[0].numpy()] * 2, 0.1) for _ in range(2))

    assert not np.allclose(first[0][-1], first[1][-1])
    np.testing.assert_array_equal(first, again)


def test_a_model_is_cut_down_to_its_first_and_last_layers():
    deep = replace(SHAPE, layers=4)
    net = Network(replace(network().architecture, encoder=deep, decoder=deep))
    config = ModelConfig(languages=("en", "de"), architecture=net.architecture)

    small = cut_down(Model(config, None, net), Depths(encoder=2, decoder=1)).network

    assert {name: s.layers for name, s in small.architecture.stacks.items()} == {
        "encoder": 2,
        "decoder": 1,
    }
    for ours, theirs in zip(small.encoder.layers, net.encoder.layers[::3], strict=True):
        assert torch.equal(ours.attention.key.weight, theirs.attention.key.weight)
    assert torch.equal(small.decoder.positions, net.decoder.positions)
