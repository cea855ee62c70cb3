"""Runs every measurement in one go, so that figures can be compared as ratios."""

import platform
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import onnxruntime
from tqdm import tqdm

from tureen.bench import processes
from tureen.bench.conversion import is_convertible
from tureen.bench.systems import Systems
from tureen.bench.turns import Latency, Quality, latencies, quality, translate_all
from tureen.bench.work import Limits, Work, measure_limits, measure_work
from tureen.formats.model_folder import ModelFolder
from tureen.formats.pairs import Pair, by_direction, evenly


@dataclass(frozen=True, kw_only=True)
class Plan:
    systems: Sequence[str]  # empty for all that the model has
    peers: Sequence[str]  # hub ids
    timed: int  # turns of each set
    bulk_lines: int
    threads: int  # for bulk work and quality; latency is always on one


@dataclass(frozen=True, kw_only=True)
class SetReport:
    turns: int
    timed: int
    quality: dict[str, dict[str, Quality]]  # by system and direction
    latency: dict[str, Latency]
    same_as_greedy: dict[str, float]  # the share of turns
    work: Work | None


@dataclass(frozen=True, kw_only=True)
class Report:
    machine: str
    plan: Plan
    sets: dict[str, SetReport]
    limits: Limits
    start_up: dict[str, processes.Run]
    bulk: dict[str, processes.Run]


def benchmark(folder: ModelFolder, sets: Mapping[str, Sequence[Pair]], plan: Plan) -> Report:
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        systems = Systems(folder, scratch)
        names = [*(plan.systems or systems.available()), *plan.peers]
        reports = {name: _on_set(systems, names, turns, plan) for name, turns in sets.items()}
        everything = [turn for turns in sets.values() for turn in turns]
        (_, target), turns = max(by_direction(everything).items(), key=lambda way: len(way[1]))
        bulk, has_peer = {}, is_convertible(folder.config.architecture)
        if plan.bulk_lines and has_peer:
            bulk = processes.bulk(systems, turns, plan.bulk_lines, plan.threads, scratch)
        return Report(
            machine=_machine(),
            plan=plan,
            sets=reports,
            limits=measure_limits(),
            start_up=processes.start_up(systems, target, scratch) if has_peer else {},
            bulk=bulk,
        )


def _on_set(systems: Systems, names: list[str], turns: Sequence[Pair], plan: Plan) -> SetReport:
    timed = evenly(turns, plan.timed)
    latency = latencies([systems.load(name) for name in names], timed)
    groups = by_direction(turns)
    outputs = {
        name: translate_all(systems.load(name, plan.threads), turns)
        for name in tqdm(names, "quality", disable=None, leave=False)
    }
    scores = {
        name: {"-".join(way): quality(texts, groups[way]) for way, texts in own.items()}
        for name, own in outputs.items()
    }
    same = {
        name: sum(a == b for way in own for a, b in zip(own[way], greedy[way], strict=True))
        / len(turns)
        for name, own in outputs.items()
        if (greedy := outputs.get("greedy")) and own.keys() == greedy.keys()
    }
    architecture = systems.folder.config.architecture
    is_ctc = architecture.drafter is not None and not architecture.fills
    return SetReport(
        turns=len(turns),
        timed=len(timed),
        quality=scores,
        latency=latency,
        same_as_greedy=same,
        work=measure_work(systems.folder, timed) if is_ctc and "default" in names else None,
    )


def _machine() -> str:
    processor = platform.processor() or platform.machine()
    if (info := Path("/proc/cpuinfo")).exists():
        names = (line for line in info.read_text().splitlines() if line.startswith("model name"))
        processor = next(names, processor).rpartition(": ")[2]
    libraries = (f"{name} {version(name)}" for name in ("tureen", "ctranslate2"))
    return ", ".join([processor, *libraries, f"onnxruntime {onnxruntime.__version__}"])
