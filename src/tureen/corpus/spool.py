"""Keeps a stream of records on disk, to be read several times."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

from tureen.corpus.parallel import batched
from tureen.formats.pairs import Pair
from tureen.formats.records import Record

_BLOCK = 1_000  # records on a line


class Spool:
    """Only one reading may be under way at a time."""

    def __init__(self, file: IO[str], records: Iterable[Record]) -> None:
        self._file = file
        self._count = 0
        for block in batched(records, _BLOCK):
            file.write(json.dumps(block) + "\n")
            self._count += len(block)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Record]:
        self._file.seek(0)
        for line in self._file:
            yield from (Record(Pair(*pair), *rest) for pair, *rest in json.loads(line))

    def take(self, indices: Iterable[int]) -> list[Record]:
        """The records at some places, in the order of the `indices`."""
        wanted = list(indices)
        places = set(wanted)
        found = {index: record for index, record in enumerate(self) if index in places}
        return [found[index] for index in wanted]


@contextmanager
def spooled(records: Iterable[Record]) -> Iterator[Spool]:
    with tempfile.TemporaryFile("w+", encoding="ascii") as file:
        yield Spool(file, records)
