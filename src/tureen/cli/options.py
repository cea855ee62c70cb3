"""The flags that translating commands share."""

import argparse
import dataclasses
import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tureen.formats.decoding import DECODERS
from tureen.text.languages import language_name
from tureen.translation.settings import BACKENDS, DEVICES

if TYPE_CHECKING:
    from tureen.translation.translator import Translation, Translator


def add_model_options(parser: argparse.ArgumentParser, *, several: bool = False) -> None:
    """Which model runs, and how. With `several`, --model may be repeated and gives a list."""
    group = parser.add_argument_group("model")
    group.add_argument(
        "--model",
        metavar="FOLDER_OR_HUB_ID",
        action="append" if several else "store",
        help="default: the bundled English-German model" + ("; may be repeated" if several else ""),
    )
    group.add_argument(
        "--ensemble",
        metavar="FOLDER",
        action="append",
        default=[],
        help="a model to average with; may be repeated",
    )
    group.add_argument("--scorer", metavar="FOLDER", help="another model to score the drafts")
    group.add_argument("--decoder", choices=DECODERS, help="default: the model's own")
    group.add_argument("--candidates", type=int, metavar="N", help="drafts to fuse, or beam width")
    group.add_argument(
        "--margin", type=float, metavar="NATS", help="how far `checked` trusts a draft; 0 is greedy"
    )
    group.add_argument("--threads", type=int, default=1, metavar="N", help="default: 1")
    group.add_argument("--device", choices=DEVICES, default="cpu", help="default: cpu")
    group.add_argument("--backend", choices=BACKENDS, default="onnx", help="default: onnx")


def add_wording_options(parser: argparse.ArgumentParser) -> None:
    """What the user has fixed about the translations."""
    group = parser.add_argument_group("wording")
    group.add_argument(
        "--formality",
        choices=("formal", "informal"),
        default="formal",
        help="Sie or du (default: formal)",
    )
    group.add_argument(
        "--glossary", type=Path, metavar="FILE", help="terms and their translations: TSV or CSV"
    )
    group.add_argument(
        "--memory", type=Path, metavar="FILE", help="approved translations: TSV, CSV or TMX"
    )


def add_output_options(parser: argparse.ArgumentParser) -> None:
    """What the messages are, and where and how their translations are written."""
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: standard output"
    )
    parser.add_argument("--format", choices=("text", "html"), default="text", help="default: text")
    parser.add_argument(
        "--json", action="store_true", help="write JSON Lines with languages and confidence"
    )


def make_translator(arguments: argparse.Namespace, model: str | None = None) -> "Translator":
    """The translator that the flags describe. `model` is one of a repeated --model."""
    from tureen.translation.translator import Translator

    return Translator(
        model or arguments.model,
        arguments.decoder,
        arguments.threads,
        candidates=arguments.candidates,
        margin=arguments.margin,
        device=arguments.device,
        backend=arguments.backend,
        ensemble=arguments.ensemble,
        scorer=arguments.scorer,
        formality=arguments.formality,
        glossary=arguments.glossary,
        memory=arguments.memory,
    )


def json_line(result: "Translation", **first: Any) -> str:
    """A result as a line of JSON, without the lists that are empty."""
    fields = {key: value for key, value in dataclasses.asdict(result).items() if value != ()}
    line = json.dumps(
        first | fields | {"confidence": round(result.confidence, 4)}, ensure_ascii=False
    )
    # Other readers end a line at these, and UTF-8 cannot hold half of a surrogate pair.
    return re.sub("[\x85\u2028\u2029\ud800-\udfff]", lambda c: f"\\u{ord(c[0]):04x}", line) + "\n"


class Uncovered:
    """Warns of each message that was left as it was because of its language."""

    _MOST_WARNINGS = 10

    def __init__(self) -> None:
        self._count = 0

    def note(self, result: "Translation", place: str) -> None:
        if result.confidence > 0 or result.source != result.target:
            return
        self._count += 1
        if self._count <= self._MOST_WARNINGS:
            print(
                f"tureen: {place}: not translated: it seems to be in "
                f"{language_name(result.source)}, which the model does not cover",
                file=sys.stderr,
            )

    def finish(self) -> None:
        if self._count > self._MOST_WARNINGS:
            print(f"tureen: {self._count} messages in all were not translated", file=sys.stderr)
