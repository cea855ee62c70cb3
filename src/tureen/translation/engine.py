"""What message handling needs from a model: sentences in, sentences out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

Formality = Literal["formal", "informal"]


@dataclass(frozen=True, kw_only=True)
class Request:
    """One sentence, in which `<extra_id_0>`, `<extra_id_1>`... stand for protected spans."""

    text: str
    source: str
    target: str
    formality: Formality = "formal"
    context: tuple[str, ...] = ()  # earlier turns in the source language, oldest first


@dataclass(frozen=True, kw_only=True)
class Hypothesis:
    """One translation of a request, with its sentinels still in."""

    text: str
    logprobs: tuple[float, ...]  # of each subword and of the end
    finished: bool = True  # False if the length limit cut it off
    candidates: tuple[str, ...] = ()  # the drafts that were fused, if `explain` was asked for


class Engine(Protocol):
    """A loaded model with its decoder. Several threads may call it at once."""

    @property
    def directions(self) -> Collection[tuple[str, str]]:
        """The (source, target) language codes that it translates."""

    @property
    def sentinels(self) -> int:
        """How many different sentinels it was trained to copy; 0 if none."""

    @property
    def context_turns(self) -> int:
        """How many earlier turns it reads; 0 if none."""

    @property
    def max_subwords(self) -> int:
        """The longest sentence that it translates well."""

    def count_subwords(self, text: str) -> int:
        """The length of a text, as `max_subwords` counts it."""

    def can_spell(self, text: str) -> bool:
        """Whether the subwords hold every character of a text, and give it back unchanged."""

    def language_scores(self, text: str) -> dict[str, float]:
        """The log-likelihood of a text in each of its languages; empty if it cannot tell."""

    def translate(self, requests: Sequence[Request], *, explain: bool = False) -> list[Hypothesis]:
        """The translation of each request, which does not depend on the others."""

    def alternatives(self, request: Request, count: int) -> list[Hypothesis]:
        """Up to `count` translations by beam search, the best first."""
