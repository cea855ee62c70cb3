"""Adds stacks to a trained network, or makes it write right to left."""

import dataclasses

import torch
from torch import Tensor

from tureen.errors import InputError
from tureen.formats.architecture import DrafterShape, StackShape
from tureen.formats.decoding import Decoding
from tureen.nn.drafters import CtcDrafter
from tureen.nn.layers import Stack
from tureen.nn.model import Model
from tureen.nn.network import Network
from tureen.text.subwords import Subwords


@torch.no_grad()
def grown(
    network: Network,
    drafter: DrafterShape | None = None,
    rescorer_layers: int | None = None,
    context_layers: int | None = None,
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
            bigger.get_submodule(name).load_state_dict(part.state_dict(), strict=False)
    if drafter:
        _fit_drafter(bigger)
    if rescorer_layers:
        _copy_layers(bigger.decoder, bigger.rescorer)
    if context_layers:
        _fit_context(bigger)
    return bigger


def _some_layers(shape: StackShape, layers: int | None, what: str) -> StackShape | None:
    if layers is not None and layers > shape.layers:
        raise InputError(f"{what} can have at most {shape.layers} layers")
    return None if layers is None else dataclasses.replace(shape, layers=layers)


def turned_around(model: Model) -> Model:
    """The encoder and the decoder, to be trained on reversed targets."""
    if model.config.right_to_left:
        return model
    architecture = dataclasses.replace(model.network.architecture, drafter=None, rescorer=None)
    network = Network(architecture).to(model.network.device)
    for name, part in network.named_children():
        part.load_state_dict(model.network.get_submodule(name).state_dict())
    config = dataclasses.replace(
        model.config, architecture=architecture, right_to_left=True, decoding=Decoding()
    )
    return Model(config, Subwords(model.subwords.serialized, right_to_left=True), network.eval())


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
    drafter.positions.copy_(network.encoder.positions)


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
    shallow.norm.load_state_dict(deep.norm.state_dict())
    shallow.positions.copy_(deep.positions)


def _rms(weight: Tensor) -> Tensor:
    return weight.square().mean().sqrt()
