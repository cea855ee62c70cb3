"""The systems of a comparison: a model with a decoder, or a combination of other systems."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path
from random import Random

from tureen.bench.turns import System
from tureen.combination.combiner import combine, tune
from tureen.combination.judge import Judge
from tureen.combination.weights import METHODS
from tureen.errors import InputError
from tureen.formats.decoding import Decoding
from tureen.formats.files import open_output
from tureen.formats.model_folder import ModelFolder, is_model_folder
from tureen.formats.nbest import Hypothesis
from tureen.formats.pairs import Pair
from tureen.formats.schema import require_choice
from tureen.nn.model import Model
from tureen.recipes.workspace import Workspace
from tureen.text.normalization import plain_characters
from tureen.text.sentences import bare_sentences
from tureen.training.export import export
from tureen.translation.engine import Request
from tureen.translation.own_engine import OwnEngine
from tureen.translation.settings import Settings

Lists = list[list[Hypothesis]]  # for each pair, the best first


@dataclass(frozen=True, kw_only=True)
class Entrant:
    model: str | None = None
    decoding: Decoding = field(default_factory=Decoding)
    ensemble: tuple[str, ...] = ()  # further models
    scorer: str | None = None  # a model that scores the drafts
    shuffled_context: bool = False  # a control: each pair gets another's earlier turns
    combine: str | None = None  # a method, in place of a model
    of: tuple[str, ...] = ()  # the systems that it combines
    judges: tuple[str, ...] = ()  # models that give features to rerank, or scores to soups
    without_repeats: bool = False  # a control: a word that follows itself is dropped
    against: str | None = None  # the system that it is tested against

    def __post_init__(self) -> None:
        if self.combine:
            require_choice(self, "combine", *METHODS)
        if bool(self.combine) != bool(self.of) or (self.combine and self.model):
            raise InputError("combine needs of, and takes no model")
        if self.judges and self.combine not in ("rerank", "soups"):
            raise InputError("judges are for combine = rerank or soups")

    @property
    def models(self) -> list[str]:
        return [name for name in (self.model, self.scorer, *self.ensemble, *self.judges) if name]


@dataclass(frozen=True, kw_only=True)
class Field:
    """Runs entrants in int8, without the safeguards that would hide a model's faults."""

    entrants: Mapping[str, Entrant]
    workspace: Workspace
    folder: Path  # keeps what the combinations wrote
    shortlists: list[list[Pair]]  # the corpora for `export`
    common_pieces: int
    dev: Mapping[tuple[str, str], list[Pair]]  # by direction, to tune combinations on

    def texts(self, name: str, pairs: Sequence[Pair]) -> list[str]:
        """An entrant's translations of some pairs of one direction."""
        texts = [found[0].text for found in self._lists(name, pairs)]
        if self.entrants[name].without_repeats:
            return [" ".join(word for word, _ in groupby(text.split())) for text in texts]
        return texts

    def timed(self, name: str) -> System:
        engine = self._engine(self.entrants[name], threads=1)

        def translate(texts: Sequence[str], source: str, target: str) -> list[str]:
            pairs = [Pair(source, target, text, "") for text in texts]
            return [found[0].text for found in _translated(engine, pairs)]

        return System(name, translate, engine.directions)

    def _lists(self, name: str, pairs: Sequence[Pair]) -> Lists:
        entrant = self.entrants[name]
        path = self._kept_at(entrant, pairs)
        if not path.exists():
            lists = (self._combined if entrant.combine else self._decoded)(entrant, pairs)
            with open_output(path) as output:
                json.dump([[(each.text, each.score) for each in found] for found in lists], output)
        return [[Hypothesis(*each) for each in found] for found in json.loads(path.read_bytes())]

    def _kept_at(self, entrant: Entrant, pairs: Sequence[Pair]) -> Path:
        """A model's translations stay with it, so that other comparisons need not repeat them."""
        settings = vars(entrant) | {"without_repeats": None, "against": None}
        if not entrant.model:
            return self.folder / f"shard-{_digest((settings, pairs))}.json"
        weights = [ModelFolder(self._exported(name)).config.checksums for name in entrant.models]
        name = f"translations-{_digest((settings, weights, pairs))}.json"
        return self.workspace.stage_folder(entrant.model) / name

    def _decoded(self, entrant: Entrant, pairs: Sequence[Pair]) -> Lists:
        if entrant.shuffled_context:
            others = Random(0).sample(pairs, len(pairs))
            both = zip(pairs, others, strict=True)
            pairs = [pair._replace(source_context=other.source_context) for pair, other in both]
        return _translated(self._engine(entrant, self.workspace.threads), pairs)

    def _combined(self, entrant: Entrant, pairs: Sequence[Pair]) -> Lists:
        way, threads = (pairs[0].source_language, pairs[0].target_language), self.workspace.threads
        judges = {name: Judge(self._exported(name), *way, threads) for name in entrant.judges}
        scorers, token_scorer = {}, None
        if entrant.combine == "soups" and judges:
            token_scorer = judges[entrant.judges[0]].token_scores
        else:
            scorers = {
                k: v for name, judge in judges.items() for k, v in judge.scorers(name).items()
            }
        weights = None
        if dev := self.dev.get(way):
            weights = tune(
                {name: self._lists(name, dev) for name in entrant.of},
                [pair.target for pair in dev],
                sources=[pair.source for pair in dev],
                language=way[1],
                method=entrant.combine,
                scorers=scorers,
            )
        combined = combine(
            {name: self._lists(name, pairs) for name in entrant.of},
            sources=[pair.source for pair in pairs],
            method=entrant.combine,
            weights=weights,
            scorers=scorers,
            token_scorer=token_scorer,
        )
        return [[Hypothesis(line.text)] for line in combined]

    def _engine(self, entrant: Entrant, threads: int) -> OwnEngine:
        assert entrant.model
        settings = Settings(
            decoding=entrant.decoding,
            ensemble=tuple(map(self._exported, entrant.ensemble)),
            scorer=self._exported(entrant.scorer) if entrant.scorer else None,
            threads=threads,
        )
        return OwnEngine(self._exported(entrant.model), settings)

    @cached_property
    def _export_name(self) -> str:
        return f"int8-{_digest((self.shortlists, self.common_pieces))}"

    def _exported(self, model: str) -> Path:
        """Kept with the model, so that comparisons share it and training anew removes it."""
        path = self.workspace.stage_folder(model) / self._export_name
        if not is_model_folder(path):
            loaded = Model.load(self.workspace.model_path(model), self.workspace.device)
            export(loaded, self.shortlists, path, "", common_pieces=self.common_pieces)
        return path


def _translated(engine: OwnEngine, pairs: Sequence[Pair]) -> Lists:
    """Sentence by sentence. A pair's nth translation joins its sentences' nth."""
    groups = list(map(_requests, pairs))
    found = iter(engine.ranked([request for group in groups for request in group]))
    lists = []
    for group in groups:
        sentences = list(islice(found, len(group)))
        ranks = range(max(map(len, sentences)))
        rows = ([each[min(rank, len(each) - 1)] for each in sentences] for rank in ranks)
        lists.append(
            [
                Hypothesis(" ".join(s.text for s in row), sum(sum(s.logprobs) for s in row))
                for row in rows
            ]
        )
    return lists


def _requests(pair: Pair) -> list[Request]:
    source, target = pair.source_language, pair.target_language
    return [
        Request(text=text, source=source, target=target, context=(pair.source_context,))
        for text in bare_sentences(plain_characters(pair.source), source) or [""]
    ]


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
