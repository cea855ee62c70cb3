"""The state of an unfinished run, in one safetensors file."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TypedDict

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open

from tureen.errors import ModelError
from tureen.formats.files import atomic_path
from tureen.training.optimizer import Optimizer

FORMAT = 1
_FILE = "checkpoint.safetensors"


class Point(TypedDict):
    """One stack at one evaluation."""

    step: int
    tokens: int
    stack: str
    loss: float  # since the evaluation before
    bleu: dict[str, float]  # by dev set and direction


@dataclass
class Progress:
    step: int = 0
    tokens: int = 0
    seconds: float = 0.0  # spent on steps
    curve: list[Point] = field(default_factory=list)


def save_checkpoint(folder: Path, optimizer: Optimizer, progress: Progress) -> None:
    tensors = {name: tensor.detach() for name, tensor in _tensors(optimizer).items()}
    metadata = {"tureen_format": str(FORMAT), "progress": json.dumps(asdict(progress))}
    with atomic_path(folder / _FILE) as temporary:
        safetensors.torch.save_file(tensors, temporary, metadata)


@torch.no_grad()
def restore_checkpoint(folder: Path, optimizer: Optimizer) -> Progress:
    """Put the saved weights and optimiser state in place, if there are any."""
    if not (path := folder / _FILE).exists():
        return Progress()
    try:
        with safe_open(path, "pt") as saved:
            metadata = saved.metadata()
            if int(metadata["tureen_format"]) > FORMAT:
                raise ModelError(f"{path}: this checkpoint needs a later version of Tureen")
            for name, tensor in _tensors(optimizer).items():
                tensor.copy_(saved.get_tensor(name))
        return Progress(**json.loads(metadata["progress"]))
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError):
        raise ModelError(f"{path}: damaged; delete it to start this stage again") from None


def _tensors(optimizer: Optimizer) -> dict[str, torch.Tensor]:
    return optimizer.weights | optimizer.state
