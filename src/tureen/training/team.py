"""Data-parallel training under `torchrun`. Alone, all of this does nothing.

Every process draws the same batch and takes its own rows, and the gradients are added up. So a
recipe gives the same model, up to rounding and dropout, on any number of processes.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

import torch
import torch.distributed as distributed
from torch import Tensor

_PATIENCE = timedelta(days=7)  # the others wait while the leader runs a corpus stage


@contextmanager
def joined(device: str) -> Iterator[None]:
    """Be one of the processes that `torchrun` started, if it did."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield
        return
    if device == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    backend = "cpu:gloo,cuda:nccl" if device == "cuda" else "gloo"
    distributed.init_process_group(backend, timeout=_PATIENCE)
    try:
        yield
    finally:
        distributed.destroy_process_group()


def size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def leads() -> bool:
    """Whether this is the one process that writes files and messages."""
    return rank() == 0


def from_leader(value: float) -> float:
    """The leader's value. Every process waits here for it."""
    if size() == 1:
        return value
    shared = torch.tensor([value], dtype=torch.float64)
    distributed.broadcast(shared, src=0)
    return shared.item()


def add_up(tensors: Sequence[Tensor]) -> None:
    """Replace each tensor with its sum over all processes."""
    if size() == 1:
        return
    flat = torch.cat([tensor.reshape(-1) for tensor in tensors])
    distributed.all_reduce(flat)
    for tensor, total in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
        tensor.copy_(total.view_as(tensor))
