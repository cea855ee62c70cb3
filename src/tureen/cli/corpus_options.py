"""What the commands that read a corpus share."""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from tureen.corpus.parallel import Workers, usable_cores
from tureen.corpus.reading import reading_for
from tureen.errors import InputError
from tureen.formats.corpora import open_corpus
from tureen.formats.records import BrokenRowError, Corpus

_MOST_WARNINGS = 10


def add_corpus_options(parser: argparse.ArgumentParser, name: str, *, needs_target: bool) -> None:
    parser.add_argument(
        "corpus",
        nargs="+",
        type=Path,
        metavar=name,
        help="TSV, CSV, JSON, JSON Lines, TMX, XLIFF, WMT XML or a chat; or a text or SGML file "
        "for each language; - is standard input",
    )
    parser.add_argument("--from", dest="source", required=True, metavar="L", help="first language")
    parser.add_argument(
        "--to", dest="target", required=needs_target, metavar="L", help="second language"
    )
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help=".tsv, .csv, .jsonl or .tmx, or once for each language (default: TSV on standard "
        "output)",
    )
    parser.add_argument(
        "--columns",
        type=_column_numbers,
        default=(),
        metavar="N,N",
        help="a table's column for each language, from 1",
    )
    parser.add_argument(
        "--skip-broken", action="store_true", help="name unreadable rows and go on without them"
    )
    group = parser.add_argument_group("workers").add_mutually_exclusive_group()
    group.add_argument(
        "--processes", type=int, default=usable_cores(), metavar="N", help="default: one a core"
    )
    group.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def names(text: str) -> list[str]:
    """The parts of a flag's value, which commas separate."""
    return [name.strip() for name in text.split(",") if name.strip()]


def languages_of(arguments: argparse.Namespace) -> list[str]:
    return [arguments.source, *filter(None, [arguments.target])]


def workers_of(arguments: argparse.Namespace) -> Workers:
    return Workers(processes=arguments.processes, scheduler=arguments.scheduler)


class BrokenRows:
    """Stops at the first broken row or, with --skip-broken, names and counts them."""

    def __init__(self, skip: bool, note: Callable[[str, str], object] | None = None) -> None:
        self._skip, self._note = skip, note
        self.count = 0

    def __call__(self, error: BrokenRowError, row: str) -> None:
        if not self._skip:
            raise InputError(f"{error} (--skip-broken leaves such rows out)")
        self.count += 1
        if self.count <= _MOST_WARNINGS:
            tqdm.write(f"tureen: {error}", sys.stderr)
        if self._note:
            self._note(row, f"broken: {error}")


def corpus_of(arguments: argparse.Namespace, broken: BrokenRows) -> Corpus:
    """The corpus that the flags describe, with a progress bar."""
    languages = languages_of(arguments)
    if arguments.columns and len(arguments.columns) != len(languages):
        raise InputError(f"--columns needs one number for each of {' and '.join(languages)}")
    reading = replace(reading_for(languages), columns=arguments.columns, on_broken=broken)
    corpus = open_corpus(arguments.corpus, reading)
    bar = tqdm(corpus.records, unit=" rows", unit_scale=True, disable=None, leave=False)
    return replace(corpus, records=iter(bar))


@contextmanager
def journal_beside(outputs: Sequence[Path]) -> Iterator[Path | None]:
    """A hidden file from which a stopped run resumes, if the output is an ordinary file."""
    output = outputs[0] if outputs else Path("-")
    if str(output) == "-" or output.is_symlink() or (output.exists() and not output.is_file()):
        yield None
        return
    journal = output.with_name(f".{output.name}.journal")
    yield journal
    journal.unlink(missing_ok=True)


def _column_numbers(text: str) -> tuple[int, ...]:
    numbers = tuple(int(name) if name.isdecimal() else 0 for name in names(text))
    if not numbers or min(numbers) < 1 or len(set(numbers)) < len(numbers):
        raise argparse.ArgumentTypeError(f"expected different numbers such as 3,4, got {text!r}")
    return numbers
