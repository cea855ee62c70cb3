"""Notes the results of slow work in a file, so that a killed run does not repeat it."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from tureen.corpus.parallel import Workers, copies, map_in_order

T = TypeVar("T")
R = TypeVar("R")


def map_resumably(
    function: Callable[[T], R], items: Iterable[T], workers: Workers, journal: Path | None
) -> Iterator[R]:
    """As `map_in_order`, for results that JSON can hold and that are not None.

    A result is filed under Tureen's version and the `repr` of the function and the item, so the
    function's has to name everything that it depends on.
    """
    if journal is None:
        yield from map_in_order(function, items, workers)
        return
    noted, work_name = _read(journal), (version("tureen"), function)
    waiting, keyed = copies((_key(work_name, item), item) for item in items)
    work = (None if key in noted else item for key, item in keyed)
    with journal.open("a", encoding="utf-8") as file:
        for result in map_in_order(partial(_unless_noted, function), work, workers):
            key, _ = next(waiting)
            if result is not None:
                # The line end comes first, to close a line that a killed run left unfinished.
                print(f"\n{json.dumps([key, result])}", end="", file=file, flush=True)
            yield json.loads(noted[key])[1] if result is None else result


def _unless_noted(function: Callable[[T], R], item: T | None) -> R | None:
    return None if item is None else function(item)


def _key(*parts: object) -> str:
    return blake2b(ascii(parts).encode(), digest_size=12).hexdigest()


def _read(journal: Path) -> dict[str, bytes]:
    noted = {}
    with suppress(FileNotFoundError), journal.open("rb") as lines:
        for line in lines:
            with suppress(ValueError):
                noted[json.loads(line)[0]] = line
    return noted
