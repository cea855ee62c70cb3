"""A comparison's results as a table and a plot."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import TypedDict

import matplotlib
from matplotlib.figure import Figure

from tureen.formats.files import atomic_path, open_output
from tureen.formats.markdown_table import markdown_table

PLOTS = {
    "candidates": "Candidates",
    "length": "Words in the source",
    "speed": "Speed, as a multiple of the first system's",
}


class Cell(TypedDict):
    bleu: float
    gain: float | None  # over the system that it is tested against
    p: float | None  # of the paired bootstrap
    by_length: list[tuple[float, float]]


class Row(TypedDict):
    system: str
    against: str | None
    model: str | None
    decoder: str
    candidates: int
    scores: dict[str, Cell]  # by direction
    speed: float | None


def write_files(folder: Path, rows: Sequence[Row], plot: str | None) -> None:
    with open_output(folder / "table.md") as output:
        output.write(markdown_table(cells(rows)) + "\n")
    if plot:
        with (
            atomic_path(folder / "plot.svg") as path,
            matplotlib.rc_context({"svg.fonttype": "none"}),
        ):
            figure(rows, plot).savefig(path)


def cells(rows: Sequence[Row]) -> list[list[str]]:
    """The heading and the rows, without columns that would be empty."""
    ways = list(rows[0]["scores"])
    table = [["System", *(f"BLEU {way}" for way in ways), "Speed", "Against"]]
    table[0] += (f"Gain {way}" for way in ways)
    for row in rows:
        scores, speed = row["scores"].values(), row["speed"]
        table.append(
            [
                row["system"],
                *(f"{cell['bleu']:.1f}" for cell in scores),
                f"{speed:.1f}×" if speed else "",
                (row["against"] or "").removeprefix(f"{row['model']}, "),
                *(f"{c['gain']:+z.1f} (p {c['p']:.3f})" if row["against"] else "" for c in scores),
            ]
        )
    columns = [column for column in zip(*table, strict=True) if any(column[1:])]
    return list(map(list, zip(*columns, strict=True)))


def figure(rows: Sequence[Row], plot: str) -> Figure:
    lines: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for row in rows:
        scores = row["scores"].values()
        quality = mean(cell["bleu"] for cell in scores)
        if plot == "length":
            groups = zip(*(cell["by_length"] for cell in scores), strict=False)
            lines[row["system"]] = [(mean(x for x, _ in g), mean(y for _, y in g)) for g in groups]
        elif plot == "candidates" and row["model"]:
            lines[f"{row['model']}, {row['decoder']}"].append((row["candidates"], quality))
        elif plot == "speed" and row["speed"]:
            lines[str(row["model"])].append((row["speed"], quality))
    drawn = Figure(figsize=(7, 3.6), layout="constrained")
    panel = drawn.add_subplot(xlabel=PLOTS[plot], ylabel="BLEU, mean of the directions")
    for label, points in lines.items():
        panel.plot(*zip(*sorted(points), strict=True), marker="o", label=label.replace("$", r"\$"))
    panel.grid(alpha=0.2)
    drawn.legend(loc="outside right upper", fontsize="small")
    return drawn
