"""The loss of each stack on one batch, in nats, from one pass of the encoder.

B: sentences, F: frames, T: target tokens, N: classes of the softmax, D: model width
"""

from collections.abc import Iterable

import torch
import torch.nn.functional as F
from torch import Tensor

from tureen.formats.architecture import FRAMES_PER_TOKEN
from tureen.nn.network import Encoded, Network
from tureen.text.subwords import START
from tureen.training.batches import Batch


def losses(
    network: Network, batch: Batch, stacks: Iterable[str], glancing: float
) -> dict[str, Tensor]:
    """`batch` is on the CPU, where counting its tokens does not make a GPU wait."""
    frames = (batch.source != START).sum(1) * FRAMES_PER_TOKEN
    lengths = (batch.target != START).sum(1)
    batch = Batch(*(tensor.to(network.device, non_blocking=True) for tensor in batch))
    encoded = network.encode(batch.source)
    return {
        name: _ctc(network, encoded, batch, frames, lengths - 1, glancing)
        if name == "drafter"
        else _next_token(network, name, encoded, batch)
        for name in stacks
    }


def _logprobs(network: Network, name: str, states: Tensor, batch: Batch) -> Tensor:
    logits = F.linear(states, network.output_layer(name, batch.classes), batch.correction)
    return logits.log_softmax(-1, dtype=torch.float32)  # [B, T or F, N]


def _next_token(network: Network, name: str, encoded: Encoded, batch: Batch) -> Tensor:
    logprobs = _logprobs(network, name, network.decode(name, encoded, batch.target), batch)
    return F.nll_loss(
        logprobs.flatten(0, 1), batch.labels.flatten(), ignore_index=START, reduction="sum"
    )


def _ctc(
    network: Network,
    encoded: Encoded,
    batch: Batch,
    frames: Tensor,
    lengths: Tensor,
    glancing: float,
) -> Tensor:
    def loss(logprobs: Tensor) -> Tensor:
        return F.ctc_loss(
            logprobs.transpose(0, 1),
            batch.labels,
            frames,
            lengths,
            blank=START,
            reduction="sum",
            zero_infinity=True,  # a target with more tokens than frames teaches nothing
        )

    inputs, bias = network.frames(encoded)
    if glancing:
        # Glancing (Qian et al. 2021): reveal some frames, the more the worse a first try goes.
        with torch.no_grad():
            guess = _logprobs(network, "drafter", network.drafter(inputs, bias), batch)
        torch.clear_autocast_cache()  # it now holds weights that carry no gradient
        (gradient,) = torch.autograd.grad(loss(guess.requires_grad_()), guess)
        with torch.no_grad():
            # CTC's gradient is the prediction less each label's share of all valid alignments.
            aligned = (guess.exp() - gradient).argmax(-1)  # [B, F]
            present = encoded.present.repeat_interleave(FRAMES_PER_TOKEN, dim=1)
            wrong = ((aligned != guess.argmax(-1)) & present).sum(1) / present.sum(1)
            shown = torch.rand(aligned.shape, device=aligned.device) < glancing * wrong[:, None]
            hints = network.embedding(batch.classes[aligned])  # [B, F, D]
        inputs = inputs + F.rms_norm(hints, hints.shape[-1:]) * shown[..., None]
    return loss(_logprobs(network, "drafter", network.drafter(inputs, bias), batch))
