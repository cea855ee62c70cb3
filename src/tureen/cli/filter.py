"""`tureen filter`: keeps a corpus's good pairs."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from tureen.cli import corpus_options as options
from tureen.corpus.filtering import FILTERS, CorpusFilter, FilterSettings
from tureen.corpus.parallel import copies
from tureen.errors import InputError
from tureen.formats.corpus_output import texts_in_order, tsv_line, write_corpus
from tureen.formats.files import open_output
from tureen.text.languages import is_language


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_corpus_options(parser, "PAIRS", needs_target=True)
    parser.add_argument(
        "--rejected", type=Path, metavar="FILE", help="write the other pairs as TSV, with reasons"
    )
    group = parser.add_argument_group("filters")
    group.add_argument(
        "--skip",
        action="extend",
        type=options.names,
        default=[],
        metavar="NAME,...",
        help=f"filters to leave out: {', '.join(FILTERS)}",
    )
    group.add_argument(
        "--max-words",
        type=int,
        default=FilterSettings.max_words,
        metavar="N",
        help="on a side (default: %(default)s)",
    )
    group.add_argument(
        "--max-ratio",
        type=float,
        default=FilterSettings.max_ratio,
        metavar="R",
        help="of the two sides' lengths (default: %(default)s)",
    )
    group.add_argument(
        "--normalize", action="store_true", help="repair and normalise the text that is written"
    )
    group.add_argument(
        "--model", metavar="FOLDER", help="finds misaligned pairs (default: the bundled model)"
    )
    group.add_argument(
        "--max-cost",
        type=float,
        default=FilterSettings.max_cost,
        metavar="SHARE",
        help="lower takes more pairs for misaligned (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    languages = options.languages_of(arguments)
    settings = FilterSettings(
        skip=tuple(arguments.skip),
        max_words=arguments.max_words,
        max_ratio=arguments.max_ratio,
        normalize=arguments.normalize,
        model=arguments.model,
        max_cost=arguments.max_cost,
    )
    filters = CorpusFilter(languages, settings, options.workers_of(arguments))
    _check_rejected(arguments.rejected, [*arguments.corpus, *(arguments.output or [Path("-")])])
    for language in languages:
        if not is_language(language):
            print(f"tureen: {language} is not a language that Tureen knows", file=sys.stderr)
    kept = 0
    with options.journal_beside(arguments.output) as journal, ExitStack() as files:
        rejected = arguments.rejected and files.enter_context(open_output(arguments.rejected))

        def reject(texts: Sequence[str], reason: str) -> None:
            if rejected:
                rejected.write(tsv_line([*texts, reason]))

        broken = options.BrokenRows(arguments.skip_broken, lambda row, why: reject([row, ""], why))
        corpus = options.corpus_of(arguments, broken)
        if settings.normalize:  # the rows hold the text as it was
            corpus = replace(corpus, row_format="")
        write = files.enter_context(write_corpus(arguments.output, languages, corpus))
        waiting, records = copies(corpus.records)
        for pair, reason in filters.judge((record.pair for record in records), journal):
            row = next(waiting).row
            if reason:
                reject(texts_in_order(pair, languages), reason)
            else:
                write(pair, row)
                kept += 1
    _report(filters, settings, kept, broken.count)


def _check_rejected(rejected: Path | None, others: Sequence[Path]) -> None:
    if (
        rejected
        and not rejected.is_char_device()
        and rejected.resolve() in map(Path.resolve, others)
    ):
        raise InputError(f"{rejected}: --rejected needs a file of its own")


def _report(filters: CorpusFilter, settings: FilterSettings, kept: int, broken: int) -> None:
    total = kept + broken + filters.removed.total()
    counts: dict[str, int | str] = {"read": total, **({"broken": broken} if broken else {})}
    for name in FILTERS:
        is_off = name in settings.skip and not filters.removed[name]
        counts[name] = "skipped" if is_off else filters.removed[name]
    if not filters.checks_alignment and "misaligned" not in settings.skip:
        counts["misaligned"] = "not checked: give a --model for these languages"
    for name, count in (counts | {"kept": kept}).items():
        print(f"{name:<14}{count:>10}", file=sys.stderr)
    if 2 * filters.removed["language"] > total:
        print("tureen: most pairs are in other languages; check --from and --to", file=sys.stderr)
    if filters.removed["misaligned"] > max(kept, 10):
        print(
            "tureen: most pairs seem misaligned; if they are not, the model is too weak for this "
            "text: raise --max-cost, or use another --model",
            file=sys.stderr,
        )
