"""The stages that make models."""

from dataclasses import dataclass, replace

import torch

from tureen.errors import InputError
from tureen.formats.architecture import StackShape
from tureen.formats.files import read_text
from tureen.formats.model_folder import Decoding
from tureen.nn.model import Model
from tureen.recipes.workspace import Product, Stage, Summary, Workspace
from tureen.training.batches import Share
from tureen.training.export import export
from tureen.training.growth import grown
from tureen.training.loop import Schedule, train
from tureen.training.pretrained import from_t5


@dataclass(frozen=True, kw_only=True)
class Pretrained(Stage):
    makes = "model"
    checkpoint: str  # a hub id, or a Hugging Face folder
    corpora: tuple[str, ...]  # the vocabulary is trimmed to the pieces that these use

    def needs(self) -> dict[str, Product]:
        return dict.fromkeys(self.corpora, "corpus")

    def run(self, workspace: Workspace) -> Summary:
        local = workspace.input_file(self.checkpoint)
        texts = (text for p in workspace.pairs(*self.corpora) for text in (p.source, p.target))
        model = from_t5(
            str(local) if local.is_dir() else self.checkpoint, workspace.languages, texts
        )
        model.save(workspace.model_path(self.name))
        return {"pieces": len(model.subwords)}


@dataclass(frozen=True, kw_only=True)
class Train(Stage, Schedule):
    makes = "model"
    start: str
    mix: dict[str, float]  # each corpus's weight; "NAME:en-de" trains in that direction only
    dev: tuple[str, ...] = ()
    add_drafter: StackShape | None = None
    add_rescorer: int | None = None  # its layers

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.mix or min(self.mix.values()) <= 0:
            raise InputError("mix must give each of its corpora a weight above 0")

    def needs(self) -> dict[str, Product]:
        names = (*(entry.partition(":")[0] for entry in self.mix), *self.dev)
        corpora: dict[str, Product] = dict.fromkeys(names, "corpus")
        return {self.start: "model", **corpora}

    def run(self, workspace: Workspace) -> Summary:
        model = Model.load(workspace.model_path(self.start), workspace.device)
        if self.add_drafter or self.add_rescorer:
            torch.manual_seed(self.seed)
            model.network = grown(model.network, self.add_drafter, self.add_rescorer)
        shares = [self._share(workspace, entry, weight) for entry, weight in self.mix.items()]
        dev = {name: workspace.pairs(name) for name in self.dev}
        checkpoint = workspace.stage_folder(self.name) / "checkpoint.safetensors"
        progress = train(model, shares, self, dev, checkpoint)
        model.save(workspace.model_path(self.name))
        checkpoint.unlink(missing_ok=True)
        return {"steps": progress.step, "tokens": progress.tokens, "curve": progress.curve}

    @staticmethod
    def _share(workspace: Workspace, entry: str, weight: float) -> Share:
        name, _, direction = entry.partition(":")
        pairs = [pair for pair in workspace.pairs(name) if pair.target]
        if direction:
            turned = (p if p.direction == direction else p.reversed() for p in pairs)
            pairs = [pair for pair in turned if pair.direction == direction]
        if not pairs:
            raise InputError(f"mix: {entry!r} has no pairs")
        return Share(pairs, weight, both_ways=not direction)


@dataclass(frozen=True, kw_only=True)
class Export(Stage):
    makes = "model folder"
    model: str
    corpora: tuple[str, ...]  # like the model's own output; they give shortlists and int8 scales
    decoding: Decoding = Decoding()
    card: str | None = None  # a Markdown file

    def needs(self) -> dict[str, Product]:
        corpora: dict[str, Product] = dict.fromkeys(self.corpora, "corpus")
        return {self.model: "model", **corpora}

    def input_files(self) -> tuple[str, ...]:
        return (self.card,) if self.card else ()

    def run(self, workspace: Workspace) -> Summary:
        model = Model.load(workspace.model_path(self.model), workspace.device)
        model.config = replace(model.config, decoding=self.decoding)
        card = read_text(workspace.input_file(self.card)) if self.card else ""
        folder = workspace.output_path(self.name, self.makes)
        export(model, [workspace.pairs(name) for name in self.corpora], folder, card)
        return {"megabytes": round(sum(f.stat().st_size for f in folder.iterdir()) / 1e6, 1)}
