"""What a translator answers."""

from collections.abc import Mapping
from dataclasses import dataclass

LOW_CONFIDENCE = 0.6  # below it, an agent should check a translation


@dataclass(frozen=True, kw_only=True)
class Detection:
    """The language of a text, which the model need not cover."""

    language: str
    confidence: float  # 0 to 1; 0 for a text without words
    probabilities: Mapping[str, float]  # of the likeliest languages, the highest first


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """How one sentence was translated."""

    text: str
    candidates: tuple[str, ...]  # the drafts that were fused; none if the decoder does not draft


@dataclass(frozen=True, kw_only=True)
class Translation:
    """A translated message."""

    text: str
    source: str
    target: str
    confidence: float  # 0 to 1, that of the weakest sentence
    alternatives: tuple[str, ...] = ()  # distinct from `text` and from each other
    sentences: tuple[Explanation, ...] = ()  # filled in if `explain` was asked for
