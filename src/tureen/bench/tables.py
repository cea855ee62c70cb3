"""A benchmark's report as Markdown."""

from collections.abc import Iterator

from tureen.bench.benchmark import Report, SetReport
from tureen.bench.processes import Run
from tureen.bench.systems import BASELINE
from tureen.bench.work import Limits
from tureen.formats.markdown_table import markdown_table


def markdown(report: Report) -> str:
    paragraphs = [report.machine]
    for name, results in report.sets.items():
        paragraphs += [f"{name}: {results.turns:,} turns, {results.timed:,} of them timed"]
        paragraphs += [_systems(results), *_work(results, report.limits)]
    jobs = {'Start and translate "Hello"': report.start_up}
    if report.bulk:
        jobs[f"{report.plan.bulk_lines:,} lines on {report.plan.threads} threads"] = report.bulk
    if report.start_up:
        paragraphs.append(_processes(jobs))
    return "\n\n".join(paragraphs) + "\n"


def _systems(results: SetReport) -> str:
    directions = sorted({way for own in results.quality.values() for way in own}, reverse=True)
    heading = ["System", *(f"{metric} {way}" for metric in ("BLEU", "chrF") for way in directions)]
    rows = [[*heading, "As greedy", "Mean ms", "p50", "p95", "Speed"]]
    for name, latency in results.latency.items():
        scores = [results.quality[name].get(way) for way in directions]
        same, speed = results.same_as_greedy.get(name), latency.speed.get(BASELINE)
        rows.append(
            [
                name,
                *(f"{score.bleu:.1f}" if score else "" for score in scores),
                *(f"{score.chrf:.1f}" if score else "" for score in scores),
                "" if same is None else f"{same:.1%}",
                *(f"{ms:.1f}" for ms in (latency.mean, latency.p50, latency.p95)),
                "" if speed is None else f"{speed:.1f}×",
            ]
        )
    return markdown_table(rows)


def _work(results: SetReport, limits: Limits) -> Iterator[str]:
    if not (work := results.work):
        return
    yield (
        f"The default decoder scores {work.scored:.0%} of turns, fuses candidates in "
        f"{work.fused:.0%} and ends on none of them in {work.mended:.0%}, "
        f"in {work.passes:.2f} passes a turn."
    )
    reading = work.megabytes / limits.megabytes_per_ms
    arithmetic = work.products / limits.products_per_ms
    yield (
        f"It reads {work.megabytes:.0f} MB of weights ({reading:.1f} ms at this core's "
        f"{limits.megabytes_per_ms:.0f} GB/s) for {work.products:,.0f} million products "
        f"({arithmetic:.1f} ms at {limits.products_per_ms:.0f} billion a second), and takes "
        f"{results.latency['default'].mean / (reading + arithmetic):.2f} times the sum of the two."
    )


def _processes(jobs: dict[str, dict[str, Run]]) -> str:
    rows = [["Job", "Tureen", "CTranslate2 greedy", "Speed"]]
    for job, runs in jobs.items():
        ours, peer = runs.values()
        costs = (f"{run.seconds:.2f} s, {run.megabytes:.0f} MB" for run in (ours, peer))
        rows.append([job, *costs, f"{peer.seconds / ours.seconds:.2f}×"])
    return markdown_table(rows)
