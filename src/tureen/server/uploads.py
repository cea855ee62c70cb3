"""Turns uploaded files and glossaries into text and entries, and translations back into files."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from tureen.errors import InputError
from tureen.formats.entries import table_entries
from tureen.formats.files import read_lines
from tureen.formats.tables import parse_rows, split_lines, unquoted
from tureen.server.parameters import Upload
from tureen.text.languages import is_language, language_code
from tureen.translation.translator import Format

FILE_FORMATS: dict[str, Format] = {".txt": "text", ".md": "text", ".html": "html", ".htm": "html"}
MAX_TERM_BYTES = 1024
MAX_ENTRIES = 100_000

_CHARSET = re.compile(r"""(<meta\s[^<>]{0,200}?charset\s*=\s*["']?)(?!utf-8)([\w-]+)""", re.I)
_LEGACY_ENCODING = re.compile(r"iso-8859-(?!1$)\d+|(?:windows|koi8|euc|shift|gb|big5).*", re.I)
_BYTE_ORDER_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def decode_file(upload: Upload, max_characters: int) -> str:
    """The text of a file in any encoding that the commands read, cut soon after the limit."""
    lines: list[str] = []
    size = 0
    with TemporaryDirectory() as folder:
        path = Path(folder) / "file"
        path.write_bytes(_as_declared(upload.content))
        try:
            for line in read_lines(path, keep_ends=True):
                lines.append(line)
                if (size := size + len(line)) > max_characters:
                    break
        except InputError as error:
            raise InputError(str(error).replace(str(path), upload.name[:100])) from None
    return "".join(lines)


def _as_declared(content: bytes) -> bytes:
    """A page in UTF-8 if it declares an encoding that cannot be told from its bytes."""
    declared = _CHARSET.search(content[:1024].decode("latin-1"))
    if declared and _LEGACY_ENCODING.fullmatch(declared[2]):
        try:
            content.decode()  # many a page is UTF-8 whatever it says
        except UnicodeDecodeError:
            with suppress(LookupError, UnicodeDecodeError):
                return content.decode(declared[2]).encode()
    return content


def encode_file(text: str, format: Format, original: Upload) -> bytes:
    """UTF-8, declared as such in the ways in which the original declared its encoding."""
    if format == "html":
        text = _CHARSET.sub(r"\1utf-8", text, count=1)
    return text.encode("utf-8-sig" if original.content.startswith(_BYTE_ORDER_MARKS) else "utf-8")


def glossary_entries(
    text: str, format: Literal["tsv", "csv"], source: str, target: str
) -> list[tuple[str, str]]:
    text = text.removeprefix("\ufeff")
    if max(text.count("\n"), text.count("\r")) > MAX_ENTRIES:
        raise InputError(f"entries: the limit is {MAX_ENTRIES} lines")
    entries: dict[str, str] = {}
    for term, translation in _tsv(text) if format == "tsv" else _csv(text, source, target):
        check_term(term, "entries")
        check_term(translation, "entries")
        if entries.setdefault(term, translation) != translation:
            raise InputError(f"entries: {term[:80]!r} has two translations")
    if not entries:
        raise InputError(f"entries: there are none from {source} into {target}")
    return list(entries.items())


def check_term(term: str, place: str) -> None:
    if _UNPRINTABLE.search(term):
        raise InputError(f"{place}: {term[:80]!r} holds a control character")
    if len(term.encode()) > MAX_TERM_BYTES:
        raise InputError(f"{place}: {term[:80]!r} is longer than {MAX_TERM_BYTES} bytes")


def _tsv(text: str) -> Iterator[tuple[str, str]]:
    """Clients write this from a dictionary, so no row is taken for a heading or a comment."""
    rows = list(parse_rows(split_lines(text), "entries", "\t"))
    is_quoted = all(cell != unquoted(cell) for row in rows for cell in row.cells if cell)
    for row in rows:
        cells = [unquoted(cell) if is_quoted else cell for cell in row.cells]
        cells = [cell.strip() for cell in cells if cell.strip()]
        if len(cells) != 2:
            raise InputError(
                f"entries:{row.line}: expected 2 tab-separated fields, found {len(cells)}"
            )
        yield cells[0], cells[1]


def _csv(text: str, source: str, target: str) -> Iterator[tuple[str, str]]:
    """Clients pass a spreadsheet's file on unread, so it is read as `--glossary` reads one."""
    rows = parse_rows(split_lines(text), "entries.csv")
    for entry in table_entries(rows, "entries", is_language):
        texts = {language_code(label): text for label, text in entry.items()}
        if "source" in texts:
            yield texts["source"], texts["target"]
        elif source in texts and target in texts:
            yield texts[source], texts[target]
