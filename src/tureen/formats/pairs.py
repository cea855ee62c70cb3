"""Sentence pairs and one-language text, as training and benchmarks read them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tureen.formats.files import open_output, read_lines


class Pair(NamedTuple):
    """A sentence and its translation. One-language text has empty target fields."""

    source_language: str
    target_language: str
    source: str
    target: str

    @property
    def direction(self) -> str:
        return f"{self.source_language}-{self.target_language}"

    def reversed(self) -> "Pair":
        return Pair(self.target_language, self.source_language, self.target, self.source)


def write_pairs(path: Path, pairs: Iterable[Pair]) -> int:
    """Store pairs whose white space is single spaces, one to a line, and count them."""
    count = 0
    with open_output(path) as output:
        for pair in pairs:
            output.write("\t".join(pair) + "\n")
            count += 1
    return count


def load_pairs(path: Path) -> Iterator[Pair]:
    """Read what `write_pairs` stored."""
    return (Pair(*line.split("\t")) for line in read_lines(path))
