"""Maps a function over a stream in order: here, on a process pool, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TypeVar

from tureen.errors import InputError, TureenError, require_extra

T = TypeVar("T")
R = TypeVar("R")

_AHEAD = 2  # items under way for each worker, so that none waits for the next
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60  # how long a cluster may take to get its first worker

_function: Callable[[Any], Any]  # set in each process of a pool


@dataclass(frozen=True, kw_only=True)
class Workers:
    """Where work is done. The default is this process."""

    processes: int = 1
    scheduler: str | None = None  # a Dask scheduler's address, to use instead of processes

    def __post_init__(self) -> None:
        if self.processes < 1:
            raise InputError(f"processes must be at least 1, got {self.processes}")
        if self.scheduler:
            require_extra("cluster", "distributed")


HERE = Workers()


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def copies(items: Iterable[T]) -> tuple[Iterator[T], Iterator[T]]:
    """Two streams of the same items, of which the first has to stay behind the second.

    `itertools.tee` would hold on to dozens of items that both have passed.
    """
    between: deque[T] = deque()

    def behind() -> Iterator[T]:
        while between:
            yield between.popleft()

    def ahead() -> Iterator[T]:
        for item in items:
            between.append(item)
            yield item

    return behind(), ahead()


def map_in_order(
    function: Callable[[T], R], items: Iterable[T], workers: Workers = HERE
) -> Iterator[R]:
    """Yield `function(item)` for each item, reading only a few items ahead.

    The function has to be picklable. It travels to each worker once, so it may carry a large
    table; a model is better loaded there, through a cached function. Make an item worth at
    least some milliseconds of work (see `batched`).
    """
    items = iter(items)
    if workers.scheduler:
        yield from _on_cluster(function, items, workers.scheduler)
        return
    first = list(islice(items, workers.processes))
    if len(first) > 1:
        yield from _on_pool(function, chain(first, items), len(first))
    else:
        yield from map(function, chain(first, items))


def _results(
    submit: Callable[[T], Any], items: Iterator[T], capacity: Callable[[], int]
) -> Iterator[Any]:
    futures: deque[Any] = deque()
    for item in items:
        futures.append(submit(item))
        while len(futures) > _AHEAD * capacity():
            yield futures.popleft().result()
    while futures:
        yield futures.popleft().result()


def _on_pool(function: Callable[[T], R], items: Iterator[T], processes: int) -> Iterator[R]:
    # A forked child would inherit the locks of ONNX Runtime's and PyTorch's threads.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(processes, context, _start_worker, (function,))
    try:
        yield from _results(lambda item: pool.submit(_apply, item), items, lambda: processes)
    except BrokenExecutor:
        raise TureenError("a worker process died; if memory ran out, use fewer") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports Ctrl-C, once
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A worker whose parent was killed would otherwise wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _apply(item: Any) -> Any:
    return _function(item)


def _on_cluster(function: Callable[[T], R], items: Iterator[T], address: str) -> Iterator[R]:
    from concurrent.futures import CancelledError

    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise TureenError(f"{address}: no Dask scheduler answers there") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise TureenError(f"{address}: the Dask cluster has no workers") from None
        # A task's result, unlike scattered data, is made again if its worker is lost.
        shared = client.submit(_Parcel.open, _Parcel(function), pure=False)
        try:
            yield from _results(
                lambda item: client.submit(_call, shared, _Parcel(item), pure=False),
                items,
                lambda: max(1, sum(client.nthreads().values())),
            )
        except (KilledWorker, CancelledError):
            raise TureenError(
                f"{address}: the cluster lost the work; its workers need this version of Tureen "
                "and enough memory"
            ) from None


class _Parcel:
    """Hides a value from Dask, which would search its lists and tuples for tasks to run."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def open(self) -> Any:
        return self._value


def _call(function: Callable[[Any], R], item: _Parcel) -> R:
    return function(item.open())
