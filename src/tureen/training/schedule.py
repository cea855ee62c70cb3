"""How one run trains."""

import math
from dataclasses import dataclass, field

from tureen.corpus.noise import Noise
from tureen.errors import InputError
from tureen.formats.architecture import STACKS
from tureen.formats.schema import require_choice, require_positive, require_share, suggestion
from tureen.training.checkpoints import Progress

PARTS = ("embedding", *STACKS)

_FIRST_RATE = 0.05  # as a share of the peak


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The rate rises during the warm-up, then falls in a line."""

    rates: dict[str, float]  # for each part that is trained; see `optimizer`
    steps: int | None = None
    minutes: float | None = None  # the run ends at whichever of the two comes first
    optimizer: str = "muon"
    loss_weights: dict[str, float] = field(default_factory=dict)  # 1 for a stack not named
    batch_tokens: int = 2500
    accumulate: int = 1  # the parts in which a process takes its rows of a batch, to save memory
    warmup: float = 0.03  # as a share of the run
    final_rate: float = 0.0  # as a share of the peak, for a run that the next stage carries on
    dropout: float = 0.0
    glancing: float = 0.5
    mixed_training: float = 0.0  # under DSLP, the share of tokens that layers are told, not guess
    label_smoothing: float = 0.0
    softmax_sample: float = 0.1
    noise: Noise = field(default_factory=Noise)
    mixed_precision: bool = True  # bfloat16, where the hardware has it
    evaluations: int = 4
    average: int = 0  # end on the mean of this many evaluated states, the best by dev BLEU
    checkpoint_minutes: float = 2.0
    seed: int = 1

    def __post_init__(self) -> None:
        limits = [name for name in ("steps", "minutes") if getattr(self, name) is not None]
        if not limits:
            raise InputError("give steps or minutes")
        require_positive(self, *limits, "batch_tokens", "accumulate", "evaluations")
        require_positive(self, "softmax_sample")
        require_share(self, "warmup", "dropout", "glancing", "softmax_sample")
        require_share(self, "mixed_training", "label_smoothing", "final_rate")
        require_choice(self, "optimizer", "muon", "adam")
        for part in (*self.rates, *self.loss_weights):
            if part not in PARTS:
                raise InputError(f"a model has no part {part!r}{suggestion(part, list(PARTS))}")
        if not 0 <= self.average <= self.evaluations:
            raise InputError(f"average must be from 0 to evaluations, got {self.average}")

    def share_done(self, progress: Progress) -> float:
        by_steps = progress.step / (self.steps or math.inf)
        return min(1.0, max(by_steps, progress.seconds / 60 / (self.minutes or math.inf)))

    def rate(self, progress: Progress) -> float:
        done = self.share_done(progress)
        rising = max(done / self.warmup, _FIRST_RATE) if self.warmup else 1
        return min(rising, 1 - done * (1 - self.final_rate))
