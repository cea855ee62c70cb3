"""Int8 weights, with a stored scale for what enters each matrix.

Stored scales make a sentence's result independent of its batch, and cost nothing at run time.
But a few of T5's channels are far larger than the rest, and would leave those no precision. So
each channel's size is first shared between activation and weight (SmoothQuant, Xiao et al. 2023),
which leaves the network's function as it was.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tureen.formats.architecture import is_causal
from tureen.formats.model_folder import Arrays, ModelFolder
from tureen.nn.model import Model
from tureen.nn.network import Network
from tureen.text.subwords import END, UNKNOWN
from tureen.training.batches import Batch

_SMOOTHING = 0.6  # the share of a channel's excess that moves to the weights
_LEVELS = 127


@dataclass
class _Channel:
    """Activations, with the weights that scale them and the matrices that read them."""

    writer: Tensor  # its rows
    readers: list[nn.Linear]
    bias: Tensor | None = None  # the writer's


@torch.no_grad()
def quantize(
    model: Model, batches: Iterable[Batch], earlier: ModelFolder | None = None
) -> dict[str, Arrays]:
    """The model's parts in int8, calibrated on some batches. Rescales its weights.

    A model tuned from an `earlier` int8 one is smooth already, and its ranges only grow.
    """
    network = model.network
    peaks = _peaks(network, batches)
    for channel in () if earlier else _channels(network):
        _smooth(channel, peaks)
    parts = model.parts()
    _to_int8(parts["embedding"], "weight")
    for stack in network.architecture.stacks:
        arrays, known = parts[stack], earlier.arrays(stack) if earlier else {}
        for name, module in network.stack(stack).named_modules():
            if isinstance(module, nn.Linear):
                _to_int8(arrays, f"{name}.weight")
                arrays[f"{name}.weight"] = arrays[f"{name}.weight"].T
                peak = max(float(peaks[module].max()), known.get(f"{name}.input_peak", 0.0))
                arrays[f"{name}.input_peak"] = np.array(peak, np.float32)
    return parts


def _peaks(network: Network, batches: Iterable[Batch]) -> dict[nn.Module, Tensor]:
    """The largest size that each input channel of each matrix reaches."""
    peaks: dict[nn.Module, Tensor] = {}

    def note(module: nn.Module, inputs: tuple[Tensor]) -> None:
        peak = inputs[0].abs().amax(dim=(0, 1)).clamp(min=1e-6)
        peaks[module] = torch.maximum(peaks.get(module, peak), peak)

    matrices = [module for module in network.modules() if isinstance(module, nn.Linear)]
    hooks = [module.register_forward_pre_hook(note) for module in matrices]
    for batch in batches:
        _run_everything(network, Batch(*(tensor.to(network.device) for tensor in batch)))
    for hook in hooks:
        hook.remove()
    return peaks


def _run_everything(network: Network, batch: Batch) -> None:
    architecture, encoded = network.architecture, network.encode(batch.source, batch.context)
    for name in filter(is_causal, architecture.stacks):
        network.decode(name, encoded, batch.target)
    if architecture.fills:
        network.lengths(encoded)
        gaps = batch.target.where(batch.target <= END, UNKNOWN)
        for shown in (gaps, gaps.where(gaps.cumsum(1) % 4 == 0, batch.target)):
            network.fill(encoded, shown, network.output_layer("drafter", batch.classes))
    elif architecture.drafter:
        network.draft(encoded)


def _channels(network: Network) -> Iterator[_Channel]:
    source_readers = network.drafter.source_readers() if network.architecture.drafter else []
    for name in network.architecture.stacks:
        for layer in network.stack(name).each_layer():
            own, feed_forward = layer.attention, layer.feed_forward
            yield _Channel(own.norm.gain, [own.query, own.key, own.value])
            yield _Channel(own.value.weight, [own.output], own.value.bias)
            if cross := layer.cross:
                source_readers += [cross.key, cross.value]
                yield _Channel(cross.norm.gain, [cross.query])
                yield _Channel(cross.value.weight, [cross.output], cross.value.bias)
            yield _Channel(feed_forward.norm.gain, [feed_forward.expand])
            if feed_forward.activation is F.relu:  # which keeps a scale
                yield _Channel(feed_forward.expand.weight, [feed_forward.output])
    # The first reader's peaks stand for all, so it must not be one that reads a mean.
    yield _Channel(network.encoder.norm.gain, source_readers[::-1])


def _smooth(channel: _Channel, peaks: dict[nn.Module, Tensor]) -> None:
    peak = peaks[channel.readers[0]]
    # Each row of a matrix gets its own scale, so only a weight's size within its row counts.
    rows = torch.cat([reader.weight.abs() for reader in channel.readers])
    weight = (rows / rows.amax(1, keepdim=True).clamp(min=1e-12)).amax(0).clamp(min=1e-3)
    # A channel that calibration found silent may speak on other text: give it no extra gain.
    factor = peak.clamp(min=peak.median()) ** _SMOOTHING / weight ** (1 - _SMOOTHING)
    factor /= factor.median()
    channel.writer /= factor if channel.writer.ndim == 1 else factor[:, None]
    if channel.bias is not None:
        channel.bias /= factor
    for reader in channel.readers:
        reader.weight *= factor
        peaks[reader] = peak / factor


def _to_int8(arrays: Arrays, name: str) -> None:
    scale = np.maximum(np.abs(arrays[name]).max(axis=1), 1e-12) / _LEVELS
    arrays[name] = np.rint(arrays[name] / scale[:, None]).astype(np.int8)
    arrays[f"{name}_scale"] = scale.astype(np.float32)
