"""Runs the searches of many sentences in step, so that their passes share a run of the network.

A sentence holds megabytes of keys and values until its search ends. So only a few are under way,
and each that ends makes room for the next.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, Generic, NamedTuple, TypeVar

from tureen.decoding.protocols import IN_STEP, Backend, Logprobs, Pass, Source
from tureen.decoding.tree import Search

T = TypeVar("T")
# Makes the searches for a slice of the sources, given the back end's states for those.
Start = Callable[[slice, list[Any]], Iterable[Search[T]]]


class _Job(NamedTuple, Generic[T]):
    number: int
    state: Any
    search: Search[T]


def drive(backend: Backend, sources: Sequence[Source], start: Start[T]) -> list[T]:
    """The result of each source's search."""
    results: dict[int, T] = {}
    waiting = _jobs(backend, sources, start)
    answered: list[tuple[_Job[T], Logprobs]] = []
    while len(results) < len(sources):
        wanted: dict[str, list[tuple[_Job[T], Pass]]] = defaultdict(list)
        going: Iterable[tuple[_Job[T], Any]] = chain(answered, ((job, None) for job in waiting))
        for job, answer in going:
            try:
                stack, request = job.search.send(answer)
                wanted[stack].append((job, request))
            except StopIteration as stop:
                results[job.number] = stop.value
            if sum(map(len, wanted.values())) == IN_STEP:
                break
        answered = []
        for stack, asked in wanted.items():
            jobs, passes = zip(*asked, strict=True)
            logprobs = backend.score(stack, [job.state for job in jobs], passes)
            answered += zip(jobs, logprobs, strict=True)
    return [results[number] for number in range(len(sources))]


def _jobs(backend: Backend, sources: Sequence[Source], start: Start[T]) -> Iterator[_Job[T]]:
    for first in range(0, len(sources), IN_STEP):
        rows = slice(first, first + IN_STEP)
        states = backend.encode(sources[rows])
        yield from map(_Job, range(first, len(sources)), states, start(rows, states))
