"""Times `combine` and `tune` on 2,000 sentences from 10 systems, and MBR beside mbrs.

Needs `pip install mbrs`. Times are CPU seconds, with those of worker processes included.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from tureen import combine
from tureen.cli.main import main as run_command
from tureen.combination.weights import METHODS
from tureen.formats.files import read_lines

SENTENCES, SYSTEMS = 2000, 10


def cpu_seconds(job: Callable[[], object]) -> float:
    start = sum(os.times()[:4])
    job()
    return sum(os.times()[:4]) - start


def time_command(title: str, *arguments: object) -> None:
    def run() -> None:
        if status := run_command([str(argument) for argument in arguments]):
            raise SystemExit(status)

    print(f"{title:<32}{cpu_seconds(run):6.1f} s", flush=True)


def time_commands(task: Path, outputs: list[Path], scratch: Path) -> None:
    def resized(path: Path) -> Path:
        lines = islice(cycle(read_lines(path)), SENTENCES)
        (scratch / path.name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return scratch / path.name

    inputs = [*map(resized, outputs), "--source", resized(task / "source.txt")]
    reference, weights = resized(min(task.glob("ref.*.txt"))), scratch / "weights.json"
    time_command("tune", "tune", *inputs, "--ref", reference, "-o", weights)
    inputs += ["-o", scratch / "combined"]
    time_command("combine --weights", "combine", *inputs, "--weights", weights)
    for method in METHODS:
        time_command(f"combine --method {method}", "combine", *inputs, "--method", method)


def time_beside_mbrs(outputs: list[Path], size: int) -> None:
    from mbrs.decoders import DecoderMBR
    from mbrs.metrics import MetricBLEU, MetricChrF, MetricTER

    systems = [list(islice(read_lines(path), size)) for path in outputs]
    pools = [list(texts) for texts in zip(*systems, strict=True)]
    peers = {
        "chrf": MetricChrF(MetricChrF.Config(fastchrf=True)),
        "bleu": MetricBLEU(MetricBLEU.Config(num_workers=1)),
        "ter": MetricTER(MetricTER.Config(num_workers=1)),
    }
    for metric, peer in peers.items():
        decoder = DecoderMBR(DecoderMBR.Config(), peer)
        theirs = cpu_seconds(lambda: [decoder.decode(pool, pool) for pool in pools])  # noqa: B023
        ours = cpu_seconds(partial(combine, systems, method="mbr", metric=metric))
        print(f"mbr {metric}: {ours:.2f} s, mbrs {theirs:.2f} s, {theirs / ours:.1f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Path, help="holds source.txt, ref.*.txt and outputs/*.txt")
    parser.add_argument("--peer-lines", type=int, default=200, help="lines for the race with mbrs")
    arguments = parser.parse_args()
    outputs = sorted(arguments.task.glob("outputs/*.txt"))[:SYSTEMS]
    if len(outputs) < SYSTEMS:
        parser.error(f"{arguments.task} has fewer than {SYSTEMS} outputs")
    time_beside_mbrs(outputs, arguments.peer_lines)
    with tempfile.TemporaryDirectory() as scratch:
        time_commands(arguments.task, outputs, Path(scratch))


if __name__ == "__main__":
    main()
