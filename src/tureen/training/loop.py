"""The training loop."""

import math
import os
import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import nn
from tqdm import tqdm

from tureen.corpus.noise import Noise
from tureen.errors import InputError
from tureen.formats.pairs import Pair
from tureen.formats.schema import require_positive, require_share
from tureen.metrics.scores import bleu
from tureen.nn.bulk import translate_all
from tureen.nn.model import Model
from tureen.nn.network import Network, mixed_precision
from tureen.text.subwords import START
from tureen.training.batches import Batch, Mix, Share
from tureen.training.checkpoints import Progress, restore_checkpoint, save_checkpoint
from tureen.training.objectives import losses
from tureen.training.optimizer import Optimizer

_CHECKPOINT_SECONDS = 120
_MAX_GRADIENT_NORM = 1.0
_MAX_WORKERS = 8
_FIRST_RATE = 0.05  # as a share of the peak
_BAR = "{l_bar}{bar}| {elapsed}<{remaining}"


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """How one run trains. The rate rises during the warm-up, then falls in a line to zero."""

    steps: int | None = None
    minutes: float | None = None  # the run ends at whichever of the two comes first
    rates: dict[str, float]  # for each part that is trained; see `optimizer`
    loss_weights: dict[str, float] = field(default_factory=dict)  # 1 for a stack not named
    batch_tokens: int = 2500
    warmup: float = 0.03  # as a share of the run
    dropout: float = 0.0
    glancing: float = 0.5
    softmax_sample: float = 0.1
    noise: Noise = field(default_factory=Noise)
    evaluations: int = 4
    seed: int = 1

    def __post_init__(self) -> None:
        limits = [name for name in ("steps", "minutes") if getattr(self, name) is not None]
        if not limits:
            raise InputError("give steps or minutes")
        require_positive(self, *limits, "batch_tokens", "evaluations", "softmax_sample")
        require_share(self, "warmup", "dropout", "glancing", "softmax_sample")

    def share_done(self, progress: Progress) -> float:
        by_steps = progress.step / (self.steps or math.inf)
        return min(1.0, max(by_steps, progress.seconds / 60 / (self.minutes or math.inf)))

    def rate(self, progress: Progress) -> float:
        done = self.share_done(progress)
        return min(max(done / self.warmup, _FIRST_RATE) if self.warmup else 1, 1 - done)


def train(
    model: Model,
    shares: Sequence[Share],
    schedule: Schedule,
    dev: Mapping[str, Sequence[Pair]],
    checkpoint: Path,
) -> Progress:
    """Train `model` in place, going on from `checkpoint` if a run was cut short."""
    network = model.network
    stacks = _trained_stacks(model, schedule)
    optimizer = Optimizer(network, schedule.rates)
    progress = restore_checkpoint(checkpoint, optimizer)
    for name in network.architecture.stacks:
        network.stack(name).dropout.p = schedule.dropout if name in schedule.rates else 0.0
    mix = Mix(
        shares=shares,
        subwords=model.subwords,
        noise=schedule.noise,
        batch_tokens=schedule.batch_tokens,
        max_subwords=model.config.max_subwords,
        softmax_sample=schedule.softmax_sample,
        seed=schedule.seed,
    )
    workers = min(_MAX_WORKERS, os.cpu_count() or 1) if network.device.type == "cuda" else 0
    batches = mix.batches(progress.step, workers)
    recent: dict[str, list[torch.Tensor]] = defaultdict(list)
    saved_at = progress.seconds
    with tqdm(total=1.0, disable=None, bar_format=_BAR) as bar:
        while (before := schedule.share_done(progress)) < 1:
            started = time.monotonic()
            batch = next(batches)
            for name, loss in _step(network, batch, stacks, optimizer, schedule, progress).items():
                recent[name].append(loss.detach())
            progress.step += 1
            progress.tokens += int((batch.target != START).sum())
            progress.seconds += time.monotonic() - started
            done = schedule.share_done(progress)
            bar.update(done - bar.n)
            if int(done * schedule.evaluations) > int(before * schedule.evaluations):
                _evaluate(model, recent, dev, progress)
                recent.clear()
            if done < 1 and progress.seconds - saved_at > _CHECKPOINT_SECONDS:
                save_checkpoint(checkpoint, optimizer, progress)
                saved_at = progress.seconds
    return progress


def _step(
    network: Network,
    batch: Batch,
    stacks: list[str],
    optimizer: Optimizer,
    schedule: Schedule,
    progress: Progress,
) -> dict[str, torch.Tensor]:
    torch.manual_seed(schedule.seed * 10**9 + progress.step)
    network.train()
    with mixed_precision(network.device):
        parts = losses(network, batch, stacks, schedule.glancing)
    weighted = [schedule.loss_weights.get(name, 1.0) * loss for name, loss in parts.items()]
    torch.stack(weighted).sum().backward()
    nn.utils.clip_grad_norm_(optimizer.weights.values(), _MAX_GRADIENT_NORM)
    optimizer.step(progress.step + 1, schedule.rate(progress))
    network.eval()
    return parts


def _trained_stacks(model: Model, schedule: Schedule) -> list[str]:
    """The stacks whose losses are taken: every trained one but the encoder."""
    present = model.network.architecture.stacks
    for part in (*schedule.rates, *schedule.loss_weights):
        if part not in ("embedding", *present):
            raise InputError(f"the model has no {part!r}, only embedding, {', '.join(present)}")
    stacks = [name for name in present if name != "encoder" and schedule.rates.get(name, 0) > 0]
    if not stacks:
        raise InputError("rates must name the decoder, the drafter or the rescorer")
    return stacks


def _evaluate(
    model: Model,
    recent: Mapping[str, list[torch.Tensor]],
    dev: Mapping[str, Sequence[Pair]],
    progress: Progress,
) -> None:
    for stack, values in recent.items():
        loss = round(float(torch.stack(values).mean()), 4)
        scores = {
            f"{name} {direction}": _bleu(
                model, stack, [p for p in pairs if p.direction == direction]
            )
            for name, pairs in dev.items()
            for direction in sorted({pair.direction for pair in pairs})
        }
        place = {"step": progress.step, "tokens": progress.tokens, "stack": stack}
        progress.curve.append(place | {"loss": loss, "bleu": scores})
        shown = "".join(f", {name} {score}" for name, score in scores.items())
        tqdm.write(f"step {progress.step}, {stack}: loss {loss}{shown}", file=sys.stderr)


def _bleu(model: Model, stack: str, pairs: Sequence[Pair]) -> float:
    sources = [model.subwords.encode_source(pair.source, pair.target_language) for pair in pairs]
    outputs = translate_all(model.network, sources, stack)
    texts = [model.subwords.decode(output or []) for output in outputs]
    return round(bleu(texts, [pair.target for pair in pairs]), 2)
