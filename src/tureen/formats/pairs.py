"""Sentence pairs and one-language text, as training and benchmarks read them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from tureen.formats.files import open_output, read_lines

T = TypeVar("T")


class Pair(NamedTuple):
    """A sentence and its translation. One-language text has empty target fields."""

    source_language: str
    target_language: str
    source: str
    target: str
    source_context: str = ""  # the earlier turns, in each of the languages
    target_context: str = ""

    @property
    def direction(self) -> str:
        return f"{self.source_language}-{self.target_language}"

    def reversed(self) -> "Pair":
        languages = self.target_language, self.source_language
        return Pair(*languages, self.target, self.source, self.target_context, self.source_context)


def by_direction(pairs: Iterable[Pair]) -> dict[tuple[str, str], list[Pair]]:
    """Keyed by source and target language, in the order in which the directions first occur."""
    groups: dict[tuple[str, str], list[Pair]] = {}
    for pair in pairs:
        groups.setdefault((pair.source_language, pair.target_language), []).append(pair)
    return groups


def evenly(items: Sequence[T], count: int) -> list[T]:
    """`count` items spread over a corpus, or all of them."""
    count = min(count, len(items))
    return [items[number * len(items) // count] for number in range(count)]


def write_pairs(path: Path, pairs: Iterable[Pair]) -> int:
    """Store pairs whose white space is single spaces, one to a line, and count them."""
    count = 0
    with open_output(path) as output:
        for pair in pairs:
            output.write("\t".join(pair if any(pair[4:]) else pair[:4]) + "\n")
            count += 1
    return count


def load_pairs(path: Path) -> Iterator[Pair]:
    """Read what `write_pairs` stored."""
    return (Pair(*line.split("\t")) for line in read_lines(path))
