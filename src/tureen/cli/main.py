"""Finds the command, runs it, and turns errors into one line and an exit status."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from tureen import __version__
from tureen.errors import TureenError

# Each is a module beside this one, with `add_arguments(parser)` and `run(arguments)`.
COMMANDS = {
    "translate": "Translate arguments, a file or standard input, line by line.",
    "chat": "Translate a conversation, from a file or as you type it.",
    "serve": "Serve the LibreTranslate and DeepL APIs and a web page.",
    "fuse": "Fuse scored candidates with Candidate Soups.",
    "combine": "Build one better output from several systems' outputs.",
    "tune": "Learn the method and weights that `combine` uses.",
    "filter": "Keep the good pairs of a corpus, and say why the others go.",
    "select": "Pick the part of a corpus that is most like your own text.",
    "score": "Score translations with BLEU, chrF and TER.",
    "bench": "Measure speed and quality beside CTranslate2.",
    "adapt": "Fine-tune a model on your own pairs, in minutes.",
    "build": "Run a recipe, from raw corpora to a model folder.",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="tureen", description="Offline, low-latency translation for live chat.")
    parser.add_argument("--version", action="version", version=f"tureen {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        # No abbreviated flags: a flag added later would break the scripts that use them.
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv and argv[0] == name:
            module = import_module(f"tureen.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
            return command.parse_intermixed_args(argv[1:])
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    arguments = _parse(sys.argv[1:] if argv is None else argv)
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader (`head`, say) has gone; keep Python's last flush from complaining too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except TureenError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        return 130
    return 0


def _fail(message: str) -> int:
    print("tureen:", " ".join(message.splitlines()), file=sys.stderr)
    return 1
