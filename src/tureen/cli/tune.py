"""`tureen tune`: learns the method and weights that `combine` uses."""

import argparse
import sys
from pathlib import Path

from tureen.cli.combine import add_shared_arguments, load_scorers, progress_bar, read_aligned
from tureen.combination.combiner import tune
from tureen.formats.files import open_output
from tureen.formats.nbest import read_systems


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared_arguments(parser)
    parser.add_argument("--ref", required=True, type=Path, metavar="FILE", help="the references")
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="WEIGHTS", help="write to this file"
    )


def run(arguments: argparse.Namespace) -> None:
    with open_output(arguments.output) as output, progress_bar() as progress:
        systems = read_systems(arguments.systems)
        weights = tune(
            systems,
            read_aligned(arguments.ref, systems) or [],
            sources=read_aligned(arguments.source, systems),
            language=arguments.to,
            method=arguments.method,
            metric=arguments.metric,
            scorers=load_scorers(arguments),
            progress=progress,
        )
        weights.write(output)
    if weights.held_out:
        scores = ", ".join(f"{name} {value:.2f}" for name, value in weights.held_out.items())
        print(f"Cross-validated BLEU: {scores}", file=sys.stderr)
    print(f"Method: {weights.method}", file=sys.stderr)
