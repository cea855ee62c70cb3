"""tureen adapt"""

import argparse
from pathlib import Path

from tureen.errors import require_extra
from tureen.translation.settings import DEVICES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("pairs", type=Path, metavar="PAIRS", help="pairs, a translation memory or a chat log")
    add("--from", dest="source", metavar="L", required=True, help="the first column's language")
    add("--to", dest="target", metavar="L", required=True, help="the second column's language")
    add("-o", "--output", type=Path, metavar="MODEL", required=True, help="the new model's folder")
    add("--model", type=Path, metavar="FOLDER", help="the start (default: the bundled model)")
    add("--minutes", type=float, default=5, metavar="N", help="the most to train (default: 5)")
    add(
        "--keep",
        type=float,
        default=0.15,
        metavar="SHARE",
        help="the starting weights' share in the result; more forgets less (default: 0.15)",
    )
    add("--device", choices=DEVICES, help="default: cuda if there is a GPU")


def run(arguments: argparse.Namespace) -> None:
    require_extra("train", "torch", "matplotlib", "tensorboard")
    from tureen.formats.model_folder import BUNDLED
    from tureen.recipes.adapt import Adaptation, adapt

    job = Adaptation(
        pairs=arguments.pairs,
        languages=(arguments.source, arguments.target),
        start=arguments.model or BUNDLED,
        minutes=arguments.minutes,
        keep=arguments.keep,
        device=arguments.device,
    )
    for before, after in adapt(job, arguments.output):
        print(
            f"{before['direction']} on held-out pairs: "
            f"BLEU {before['bleu']:.1f} before, {after['bleu']:.1f} after; "
            f"chrF {before['chrf']:.1f} before, {after['chrf']:.1f} after"
        )
