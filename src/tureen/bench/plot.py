"""Draws BLEU against latency, one panel for each test set."""

from pathlib import Path
from statistics import mean

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

from tureen.bench.benchmark import Report
from tureen.formats.files import atomic_path

_OURS, _PEER = ("Tureen", "#c2410c", "o"), ("CTranslate2 int8", "#475569", "s")
# The systems that are drawn, each with its label's offset in points.
_LABELS = {
    "default": ("default", (0, 8)),
    "single": ("single", (0, 8)),
    "soups": ("soups", (0, 8)),
    "greedy": ("greedy", (0, 8)),
    "ct2-beam": ("beam 5", (0, 8)),
    "ct2-greedy": ("greedy", (0, -14)),
    "ct2-shortlist": ("shortlist", (-8, -14)),
    "ct2-small-shortlist": ("2 layers, shortlist", (0, -14)),
}


def draw(report: Report, path: Path) -> None:
    figure = Figure(figsize=(4.6 * len(report.sets), 3.6), layout="constrained")
    panels = figure.subplots(ncols=len(report.sets), squeeze=False)[0]
    for panel, (title, results) in zip(panels, report.sets.items(), strict=True):
        for name in (name for name in _LABELS if name in results.latency):
            group, colour, marker = _PEER if name.startswith("ct2") else _OURS
            point = results.latency[name].mean, mean(q.bleu for q in results.quality[name].values())
            panel.plot(*point, marker, color=colour, label=group)
            label, offset = _LABELS[name]
            panel.annotate(
                label, point, offset, textcoords="offset points", ha="center", color=colour
            )
        panel.set(xscale="log", xlabel="Mean milliseconds a turn, on one core")
        panel.set_title(title, parse_math=False)
        panel.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
        panel.margins(0.15)
        panel.grid(which="both", alpha=0.2)
    panels[0].set_ylabel("BLEU, mean of the directions")
    handles, groups = panels[0].get_legend_handles_labels()
    legend = dict(zip(groups, handles, strict=True))
    panels[0].legend(legend.values(), legend.keys(), loc="lower right")
    with atomic_path(path) as temporary, matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(temporary)
