"""The stage that sets systems side by side, as a paper's tables do."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from tqdm import tqdm

from tureen.bench.turns import latencies
from tureen.errors import InputError
from tureen.formats.pairs import Pair, by_direction, evenly
from tureen.formats.schema import require_choice, require_positive, suggestion
from tureen.metrics.scores import bleu, score
from tureen.recipes.comparison_report import PLOTS, Cell, Row, write_files
from tureen.recipes.entrants import Entrant, Field
from tureen.recipes.workspace import Product, Stage, Summary, Workspace
from tureen.training.lexicon import COMMON_PIECES

_LENGTH_GROUPS = 5


@dataclass(frozen=True, kw_only=True)
class Compare(Stage):
    makes = "scores"
    corpus: str
    shortlists: tuple[str, ...]  # as the corpora of `export`
    common_pieces: int = COMMON_PIECES
    systems: dict[str, Entrant]
    models: tuple[str, ...] = ()  # each runs every system that has no model of its own
    dev: str | None = None  # to tune combinations on
    both_ways: bool = False
    limit: int | None = None  # the most pairs of each direction, evenly spread
    timed: int = 0  # pairs on which each system is timed against the first
    plot: str | None = None

    def __post_init__(self) -> None:
        require_positive(self, "common_pieces")
        if self.limit is not None:
            require_positive(self, "limit")
        if self.plot is not None:
            require_choice(self, "plot", *PLOTS)
        if not self.systems or not self.shortlists:
            raise InputError("systems and shortlists must not be empty")
        if self.plot == "speed" and not self.timed > 0:
            raise InputError("a plot of speed needs timed")
        self._entrants()

    def needs(self) -> dict[str, Product]:
        corpora = (self.corpus, *self.shortlists, *filter(None, [self.dev]))
        needed: dict[str, Product] = dict.fromkeys(corpora, "corpus")
        return needed | {name: "model" for e in self._entrants().values() for name in e.models}

    def run(self, workspace: Workspace) -> Summary:
        folder, test = workspace.stage_folder(self.name), self._groups(workspace, self.corpus)
        field = Field(
            entrants=self._entrants(),
            workspace=workspace,
            folder=folder,
            shortlists=[workspace.pairs(name) for name in self.shortlists],
            common_pieces=self.common_pieces,
            dev=self._groups(workspace, self.dev) if self.dev else {},
        )
        timed = evenly([pair for pairs in test.values() for pair in pairs], self.timed)
        speeds = _speeds(field, timed) if timed else {}
        rows = [
            Row(
                system=name,
                against=entrant.against,
                model=entrant.model,
                decoder=entrant.decoding.decoder,
                candidates=entrant.decoding.candidates,
                scores={"-".join(way): self._cell(field, name, test[way]) for way in test},
                speed=speeds.get(name),
            )
            for name, entrant in tqdm(field.entrants.items(), disable=None, unit="system")
        ]
        write_files(folder, rows, self.plot)
        return {"systems": len(rows), "comparison": rows, "plot": self.plot}

    def _entrants(self) -> dict[str, Entrant]:
        """By the name of their row. One of `models` is tested against its own systems."""
        shared = [name for name, e in self.systems.items() if not (e.model or e.combine)]
        if shared and not self.models:
            raise InputError(f"systems: {shared[0]}: give it a model, or the stage models")
        first = list(self.systems).index(shared[0]) if shared else 0
        rows = [(name, entrant) for name, entrant in self.systems.items() if name not in shared]
        rows[first:first] = (
            (
                f"{model}, {name}",
                replace(e, model=model, against=f"{model}, {e.against}")
                if e.against in shared
                else replace(e, model=model),
            )
            for model in self.models
            for name, e in self.systems.items()
            if name in shared
        )
        entrants: dict[str, Entrant] = {}
        for name, entrant in rows:
            for other in filter(None, (entrant.against, *entrant.of)):
                if other not in entrants:
                    hint = suggestion(other, list(entrants))
                    raise InputError(f"systems: {name}: no earlier system is {other!r}{hint}")
            entrants[name] = entrant
        return entrants

    def _groups(self, workspace: Workspace, corpus: str) -> dict[tuple[str, str], list[Pair]]:
        pairs = [pair for pair in workspace.pairs(corpus) if pair.target]
        if not pairs:
            raise InputError(f"{corpus} has no pairs")
        groups = by_direction([*pairs, *(pair.reversed() for pair in pairs if self.both_ways)])
        ways = sorted(groups, key=lambda way: way != workspace.languages)
        return {way: evenly(groups[way], self.limit or len(groups[way])) for way in ways}

    def _cell(self, field: Field, name: str, pairs: Sequence[Pair]) -> Cell:
        texts, references = field.texts(name, pairs), [pair.target for pair in pairs]
        against, language = field.entrants[name].against, pairs[0].target_language
        systems = [field.texts(against, pairs), texts] if against else [texts]
        results = score(systems, [references], metrics=["bleu"], language=language)
        own = results[-1]["bleu"]
        return Cell(
            bleu=round(own.value, 2),
            gain=round(own.value - results[0]["bleu"].value, 2) if against else None,
            p=own.p_value,
            by_length=_by_length(texts, pairs) if self.plot == "length" else [],
        )


def _by_length(texts: Sequence[str], pairs: Sequence[Pair]) -> list[tuple[float, float]]:
    """The mean number of source words and the BLEU of equally large groups."""
    words = [len(pair.source.split()) for pair in pairs]
    order = sorted(range(len(pairs)), key=words.__getitem__)
    cuts = (len(order) * n // _LENGTH_GROUPS for n in range(_LENGTH_GROUPS + 1))
    language = pairs[0].target_language
    return [
        (
            sum(words[n] for n in group) / len(group),
            bleu([texts[n] for n in group], [pairs[n].target for n in group], language=language),
        )
        for start, end in pairwise(cuts)
        if (group := order[start:end])
    ]


def _speeds(field: Field, pairs: Sequence[Pair]) -> dict[str, float]:
    """As multiples of the first system's. Only one model's systems are in memory at a time."""
    first, by_model = next(iter(field.entrants)), defaultdict(list)
    for name, entrant in field.entrants.items():
        if entrant.model and not entrant.without_repeats:
            by_model[entrant.model].append(name)
    speeds: dict[str, float] = {}
    for names in by_model.values():
        found = latencies([field.timed(name) for name in dict.fromkeys((first, *names))], pairs)
        speeds |= {name: round(found[name].speed[first], 2) for name in names}
    return speeds
