"""Reads corpora that have fields: TSV, CSV, JSON and JSON Lines, chats among them."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain, islice, product
from typing import Any

from tureen.errors import InputError
from tureen.formats.json_places import walk_objects
from tureen.formats.pairs import Pair
from tureen.formats.records import BrokenRowError, Corpus, Reading, Record
from tureen.formats.tables import DELIMITERS, Row, parse_rows, unquoted

# What a field may be called, the preferred name first, without case, spaces or underscores.
_SOURCE = ("source", "sourcesegment", "sourcetext", "src", "original", "quelle")
_TEXT = ("text", "sentence", "message", "content", "utterance", "body")
_TARGET = ("reference", "pesegment", "target", "targetsegment", "targettext", "tgt", "trg", "ref")
_TRANSLATION = ("translation", "übersetzung", "ziel")
_SOURCE_LANGUAGE = ("sourcelanguage", "sourcelang", "srclang", "language", "lang")
_TARGET_LANGUAGE = ("targetlanguage", "targetlang", "tgtlang", "trglang")
_SPEAKER = ("speaker", "sender", "translationdirection", "role", "author", "from", "user", "name")
_HEADING_ROWS = 10  # a title may come first
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class _Layout:
    """Which fields, by position, hold what."""

    source: int
    target: int | None
    languages: tuple[str, str] | None = None  # where the fields are named after them
    source_language: int | None = None
    target_language: int | None = None
    speaker: int | None = None

    def record(self, cells: Sequence[str], row: str, place: str, reading: Reading) -> Record:
        texts = cells[self.source], "" if self.target is None else cells[self.target]
        if self.languages:
            return Record(Pair(*self.languages, *texts), row)
        source, target, speaker = (
            "" if column is None else cells[column].strip()
            for column in (self.source_language, self.target_language, self.speaker)
        )
        if source:
            others = (name for name in reading.languages if name != reading.language(source))
            return Record(reading.labelled(source, target or next(others, ""), texts, place), row)
        if self.speaker is not None:
            return Record(Pair("", "", *texts), row, speaker.lower())
        return Record(reading.unlabelled(*texts), row)

    @property
    def columns(self) -> list[int]:
        fields = self.source, self.target, self.source_language, self.target_language, self.speaker
        return [column for column in fields if column is not None]


def read_table(lines: Iterable[str], name: str, delimiter: str | None, reading: Reading) -> Corpus:
    """A table whose heading, if it has one, names its columns' languages or roles."""
    rows = _rows(iter(lines), name, delimiter, reading)
    first = list(islice(rows, _HEADING_ROWS))
    if not first:
        return Corpus(iter(()))
    start, layout = _heading(first, name, reading)
    if reading.columns or layout is None:
        layout = _positional(first, reading)
    rows = chain(first[start:], rows)
    width = 0 if reading.columns else max(layout.columns) + 1
    # One language's text is written out with whatever stood beside it.
    keeps_rows = bool(reading.columns) or (len(reading.languages) == 1 and width > 1)
    heading = ""
    if start:
        top = first[start - 1]
        rows = (row for row in rows if row.cells != top.cells)  # where files were joined
        width, heading = max(width, _width(top)), _text(top)
        keeps_rows = keeps_rows or _filled(top) > len(reading.languages)
    records = _table_records(rows, name, layout, width, keeps_rows, reading)
    if not keeps_rows:
        return Corpus(records)
    return Corpus(records, "tsv" if first[0].delimiter == "\t" else "csv", heading)


def read_json(text: str, name: str, reading: Reading) -> Corpus:
    """A JSON document with the pairs' objects at any depth."""
    return Corpus(_document_records(text, name, _Objects(reading)))


def read_json_lines(lines: Iterable[str], name: str, reading: Reading) -> Corpus:
    return Corpus(_line_records(lines, name, _Objects(reading)), "jsonl")


