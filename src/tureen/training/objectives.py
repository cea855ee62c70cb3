"""The loss of each stack on one batch, in nats, from one pass of the encoder.

B: sentences, F: frames, T: target tokens, N: classes of the softmax, D: model width
"""

from collections.abc import Iterable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from tureen.formats.architecture import FRAMES_PER_TOKEN, LENGTH_CLASSES
from tureen.nn.drafters import CtcDrafter, Filler
from tureen.nn.layers import Encoded, unit_sized
from tureen.nn.network import Network
from tureen.text.subwords import END, START, UNKNOWN
from tureen.training.batches import Batch
from tureen.training.schedule import Schedule

_LENGTH_WEIGHT = 0.1
_GLAT_FALL = 0.4  # of the glancing share over a run, so that 0.5 ends as 0.3


def losses(
    network: Network, batch: Batch, stacks: Iterable[str], schedule: Schedule, done: float
) -> dict[str, Tensor]:
    """`batch` is on the CPU, where counting its tokens does not make a GPU wait.

    `done` is the share of the run that is over.
    """
    frames = (batch.source != START).sum(1) * FRAMES_PER_TOKEN
    lengths = (batch.target != START).sum(1)
    batch = Batch(*(tensor.to(network.device, non_blocking=True) for tensor in batch))
    step = _Step(network, batch, network.encode(batch.source, batch.context), schedule)
    found = {}
    for name in stacks:
        if name != "drafter":
            states = network.decode(name, step.encoded, batch.target)
            found[name] = step.cross_entropy(name, states, batch.target != START)
        elif isinstance(network.drafter, Filler):
            found[name] = _filled(step, done) + _length(step, network.drafter)
        else:
            found[name] = _ctc(step, network.drafter, frames, lengths - 1)
    return found


@dataclass(frozen=True)
class _Step:
    network: Network
    batch: Batch
    encoded: Encoded
    schedule: Schedule

    def logprobs(self, name: str, states: Tensor) -> Tensor:
        words = self.network.output_layer(name, self.batch.classes)
        logits = F.linear(states, words, self.batch.correction)
        return logits.log_softmax(-1, dtype=torch.float32)  # [B, T or F, N]

    def cross_entropy(self, name: str, states: Tensor, counted: Tensor) -> Tensor:
        logprobs = self.logprobs(name, states)
        labels = self.batch.labels.where(counted, START).flatten()
        loss = F.nll_loss(logprobs.flatten(0, 1), labels, ignore_index=START, reduction="sum")
        if smoothing := self.schedule.label_smoothing:
            return loss.lerp(-(logprobs.mean(-1) * counted).sum(), smoothing)
        return loss


def hidden_tokens(objective: str, words: Tensor, wrong: Tensor | None, glancing: float) -> Tensor:
    """Which of the `words` [B, T] a length-based drafter is not shown.

    Vanilla NAT sees none, CMLM all but a uniformly drawn number, and GLAT the more, the more
    were `wrong` in a first try.
    """
    draws, counts = torch.rand(words.shape, device=words.device), words.sum(1, keepdim=True)
    if objective == "cmlm":
        ranks = draws.masked_fill(~words, 2).argsort().argsort()
        return words & (ranks <= (torch.rand(counts.shape, device=words.device) * counts).floor())
    if wrong is not None:
        return words & (draws >= glancing * (wrong & words).sum(1, keepdim=True) / counts)
    return words


def _filled(step: _Step, done: float) -> Tensor:
    network, batch, schedule = step.network, step.batch, step.schedule
    assert network.architecture.drafter
    objective = network.architecture.drafter.objective
    words = (batch.target != START) & (batch.target != END)

    def fill(hidden: Tensor, told: Tensor | None = None) -> list[Tensor]:
        shown = batch.target.masked_fill(hidden, UNKNOWN)
        return network.fill(
            step.encoded, shown, network.output_layer("drafter", batch.classes), told
        )

    wrong = None
    if objective == "glat":
        with torch.no_grad():
            wrong = step.logprobs("drafter", fill(words)[-1]).argmax(-1) != batch.labels
        torch.clear_autocast_cache()  # it now holds weights that carry no gradient
    hidden = hidden_tokens(objective, words, wrong, schedule.glancing * (1 - _GLAT_FALL * done))
    is_told = torch.rand(words.shape, device=words.device) < schedule.mixed_training
    layers = fill(hidden, batch.labels.where(is_told, START))
    counted = hidden & ~is_told if len(layers) > 1 else hidden
    return torch.stack([step.cross_entropy("drafter", each, counted) for each in layers]).mean()


def _length(step: _Step, filler: Filler) -> Tensor:
    """Weighted by each sentence's tokens, as all losses are divided by those."""
    lengths = (step.batch.target != START).sum(1)
    classes = lengths - step.encoded.present.sum(1) + LENGTH_CLASSES // 2
    logits = filler.length_logits(step.encoded).float()
    each = F.cross_entropy(logits, classes.clamp(0, LENGTH_CLASSES - 1), reduction="none")
    return _LENGTH_WEIGHT * (each * lengths).sum()


def _ctc(step: _Step, drafter: CtcDrafter, frames: Tensor, lengths: Tensor) -> Tensor:
    network, batch, encoded = step.network, step.batch, step.encoded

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

    inputs, bias = drafter.frames(encoded)
    if glancing := step.schedule.glancing:
        # Glancing (Qian et al. 2021): reveal some frames, the more the worse a first try goes.
        with torch.no_grad():
            guess = step.logprobs("drafter", drafter(inputs, bias))
        torch.clear_autocast_cache()  # it now holds weights that carry no gradient
        (gradient,) = torch.autograd.grad(loss(guess.requires_grad_()), guess)
        with torch.no_grad():
            # CTC's gradient is the prediction less each label's share of all valid alignments.
            aligned = (guess.exp() - gradient).argmax(-1)  # [B, F]
            present = encoded.present.repeat_interleave(FRAMES_PER_TOKEN, dim=1)
            wrong = ((aligned != guess.argmax(-1)) & present).sum(1) / present.sum(1)
            shown = torch.rand(aligned.shape, device=aligned.device) < glancing * wrong[:, None]
            hints = network.embedding(batch.classes[aligned])  # [B, F, D]
        inputs = inputs + unit_sized(hints) * shown[..., None]
    return loss(step.logprobs("drafter", drafter(inputs, bias)))
