"""Adds stacks to a trained network, cuts it down, or makes it write right to left."""

import dataclasses

import torch
from torch import Tensor

from tureen.errors import InputError
from tureen.formats.architecture import FRAMES_PER_TOKEN, DrafterShape, StackShape
from tureen.formats.decoding import Decoding
from tureen.nn.drafters import CtcDrafter, Filler
from tureen.nn.layers import Stack
from tureen.nn.model import Model
from tureen.nn.network import Network
from tureen.text.subwords import Subwords


@dataclasses.dataclass(frozen=True, kw_only=True)
class Depths:
    encoder: int
    decoder: int


@torch.no_grad()
def grown(
    network: Network,
    drafter: DrafterShape | None = None,
    rescorer_layers: int | None = None,
    context_layers: int | None = None,
    *,
    reuse_drafter: bool = False,
) -> Network:
    """The same network with new stacks, which replace any of the same name."""
    old = network.architecture
    new = dataclasses.replace(
        old,
        drafter=drafter or old.drafter,
        rescorer=_some_layers(old.decoder, rescorer_layers, "a rescorer") or old.rescorer,
        context=_some_layers(old.encoder, context_layers, "context") or old.context,
    )
    bigger = Network(new).to(network.device)
    fresh = {"drafter": drafter, "rescorer": rescorer_layers, "context": context_layers}
    for name, part in network.named_children():
        if not fresh.get(name):
            weights = part.state_dict().items()
            kept = {key: w for key, w in weights if not (context_layers and ".context." in key)}
            bigger.get_submodule(name).load_state_dict(kept, strict=False)
    if drafter:
        _fit_drafter(bigger)
        if reuse_drafter:
            _reuse_drafter(network, bigger)
    if rescorer_layers:
        _copy_layers(bigger.decoder, bigger.rescorer)
    if context_layers:
        _fit_context(bigger)
    return bigger


def _some_layers(shape: StackShape, layers: int | None, what: str) -> StackShape | None:
    if layers is not None and layers > shape.layers:
        raise InputError(f"{what} can have at most {shape.layers} layers")
    return None if layers is None else dataclasses.replace(shape, layers=layers)


@torch.no_grad()
def cut_down(model: Model, depths: Depths) -> Model:
    """Some of the encoder's and the decoder's layers, without the drafter and the rescorer."""
    old = model.network.architecture
    architecture = dataclasses.replace(
        old,
        encoder=_some_layers(old.encoder, depths.encoder, "the encoder") or old.encoder,
        decoder=_some_layers(old.decoder, depths.decoder, "the decoder") or old.decoder,
        drafter=None,
        rescorer=None,
    )
    network = Network(architecture).to(model.network.device)
    network.embedding.load_state_dict(model.network.embedding.state_dict())
    for name in architecture.stacks:
        _copy_layers(model.network.stack(name), network.stack(name))
    config = dataclasses.replace(model.config, architecture=architecture, decoding=Decoding())
    return Model(config, model.subwords, network.eval())


def turned_around(model: Model) -> Model:
    """The encoder and the decoder, to be trained on reversed targets."""
    if model.config.right_to_left:
        return model
    shapes = model.network.architecture
    model = cut_down(model, Depths(encoder=shapes.encoder.layers, decoder=shapes.decoder.layers))
    config = dataclasses.replace(model.config, right_to_left=True)
    return Model(config, Subwords(model.subwords.serialized, right_to_left=True), model.network)


def _fit_drafter(network: Network) -> None:
    """Random weights expect inputs of size 1; T5's encoder and embedding are far from that."""
    drafter = network.drafter
    encoded, embedded = _rms(network.encoder.norm.weight), _rms(network.embedding.weight)
    readers = drafter.source_readers()
    for cross in (layer.cross for layer in drafter.each_layer() if layer.cross):
        readers += [cross.key, cross.value]
    for reader in readers:
        reader.weight.div_(encoded)
    drafter.norm.weight.mul_(2 / embedded)
    if isinstance(drafter, CtcDrafter):
        drafter.blank.mul_(embedded)
    if not network.encoder.entry:
        drafter.positions.copy_(network.encoder.positions)


def _reuse_drafter(old: Network, new: Network) -> None:
    """What the old drafter knows of words carries over, whatever the two objectives are."""
    before, after = old.architecture.drafter, new.architecture.drafter
    if not (before and after):
        raise InputError("reuse_drafter: the model has no drafter")
    if (before.feed_forward, before.style) != (after.feed_forward, after.style):
        wanted = f"feed_forward = {before.feed_forward} and style = {before.style!r}"
        raise InputError(f"reuse_drafter: add_drafter must have the old drafter's {wanted}")
    _copy_layers(old.drafter, new.drafter)
    if isinstance(old.drafter, CtcDrafter) and isinstance(new.drafter, Filler) and new.drafter.copy:
        frames = old.drafter.upsample.weight.unflatten(0, (FRAMES_PER_TOKEN, -1))
        new.drafter.copy.weight.copy_(frames.mean(0))


def _fit_context(network: Network) -> None:
    """Each layer first reads the earlier turns as it reads the sentence, whatever its scale."""
    _copy_layers(network.encoder, network.context)
    for layer in (*network.encoder.each_layer(), *network.decoder.each_layer()):
        model = layer.cross or layer.attention
        layer.reader("context").load_state_dict(model.state_dict(), strict=False)


def _copy_layers(deep: Stack, shallow: Stack) -> None:
    """Evenly spaced layers, from the first to the last."""
    picks = torch.linspace(0, len(deep.layers) - 1, len(shallow.layers)).round().int()
    for layer, pick in zip(shallow.layers, picks.tolist(), strict=True):
        layer.load_state_dict(deep.layers[pick].state_dict(), strict=False)
    others = {key: w for key, w in deep.state_dict().items() if not key.startswith("layers.")}
    shallow.load_state_dict(others, strict=False)


def _rms(weight: Tensor) -> Tensor:
    return weight.square().mean().sqrt()
