"""`tureen tune`: learns the method and weights that `combine` uses."""

import argparse
import sys
from pathlib import Path

from tureen.cli.combine import (
    add_shared_arguments,
    load_judges,
    load_scorers,
    progress_bar,
    read_aligned,
    without_ids,
)
from tureen.combination.combiner import tune
from tureen.errors import InputError
from tureen.formats.files import open_output
from tureen.formats.nbest import read_systems


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared_arguments(parser)
    parser.add_argument(
        "--ref", action="append", required=True, type=Path, metavar="FILE", help="the references"
    )
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="WEIGHTS", help="write to this file"
    )


def run(arguments: argparse.Namespace) -> None:
    if len(arguments.ref) > 1:
        raise InputError("tuning takes one reference, so give --ref once")
    with open_output(arguments.output) as output, progress_bar() as progress:
        systems = read_systems(arguments.systems)
        weights = tune(
            without_ids(systems),
            read_aligned(arguments.ref[0], systems) or [],
            sources=read_aligned(arguments.source, systems),
            language=arguments.to,
            method=arguments.method,
            metric=arguments.metric,
            scorers=load_scorers(
                arguments, {} if arguments.method == "soups" else load_judges(arguments)
            ),
            progress=progress,
        )
        weights.write(output)
    if weights.held_out:
        scores = ", ".join(f"{name} {value:.2f}" for name, value in weights.held_out.items())
        print(f"Cross-validated BLEU: {scores}", file=sys.stderr)
    print(f"Method: {weights.method}", file=sys.stderr)
