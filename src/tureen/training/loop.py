"""The training loop."""

import os
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from tureen.errors import InputError
from tureen.formats.pairs import Pair
from tureen.nn.model import Model
from tureen.nn.network import Network, mixed_precision
from tureen.training import team
from tureen.training.averaging import average_best, keep_if_best
from tureen.training.batches import Batch, Mix, Share
from tureen.training.checkpoints import Progress, restore_checkpoint, save_checkpoint
from tureen.training.evaluation import evaluate
from tureen.training.objectives import losses
from tureen.training.optimizer import Optimizer
from tureen.training.schedule import Schedule

_MAX_GRADIENT_NORM = 1.0
_MAX_WORKERS = 8
_PASS_TOKENS = {"cpu": 160, "cuda": 30_000}  # the padding that costs as much as one more pass
_BAR = "{l_bar}{bar}| {elapsed}<{remaining}"


def train(
    model: Model,
    shares: Sequence[Share],
    schedule: Schedule,
    dev: Mapping[str, Sequence[Pair]],
    folder: Path,
) -> Progress:
    """Train `model` in place, going on from the checkpoint in `folder` if a run was cut short."""
    network = model.network
    stacks = _trained_stacks(model, schedule)
    optimizer = Optimizer(network, schedule.rates, muon=schedule.optimizer == "muon")
    progress = restore_checkpoint(folder, optimizer)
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
    recent: dict[str, list[Tensor]] = defaultdict(list)
    saved_at = progress.seconds
    with tqdm(total=1.0, disable=None if team.leads() else True, bar_format=_BAR) as bar:
        while (before := schedule.share_done(progress)) < 1:
            started = time.monotonic()
            batch = next(batches)
            for name, loss in _step(network, batch, stacks, optimizer, schedule, progress).items():
                recent[name].append(loss)
            progress.step += 1
            progress.tokens += batch.tokens
            progress.seconds += team.from_leader(time.monotonic() - started)
            done = schedule.share_done(progress)
            bar.update(done - bar.n)
            if int(done * schedule.evaluations) > int(before * schedule.evaluations):
                if team.leads():
                    evaluate(model, recent, dev, progress, folder)
                    keep_if_best(folder, optimizer.weights, progress, schedule.average)
                recent.clear()
            if progress.seconds - saved_at > 60 * schedule.checkpoint_minutes and team.leads():
                save_checkpoint(folder, optimizer, progress)
                saved_at = progress.seconds
    if team.leads():
        average_best(folder, optimizer.weights, progress, schedule.average)
    return progress


def _step(
    network: Network,
    batch: Batch,
    stacks: list[str],
    optimizer: Optimizer,
    schedule: Schedule,
    progress: Progress,
) -> dict[str, Tensor]:
    """One update. Returns each stack's loss, in nats a target token."""
    torch.manual_seed((schedule.seed * 10**9 + progress.step) * team.size() + team.rank())
    network.train()
    totals = {name: torch.zeros((), device=network.device) for name in stacks}
    ours = batch.parts(team.size() * schedule.accumulate)[team.rank() :: team.size()]
    worth = _PASS_TOKENS[network.device.type]
    for part in (part for rows in ours for part in rows.compacted(worth)):
        with mixed_precision(network.device, enabled=schedule.mixed_precision):
            found = losses(network, part, stacks, schedule, schedule.share_done(progress))
        weighted = [schedule.loss_weights.get(name, 1.0) * loss for name, loss in found.items()]
        (torch.stack(weighted).sum() / batch.tokens).backward()
        for name, loss in found.items():
            totals[name] += loss.detach() / batch.tokens
    team.add_up([*optimizer.gradients(), *totals.values()])
    nn.utils.clip_grad_norm_(optimizer.weights.values(), _MAX_GRADIENT_NORM)
    optimizer.step(progress.step + 1, schedule.rate(progress))
    network.eval()
    return totals


def _trained_stacks(model: Model, schedule: Schedule) -> list[str]:
    """The stacks whose losses are taken: the trained decoders, and the one that reads context."""
    present = model.network.architecture.stacks
    for part in (*schedule.rates, *schedule.loss_weights):
        if part not in ("embedding", *present):
            raise InputError(f"the model has no {part!r}, only embedding, {', '.join(present)}")
    trained = {name for name, rate in schedule.rates.items() if rate > 0}
    trained |= {"decoder"} if "context" in trained else set()
    stacks = [name for name in present if name in trained - {"encoder", "context"}]
    if not stacks:
        raise InputError("rates must name the decoder, the drafter or the rescorer")
    return stacks
