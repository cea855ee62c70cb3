"""Glossaries in an SQLite file, which several servers may share."""

import json
import sqlite3
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from tureen.errors import TureenError
from tureen.server.refusal import Refusal

FORMAT_VERSION = 1  # SQLite's `user_version`
MAX_GLOSSARIES = 1000

_APPLICATION_ID = int.from_bytes(b"Ture")
_TABLE = """
CREATE TABLE glossaries (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    created TEXT NOT NULL,
    size INTEGER NOT NULL,
    entries TEXT NOT NULL  -- JSON: [[term, translation], ...]
)"""
_SUMMARIES = "SELECT id, name, source, target, created, size FROM glossaries"


class StorageError(TureenError):
    """The database cannot be read or written, which no client can put right."""


class Summary(NamedTuple):
    id: str
    name: str
    source: str
    target: str
    created: str  # ISO 8601, in UTC
    size: int


class GlossaryStore:
    """The file appears with the first glossary. Any thread or process may call the methods."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def add(
        self, name: str, source: str, target: str, entries: Sequence[tuple[str, str]]
    ) -> Summary:
        created = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        summary = Summary(str(uuid.uuid4()), name, source, target, created, len(entries))
        with self._open(write=True) as database:
            if database.execute("SELECT count(*) FROM glossaries").fetchone()[0] >= MAX_GLOSSARIES:
                raise Refusal(456, f"there are {MAX_GLOSSARIES} glossaries; delete one first")
            database.execute(
                "INSERT INTO glossaries VALUES (?, ?, ?, ?, ?, ?, ?)",
                (*summary, json.dumps(entries, ensure_ascii=False)),
            )
        return summary

    def summaries(self) -> list[Summary]:
        with self._open() as database:
            return [Summary(*row) for row in database.execute(f"{_SUMMARIES} ORDER BY rowid")]

    def summary(self, id: str) -> Summary:
        return Summary._make(self._row(f"{_SUMMARIES} WHERE id = ?", id))

    def entries(self, id: str) -> list[tuple[str, str]]:
        (entries,) = self._row("SELECT entries FROM glossaries WHERE id = ?", id)
        return [(term, translation) for term, translation in json.loads(entries)]

    def delete(self, id: str) -> None:
        stored = self.summary(id)
        with self._open(write=True) as database:
            database.execute("DELETE FROM glossaries WHERE id = ?", (stored.id,))

    def check(self, *, create: bool = False) -> None:
        """Raise now if the file is not one of ours."""
        with self._open(write=create):
            pass

    def _row(self, query: str, id: str) -> sqlite3.Row:
        with self._open() as database:
            row = database.execute(query, (id.lower(),)).fetchone() if id.isascii() else None
        if row is None:
            raise Refusal(404, "there is no glossary with this id")
        return row

    @contextmanager
    def _open(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """One transaction. A file that is missing or empty reads as an empty database."""
        try:
            if write:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            is_stored = write or (self.path.exists() and self.path.stat().st_size > 0)
            with closing(sqlite3.connect(self.path if is_stored else ":memory:")) as database:
                database.execute("BEGIN IMMEDIATE" if write else "BEGIN DEFERRED")
                self._prepare(database)
                yield database
                database.commit()
        except (sqlite3.Error, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise StorageError(f"{self.path}: cannot keep glossaries here: {cause}") from None

    def _prepare(self, database: sqlite3.Connection) -> None:
        application, version, tables = database.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if not tables:
            database.execute(_TABLE)
            database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        elif application != _APPLICATION_ID:
            raise StorageError(f"{self.path}: this database belongs to another program")
        elif version > FORMAT_VERSION:
            raise StorageError(
                f"{self.path}: has format version {version}, and this Tureen reads up to "
                f"{FORMAT_VERSION}; upgrade Tureen"
            )
