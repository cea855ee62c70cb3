"""`tureen build`."""

import argparse
from pathlib import Path

from tureen.cli.corpus_options import workers_of
from tureen.corpus.parallel import usable_cores
from tureen.errors import require_extra
from tureen.translation.settings import DEVICES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", type=Path, metavar="RECIPE", help="a TOML file")
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="where its corpora are (default: beside it)"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", required=True, help="the build's folder"
    )
    parser.add_argument("--device", choices=DEVICES, help="default: cuda if there is a GPU")
    workers = parser.add_argument_group("workers for corpus stages").add_mutually_exclusive_group()
    workers.add_argument(
        "--processes", type=int, default=usable_cores(), metavar="N", help="default: one a core"
    )
    workers.add_argument("--scheduler", metavar="ADDRESS", help="a Dask cluster")
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="STAGE",
        help="run just this stage, on the others' output as it stands; may be repeated",
    )


def run(arguments: argparse.Namespace) -> None:
    require_extra("train", "torch", "huggingface_hub", "matplotlib", "tensorboard")
    from tureen.recipes.build import build
    from tureen.recipes.recipe import read_recipe

    build(
        read_recipe(arguments.recipe),
        arguments.output,
        data=arguments.data,
        device=arguments.device,
        workers=workers_of(arguments),
        only=arguments.only,
    )
