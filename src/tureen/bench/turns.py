"""Quality, and latency at one turn a call, on a test set."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from tureen.formats.pairs import Pair, by_direction
from tureen.metrics.scores import bleu, chrf

_BLOCK = 20  # turns that one system gets before the next has its go, so all meet the same noise
_LONGEST = 3  # turns that are tried before the timing, as they have several sentences

Translate = Callable[[Sequence[str], str, str], list[str]]  # texts, source, target


@dataclass(frozen=True)
class System:
    name: str
    translate: Translate
    directions: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Quality:
    bleu: float
    chrf: float


@dataclass(frozen=True)
class Latency:
    """In milliseconds, and as a multiple of each other system's speed on the turns both take."""

    mean: float
    p50: float
    p95: float
    speed: dict[str, float]


def translate_all(system: System, turns: Sequence[Pair]) -> dict[tuple[str, str], list[str]]:
    """The system's translations for each direction that it has."""
    return {
        direction: system.translate([turn.source for turn in group], *direction)
        for direction, group in by_direction(turns).items()
        if direction in system.directions
    }


def quality(outputs: Sequence[str], turns: Sequence[Pair]) -> Quality:
    references, language = [turn.target for turn in turns], turns[0].target_language
    return Quality(bleu(outputs, references, language=language), chrf(outputs, references))


def latencies(systems: Sequence[System], turns: Sequence[Pair]) -> dict[str, Latency]:
    for system in systems:  # loads every graph that these turns need, also those for a retry
        translate_all(system, turns)
        _times(system, sorted(turns, key=lambda turn: len(turn.source))[-_LONGEST:])
        _times(system, turns[:5])
    times: dict[str, list[float]] = defaultdict(list)
    for start in tqdm(range(0, len(turns), _BLOCK), "latency", disable=None, leave=False):
        for system in systems:
            times[system.name] += _times(system, turns[start : start + _BLOCK])
    arrays = {name: np.array(own) for name, own in times.items() if not np.isnan(own).all()}
    return {name: _latency(own, arrays) for name, own in arrays.items()}


def _times(system: System, turns: Sequence[Pair]) -> list[float]:
    """NaN for a turn in a direction that the system lacks."""
    times = []
    for turn in turns:
        direction = turn.source_language, turn.target_language
        started = time.perf_counter()
        if known := direction in system.directions:
            system.translate([turn.source], *direction)
        times.append(1000 * (time.perf_counter() - started) if known else np.nan)
    return times


def _latency(own: np.ndarray, everyone: dict[str, np.ndarray]) -> Latency:
    speed = {}
    for name, other in everyone.items():
        if (both := ~np.isnan(own + other)).any():
            speed[name] = float(other[both].sum() / own[both].sum())
    p50, p95 = np.nanpercentile(own, [50, 95]).tolist()
    return Latency(float(np.nanmean(own)), p50, p95, speed)
