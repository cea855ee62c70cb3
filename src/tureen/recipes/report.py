"""A build's report: JSON for programs, and one self-contained page for people."""

import base64
import io
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from pathlib import Path

from matplotlib.figure import Figure

from tureen.formats.files import open_output
from tureen.recipes import comparison_report
from tureen.recipes.evaluation import Scores
from tureen.recipes.workspace import Summary, in_words
from tureen.training.checkpoints import Point

FORMAT = 1

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; margin: 1rem 0 }
th, td { text-align: left; vertical-align: top; padding: .3rem .8rem; border-top: 1px solid #ddd }
img { max-width: 100% }
"""


def write_report(folder: Path, title: str, stages: Mapping[str, Summary]) -> None:
    """`bleu` is the first score of the last evaluation, or null without one."""
    scores = [summary["bleu"] for summary in stages.values() if "bleu" in summary]
    content = {"format": FORMAT, "bleu": scores[-1] if scores else None, "stages": stages}
    with open_output(folder / "report.json") as output:
        output.write(json.dumps(content, indent=2, ensure_ascii=False) + "\n")
    with open_output(folder / "report.html") as output:
        output.writelines(line + "\n" for line in _page(title, stages))


def _page(title: str, stages: Mapping[str, Summary]) -> Iterator[str]:
    yield '<!doctype html><html lang="en"><meta charset="utf-8">'
    yield f"<title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>"
    scores: list[Scores] = [each for s in stages.values() for each in s.get("scores", ())]
    if scores:
        yield "<h2>Scores</h2>"
        rows = ([s["corpus"], s["direction"], s["bleu"], s["chrf"]] for s in scores)
        yield _table(["Corpus", "Direction", "BLEU", "chrF"], rows)
    for name, summary in stages.items():
        if compared := summary.get("comparison"):
            heading, *cells = comparison_report.cells(compared)
            yield f"<h2>Comparison: {escape(name)}</h2>{_table(heading, cells)}"
            if plot := summary["plot"]:
                yield _image(comparison_report.figure(compared, plot), f"BLEU against {plot}")
    yield "<h2>Stages</h2>"
    yield _table(["Stage", "Result"], ([name, in_words(s)] for name, s in stages.items()))
    for name, summary in stages.items():
        if curve := summary.get("curve"):
            yield f"<h2>Training: {escape(name)}</h2>"
            yield _image(_chart(curve), "Loss and dev BLEU against tokens seen")
    for each in scores:
        yield f"<h2>Examples: {escape(each['corpus'])}, {escape(each['direction'])}</h2>"
        yield _table(["Source", "Translation", "Reference"], each["examples"])


def _table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def row(cells: Sequence[object], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return "\n".join(["<table>", row(heading, "th"), *(row(r, "td") for r in rows), "</table>"])


def _chart(curve: Sequence[Point]) -> Figure:
    losses, scores = defaultdict(list), defaultdict(list)
    for point in curve:
        losses[point["stack"]].append((point["tokens"], point["loss"]))
        for name, score in point["bleu"].items():
            scores[f"{point['stack']}, {name}"].append((point["tokens"], score))
    figure = Figure(figsize=(10, 3.5), layout="constrained")
    panels = {"Loss": losses, "Dev BLEU": scores} if scores else {"Loss": losses}
    for number, (title, lines) in enumerate(panels.items(), 1):
        panel = figure.add_subplot(1, len(panels), number, title=title, xlabel="Target tokens seen")
        for label, points in lines.items():
            panel.plot(*zip(*points, strict=True), marker=".", label=label)
        panel.legend(fontsize="small")
    return figure


def _image(figure: Figure, description: str) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg")
    data = base64.b64encode(image.getvalue()).decode()
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{data}">'
