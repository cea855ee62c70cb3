import sqlite3
from contextlib import closing

import pytest

from tureen.errors import InputError
from tureen.server import glossary_store
from tureen.server.glossary_store import GlossaryStore, StorageError
from tureen.server.refusal import Refusal
from tureen.server.uploads import glossary_entries

ENTRIES = [("parcel", "Sendung"), ("door, big", "Tor")]


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def test_the_file_appears_with_the_first_glossary(tmp_path):
    store = GlossaryStore(tmp_path / "new" / "glossaries.sqlite3")
    assert store.summaries() == []
    assert not store.path.exists()

    made = store.add("shop", "en", "de", ENTRIES)

    assert GlossaryStore(store.path).summaries() == [made]
    assert GlossaryStore(store.path).entries(made.id) == ENTRIES


def test_format_version_1_stays_readable(tmp_path):
    execute(
        tmp_path / "old",
        """
        PRAGMA application_id = 1416983141; PRAGMA user_version = 1;
        CREATE TABLE glossaries (id, name, source, target, created, size, entries);
        INSERT INTO glossaries VALUES ('a', 'n', 'en', 'de', 'then', 1, '[["door", "Tor"]]');
        """,
    )

    assert GlossaryStore(tmp_path / "old").entries("a") == [("door", "Tor")]


@pytest.mark.parametrize(
    ("change", "cause"),
    [("PRAGMA user_version = 2", "upgrade Tureen"), ("PRAGMA application_id = 7", "another")],
)
def test_a_newer_or_foreign_database_is_left_alone(tmp_path, change, cause):
    store = GlossaryStore(tmp_path / "file")
    store.check(create=True)
    execute(store.path, change)
    before = store.path.read_bytes()

    with pytest.raises(StorageError, match=cause):
        store.add("shop", "en", "de", ENTRIES)
    assert store.path.read_bytes() == before


def test_the_number_of_glossaries_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(glossary_store, "MAX_GLOSSARIES", 1)
    store = GlossaryStore(tmp_path / "file")
    store.add("one", "en", "de", ENTRIES)

    with pytest.raises(Refusal, match="delete one"):
        store.add("two", "en", "de", ENTRIES)


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("tsv", "\ufeffparcel\tSendung\r\n\r\n door, big \tTor\t\r\nparcel\tSendung"),
        ("tsv", '"parcel"\t"Sendung"\n"door, big"\t"Tor"'),
        ("csv", 'parcel,Sendung\n"door, big",Tor\n'),
        ("csv", "\ufeffde;en\r\nSendung;parcel\r\n;\r\nTor;door, big\r\n"),
        ("csv", 'parcel,Sendung,en,de\nparcel,colis,en,fr\n"door, big",Tor,EN,DE'),
    ],
)
def test_entries_as_clients_and_spreadsheets_write_them(format, text):
    assert glossary_entries(text, format, "en", "de") == ENTRIES


@pytest.mark.parametrize(
    ("format", "text", "cause"),
    [
        ("tsv", "a\tb\nc,d", "entries:2: expected 2 tab-separated fields, found 1"),
        ("tsv", "a\tb\na\tc", "'a' has two translations"),
        ("tsv", "a\t" + "ü" * 513, "longer than 1024 bytes"),
        ("csv", 'a,"b\nc"', "control character"),
        ("csv", "a,b,en,fr", "none from en into de"),
        ("csv", "", "none from en into de"),
    ],
)
def test_bad_entries_are_refused_with_the_cause(format, text, cause):
    with pytest.raises(InputError, match=cause):
        glossary_entries(text, format, "en", "de")
