"""The decoder settings that a model folder stores."""

from dataclasses import dataclass

from tureen.errors import InputError
from tureen.formats import schema

DECODERS = ("single", "npd", "soups", "checked", "greedy", "beam")


@dataclass(frozen=True, kw_only=True)
class Decoding:
    """A model's own decoder settings, tuned on dev."""

    decoder: str = "greedy"
    candidates: int = 5  # the most drafts that are fused, and the width of the beam
    spread: float = 3.0  # nats by which a draft may trail the best one and still be scored
    fluency: float = 0.0  # the weight of the lexicon's trigrams in choosing CTC drafts
    margin: float = 1.0  # nats by which `checked` lets a drafted token trail the best
    trust: float = 1.0  # `checked` leaves a draft unscored if its probability is above this
    passes: int = 1  # of mask-predict, for a length-based drafter
    drafts_from: str = "lengths"  # or the last "layers" of a drafter with DSLP, or "dropout"
    dropout: float = 0.02  # the share that is dropped, for drafts from dropout
    scorer: str | None = None  # for `npd` and `soups`; the rescorer if there is one, else decoder
    as_published: bool = False  # fuse without the repairs
    length_penalty: float = 1.0  # the power of its length by which `beam` divides a score

    def __post_init__(self) -> None:
        schema.require_choice(self, "decoder", *DECODERS)
        schema.require_positive(self, "candidates", "passes")
        schema.require_choice(self, "drafts_from", "lengths", "layers", "dropout")
        if self.scorer is not None:
            schema.require_choice(self, "scorer", "drafter", "rescorer", "decoder")
        schema.require_share(self, "trust", "fluency")
        if not 0 <= self.dropout < 1:
            raise InputError(f"dropout must be from 0 to below 1, got {self.dropout}")
