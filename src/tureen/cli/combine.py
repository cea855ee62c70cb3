"""`tureen combine`: one better output from several systems' outputs."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from tqdm import tqdm

from tureen.combination.combiner import combine
from tureen.combination.rerank import Scorer, language_model_scorer
from tureen.combination.tuner import Progress
from tureen.combination.weights import METHODS, Weights
from tureen.errors import InputError
from tureen.formats.files import display_name, open_output, read_lines
from tureen.formats.nbest import Hypothesis, Lists, check_aligned, read_systems, skips_ids
from tureen.metrics.scores import METRICS
from tureen.text.languages import language_code


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared_arguments(parser)
    parser.add_argument("--weights", type=Path, metavar="FILE", help="written by `tureen tune`")
    parser.add_argument("--json", action="store_true", help="say where each segment came from")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write to this file")


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    """What `combine` and `tune` both take."""
    parser.add_argument(
        "systems",
        nargs="+",
        type=Path,
        metavar="OUTPUT",
        help="a system's lines, or its Marian, Moses or fairseq n-best list",
    )
    parser.add_argument("--source", type=Path, metavar="FILE", help="the text that was translated")
    parser.add_argument("--to", type=language_code, metavar="L", help="the outputs' language")
    parser.add_argument("--method", choices=METHODS, help="default: the tuned one, or splice")
    parser.add_argument(
        "--metric", choices=METRICS, help="for mbr (default chrf), confusion and conmbr (ter)"
    )
    parser.add_argument(
        "--lm", type=Path, metavar="FILE", help="text in that language, for rerank's n-gram model"
    )


def run(arguments: argparse.Namespace) -> None:
    with open_output(arguments.output) as output, progress_bar() as progress:
        systems = read_systems(arguments.systems)
        weights = arguments.weights and Weights.load(arguments.weights)
        if weights and weights.language and arguments.to not in (None, weights.language):
            raise InputError(
                f"{arguments.weights}: tuned for {weights.language}, not for {arguments.to}"
            )
        results = combine(
            without_ids(systems),
            sources=read_aligned(arguments.source, systems),
            method=arguments.method,
            metric=arguments.metric,
            weights=weights,
            scorers=load_scorers(arguments),
            progress=progress,
        )
        lists = next(iter(systems.values()))
        for index, result in zip(lists, results, strict=True):
            if arguments.json:
                print(json.dumps({"id": index, **asdict(result)}, ensure_ascii=False), file=output)
            else:
                print(result.text, file=output)
    if skips_ids(lists) and not arguments.json:
        print("tureen: the lists skip some ids; --json gives each line's id", file=sys.stderr)


def without_ids(systems: dict[str, Lists]) -> dict[str, list[list[Hypothesis]]]:
    return {name: list(lists.values()) for name, lists in systems.items()}


def read_aligned(path: Path | None, systems: dict[str, Lists]) -> list[str] | None:
    """The lines of a file, if one is given, that must be as long as the systems' outputs."""
    if path is None:
        return None
    lines = list(read_lines(path))
    check_aligned({**systems, display_name(path): lines})
    return lines


def load_scorers(arguments: argparse.Namespace) -> dict[str, Scorer]:
    if arguments.lm is None:
        return {}
    lines = [line for line in read_lines(arguments.lm) if line.strip()]
    if not lines:
        raise InputError(
            f"{display_name(arguments.lm)}: has no text to learn a language model from"
        )
    return {"lm": language_model_scorer(lines)}


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Shown only on a terminal."""
    with tqdm(disable=None, leave=False, delay=1, unit="") as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance
