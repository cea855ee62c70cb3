"""The stages that make corpora."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from random import Random

import torch
from tqdm import tqdm

from tureen.corpus.address import LANGUAGES_WITH_ADDRESS, speaks_to_reader
from tureen.corpus.held_out import HeldOut
from tureen.corpus.preparation import capitalized, detokenized, is_sound, sentences_of
from tureen.corpus.variation import vary
from tureen.errors import InputError
from tureen.formats.corpora import read_corpus
from tureen.formats.pairs import Pair, load_pairs, write_pairs
from tureen.formats.schema import require_positive, require_share
from tureen.formats.tables import read_rows
from tureen.nn.bulk import translate_all
from tureen.nn.model import Model
from tureen.recipes.workspace import HELD_OUT, Product, Stage, Summary, Workspace
from tureen.text.subwords import UNKNOWN

_SHARD_SENTENCES = {"cpu": 5_000, "cuda": 400_000}  # a few minutes' work, at the most


@dataclass(frozen=True, kw_only=True)
class HoldOut(Stage):
    makes = "held-out set"
    files: tuple[str, ...]

    def input_files(self) -> tuple[str, ...]:
        return self.files

    def run(self, workspace: Workspace) -> Summary:
        held_out = HeldOut()
        for path in map(workspace.input_file, self.files):
            for text in set(self._texts(path, workspace.languages)):
                for language in workspace.languages:
                    held_out.add(text, language)
        held_out.save(workspace.held_out_path())
        return {"files": len(self.files)}

    @staticmethod
    def _texts(path: Path, languages: tuple[str, ...]) -> Iterator[str]:
        """Every field counts, whichever column it is in; sets without references have fewer."""
        name = path.name.lower().removesuffix(".gz")
        if name.endswith(".json"):
            return (text for p in read_corpus(path, languages) for text in (p.source, p.target))
        rows = read_rows(path, None if name.endswith(".csv") else "\t")
        # CoCoA-MT marks its formal words [F]like this[/F].
        return (re.sub(r"\[/?F\]", "", cell) for row in rows for cell in row.cells)


@dataclass(frozen=True, kw_only=True)
class Read(Stage):
    makes = "corpus"
    files: tuple[str, ...]
    language: str | None = None  # for one-language text
    use: str = "train"  # "whole" keeps repeats and held-out sentences; "dev" changes nothing
    detokenize: bool = False
    capitalize: bool = False

    def __post_init__(self) -> None:
        if self.use not in ("train", "whole", "dev"):
            raise InputError(f"use must be train, whole or dev, got {self.use!r}")

    def needs(self) -> dict[str, Product]:
        return {HELD_OUT: "held-out set"}

    def input_files(self) -> tuple[str, ...]:
        return self.files

    def run(self, workspace: Workspace) -> Summary:
        languages = (self.language,) if self.language else workspace.languages
        pairs: Iterator[Pair] = chain.from_iterable(
            read_corpus(workspace.input_file(name), languages) for name in self.files
        )
        if self.use == "whole":
            pairs = chain.from_iterable(map(sentences_of, map(self._tidied, pairs)))
        elif self.use == "train":
            pairs = iter(dict.fromkeys(self._sound(pairs, workspace.held_out())))
        return {"sentences": workspace.store(self.name, pairs)}

    def _sound(self, pairs: Iterator[Pair], held_out: HeldOut) -> Iterator[Pair]:
        for pair in pairs:
            if not held_out.touches(pair):
                for part in map(self._tidied, sentences_of(pair)):
                    if not held_out.touches(part) and (self.language or is_sound(part)):
                        yield part

    def _tidied(self, pair: Pair) -> Pair:
        source, target = pair.source, pair.target
        if self.detokenize:
            source, target = detokenized(source), detokenized(target)
        if self.capitalize:
            source = capitalized(source, pair.source_language)
            target = capitalized(target, pair.target_language)
        return pair._replace(source=source, target=target)


@dataclass(frozen=True, kw_only=True)
class _FromModel(Stage):
    """A stage that makes text with a model, from the sentences of one language in some corpora."""

    makes = "corpus"
    model: str
    corpora: tuple[str, ...]
    language: str
    seed: int = 1

    def needs(self) -> dict[str, Product]:
        corpora: dict[str, Product] = dict.fromkeys(self.corpora, "corpus")
        return {HELD_OUT: "held-out set", self.model: "model", **corpora}

    def sentences(self, workspace: Workspace) -> list[str]:
        found = dict.fromkeys(
            pair.source if pair.source_language == self.language else pair.target
            for pair in workspace.pairs(*self.corpora)
            if self.language in (pair.source_language, pair.target_language)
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

    def __post_init__(self) -> None:
        require_share(self, "informal")

    def run(self, workspace: Workspace) -> Summary:
        model = Model.load(workspace.model_path(self.model), workspace.device)
        held_out = HeldOut() if self.whole else workspace.held_out()
        (target,) = (language for language in workspace.languages if language != self.language)
        sentences = self.sentences(workspace)
        Random(self.seed).shuffle(sentences)
        sentences = sorted(sentences[: self.limit] * max(self.samples, 1), key=len)
        size = _SHARD_SENTENCES[model.network.device.type]
        shards = []
        for start in tqdm(range(0, len(sentences), size), disable=None, unit="shard"):
            shards.append(workspace.stage_folder(self.name) / f"shard-{start}-{size}.tsv")
            if not shards[-1].exists():
                random = Random(f"{self.seed}/{start}")
                pairs = self._translated(model, sentences[start : start + size], target, random)
                write_pairs(
                    shards[-1], (p for p in pairs if is_sound(p) and not held_out.touches(p))
                )
        count = workspace.store(
            self.name, dict.fromkeys(chain.from_iterable(map(load_pairs, shards)))
        )
        for shard in shards:
            shard.unlink()
        return {"sentences": count, "dropped": len(sentences) - count}

    def _translated(
        self, model: Model, texts: list[str], target: str, random: Random
    ) -> Iterator[Pair]:
        share = self.informal if target in LANGUAGES_WITH_ADDRESS else 0
        sources = []
        for text in texts:
            informal = random.random() < share and speaks_to_reader(text)
            source = model.subwords.encode_source(text, target, informal=informal)
            if len(source) <= model.config.max_subwords and UNKNOWN not in source:
                sources.append((text, source))
        torch.manual_seed(random.getrandbits(63))
        outputs = translate_all(model.network, [s for _, s in sources], sample=self.samples > 0)
        for (text, _), output in zip(sources, outputs, strict=True):
            translation = " ".join(model.subwords.decode(output or []).split())
            yield Pair(self.language, target, text, translation)
