"""`tureen score`: BLEU, chrF and TER, and whether systems differ."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from tureen.errors import InputError
from tureen.formats.files import display_name, open_output, read_lines
from tureen.formats.nbest import check_aligned, read_nbest
from tureen.metrics.scores import METRICS, Score, score
from tureen.text.languages import language_code

_TITLES = {"bleu": "BLEU", "chrf": "chrF", "ter": "TER"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "hypotheses",
        nargs="+",
        type=Path,
        metavar="HYP",
        help="translations, one a line, or an n-best list; further files are tested against the "
        "first by paired bootstrap; - is standard input",
    )
    parser.add_argument(
        "--ref", action="append", required=True, type=Path, help="references; may be repeated"
    )
    parser.add_argument(
        "--to",
        type=language_code,
        metavar="L",
        help="language, for tokenising (default: by script)",
    )
    parser.add_argument(
        "--metric", action="append", choices=METRICS, help="may be repeated (default: all)"
    )
    parser.add_argument("--json", action="store_true", help="write one JSON line for each HYP")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write to this file")


def run(arguments: argparse.Namespace) -> None:
    with open_output(arguments.output) as output:
        names = [display_name(path) for path in (*arguments.hypotheses, *arguments.ref)]
        systems = [
            [best.text for best, *_ in read_nbest(path).values()] for path in arguments.hypotheses
        ]
        references = [list(read_lines(path)) for path in arguments.ref]
        check_aligned(dict(zip(names, [*systems, *references], strict=True)))
        if not systems[0]:
            raise InputError(f"{names[0]}: there is nothing to score")
        metrics = arguments.metric or METRICS
        results = score(systems, references, metrics=metrics, language=arguments.to)
        for name, result in zip(names, results, strict=False):
            if arguments.json:
                values = {metric: found.value for metric, found in result.items()}
                details = {metric: asdict(found) for metric, found in result.items()}
                print(json.dumps({"system": name, **values, "details": details}), file=output)
                continue
            if len(results) > 1:
                print(name, file=output)
            for metric, found in result.items():
                print(f"{_TITLES[metric]:<4} {_describe(found)}", file=output)


def _describe(found: Score) -> str:
    interval = "" if found.interval is None else f" ± {found.interval:.2f}"
    p_value = "" if found.p_value is None else f"  p = {found.p_value:.3f}"
    return f"{found.value:6.2f}{interval}{p_value}  {found.signature}"
