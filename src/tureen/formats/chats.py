"""Reads chat files, and writes them back with translations and no other change.

Each reader notes where in the file a turn's translation belongs, so nothing is rewritten.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from tureen.errors import InputError
from tureen.formats.files import display_name, read_text
from tureen.formats.json_places import Members, walk_objects
from tureen.formats.tables import (
    DELIMITERS,
    Row,
    is_quoted,
    parse_rows,
    split_lines,
    without_quotes,
    write_cell,
)
from tureen.formats.transcripts import is_whatsapp, utterances

# The names of a turn's fields in JSON and CSV, the preferred first.
_TEXT = ("text", "source_segment", "message", "content", "utterance", "body", "source")
_SPEAKER = ("speaker", "sender", "translation_direction", "role", "author", "from", "user", "name")
_DIALOGUE = ("doc_id", "conversation_id", "conversation", "dialogue_id", "dialog_id", "chat_id")
_SOURCE = ("source_language", "source_lang", "language", "lang")
_TARGET = ("target_language", "target_lang")
_HEADING_ROWS = 10  # a title may come first

_JSON = re.compile(r"\s*(?:\{\s*(?:[\"}]|$)|\[\s*[\[\]{])")


class Place(NamedTuple):
    """The stretch of a file that a translation replaces, and how it is written there."""

    start: int
    end: int
    write: Callable[[str], str] = str


@dataclass(frozen=True, kw_only=True)
class ChatTurn:
    dialogue: str
    speaker: str
    text: str
    line: int
    place: Place
    source: str | None = None  # languages, where the file gives them
    target: str | None = None


@dataclass(frozen=True)
class ChatFile:
    text: str
    turns: Sequence[ChatTurn]
    fixed: Sequence[tuple[Place, str]] = ()  # such as the heading of a new column

    def with_translations(self, translations: Iterable[str]) -> str:
        """The file's text with a translation for each turn."""
        places = (turn.place for turn in self.turns)
        edits = [*self.fixed, *zip(places, translations, strict=True)]
        parts, position = [], 0
        for place, text in sorted(edits, key=lambda edit: edit[0].start):
            parts += [self.text[position : place.start], place.write(text)]
            position = place.end
        return "".join(parts) + self.text[position:]


def read_chat(path: Path | None) -> ChatFile:
    """Read JSON, JSON Lines, CSV, TSV, a WhatsApp export or a transcript, told by its content."""
    return parse_chat(read_text(path), display_name(path))


def parse_chat(text: str, name: str) -> ChatFile:
    """As `read_chat`, for a file's text."""
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if _JSON.match(text) or suffix in (".json", ".jsonl", ".ndjson"):
        chat = ChatFile(text, list(_json_turns(text, name)))
    elif table := _table(text, name, required=suffix in (".csv", ".tsv")):
        chat = table
    else:
        chat = ChatFile(text, list(_spoken_turns(text)))
    if not chat.turns:
        raise InputError(
            f"{name}: found no turns; expected JSON or CSV with a speaker and a text for each, "
            "a WhatsApp export, or lines of the form 'speaker: text'"
        )
    return chat


def begins_file(line: str) -> bool:
    """Whether a first line is that of JSON, a table or a WhatsApp export, not a typed turn."""
    return bool(_JSON.match(line) or line.strip() == "[" or _delimiter(line) or is_whatsapp(line))


def _key(fields: Iterable[str], names: Sequence[str]) -> str | None:
    """The field that has the first of `names`, however it is capitalised or spaced."""
    known = {_bare(field): field for field in reversed(list(fields))}
    return next((known[_bare(name)] for name in names if _bare(name) in known), None)


def _bare(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "").replace(" ", "").strip()


def _value(fields: Mapping[str, Any], names: Sequence[str]) -> str | None:
    key = _key(fields, names)
    return None if key is None or fields[key] is None else str(fields[key]).strip() or None


def _turn(fields: Mapping[str, Any], text: str, group: str, line: int, place: Place) -> ChatTurn:
    return ChatTurn(
        dialogue=f"{group}/{_value(fields, _DIALOGUE)}",
        speaker=_value(fields, _SPEAKER) or "",
        text=text,
        line=line,
        place=place,
        source=_value(fields, _SOURCE),
        target=_value(fields, _TARGET),
    )


def _output_name(text_key: str) -> str:
    return "target" if _bare(text_key) == "source" else "translation"


