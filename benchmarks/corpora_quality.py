"""What `filter` keeps of planted and of human-judged noise, and what `select` finds.

python benchmarks/corpora_quality.py DATA --opusfilter VENV/bin/opusfilter
"""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

from corpora_noise import KINDS, Texts, planted
from corpora_peer import opusfilter_command, opusfilter_output, write_sides

from tureen.corpus.filtering import CorpusFilter, FilterSettings
from tureen.corpus.parallel import Workers
from tureen.corpus.selection import SelectSettings, select_pairs
from tureen.formats.corpora import read_corpus
from tureen.formats.pairs import Pair
from tureen.formats.tables import read_rows

Filters = dict[str, Callable[[list[Texts]], set[Texts]]]

LANGUAGES = ("en", "de")
_CHATS = (
    "chat/bcontrast/test1_corpus-with_gold_references.json",
    "chat/wmt24/test.en-de.with-ref.csv.gz",
)
_LABEL_COLUMNS = {"v3": 7, "v6": 5, "v7": 5}  # by ParaCrawl release
_GOOD, _BAD = ("V", "F"), ("A", "L")  # valid or free; misaligned or in another language
_SELECTIONS = ("ngram,fda", "ngram", "fda")


def distinct_pairs(path: Path) -> list[Texts]:
    pairs = (p if p.source_language == "en" else p.reversed() for p in read_corpus(path, LANGUAGES))
    return list(dict.fromkeys((pair.source, pair.target) for pair in pairs))


def tureen_keeps(settings: FilterSettings, workers: Workers, pairs: list[Texts]) -> set[Texts]:
    kept = CorpusFilter(LANGUAGES, settings, workers).keep(Pair(*LANGUAGES, *p) for p in pairs)
    return {(pair.source, pair.target) for pair in kept}


def opusfilter_keeps(program: Path, pairs: list[Texts]) -> set[Texts]:
    with tempfile.TemporaryDirectory() as name:
        write_sides(Path(name), pairs)
        subprocess.run(opusfilter_command(program, Path(name)), check=True, capture_output=True)
        return opusfilter_output(Path(name))


def report_planted(data: Path, filters: Filters, each: int) -> None:
    for name in _CHATS:
        random = Random(1)
        real = distinct_pairs(data / name)
        kinds = dict.fromkeys(real, "real") | planted(real, each, random)
        mixed = random.sample(list(kinds), len(kinds))
        kept = [keep(mixed) for keep in filters.values()]
        print(f"\n{name}: % kept by {', '.join(filters)}")
        for kind in ("real", *KINDS):
            group = {pair for pair in kinds if kinds[pair] == kind}
            shares = "".join(f"{100 * len(group & found) / len(group):>8.1f}" for found in kept)
            print(f"{kind:<20}{len(group):>6}{shares}", flush=True)


def report_paracrawl(data: Path, filters: Filters, releases: list[str]) -> None:
    for release in releases:
        rows = read_rows(data / f"parallel/noisy/paracrawl-{release}.en-de.tsv.gz", "\t")
        labels = {
            (row.cells[2].strip(), row.cells[3].strip()): row.cells[_LABEL_COLUMNS[release]]
            for row in rows
        }
        good, bad = ({p for p in labels if labels[p] in kinds} for kinds in (_GOOD, _BAD))
        print(f"\nParaCrawl {release}: {len(labels)} pairs, {len(good)} good, {len(bad)} bad")
        for name, keep in {"no filter": set, **filters}.items():
            kept = keep(list(labels))
            hits = 100 * len(kept & good)
            print(
                f"{name:<12} precision {hits / len(kept):.1f} (among good and bad "
                f"{hits / len(kept & (good | bad)):.1f})  recall {hits / len(good):.1f}  "
                f"bad removed {100 * len(bad - kept) / len(bad):.1f}",
                flush=True,
            )


def report_selection(data: Path, selections: list[str], workers: Workers) -> None:
    random = Random(1)
    guide = list(read_corpus(data / "chat/bcontrast/train.json", LANGUAGES))
    hidden = list(read_corpus(data / "chat/bcontrast/dev.json", LANGUAGES))
    pool = list(hidden)
    for name in ("newstest-2008-2020", "multi30k"):
        others = list(read_corpus(data / f"parallel/en-de/{name}.tsv.gz", LANGUAGES))
        pool += random.sample(others, 10_000)
    random.shuffle(pool)
    print(f"\n% of {len(hidden)} chat pairs among the {len(hidden)} picked from {len(pool)}")
    for selection in selections:
        features, _, variant = selection.partition(":")
        settings = SelectSettings(features=tuple(features.split(",")), fda=variant or "bi")
        picked = select_pairs(pool, guide, len(hidden), LANGUAGES, settings, workers)
        found = sum(map(set(hidden).__contains__, picked))
        print(f"{selection:<30}{100 * found / len(hidden):.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--opusfilter", type=Path, metavar="PROGRAM")
    parser.add_argument("--model", metavar="FOLDER")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--only", action="append", choices=("planted", "paracrawl", "select"))
    parser.add_argument("--each", type=int, default=200, help="planted pairs of each kind")
    parser.add_argument("--release", action="append", choices=_LABEL_COLUMNS)
    parser.add_argument("--selection", action="append", metavar="FEATURES[:FDA]")
    arguments = parser.parse_args()
    workers = Workers(processes=arguments.processes)
    filters: Filters = {
        "Tureen": partial(tureen_keeps, FilterSettings(model=arguments.model), workers),
        "five rules": partial(tureen_keeps, FilterSettings(skip=("misaligned",)), workers),
    }
    if arguments.opusfilter:
        filters["OpusFilter"] = partial(opusfilter_keeps, arguments.opusfilter)
    parts = arguments.only or ("planted", "paracrawl", "select")
    if "planted" in parts:
        report_planted(arguments.data, filters, arguments.each)
    if "paracrawl" in parts:
        report_paracrawl(arguments.data, filters, arguments.release or ["v6", "v7"])
    if "select" in parts:
        report_selection(arguments.data, arguments.selection or list(_SELECTIONS), workers)


if __name__ == "__main__":
    main()
