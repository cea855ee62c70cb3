"""The stages that make new text with a model."""

import re
from dataclasses import dataclass, replace
from itertools import chain
from random import Random

from tqdm import tqdm

from tureen.corpus.held_out import HeldOut
from tureen.corpus.parallel import map_in_order
from tureen.corpus.variation import vary
from tureen.errors import InputError
from tureen.formats.pairs import Pair, load_pairs, write_pairs
from tureen.formats.schema import require_positive, require_share
from tureen.nn.model import Model
from tureen.recipes.workspace import HELD_OUT, Product, Stage, Summary, Workspace
from tureen.training.synthesis import Synthesizer

_SHARD_SENTENCES = {"cpu": 1_000, "cuda": 30_000}  # small enough to keep all workers busy
_PROCESSES_ON_GPU = 3  # with fewer, it waits for their text handling; more take too much memory


@dataclass(frozen=True, kw_only=True)
class _FromModel(Stage):
    """A stage that makes text with a model, from the sentences of one language in some corpora."""

    makes = "corpus"
    model: str
    corpora: tuple[str, ...]
    language: str
    sources_only: bool = False  # leave out the pairs' translations, as for one speaker's turns
    seed: int = 1

    def needs(self) -> dict[str, Product]:
        corpora: dict[str, Product] = dict.fromkeys(self.corpora, "corpus")
        return {HELD_OUT: "held-out set", self.model: "model", **corpora}

    def sentences(self, workspace: Workspace) -> list[str]:
        found = dict.fromkeys(
            pair.source if pair.source_language == self.language else pair.target
            for pair in workspace.stream(*self.corpora)
            if self.language == pair.source_language
            or (self.language == pair.target_language and not self.sources_only)
        )
        if not found:
            raise InputError(f"{', '.join(self.corpora)}: no text in {self.language!r}")
        return list(found)


@dataclass(frozen=True, kw_only=True)
class Vary(_FromModel):
    occurrences: int = 20

    def __post_init__(self) -> None:
        require_positive(self, "occurrences")

    def run(self, workspace: Workspace) -> Summary:
        model, held_out = Model.load(workspace.model_path(self.model)), workspace.held_out()
        pieces = map(model.subwords.piece, range(len(model.subwords)))
        rows = {p[1:]: row for row, p in enumerate(pieces) if re.fullmatch("▁[a-z]{3,}", p)}
        vectors = model.network.embedding.weight.detach().numpy()[list(rows.values())]
        sentences = self.sentences(workspace)
        varied = vary(sentences, list(rows), vectors, self.occurrences, Random(self.seed))
        pairs = (Pair(self.language, "", text, "") for text in dict.fromkeys(varied))
        kept = (pair for pair in pairs if not held_out.touches(pair))
        return {"sentences": workspace.store(self.name, kept)}


@dataclass(frozen=True, kw_only=True)
class Translate(_FromModel):
    """Forward translation, back-translation and distillation are all this, used differently."""

    informal: float = 0.0  # the share of sentences that address the reader to translate with du
    whole: bool = False  # keep held-out sentences, for a corpus that was read whole
    samples: int = 0  # how many translations to draw at random, in place of the likeliest one
    limit: int | None = None  # the most sentences to take, chosen at random
    prompt: str = ""  # for a T5 that has not learnt the tags: "translate English to German:"

    def __post_init__(self) -> None:
        require_share(self, "informal")
        if self.limit is not None:
            require_positive(self, "limit")

    def run(self, workspace: Workspace) -> Summary:
        (target,) = (language for language in workspace.languages if language != self.language)
        synthesizer = Synthesizer(
            model=workspace.model_path(self.model).resolve(),
            device=workspace.device,
            source=self.language,
            target=target,
            informal=self.informal,
            sample=self.samples > 0,
            prompt=self.prompt,
        )
        sentences = self.sentences(workspace)
        Random(self.seed).shuffle(sentences)
        sentences = sorted(sentences[: self.limit] * max(self.samples, 1), key=len)
        size, folder = _SHARD_SENTENCES[workspace.device], workspace.stage_folder(self.name)
        paths = {n: folder / f"shard-{n}-{size}.tsv" for n in range(0, len(sentences), size)}
        missing = [start for start, path in paths.items() if not path.exists()]
        shards = ((f"{self.seed}/{start}", sentences[start : start + size]) for start in missing)
        workers = workspace.workers
        if workspace.device == "cuda":
            workers = replace(workers, processes=min(workers.processes, _PROCESSES_ON_GPU))
        results = map_in_order(synthesizer, shards, workers)
        for start, pairs in zip(tqdm(missing, disable=None, unit="shard"), results, strict=True):
            write_pairs(paths[start], pairs)

        held_out = HeldOut() if self.whole else workspace.held_out()
        found = dict.fromkeys(chain.from_iterable(map(load_pairs, paths.values())))
        count = workspace.store(self.name, (pair for pair in found if not held_out.touches(pair)))
        return {"sentences": count, "dropped": len(sentences) - count}
