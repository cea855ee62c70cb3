"""Scores every combination method on shared tasks, and prints the table of docs/combining.md.

Each task is a folder with source.txt, ref.*.txt and outputs/*.txt. Weights are tuned on the odd
lines and the first reference, and only the even lines are scored.
"""

import argparse
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from tureen import combine, tune
from tureen.formats.files import read_lines
from tureen.metrics.scores import Score, bleu, chrf, score

# Settings of `combine`, by column, for the methods that take only the systems' tuned weights.
VOTING = {
    "mbr bleu": {"method": "mbr", "metric": "bleu"},
    "mbr chrf": {"method": "mbr", "metric": "chrf"},
    "mbr ter": {"method": "mbr", "metric": "ter"},
    "confusion": {"method": "confusion"},
    "conmbr": {"method": "conmbr"},
    "soups": {"method": "soups"},
}
COLUMNS = ("default", "untuned", "rerank", *VOTING)


@dataclass(frozen=True)
class Part:
    sources: list[str]
    references: dict[str, list[str]]
    systems: dict[str, list[str]]


def read_part(folder: Path, block: int, parity: int) -> Part:
    """Every other block of lines."""

    def read(path: Path) -> list[str]:
        return [line for i, line in enumerate(read_lines(path)) if i // block % 2 == parity]

    return Part(
        read(folder / "source.txt"),
        {path.stem.removeprefix("ref."): read(path) for path in sorted(folder.glob("ref.*.txt"))},
        {path.stem: read(path) for path in sorted(folder.glob("outputs/*.txt"))},
    )


def run_methods(tuning: Part, test: Part, columns: list[str]) -> Iterator[list[str]]:
    references = next(iter(tuning.references.values()))
    default = tune(tuning.systems, references, sources=tuning.sources)
    for column in columns:
        weights = None if column == "untuned" else default
        if column == "rerank":
            weights = tune(tuning.systems, references, sources=tuning.sources, method="rerank")
        settings = VOTING.get(column, {})
        lines = combine(test.systems, sources=test.sources, weights=weights, **settings)
        yield [line.text for line in lines]


def describe_gain(found: Score, baseline: Score) -> str:
    mark = r"\*" if found.p_value is not None and found.p_value < 0.05 else ""
    return f"{found.value - baseline.value:+.2f}{mark}"


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a folder for each task")
    parser.add_argument("--only", action="append", choices=COLUMNS, help="may be repeated")
    parser.add_argument("--block", type=int, default=1, help="alternate runs of this many lines")
    arguments = parser.parse_args()
    columns = arguments.only or list(COLUMNS)

    print_row(["Task", "Systems", "Ref.", "Best system", *columns])
    print_row(["---", "--:", "---", *["--:"] * (len(columns) + 1)])
    gains: dict[str, list[list[float]]] = {"BLEU": [], "chrF": []}
    for source in sorted(arguments.folder.glob("*/source.txt")):
        tuning, test = (read_part(source.parent, arguments.block, parity) for parity in (0, 1))
        first = next(iter(test.references.values()))
        best = max(test.systems.values(), key=lambda lines: bleu(lines, first))
        outputs = list(run_methods(tuning, test, columns))
        for name, reference in list(test.references.items())[:2]:
            results = score([best, *outputs], [reference], metrics=["bleu"])
            baseline, *others = (result["bleu"] for result in results)
            heading = [source.parent.name, len(test.systems)] if reference is first else ["", ""]
            cells = [describe_gain(found, baseline) for found in others]
            print_row([*heading, name, f"{baseline.value:.2f}", *cells])
            if reference is first:
                gains["BLEU"].append([found.value - baseline.value for found in others])
        best_chrf = chrf(best, first)
        gains["chrF"].append([chrf(lines, first) - best_chrf for lines in outputs])
    for metric, rows in gains.items():
        means = [f"{mean(column):+.2f}" for column in zip(*rows, strict=True)]
        print_row([f"**Mean {metric}**", "", "first", "", *means])


if __name__ == "__main__":
    main()
