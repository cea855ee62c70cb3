"""Reads glossaries and translation memories from TSV, CSV and TMX."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from tureen.errors import InputError
from tureen.formats.files import read_text
from tureen.formats.tables import Row, is_quoted, parse_rows, split_lines, without_quotes

Entry = dict[str, str]  # texts by language label, or under "source" and "target"

_HEADINGS = {
    "source": (
        "source",
        "src",
        "source term",
        "source text",
        "term",
        "original",
        "quelle",
        "begriff",
    ),
    "target": ("target", "tgt", "target term", "target text", "translation", "ziel", "übersetzung"),
}
_HEADING_ROWS = 6  # a title may come first
_OTHER_DELIMITER = re.compile(r"[^\W\d][,;][^\W\d]|;|\S  +\S| (?:=|->|=>|→) ")


def read_entries(
    path: Path, is_language: Callable[[str], bool], *, single_terms: bool = False
) -> list[Entry]:
    """The entries of a file. With `single_terms`, a row of one cell is its own translation."""
    text = read_text(path)
    if re.match(r"\s*<(?:\?xml|!DOCTYPE|!--|tmx)", text) or ".tmx" in path.suffixes[-2:]:
        from tureen.formats.tmx import parse_tmx

        entries = list(parse_tmx(split_lines(text), str(path), keep_codes=True))
    else:
        rows = parse_rows(split_lines(text), str(path))
        entries = table_entries(rows, str(path), is_language, single_terms=single_terms)
    if not entries:
        raise InputError(f"{path}: there are no entries")
    return entries


def table_entries(
    rows: Iterable[Row],
    name: str,
    is_language: Callable[[str], bool],
    *,
    single_terms: bool = False,
) -> list[Entry]:
    """The entries of a table, whose heading, if it has one, may name its columns' languages."""
    table = [row for row in rows if not row.cells[0].startswith(("# ", "```"))]
    if all(map(is_quoted, table)):
        table = list(map(without_quotes, table))
    start, columns = _heading(table, is_language)
    margin = min((_indent(row) for row in table), default=0)
    entries = []
    for row in table[start:]:
        if columns and row.cells == table[start - 1].cells:
            continue  # the heading again, where files were joined
        cells = [cell.strip() for cell in row.cells]
        if columns:
            entry = {key: cells[i] for key, i in columns.items() if i < len(cells) and cells[i]}
            if any(cells[len(table[start - 1].cells) :]):
                raise _miscounted(row, name, len(table[start - 1].cells))
        else:
            entry = _unlabelled(cells[margin:], row, name, is_language)
        if len(entry) == 1:
            (term,) = entry.values()
            if not single_terms or _OTHER_DELIMITER.search(term) or "target" in entry:
                raise _miscounted(row, name, 2)
            entry = {"source": term, "target": term}
        if entry:
            entries.append(entry)
    return entries


def _indent(row: Row) -> int:
    return next(index for index, cell in enumerate(row.cells) if cell.strip())


def _heading(table: list[Row], is_language: Callable[[str], bool]) -> tuple[int, dict[str, int]]:
    """The index of the first entry, and the column of each key if there is a heading."""
    for index, row in enumerate(table[:_HEADING_ROWS]):
        labels = [cell.strip().lower() for cell in row.cells]
        languages = {label: i for i, label in enumerate(labels) if is_language(label)}
        if len(languages) > 2:
            languages.pop("id", None)  # a column of numbers, not Indonesian
        roles = {
            role: i
            for i, label in reversed(list(enumerate(labels)))
            for role, names in _HEADINGS.items()
            if label.replace("_", " ") in names
        }
        if len(roles) == 2:
            return index + 1, roles
        below = table[min(index + 1, len(table) - 1)].cells
        if list(languages.values()) == [2, 3] and len(below) > 2 and is_language(below[2]):
            break  # each row names its own languages
        if len(languages) > 1 and not {"english", "englisch"} <= set(languages):
            return index + 1, languages
        if sum(map(bool, labels)) > 1 and not labels[0].endswith(":"):
            break
    return 0, {}


def _unlabelled(cells: list[str], row: Row, name: str, is_language: Callable[[str], bool]) -> Entry:
    while not cells[-1]:
        cells.pop()
    if len(cells) == 4 and all(cells) and is_language(cells[2]) and is_language(cells[3]):
        return {cells[2]: cells[0], cells[3]: cells[1]}  # as DeepL exports them
    if len(cells) > 2:
        raise _miscounted(row, name, 2)
    return {key: cell for key, cell in zip(("source", "target"), cells, strict=False) if cell}


def _miscounted(row: Row, name: str, expected: int) -> InputError:
    kind = "tab" if row.delimiter == "\t" else repr(row.delimiter)
    found = sum(bool(cell.strip()) for cell in row.cells)
    advice = "; name the columns in a first row, such as en, de, note" if found > expected else ""
    if row.delimiter == "\t" and row.raw[0].startswith('"') and row.raw[0].count('"') % 2:
        advice = "; a cell of TSV cannot hold a tab or a line break, so save the table as CSV"
    return InputError(
        f"{name}:{row.line}: expected {expected} {kind}-separated fields, "
        f"found {found} in {row.delimiter.join(row.raw)[:80]!r}{advice}"
    )
