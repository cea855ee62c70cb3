"""`tureen combine`: one better output from several systems' outputs."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from tureen.combination.combiner import combine
from tureen.combination.rerank import Scorer, language_model_scorer
from tureen.combination.soups import TokenScorer
from tureen.combination.tuner import Progress
from tureen.combination.weights import METHODS, Weights
from tureen.errors import InputError
from tureen.formats.files import display_name, open_output, read_lines
from tureen.formats.nbest import (
    Hypothesis,
    Lists,
    check_aligned,
    read_systems,
    skips_ids,
    system_names,
)
from tureen.metrics.scores import METRICS
from tureen.text.languages import language_code

if TYPE_CHECKING:
    from tureen.combination.judge import Judge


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
    parser.add_argument(
        "--from", dest="language", type=language_code, metavar="L", help="its language, for --model"
    )
    parser.add_argument("--to", type=language_code, metavar="L", help="the outputs' language")
    parser.add_argument("--method", choices=METHODS, help="default: the tuned one, or splice")
    parser.add_argument(
        "--metric", choices=METRICS, help="for mbr (default chrf), confusion and conmbr (ter)"
    )
    parser.add_argument(
        "--lm", type=Path, metavar="FILE", help="text in that language, for rerank's n-gram model"
    )
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="FOLDER",
        help='a model folder, or "bundled", that scores for rerank or soups; may be repeated',
    )
    parser.add_argument("--threads", type=int, default=1, metavar="N", help="for --model")


def run(arguments: argparse.Namespace) -> None:
    with open_output(arguments.output) as output, progress_bar() as progress:
        systems = read_systems(arguments.systems)
        weights = arguments.weights and Weights.load(arguments.weights)
        if weights and weights.language and arguments.to not in (None, weights.language):
            raise InputError(
                f"{arguments.weights}: tuned for {weights.language}, not for {arguments.to}"
            )
        judges = load_judges(arguments)
        is_soups = (arguments.method or (weights and weights.method)) == "soups"
        results = combine(
            without_ids(systems),
            sources=read_aligned(arguments.source, systems),
            method=arguments.method,
            metric=arguments.metric,
            weights=weights,
            scorers=load_scorers(arguments, {} if is_soups else judges),
            token_scorer=_token_scorer(judges) if is_soups else None,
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


def load_judges(arguments: argparse.Namespace) -> dict[str, "Judge"]:
    """The models, by their folders' names."""
    if not arguments.model:
        return {}
    if not (arguments.source and arguments.language and arguments.to):
        raise InputError("--model needs --source, --from and --to")
    from tureen.combination.judge import Judge
    from tureen.formats.model_folder import BUNDLED

    paths = [Path(model).expanduser() for model in arguments.model]
    return {
        name: Judge(
            BUNDLED if model == "bundled" else path,
            arguments.language,
            arguments.to,
            arguments.threads,
        )
        for name, model, path in zip(system_names(paths), arguments.model, paths, strict=True)
    }


def _token_scorer(judges: dict[str, "Judge"]) -> TokenScorer | None:
    if len(judges) > 1:
        raise InputError("soups is scored by one model, so give --model once")
    return next((judge.token_scores for judge in judges.values()), None)


def load_scorers(arguments: argparse.Namespace, judges: dict[str, "Judge"]) -> dict[str, Scorer]:
    scorers: dict[str, Scorer] = {}
    for name, judge in judges.items():
        scorers |= judge.scorers(name)
    if arguments.lm is None:
        return scorers
    lines = [line for line in read_lines(arguments.lm) if line.strip()]
    if not lines:
        raise InputError(
            f"{display_name(arguments.lm)}: has no text to learn a language model from"
        )
    return scorers | {"lm": language_model_scorer(lines)}


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Shown only on a terminal."""
    with tqdm(disable=None, leave=False, delay=1, unit="") as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance
