"""Adds a drafter or a rescorer to a trained network, or makes it write right to left."""

import dataclasses

import torch
from torch import Tensor

from tureen.errors import InputError
from tureen.formats.architecture import StackShape
from tureen.formats.model_folder import Decoding
from tureen.nn.model import Model
from tureen.nn.network import Network
from tureen.text.subwords import Subwords


@torch.no_grad()
def grown(network: Network, drafter: StackShape | None, rescorer_layers: int | None) -> Network:
    """The same network with new stacks, which replace any of the same name."""
    old = network.architecture
    new = dataclasses.replace(old, drafter=drafter or old.drafter)
    if rescorer_layers:
        if rescorer_layers > old.decoder.layers:
            raise InputError(f"a rescorer can have at most {old.decoder.layers} layers")
        shape = dataclasses.replace(old.decoder, layers=rescorer_layers)
        new = dataclasses.replace(new, rescorer=shape)
    bigger = Network(new).to(network.device)
    fresh = {"drafter": drafter, "rescorer": rescorer_layers}
    for name, part in network.named_children():
        if not fresh.get(name):
            bigger.get_submodule(name).load_state_dict(part.state_dict())
    if drafter:
        _fit_drafter(bigger)
    if rescorer_layers:
        _copy_decoder(bigger)
    return bigger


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
    drafter.upsample.weight.div_(encoded)
    drafter.norm.weight.mul_(2 / embedded)
    drafter.blank.mul_(embedded)
    drafter.positions.copy_(network.encoder.positions)


def _copy_decoder(network: Network) -> None:
    """Start the rescorer from evenly spaced layers of the decoder, from its first to its last."""
    decoder, rescorer = network.decoder, network.rescorer
    picks = torch.linspace(0, len(decoder.layers) - 1, len(rescorer.layers)).round().int()
    for layer, pick in zip(rescorer.layers, picks.tolist(), strict=True):
        layer.load_state_dict(decoder.layers[pick].state_dict())
    rescorer.norm.load_state_dict(decoder.norm.state_dict())
    rescorer.positions.copy_(decoder.positions)


def _rms(weight: Tensor) -> Tensor:
    return weight.square().mean().sqrt()
