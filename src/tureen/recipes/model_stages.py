"""The stages that make models."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import torch

from tureen.decoding.decoders import DRAFTING
from tureen.errors import InputError
from tureen.formats.architecture import Architecture, DrafterShape
from tureen.formats.decoding import Decoding
from tureen.formats.files import read_text
from tureen.formats.model_folder import BUNDLED, is_model_folder
from tureen.formats.schema import require_positive, require_share
from tureen.nn.model import Model
from tureen.recipes.workspace import Product, Stage, Summary, Workspace
from tureen.training import team
from tureen.training.averaging import blend
from tureen.training.batches import Share
from tureen.training.export import export
from tureen.training.fresh import fresh_model
from tureen.training.growth import Depths, cut_down, grown, turned_around
from tureen.training.lexicon import COMMON_PIECES
from tureen.training.loop import train
from tureen.training.pretrained import Completion, from_pretrained
from tureen.training.schedule import Schedule


@dataclass(frozen=True, kw_only=True)
class _Start(Stage):
    makes = "model"
    corpora: tuple[str, ...]  # the text that the vocabulary must spell

    def needs(self) -> dict[str, Product]:
        return dict.fromkeys(self.corpora, "corpus")

    def texts(self, workspace: Workspace) -> Iterator[str]:
        return (text for p in workspace.stream(*self.corpora) for text in (p.source, p.target))

    def save(self, model: Model, workspace: Workspace) -> Summary:
        model.save(workspace.model_path(self.name))
        return {"pieces": len(model.subwords)}


@dataclass(frozen=True, kw_only=True)
class Pretrained(_Start, Completion):
    checkpoint: str  # a hub id or Hugging Face folder, a model folder, or "bundled"
    corpora: tuple[str, ...] = ()

    def run(self, workspace: Workspace) -> Summary:
        local = BUNDLED if self.checkpoint == "bundled" else workspace.input_file(self.checkpoint)
        if is_model_folder(local):
            self.require_unused()
            model = Model.load(local)
            if not {*workspace.languages} <= {*model.config.languages}:
                raise InputError(f"{local}: covers only {' and '.join(model.config.languages)}")
            return self.save(model, workspace)
        name = str(local) if local.is_dir() else self.checkpoint
        texts = self.texts(workspace) if self.corpora else None
        torch.manual_seed(1)
        return self.save(from_pretrained(name, workspace.languages, texts, self), workspace)


@dataclass(frozen=True, kw_only=True)
class Fresh(_Start):
    architecture: Architecture
    seed: int = 1

    def run(self, workspace: Workspace) -> Summary:
        torch.manual_seed(self.seed)
        model = fresh_model(self.architecture, workspace.languages, self.texts(workspace))
        return self.save(model, workspace)


@dataclass(frozen=True, kw_only=True)
class Train(Stage, Schedule):
    makes = "model"
    takes_team = True
    leftovers = "*.safetensors"
    start: str
    mix: dict[str, float]  # by corpus, as NAME, NAME:en-de or NAME:forward (each pair as it is)
    dev: tuple[str, ...] = ()
    add_drafter: DrafterShape | None = None
    reuse_drafter: bool = False  # the new one starts from the layers of the one that it replaces
    add_rescorer: int | None = None  # its layers
    add_context: int | None = None  # the layers that encode earlier turns
    keep_layers: Depths | None = None  # for a smaller model, such as a separate scorer
    right_to_left: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.mix or min(self.mix.values()) <= 0:
            raise InputError("mix must give each of its corpora a weight above 0")
        if self.average and not self.dev:
            raise InputError("average needs dev, to tell the best states")
        if self.reuse_drafter and not self.add_drafter:
            raise InputError("reuse_drafter needs add_drafter")

    def needs(self) -> dict[str, Product]:
        names = (*(entry.partition(":")[0] for entry in self.mix), *self.dev)
        corpora: dict[str, Product] = dict.fromkeys(names, "corpus")
        return {self.start: "model", **corpora}

    def run(self, workspace: Workspace) -> Summary:
        model = Model.load(workspace.model_path(self.start), workspace.device)
        if self.keep_layers:
            model = cut_down(model, self.keep_layers)
        if self.right_to_left:
            model = turned_around(model)
        if self.add_drafter and model.config.right_to_left:
            raise InputError("a right-to-left model cannot have a drafter")
        if any(added := (self.add_drafter, self.add_rescorer, self.add_context)):
            torch.manual_seed(self.seed)
            model.network = grown(model.network, *added, reuse_drafter=self.reuse_drafter)
        shares = [self._share(workspace, entry, weight) for entry, weight in self.mix.items()]
        dev = {name: workspace.pairs(name) for name in self.dev}
        progress = train(model, shares, self, dev, workspace.stage_folder(self.name))
        if team.leads():
            model.save(workspace.model_path(self.name))
        return {"steps": progress.step, "tokens": progress.tokens, "curve": progress.curve}

    @staticmethod
    def _share(workspace: Workspace, entry: str, weight: float) -> Share:
        name, _, direction = entry.partition(":")
        pairs = [pair for pair in workspace.pairs(name) if pair.target]
        if direction not in ("", "forward"):
            turned = (p if p.direction == direction else p.reversed() for p in pairs)
            pairs = [pair for pair in turned if pair.direction == direction]
        if not pairs:
            raise InputError(f"mix: {entry!r} has no pairs")
        return Share(pairs, weight, both_ways=not direction)


@dataclass(frozen=True, kw_only=True)
class Blend(Stage):
    makes = "model"
    model: str
    start: str  # a model that it was tuned from
    keep: float  # the start's share

    def __post_init__(self) -> None:
        require_share(self, "keep")

    def needs(self) -> dict[str, Product]:
        return {self.model: "model", self.start: "model"}

    def run(self, workspace: Workspace) -> Summary:
        model, start = (Model.load(workspace.model_path(name)) for name in (self.model, self.start))
        ours, theirs = (each.config.architecture.stacks.items() for each in (model, start))
        if model.subwords.serialized != start.subwords.serialized or not theirs <= ours:
            raise InputError(f"{self.model} was not tuned from {self.start}")
        blend(model.network, start.network, self.keep)
        model.save(workspace.model_path(self.name))
        return {}


@dataclass(frozen=True, kw_only=True)
class Export(Stage):
    makes = "model folder"
    model: str
    corpora: tuple[str, ...]  # like the model's own output; they give shortlists and int8 scales
    decoding: Decoding = field(default_factory=Decoding)
    directions: tuple[str, ...] = ()  # such as "en-ro", for a model that learnt only those
    context_turns: int | None = None  # as many as it was trained with
    common_pieces: int = COMMON_PIECES
    card: str | None = None  # a Markdown file

    def __post_init__(self) -> None:
        require_positive(self, "common_pieces")

    def needs(self) -> dict[str, Product]:
        corpora: dict[str, Product] = dict.fromkeys(self.corpora, "corpus")
        return {self.model: "model", **corpora}

    def input_files(self) -> tuple[str, ...]:
        return (self.card,) if self.card else ()

    def run(self, workspace: Workspace) -> Summary:
        model = Model.load(workspace.model_path(self.model), workspace.device)
        model.config = replace(
            model.config,
            decoding=self.decoding,
            directions=self.directions,
            context_turns=self.context_turns or model.config.context_turns,
        )
        if self.decoding.decoder in DRAFTING and not model.config.architecture.drafter:
            raise InputError(f"{self.model} has no drafter for the decoder {self.decoding.decoder}")
        card = read_text(workspace.input_file(self.card)) if self.card else ""
        folder = workspace.output_path(self.name, self.makes)
        corpora = [workspace.pairs(name) for name in self.corpora]
        export(model, corpora, folder, card, common_pieces=self.common_pieces)
        return {"megabytes": round(sum(f.stat().st_size for f in folder.iterdir()) / 1e6, 1)}
