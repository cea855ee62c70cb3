"""Reads CSV and TSV as spreadsheets save them, and keeps each row's exact text.

The `csv` module is not used because it cannot give a row back as it was written.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice
from pathlib import Path

from tureen.errors import InputError
from tureen.formats.files import MAX_LINE_BYTES, display_name, read_lines

DELIMITERS = "\t;,|"
_SAMPLE_LINES = 50
_DECLARED = re.compile(r'"?sep=([\t;,|])"?\s*')  # Excel's first line
_QUOTED = re.compile(r' *"((?:[^"]++|"")*+)" *')
_FORMULA = re.compile(r"\s*(?:=|[-+@].*?(?:\w\(|\|))", re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class Row:
    """One record. Its raw cells, joined by the delimiter, are its text without the line end."""

    line: int  # where it starts, from 1
    offset: int  # of its first character in the file's text
    delimiter: str
    raw: tuple[str, ...]
    cells: tuple[str, ...]  # unquoted


def read_rows(path: Path | None, delimiter: str | None = None) -> Iterator[Row]:
    """Yield a file's rows that are not empty. The delimiter is detected unless it is given."""
    return parse_rows(read_lines(path, keep_ends=True), display_name(path), delimiter)


def parse_rows(lines: Iterable[str], name: str, delimiter: str | None = None) -> Iterator[Row]:
    """As `read_rows`, for lines with their ends. Quotation marks are ordinary text in TSV."""
    lines = iter(lines)
    sample = list(islice(lines, _SAMPLE_LINES))
    declared = _DECLARED.fullmatch(sample[0]) if sample else None
    delimiter = delimiter or (declared[1] if declared else _detect(sample, name))
    for row in _rows(chain(sample, lines), name, delimiter):
        if any(cell.strip() for cell in row.cells) and not (declared and row.line == 1):
            yield row


def split_lines(text: str) -> Iterator[str]:
    """The lines of a text with their ends, cut where `read_lines` cuts them."""
    end = "\n" if "\n" in text else "\r"
    return (line[0] for line in re.finditer(f"[^{end}]*{end}|[^{end}]+", text))


def is_quoted(row: Row) -> bool:
    """Whether every cell is in quotation marks, which even in TSV are then not text."""
    return all(_QUOTED.fullmatch(cell) for cell in row.raw if cell)


def without_quotes(row: Row) -> Row:
    return replace(row, cells=tuple(map(unquoted, row.raw)))


def write_cell(text: str, delimiter: str) -> str:
    """A cell that holds `text`, and that a spreadsheet will not run as a formula."""
    if _FORMULA.match(text):
        text = "'" + text
    if delimiter == "\t":
        return re.sub(r"[\t\r\n]+", " ", text)
    if re.search(rf'["\r\n{delimiter}]', text):
        return '"' + text.replace('"', '""') + '"'
    return text


def _detect(sample: list[str], name: str) -> str:
    """The delimiter that cuts the most rows into the same number of cells."""
    named = {".tsv": "\t", ".csv": ","}.get(Path(name.lower().removesuffix(".gz")).suffix)
    if named != "," and any("\t" in line.strip() for line in sample[:5]):
        return "\t"
    agreeing = {}
    for delimiter in DELIMITERS:
        widths: Counter[int] = Counter()
        with suppress(InputError):  # the sample may end inside a quoted cell
            for row in _rows(iter(sample), name, delimiter):
                widths[len(row.cells)] += len(row.cells) > 1
        agreeing[delimiter] = max(widths.values(), default=0)
    best = max(agreeing, key=agreeing.__getitem__)
    filled = sum(bool(line.strip()) for line in sample)
    if agreeing[best] and (named == "," or best == "\t" or 2 * agreeing[best] > filled):
        return best
    return named or "\t"


def _rows(lines: Iterator[str], name: str, delimiter: str) -> Iterator[Row]:
    number, offset = 1, 0
    for text in lines:
        count = 1
        while (raw := _cut(text.rstrip("\r\n"), delimiter)) is None:
            # A quoted cell goes on: read up to a line that could close it.
            more = []
            size = len(text)
            for line in lines:
                more.append(line)
                size += len(line)
                if line.count('"') % 2 or size > MAX_LINE_BYTES:
                    break
            count += len(more)
            if not more or size > MAX_LINE_BYTES or count > 10_000:
                raise InputError(f"{name}:{number}: a quoted cell is never closed")
            text += "".join(more)
        cells = tuple(raw if delimiter == "\t" else map(unquoted, raw))
        yield Row(line=number, offset=offset, delimiter=delimiter, raw=tuple(raw), cells=cells)
        number, offset = number + count, offset + len(text)


def _cut(text: str, delimiter: str) -> list[str] | None:
    """The raw cells of a record, or None if it ends inside a quoted one."""
    if delimiter == "\t" or '"' not in text:
        return text.split(delimiter)
    cells, position = [], 0
    while position <= len(text):
        cell = _cell(delimiter).match(text, position)
        if not cell:
            return None
        cells.append(cell[0])
        position = cell.end() + 1
    return cells


@cache
def _cell(delimiter: str) -> re.Pattern[str]:
    return re.compile(rf'(?: *+"(?:[^"]++|"")*+"|(?! *+"))[^{delimiter}]*+')


def unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell
