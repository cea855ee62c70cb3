"""Time and peak memory of `filter` and `select` on one core, at two sizes, beside OpusFilter.

python benchmarks/corpora_speed.py DATA --opusfilter VENV/bin/opusfilter
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

from corpora_peer import opusfilter_command, write_sides

from tureen.formats.corpora import read_corpus

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# Linux counts a parent's memory towards its child's peak, so a small process does the starting.
_MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"""


def measure(command: list[str]) -> tuple[float, float]:
    """A whole command's CPU seconds and peak megabytes."""
    output = subprocess.check_output(
        [sys.executable, "-c", _MEASURE, *command], env=os.environ | _ONE_THREAD
    )
    seconds, megabytes = map(float, output.split())
    return seconds, megabytes


def commands(arguments: argparse.Namespace, folder: Path, size: int) -> dict[str, list[str]]:
    tureen = [sys.executable, "-m", "tureen"]
    common = [str(folder / "corpus"), "--from", "en", "--to", "de", "--processes", "1"]
    common += ["-o", str(folder / "out.tsv")]
    guide = str(arguments.data / "chat/bcontrast/train.json")
    found = {
        "filter": [*tureen, "filter", *common, "--skip", "misaligned"],
        "select": [*tureen, "select", *common, "--like", guide, "--top", str(size // 20)],
    }
    if arguments.opusfilter:
        found["OpusFilter"] = opusfilter_command(arguments.opusfilter, folder)
    return {name: found[name] for name in arguments.only or found}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--opusfilter", type=Path, metavar="PROGRAM")
    parser.add_argument("--pairs", type=int, default=340_000, help="in the larger corpus")
    parser.add_argument("--only", action="append", choices=("filter", "select", "OpusFilter"))
    arguments = parser.parse_args()
    files = sorted((arguments.data / "parallel/en-de").iterdir())
    pairs = [(p.source, p.target) for path in files for p in read_corpus(path, ["en", "de"])]
    Random(0).shuffle(pairs)
    times: dict[str, list[float]] = {}
    for size in (arguments.pairs // 10, arguments.pairs):
        with tempfile.TemporaryDirectory() as folder:
            write_sides(Path(folder), pairs[:size])
            for name, command in commands(arguments, Path(folder), size).items():
                seconds, megabytes = measure(command)
                times.setdefault(name, []).append(seconds)
                print(f"{name:<11}{size:>8} pairs{seconds:>8.1f} s{megabytes:>6.0f} MB", flush=True)
    for name, (small, large) in times.items():
        print(f"{name}: ten times the corpus takes {large / small:.1f} times as long")
    if {"filter", "OpusFilter"} <= set(times):
        ratios = (a / b for a, b in zip(times["OpusFilter"], times["filter"], strict=True))
        print("filter is {:.1f} and {:.1f} times as fast as OpusFilter".format(*ratios))


if __name__ == "__main__":
    main()
