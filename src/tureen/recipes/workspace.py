"""The folder of a build, and what every stage has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

from tureen.corpus.held_out import HeldOut
from tureen.formats.pairs import Pair, load_pairs, write_pairs

Product = Literal["corpus", "model", "held-out set", "model folder"]
Summary = dict[str, Any]

HELD_OUT = "held-out"  # the stage that every recipe begins with


@dataclass(frozen=True, kw_only=True)
class Workspace:
    folder: Path
    recipe_folder: Path
    data: Path
    languages: tuple[str, ...]
    device: str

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

    def pairs(self, *stages: str) -> list[Pair]:
        return [pair for stage in stages for pair in load_pairs(self._corpus_path(stage))]

    def store(self, stage: str, pairs: Iterable[Pair]) -> int:
        return write_pairs(self._corpus_path(stage), pairs)

    def output_path(self, stage: str, product: Product) -> Path:
        return {
            "corpus": self._corpus_path(stage),
            "model": self.model_path(stage),
            "held-out set": self.held_out_path(),
            "model folder": self.folder / "model",
        }[product]

    def _corpus_path(self, stage: str) -> Path:
        return self.stage_folder(stage) / "pairs.tsv"


@dataclass(frozen=True, kw_only=True)
class Stage(ABC):
    """A stage's fields are its keys in a recipe."""

    makes: ClassVar[Product]
    name: str

    def needs(self) -> dict[str, Product]:
        """The earlier stages that it reads, each with what that must make."""
        return {}

    def input_files(self) -> tuple[str, ...]:
        return ()

    def is_intact(self, workspace: Workspace) -> bool:
        """Whether what a finished run made is still there."""
        return workspace.output_path(self.name, self.makes).exists()

    @abstractmethod
    def run(self, workspace: Workspace) -> Summary:
        """Write into the stage's folder, going on from whatever an interrupted run left there."""