def _layout(names: Sequence[str], reading: Reading) -> _Layout | None:
    """The layout that some field names describe, if they name the texts at all."""
    bare = [re.sub(r"[-_\s]", "", name.lower()) for name in names]

    def find(known: Sequence[str]) -> int | None:
        return next((bare.index(name) for name in known if name in bare), None)

    languages = [reading.language(name) for name in names]
    named = [(languages.index(name), name) for name in reading.languages if name in languages]
    if len(named) == 2:
        return _Layout(named[0][0], named[1][0], (named[0][1], named[1][1]))
    if (source := find(_SOURCE + _TEXT)) is not None:
        return _Layout(
            source,
            find(_TARGET + _TRANSLATION),
            source_language=find(_SOURCE_LANGUAGE),
            target_language=find(_TARGET_LANGUAGE),
            speaker=find(_SPEAKER),
        )
    return _Layout(named[0][0], None, (named[0][1], "")) if named else None


def _rows(
    lines: Iterator[str], name: str, delimiter: str | None, reading: Reading
) -> Iterator[Row]:
    """The rows. A heading can show that a spreadsheet saved TSV as CSV, or with quoted cells."""
    head = list(islice(lines, _HEADING_ROWS))
    is_quoted = False
    for line, other in product(head if delimiter else (), DELIMITERS):
        cells = line.strip().split(other)
        layout = _layout(list(map(unquoted, cells)), reading)
        if layout and layout.target is not None:
            delimiter, is_quoted = other, other == "\t" and '"' in line
            break
        if other == "\t" and len(cells) > 1:
            break
    rows = parse_rows(chain(head, lines), name, delimiter)
    return (replace(r, cells=tuple(map(unquoted, r.raw))) for r in rows) if is_quoted else rows


def _positional(rows: Sequence[Row], reading: Reading) -> _Layout:
    """The columns that were asked for, or else the first ones that are not an empty margin."""
    if reading.columns:
        source, *target = (number - 1 for number in reading.columns)
        first, second = (*reading.languages, "")[:2]
        return _Layout(source, next(iter(target), None), (first, second))
    margin = min(map(_indent, rows)) if all(len(row.cells) > 2 for row in rows) else 0
    has_targets = reading.wants_pairs or any(_filled(row) > 1 for row in rows)
    return _Layout(margin, margin + 1 if has_targets else None)


def _heading(rows: Sequence[Row], name: str, reading: Reading) -> tuple[int, _Layout | None]:
    """The index of the first row below the heading, and its layout; 0 and None without one."""
    for index, row in enumerate(rows):
        layout = _layout(row.cells, reading)
        languages = {reading.code_of(cell) for cell in row.cells} - {None}
        # A single known word is no heading: "Text" and "English" are also translated.
        if layout and (len(layout.columns) > 1 or len(languages) > 1 or _filled(row) > 2):
            if layout.target is None and reading.wants_pairs and not reading.columns:
                raise InputError(
                    f"{name}:{row.line}: the heading has no column of translations; name two "
                    f"columns {' and '.join(reading.languages)}, or source and target"
                )
            return index + 1, layout
        if _filled(row) > 1 and not row.cells[_indent(row)].rstrip().endswith(":"):
            break
    return 0, None


def _table_records(
    rows: Iterator[Row],
    name: str,
    layout: _Layout,
    width: int,  # 0 if rows may have any number of further cells
    keeps_rows: bool,
    reading: Reading,
) -> Iterator[Record]:
    needed = width or max(layout.columns) + 1
    for row in rows:
        cells, place = row.cells, f"{name}:{row.line}"
        try:
            if len(cells) < needed or (width and "".join(cells[width:]).strip()):
                raise _miscounted(row, place, needed)
            yield layout.record(cells, _text(row) if keeps_rows else "", place, reading)
        except BrokenRowError as error:
            reading.on_broken(error, _text(row))


