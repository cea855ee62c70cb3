"""The stage that scores the exported model as users will run it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import TypedDict

from tureen.errors import InputError
from tureen.formats.pairs import Pair, by_direction, evenly
from tureen.metrics.scores import bleu, chrf
from tureen.recipes.workspace import Product, Stage, Summary, Workspace
from tureen.translation.translator import Translator

_EXAMPLES = 6


class Scores(TypedDict):
    corpus: str
    direction: str
    bleu: float
    chrf: float
    examples: list[tuple[str, str, str]]  # source, translation, reference


@dataclass(frozen=True, kw_only=True)
class Evaluate(Stage):
    makes = "scores"
    model: str  # an export stage
    corpora: tuple[str, ...]
    both_ways: bool = False  # also translate each pair's target into its source

    def needs(self) -> dict[str, Product]:
        corpora: dict[str, Product] = dict.fromkeys(self.corpora, "corpus")
        return {self.model: "model folder", **corpora}

    def run(self, workspace: Workspace) -> Summary:
        model, scores = workspace.output_path(self.model, "model folder"), []
        for name in self.corpora:
            pairs = [pair for pair in workspace.pairs(name) if pair.target]
            if not pairs:
                raise InputError(f"{name} has no pairs")
            pairs += [pair.reversed() for pair in pairs if self.both_ways]
            scores += score_model(model, name, pairs, workspace.threads)
        return {"bleu": scores[0]["bleu"], "scores": scores}


def score_model(model: Path, corpus: str, pairs: Sequence[Pair], threads: int) -> list[Scores]:
    """With the model's default decoder, for each direction."""
    translator, scores = Translator(model, threads=threads), []
    for (source, target), group in by_direction(pairs).items():
        sources, references = [p.source for p in group], [p.target for p in group]
        outputs = [
            result.text
            for context, run in groupby(group, attrgetter("source_context"))
            for result in translator.translate_batch(
                [pair.source for pair in run], source, target, context=[context]
            )
        ]
        scores.append(
            Scores(
                corpus=corpus,
                direction=f"{source}-{target}",
                bleu=round(bleu(outputs, references, language=target), 2),
                chrf=round(chrf(outputs, references), 2),
                examples=evenly(list(zip(sources, outputs, references, strict=True)), _EXAMPLES),
            )
        )
    return scores