def _json_turns(text: str, name: str) -> Iterator[ChatTurn]:
    is_ascii = text.isascii() and "\\u" in text

    def write(prefix: str, translation: str) -> str:
        has_surrogate = re.search("[\ud800-\udfff]", translation)
        return prefix + json.dumps(translation, ensure_ascii=is_ascii or bool(has_surrogate))

    def is_turn(fields: Mapping[str, Any]) -> bool:
        if _key(fields, _SPEAKER[:4]):
            return True
        holds_turns = any(
            isinstance(v, list) and v and isinstance(v[0], dict) for v in fields.values()
        )
        return not holds_turns and isinstance(fields.get(_key(fields, _TEXT) or ""), str)

    for group, line, fields, members in walk_objects(text, name, is_turn):
        key = _key(fields, _TEXT)
        if key is None or not isinstance(fields[key], str | None):
            raise InputError(f'{name}:{line}: this turn has no "text" or "source" string')
        if fields[key] is not None:
            start, end, prefix = _json_place(text, members, _output_name(key))
            place = Place(start, end, partial(write, prefix))
            yield _turn(fields, fields[key], str(group), line, place)


def _json_place(text: str, members: Members, key: str) -> tuple[int, int, str]:
    """A member's value, or the end of the object with what starts a new member in its style."""
    if key in members:
        return members[key].start, members[key].end, ""
    last = max(members.values(), key=lambda member: member.end)
    gap = text[last.gap : last.key] or ("" if len(members) > 1 else " ")
    return last.end, last.end, f',{gap}"{key}"{text[last.key_end : last.start]}'


def _delimiter(line: str) -> str | None:
    """The delimiter of a line that is the heading of a table of turns."""
    for delimiter in DELIMITERS:
        labels = [label.strip('"\r\n ') for label in line.split(delimiter)]
        if _key(labels, _TEXT) and _key(labels, _SPEAKER + _SOURCE):
            return delimiter
    return None


def _table(text: str, name: str, *, required: bool) -> ChatFile | None:
    head = enumerate(islice(split_lines(text), _HEADING_ROWS), 1)
    heading = next(((n, found) for n, line in head if (found := _delimiter(line))), None)
    if not heading:
        if required:
            raise InputError(
                f"{name}:1: expected a heading with a column for the text (text, source or "
                "source_segment) and one for the speaker (speaker or sender)"
            )
        return None
    rows = parse_rows(split_lines(text), name, heading[1])
    header = next((row for row in rows if row.line == heading[0]), None)
    if header and is_quoted(header):  # as R and some databases write TSV
        header, rows = without_quotes(header), map(without_quotes, rows)
    if header is None or (key := _key(header.cells, _TEXT)) is None:
        raise InputError(f"{name}:{heading[0]}: the heading has a stray quotation mark")
    output = _key(header.cells, (_output_name(key), "translation"))
    column = header.cells.index(output) if output else len(header.cells)
    turns, fixed = [], [] if output else [(_cell_place(header, column), "translation")]
    for row in rows:
        if row.cells == header.cells:  # where files were joined
            fixed += [] if output else [(_cell_place(row, column), "translation")]
            continue
        fields = dict(zip(header.cells, row.cells, strict=False))
        if key not in fields or any(cell.strip() for cell in row.cells[len(header.cells) :]):
            raise InputError(
                f"{name}:{row.line}: expected {len(header.cells)} fields, found {len(row.cells)}"
            )
        turns.append(_turn(fields, fields[key], "", row.line, _cell_place(row, column)))
    return ChatFile(text, turns, fixed)


def _cell_place(row: Row, column: int) -> Place:
    """The place of a cell, which may lie past the end of the row."""
    before = row.raw[:column]
    start = row.offset + len(row.delimiter.join(before))
    if column < len(row.raw):
        start += bool(before)
        return Place(
            start, start + len(row.raw[column]), partial(write_cell, delimiter=row.delimiter)
        )
    padding = row.delimiter * (column - len(row.raw) + 1)
    return Place(start, start, lambda text: padding + write_cell(text, row.delimiter))


def _spoken_turns(text: str) -> Iterator[ChatTurn]:
    """The turns of a transcript or a WhatsApp export, which are translated in place."""
    for speaker, line, start, end in utterances(text):
        place = Place(start, end)
        yield ChatTurn(dialogue="", speaker=speaker, text=text[start:end], line=line, place=place)