def _miscounted(row: Row, place: str, expected: int) -> BrokenRowError:
    kind = "tab" if row.delimiter == "\t" else repr(row.delimiter)
    is_wide = row.line == 1 and len(row.cells) > expected
    advice = "; name the columns in a first row, such as en, de, note" if is_wide else ""
    return BrokenRowError(
        f"{place}: expected {expected} {kind}-separated fields, found {len(row.cells)} "
        f"in {_text(row)[:60]!r}{advice}"
    )


def _text(row: Row) -> str:
    return row.delimiter.join(row.raw)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _width(row: Row) -> int:
    return max(index for index, cell in enumerate(row.cells, 1) if cell.strip())


def _indent(row: Row) -> int:
    return next(index for index, cell in enumerate(row.cells) if cell.strip())


class _Objects:
    """Makes records of JSON values, each of which may have other fields than the last."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self._layout = lru_cache(maxsize=64)(partial(_layout, reading=reading))

    def is_record(self, fields: Mapping[str, Any]) -> bool:
        fields = _flat(fields)
        if any(isinstance(v, list) and v and isinstance(v[0], dict) for v in fields.values()):
            return "speaker" in fields  # a list of objects is otherwise a dialogue's turns
        return "speaker" in fields or self._layout(tuple(fields)) is not None

    def record(self, value: object, row: str, place: str) -> Record:
        match value:
            case [str(source), str(target)]:
                return Record(self.reading.unlabelled(_whole(source), _whole(target)), row)
            case dict():
                fields = _flat(value)
                layout = self._layout(tuple(fields))
                if layout and (layout.target is not None or not self.reading.wants_pairs):
                    return layout.record(_cells(fields, layout, place), row, place, self.reading)
        languages = " and ".join(f'"{name}"' for name in self.reading.languages)
        roles = '"source" and "target"' if self.reading.wants_pairs else '"text"'
        raise BrokenRowError(f"{place}: expected an object with {languages}, or with {roles}")


def _flat(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """Hugging Face's data sets keep the texts in an object under `translation`."""
    texts = fields.get("translation")
    return texts if isinstance(texts, dict) else fields


def _cells(fields: Mapping[str, Any], layout: _Layout, place: str) -> list[str]:
    items = list(fields.items())
    cells = [""] * len(items)
    for column in layout.columns:
        key, value = items[column]
        if isinstance(value, dict | list) and column in (layout.source, layout.target):
            raise BrokenRowError(f'{place}: "{key}" is not text')
        cells[column] = "" if value is None else _whole(str(value))
    return cells


def _whole(text: str) -> str:
    """JSON can escape half of a surrogate pair, which no output could hold."""
    return text if text.isascii() else _HALF_CHARACTER.sub("\ufffd", text)


def _document_records(text: str, name: str, objects: _Objects) -> Iterator[Record]:
    found = None
    for found in walk_objects(text, name, objects.is_record):
        try:
            yield objects.record(found.fields, "", f"{name}:{found.line}")
        except BrokenRowError as error:
            objects.reading.on_broken(error, json.dumps(found.fields))
    if found is None and text.strip(" \t\r\n[]{}"):
        raise InputError(
            f'{name}: found no objects with "source" and "target", or with fields named '
            + " and ".join(objects.reading.languages)
        )


def _line_records(lines: Iterable[str], name: str, objects: _Objects) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if not (row := line.strip()):
            continue
        place = f"{name}:{number}"
        try:
            value = _parsed(row, place)
            if isinstance(value, dict) and not objects.is_record(value):  # a whole dialogue?
                turns = [found.fields for found in walk_objects(row, name, objects.is_record)]
                for turn in turns or [value]:
                    yield objects.record(turn, json.dumps(turn), place)
            else:
                yield objects.record(value, row, place)
        except BrokenRowError as error:
            objects.reading.on_broken(error, row)


def _parsed(row: str, place: str) -> object:
    try:
        return json.loads(row)
    except (ValueError, RecursionError) as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else "too deep or too long"
        raise BrokenRowError(f"{place}: not valid JSON: {cause}") from None
