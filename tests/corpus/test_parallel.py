import operator
import os
import socket
from functools import partial
from itertools import count, islice

import numpy as np
import pytest

from tureen.corpus import parallel
from tureen.corpus.duplicates import SeenHashes
from tureen.corpus.journal import map_resumably
from tureen.corpus.parallel import HERE, Workers, map_in_order
from tureen.errors import TureenError


@pytest.fixture(params=["pool", "cluster"])
def workers(request):
    if request.param == "pool":
        return Workers(processes=2)
    return Workers(scheduler=request.getfixturevalue("scheduler"))


def test_an_endless_stream_is_mapped_in_order(workers):
    items = count()
    results = map_in_order(partial(operator.mul, 2), items, workers)
    assert list(islice(results, 20)) == list(range(0, 40, 2))
    results.close()
    assert next(items) < 30


def test_the_work_is_done_elsewhere_and_its_errors_come_back(workers):
    results = map_in_order(operator.call, [os.getpid, partial(int, "x")], workers)
    assert next(results) != os.getpid()
    with pytest.raises(ValueError, match="invalid literal"):
        next(results)


def test_a_worker_that_dies_is_reported():
    with pytest.raises(TureenError, match="a worker process died"):
        list(map_in_order(os._exit, [1, 1], Workers(processes=2)))


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(TureenError, match=f"{address}: no Dask scheduler"):
            list(map_in_order(abs, [1], Workers(scheduler=address)))


def test_a_stopped_run_repeats_only_what_it_had_not_noted(tmp_path):
    journal, done = tmp_path / "journal", []

    def double(number):
        done.append(number)
        return 2 * number

    assert list(islice(map_resumably(double, range(5), HERE, journal), 3)) == [0, 2, 4]
    journal.write_bytes(journal.read_bytes()[:-3])  # killed while it wrote the third
    assert list(map_resumably(double, range(5), HERE, journal)) == [0, 2, 4, 6, 8]
    assert done == [0, 1, 2, 2, 3, 4]
    assert list(map_resumably(abs, range(3), HERE, journal)) == [0, 1, 2]


def test_seen_hashes_agree_with_a_set():
    rng, hashes, seen = np.random.default_rng(0), SeenHashes(), set()
    for _ in range(200):
        batch = rng.integers(3000, size=rng.integers(40), dtype=np.uint64)
        expected = []
        for value in batch.tolist():
            expected.append(value not in seen)
            seen.add(value)
        assert hashes.add(batch).tolist() == expected
