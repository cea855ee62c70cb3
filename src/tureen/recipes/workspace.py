"""The folder of a build, and what every stage has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

from tureen.corpus.held_out import HeldOut
from tureen.corpus.parallel import Workers
from tureen.formats.pairs import Pair, load_pairs, write_pairs

Product = Literal["corpus", "model", "held-out set", "model folder", "scores"]
Summary = dict[str, Any]

HELD_OUT = "held-out"  # the stage that every recipe begins with


@dataclass(frozen=True, kw_only=True)
class Workspace:
    folder: Path
    recipe_folder: Path
    data: Path
    languages: tuple[str, ...]
    device: str
    threads: int
    workers: Workers  # for corpus stages

    def input_file(self, name: str) -> Path:
        """A name that starts with ./ or ../ is beside the recipe; others are in the data folder."""
        return (self.recipe_folder if name.startswith(("./", "../")) else self.data) / name

    def stage_folder(self, stage: str) -> Path:
        return self.folder / "stages" / stage

    def model_path(self, stage: str) -> Path:
        return self.stage_folder(stage) / "model"

    def held_out_path(self) -> Path:
        return self.stage_folder(HELD_OUT) / "hashes.bin"

    def held_out(self) -> HeldOut:
        return HeldOut.load(self.held_out_path())

    def stream(self, *stages: str) -> Iterator[Pair]:
        return (pair for stage in stages for pair in load_pairs(self._corpus_path(stage)))

    def pairs(self, *stages: str) -> list[Pair]:
        return list(self.stream(*stages))

    def store(self, stage: str, pairs: Iterable[Pair]) -> int:
        return write_pairs(self._corpus_path(stage), pairs)

    def output_path(self, stage: str, product: Product) -> Path:
        return {
            "corpus": self._corpus_path(stage),
            "model": self.model_path(stage),
            "held-out set": self.held_out_path(),
            "model folder": self.folder / "model",
            "scores": self.stage_folder(stage),
        }[product]

    def _corpus_path(self, stage: str) -> Path:
        return self.stage_folder(stage) / "pairs.tsv"


@dataclass(frozen=True, kw_only=True)
class Stage(ABC):
    """A stage's fields are its keys in a recipe."""

    makes: ClassVar[Product]
    takes_team: ClassVar[bool] = False  # under `torchrun`, every process runs it
    leftovers: ClassVar[str] = "shard-*"  # the files that only an unfinished run needs
    name: str

    def needs(self) -> dict[str, Product]:
        """The earlier stages that it reads, each with what that must make."""
        return {}

    def input_files(self) -> tuple[str, ...]:
        return ()

    @abstractmethod
    def run(self, workspace: Workspace) -> Summary:
        """Write into the stage's folder, going on from whatever an interrupted run left there."""


def in_words(summary: Summary) -> str:
    """A summary's single figures, on one line."""
    figures = {key: value for key, value in summary.items() if isinstance(value, int | float)}
    return ", ".join(f"{key} {value:,}" for key, value in figures.items())
