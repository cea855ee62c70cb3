"""tureen bench"""

import argparse
import dataclasses
import json
from pathlib import Path

from tureen.errors import InputError, require_extra
from tureen.formats.files import open_output

_PLOTS = (".svg", ".png", ".pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sets", nargs="+", metavar="[NAME=]FILE", help="test sets: chats or pairs, with references")
    add("--model", type=Path, metavar="FOLDER", help="default: the bundled model")
    add("--system", action="append", default=[], metavar="NAME", help="repeatable; default: all")
    add("--peer", action="append", default=[], metavar="HUB_ID", help="also run this, with beam 5")
    add("--timed", type=int, default=300, metavar="N", help="turns of a set to time (default: 300)")
    add("--limit", type=int, metavar="N", help="use only this many turns of each set")
    add("--bulk-lines", type=int, default=10_000, metavar="N", help="default: 10000; 0 skips it")
    add("--threads", type=int, default=2, metavar="N", help="for bulk work (default: 2)")
    add("--plot", type=Path, metavar="FILE", help=f"draw BLEU against latency: {', '.join(_PLOTS)}")
    add("--json", action="store_true", help="write JSON in place of tables")
    add("-o", "--output", type=Path, metavar="FILE", help="default: standard output")


def run(arguments: argparse.Namespace) -> None:
    _check(arguments)
    require_extra("hub", "ctranslate2")
    from tureen.bench.benchmark import Plan, benchmark
    from tureen.bench.tables import markdown
    from tureen.formats.corpora import read_corpus
    from tureen.formats.model_folder import BUNDLED, ModelFolder
    from tureen.formats.pairs import evenly

    folder, sets = ModelFolder(arguments.model or BUNDLED), {}
    for name, path in map(_named, arguments.sets):
        if not (turns := list(read_corpus(path, folder.config.languages))):
            raise InputError(f"{path}: has no turns with a reference translation")
        sets[name] = evenly(turns, arguments.limit or len(turns))
    plan = Plan(
        systems=arguments.system,
        peers=arguments.peer,
        timed=arguments.timed,
        bulk_lines=arguments.bulk_lines,
        threads=arguments.threads,
    )
    with open_output(arguments.output) as output:
        report = benchmark(folder, sets, plan)
        as_json = json.dumps(dataclasses.asdict(report), indent=2) + "\n"
        output.write(as_json if arguments.json else markdown(report))
    if arguments.plot:
        from tureen.bench.plot import draw

        draw(report, arguments.plot)


def _check(arguments: argparse.Namespace) -> None:
    for flag, least in (("timed", 1), ("limit", 1), ("threads", 1), ("bulk-lines", 0)):
        value = getattr(arguments, flag.replace("-", "_"))
        if value is not None and value < least:
            raise InputError(f"--{flag} must be at least {least}, got {value}")
    if arguments.plot:
        require_extra("train", "matplotlib")
        if arguments.plot.suffix not in _PLOTS:
            raise InputError(f"{arguments.plot}: a plot's name ends in {', '.join(_PLOTS)}")


def _named(argument: str) -> tuple[str, Path]:
    name, equals, path = argument.partition("=")
    if equals and not Path(argument).exists():
        return name, Path(path)
    return argument, Path(argument)
