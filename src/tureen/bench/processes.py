"""Start-up and bulk work, as whole processes: `tureen translate` beside a CTranslate2 script."""

import statistics
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from tureen.bench.systems import Systems
from tureen.errors import TureenError
from tureen.formats.model_folder import SUBWORDS
from tureen.formats.pairs import Pair
from tureen.text.sentences import bare_sentences
from tureen.text.subwords import tag_piece

_PEER_SCRIPT = Path(__file__).with_name("peer_script.py")
_STARTS = 7


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # the most memory that the process held


def start_up(systems: Systems, target: str, scratch: Path) -> dict[str, Run]:
    """The median run of each on the text "Hello"."""
    (scratch / "hello.txt").write_text("Hello\n", "utf-8")
    commands = {
        "tureen": _ours(systems, "Hello"),
        "ct2-greedy": _peer(systems, target, scratch / "hello.txt", threads=1),
    }
    runs = [{name: _run(command) for name, command in commands.items()} for _ in range(_STARTS)]
    return {name: _median([each[name] for each in runs]) for name in commands}


def bulk(
    systems: Systems, turns: Sequence[Pair], lines: int, threads: int, scratch: Path
) -> dict[str, Run]:
    """Each on one file of sentences, which all have one direction."""
    source, target = turns[0].source_language, turns[0].target_language
    # Tureen translates a repeat within a batch only once, so repeats are kept far apart.
    sentences = dict.fromkeys(s for turn in turns for s in bare_sentences(turn.source, source))
    path = scratch / "bulk.txt"
    path.write_text("".join(f"{line}\n" for line in islice(cycle(sentences), lines)), "utf-8")
    flags = ["-i", str(path), "--from", source, "--to", target, "--threads", str(threads)]
    return {
        "tureen": _run(_ours(systems, *flags)),
        "ct2-greedy": _run(_peer(systems, target, path, threads)),
    }


def _ours(systems: Systems, *arguments: str) -> list[str]:
    return ["-m", "tureen", "translate", "--model", str(systems.folder.path), *arguments]


def _peer(systems: Systems, target: str, path: Path, threads: int) -> list[str]:
    model, subwords = systems.peer_folder("decoder", target), systems.folder.path / SUBWORDS
    return list(map(str, ["-P", _PEER_SCRIPT, model, subwords, tag_piece(target), path, threads]))


# Linux counts a parent's memory at the fork into its child's peak, so the parent must be small.
_LAUNCHER = """
import os, subprocess, sys, time
started = time.perf_counter()
child = subprocess.Popen([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - started, usage.ru_maxrss)
sys.exit(bool(status))
"""


def _run(arguments: list[str]) -> Run:
    command = [sys.executable, "-c", _LAUNCHER, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise TureenError(f"a timed process failed: {done.stderr.strip().splitlines()[-1:]}")
    seconds, peak = map(float, done.stdout.split())
    return Run(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


def _median(runs: list[Run]) -> Run:
    return Run(
        statistics.median(run.seconds for run in runs),
        statistics.median(run.megabytes for run in runs),
    )
