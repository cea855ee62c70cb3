"""Muon (Jordan et al. 2024) for the layers' matrices, and Adam for the other weights.

T5's weights differ a hundredfold in size, so a step is a share of its own weight's size: at rate
0.004, each step's root mean square is 0.4% of what the weight's was when the run began.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping

import torch
from torch import Tensor, nn

from tureen.nn.network import computes_bfloat16

_MOMENTUM = 0.95
_ADAM_BETAS = (0.9, 0.98)
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_NEWTON_SCHULZ_STEPS = 5
_BLOCK_ROWS = 128


class Optimizer:
    def __init__(self, network: nn.Module, rates: Mapping[str, float], *, muon: bool) -> None:
        """`rates` has the peak rate of each of the network's parts that is trained.

        Without `muon` all weights get Adam, which learns less in a step but costs next to nothing.
        """
        matrices = {id(m.weight) for m in network.modules() if isinstance(m, nn.Linear)}
        self.weights: dict[str, Tensor] = {}
        self.state: dict[str, Tensor] = {}  # saved in checkpoints, and restored in place
        self._groups: dict[Hashable, list[str]] = defaultdict(list)
        self._others: list[str] = []
        for name, weight in network.named_parameters():
            part = "context" if ".context." in name else name.split(".")[0]
            weight.requires_grad_((rate := rates.get(part, 0)) > 0)
            if rate > 0:
                self.weights[name] = weight
                self.state[f"{name}.size"] = rate * weight.detach().square().mean().sqrt()
                self.state[f"{name}.mean"] = torch.zeros_like(weight)
                if muon and id(weight) in matrices:
                    # A GPU wants few large operations, and a CPU ones that stay in its cache.
                    self._groups[weight.shape if weight.is_cuda else name].append(name)
                else:
                    self._others.append(name)
                    self.state[f"{name}.square"] = torch.zeros_like(weight)

    @torch.no_grad()
    def step(self, number: int, schedule: float) -> None:
        """Apply and clear the gradients. `number` counts from 1; `schedule` scales the rates."""
        for names in self._groups.values():
            self._move(names, self._muon(names), schedule)
        self._move(self._others, self._adam(self._others, number), schedule)
        for weight in self.weights.values():
            weight.grad = None

    def gradients(self, names: Iterable[str] | None = None) -> list[Tensor]:
        """Of some weights, or of all; zero for those that no loss has reached."""
        gradients = []
        for weight in map(self.weights.__getitem__, self.weights if names is None else names):
            if weight.grad is None:
                weight.grad = torch.zeros_like(weight)
            gradients.append(weight.grad)
        return gradients

    def _kept(self, names: list[str], kind: str) -> list[Tensor]:
        return [self.state[f"{name}.{kind}"] for name in names]

    def _move(self, names: list[str], directions: list[Tensor], schedule: float) -> None:
        torch._foreach_mul_(directions, self._kept(names, "size"))
        torch._foreach_add_([self.weights[name] for name in names], directions, alpha=-schedule)

    def _muon(self, names: list[str]) -> list[Tensor]:
        gradients, means = self.gradients(names), self._kept(names, "mean")
        torch._foreach_lerp_(means, gradients, 1 - _MOMENTUM)
        torch._foreach_lerp_(gradients, means, _MOMENTUM)  # Nesterov's look ahead
        stacked = blocks = torch.stack(gradients)
        if not stacked.is_cuda and stacked.shape[1] % _BLOCK_ROWS == 0:
            # On a CPU, whole matrices would take nearly as long as the gradients did.
            blocks = stacked.view(-1, _BLOCK_ROWS, stacked.shape[2])
        return list(orthogonalized(blocks).view_as(stacked).unbind())

    def _adam(self, names: list[str], number: int) -> list[Tensor]:
        first, second = _ADAM_BETAS
        gradients = self.gradients(names)
        means, squares = self._kept(names, "mean"), self._kept(names, "square")
        torch._foreach_lerp_(means, gradients, 1 - first)
        torch._foreach_mul_(squares, second)
        torch._foreach_addcmul_(squares, gradients, gradients, 1 - second)
        steps = gradients  # their memory is reused: fresh pages cost more than the arithmetic
        torch._foreach_copy_(steps, squares)
        torch._foreach_sqrt_(steps)
        torch._foreach_add_(steps, 1e-10)
        torch._foreach_mul_(steps, (1 - first**number) / (1 - second**number) ** 0.5)
        torch._foreach_reciprocal_(steps)
        torch._foreach_mul_(steps, means)
        return steps


def orthogonalized(matrices: Tensor) -> Tensor:
    """Matrices [count, rows, columns] with all singular values made alike, and an RMS of 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = _unit_norm(x)
    if computes_bfloat16(x.device):
        x = x.bfloat16()
        for _ in range(_NEWTON_SCHULZ_STEPS):
            x = _newton_schulz(x @ x.mT) @ x
    else:
        # The same steps on the smaller Gram matrix alone, which bfloat16 is too coarse for.
        gram = x @ x.mT
        factor = product = _newton_schulz(gram)
        for _ in range(_NEWTON_SCHULZ_STEPS - 1):
            gram = factor @ gram @ factor
            factor = _newton_schulz(gram)
            product = factor @ product
        x = product @ x
    x = (x.mT if tall else x).float().contiguous()
    return _unit_norm(x).mul_(x[0].numel() ** 0.5)


def _newton_schulz(gram: Tensor) -> Tensor:
    """What one step multiplies the matrices by."""
    a, b, c = _NEWTON_SCHULZ
    factor = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
    factor.diagonal(dim1=1, dim2=2).add_(a)
    return factor


def _unit_norm(matrices: Tensor) -> Tensor:
    return matrices * (matrices.norm(dim=(1, 2), keepdim=True) + 1e-20).reciprocal()
