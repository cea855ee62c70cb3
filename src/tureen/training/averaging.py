"""Means of weights: of a run's best states by dev BLEU (Wang et al. 2020), and with its start."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import mean

import safetensors.torch
import torch
from torch import Tensor

from tureen.formats.files import atomic_path
from tureen.nn.network import Network
from tureen.training.checkpoints import Progress


def keep_if_best(
    folder: Path, weights: Mapping[str, Tensor], progress: Progress, count: int
) -> None:
    """Beaten states stay until the run ends, as a resumed run's curve may still name them."""
    if progress.step in best_steps(progress, count):
        with atomic_path(_path(folder, progress.step)) as temporary:
            safetensors.torch.save_file({k: v.detach() for k, v in weights.items()}, temporary)


@torch.no_grad()
def average_best(
    folder: Path, weights: Mapping[str, Tensor], progress: Progress, count: int
) -> None:
    for number, step in enumerate(best_steps(progress, count), 1):
        for name, saved in safetensors.torch.load_file(_path(folder, step)).items():
            weights[name].lerp_(saved.to(weights[name].device), 1 / number)


@torch.no_grad()
def blend(tuned: Network, start: Network, keep: float) -> None:
    """Move weights a share of the way back to their start (Wortsman et al. 2022).

    That restores much of what tuning forgot, and costs little of what it learnt.
    """
    weights = dict(tuned.named_parameters())
    for name, old in start.named_parameters():
        weights[name].lerp_(old, keep)


def best_steps(progress: Progress, count: int) -> list[int]:
    """By the mean over stacks, dev sets and directions; of equals, the later."""
    scores: dict[int, list[float]] = defaultdict(list)
    for point in progress.curve:
        scores[point["step"]] += point["bleu"].values()
    return sorted(scores, key=lambda step: (mean(scores[step] or [0]), step), reverse=True)[:count]


def _path(folder: Path, step: int) -> Path:
    return folder / f"step-{step}.safetensors"
