"""`tureen select`: picks the part of a corpus that is most like your own text."""

import argparse
import sys
from pathlib import Path

from tureen.cli import corpus_options as options
from tureen.corpus.reading import read_guide
from tureen.corpus.selection import FDA_VARIANTS, FEATURES, SelectSettings, select_records
from tureen.formats.corpus_output import write_corpus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_corpus_options(parser, "POOL", needs_target=False)
    parser.add_argument(
        "--like",
        action="append",
        required=True,
        type=Path,
        metavar="IN_DOMAIN",
        help="pairs, a chat, or text in either language; may be repeated",
    )
    parser.add_argument("--top", required=True, type=int, metavar="N", help="how many to pick")
    group = parser.add_argument_group("features")
    group.add_argument(
        "--features",
        type=options.names,
        default=",".join(SelectSettings.features),
        metavar="NAME,...",
        help=f"any of {', '.join(FEATURES)} (default: %(default)s)",
    )
    group.add_argument(
        "--fda", choices=FDA_VARIANTS, default=SelectSettings.fda, help="default: %(default)s"
    )
    group.add_argument(
        "--bert",
        default=SelectSettings.bert,
        metavar="FOLDER_OR_HUB_ID",
        help="the model of the bert feature (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    languages, workers = options.languages_of(arguments), options.workers_of(arguments)
    settings = SelectSettings(
        features=tuple(arguments.features), fda=arguments.fda, bert=arguments.bert
    )
    broken = options.BrokenRows(arguments.skip_broken)
    pool = options.corpus_of(arguments, broken)
    with (
        options.journal_beside(arguments.output) as journal,
        write_corpus(arguments.output, languages, pool) as write,
    ):
        guide = read_guide(arguments.like, languages)
        chosen = select_records(
            pool.records, guide, arguments.top, languages, settings, workers, journal
        )
        for record in chosen:
            write(record.pair, record.row)
    if broken.count:
        print(f"tureen: broken rows left out: {broken.count}", file=sys.stderr)
    if len(chosen) < arguments.top:
        print(f"tureen: the pool has only {len(chosen)} to pick", file=sys.stderr)
