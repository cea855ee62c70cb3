"""The one place that reads and writes text files, however they were saved."""

import codecs
import gzip
import io
import os
import re
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, TextIO

from tureen.errors import InputError

MAX_LINE_BYTES = 4 * 2**20
MAX_TEXT_BYTES = 256 * 2**20  # for a file that is read whole

_BLOCK_BYTES = 2**16
_GZIP_MARK = b"\x1f\x8b"
# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_WIDE_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_MARKS = {"\ufeff".encode(encoding): encoding for encoding in (*_WIDE_ENCODINGS, "utf-8")}
_BINARY_MARKS = (b"PK\x03\x04", b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"\xd0\xcf\x11\xe0")
# Common UTF-8 sequences that Windows-1252 text does not produce by accident.
_SURELY_UTF8 = re.compile(rb"[\xc2\xc3\xc8\xd0\xd1][\x80-\xbf]|[\xe2-\xe9\xf0][\x80-\xbf]{2}")


class _UnreadableError(Exception):
    """Why the next line cannot be read; `_batches` adds the file and the line number."""


def display_name(path: Path | None) -> str:
    """What to call an input in a message."""
    return "standard input" if _is_standard(path) else str(path)


def read_lines(path: Path | None, *, keep_ends: bool = False) -> Iterator[str]:
    """Yield a file's lines as they arrive. None or "-" is standard input.

    Reads UTF-8, UTF-16, UTF-32 and Windows-1252, gzipped or not. A line ends at LF or CRLF, or
    at CR in a file that has no LF; never at the other characters that `str.splitlines` knows.
    """
    lines = (line for batch in read_batches(path) for line in batch)
    return lines if keep_ends else (line.removesuffix("\n").rstrip("\r") for line in lines)


def read_batches(path: Path | None) -> Iterator[list[str]]:
    """As `read_lines` with their ends, in lists of the lines that arrived together.

    A file gives about 64 kB at a time, and a terminal each line as it is typed.
    """
    return _batches(path, MAX_LINE_BYTES)


def read_text(path: Path | None) -> str:
    """A whole file, decoded as by `read_lines`, with its line ends kept."""
    text = io.StringIO(newline="")
    for lines in _batches(path, MAX_TEXT_BYTES):
        text.writelines(lines)
        if text.tell() > MAX_TEXT_BYTES:
            raise InputError(f"{display_name(path)}: larger than {MAX_TEXT_BYTES >> 20} MB")
    return text.getvalue()


@contextmanager
def open_output(path: Path | None) -> Iterator[TextIO]:
    """Open a UTF-8 file that appears only once it is complete. None or "-" is standard output.

    Line ends are written as given, and a name that ends in .gz is compressed.
    """
    if path is None or _is_standard(path) or str(path) in ("/dev/stdout", "/dev/fd/1"):
        yield sys.stdout
        return
    path = Path(path)
    with ExitStack() as stack:
        is_stream = str(path).startswith(("/dev/fd/", "/dev/stderr")) or (
            path.exists() and not path.is_file() and not path.is_dir()
        )
        target = path if is_stream else stack.enter_context(atomic_path(path))
        stream: Any = stack.enter_context(target.open("ab"))
        if path.suffix.lower() == ".gz":
            # No name or time in the header, so that equal text gives equal bytes.
            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
        yield stack.enter_context(io.TextIOWrapper(stream, encoding="utf-8", newline=""))


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield an empty file beside `path`, with the same suffix, that replaces it on success."""
    target = Path(os.path.realpath(path))  # write through a symbolic link, not over it
    temporary = target.with_name(f".tmp-{os.urandom(6).hex()}{target.suffix}")
    if target.is_dir():
        raise InputError(f"{path}: is a folder; give a file name")
    if not target.parent.is_dir():
        raise InputError(f"{path}: cannot write: there is no folder {Path(path).parent}")
    if target.exists() and not target.is_file():
        raise InputError(f"{path}: cannot write: not a regular file")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"{path}: cannot write: the file is read-only")
    try:
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"{path}: cannot write: {error.strerror}") from None
    try:
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _is_standard(path: Path | None) -> bool:
    return path is None or str(path) == "-"


def _batches(path: Path | None, limit: int) -> Iterator[list[str]]:
    decoder = _LineDecoder()
    number = 1
    try:
        with _open_bytes(path) as stream:
            for lines in _split(_narrowed(_blocks(stream)), limit):
                batch = []
                try:
                    for line in lines:
                        _check_length(line.rstrip(b"\n"), limit)
                        batch.append(decoder.decode(line))
                except _UnreadableError:
                    yield batch  # the lines before a bad one still count
                    raise
                finally:
                    number += len(batch)
                yield batch
    except _UnreadableError as error:
        raise InputError(f"{display_name(path)}:{number}: {error}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(
            f"{display_name(path)}:{number}: the gzip data is damaged or cut short"
        ) from None
    except OSError as error:
        raise InputError(f"{display_name(path)}: {error.strerror or error}") from None


@contextmanager
def _open_bytes(path: Path | None) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        stream: Any
        if path is not None and not _is_standard(path):
            stream = stack.enter_context(Path(path).open("rb"))
        elif sys.stdin is None:
            raise OSError("is closed")
        elif not hasattr(sys.stdin, "buffer"):  # a notebook's, say
            stream = io.BytesIO(sys.stdin.read().encode())
        else:
            stream = sys.stdin.buffer
        if not hasattr(stream, "peek"):
            stream = io.BufferedReader(io.BytesIO(stream.read()))
        if stream.peek(2).startswith(_GZIP_MARK):
            stream = stack.enter_context(gzip.GzipFile(fileobj=stream, mode="rb"))
        yield stream


def _blocks(stream: Any) -> Iterator[bytes]:
    """Whatever has arrived, so that a line from a live pipe never waits for a full buffer."""
    while block := stream.read1(_BLOCK_BYTES):
        yield block


def _narrowed(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The blocks without a byte order mark, and with UTF-16 and UTF-32 turned into UTF-8."""
    head = b""
    for block in blocks:
        head += block
        if len(head) >= 4 or b"\n" in head:
            break
    if head.startswith(_BINARY_MARKS):
        raise _UnreadableError("not a text file; save it as plain text")
    mark = next((mark for mark in _MARKS if head.startswith(mark)), b"")
    encoding = _MARKS[mark] if mark else _unmarked_encoding(head)
    blocks = chain([head[len(mark) :]], blocks)
    if encoding == "utf-8":
        yield from blocks
        return
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for block in blocks:
            yield decoder.decode(block).encode()
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        yield error.object[: error.start].decode(encoding).encode()
        raise _UnreadableError(f"damaged {encoding.upper()} text") from None


def _unmarked_encoding(head: bytes) -> str:
    """A wide encoding shows in its zero bytes: it is the one that turns them into ASCII text."""
    if b"\0" not in head:
        return "utf-8"
    sample = head[:4096]
    for encoding in _WIDE_ENCODINGS:
        text = sample.decode(encoding, "replace")
        plain = sum(" " <= letter <= "~" or letter in "\t\r\n" for letter in text)
        if "\0" not in text and plain > len(text) / 4:
            return encoding
    return "utf-8"


def _split(blocks: Iterator[bytes], limit: int) -> Iterator[list[bytes]]:
    """Cut the blocks into lines that keep their ends."""
    end = b"\n"
    pending = bytearray()
    seen_end = False
    for block in blocks:
        pending += block
        if not seen_end and end not in block and len(pending) > limit and b"\r" in pending:
            end, block = b"\r", bytes(pending)
        if end in block:
            seen_end = True
            *lines, rest = bytes(pending).split(end)
            pending = bytearray(rest)
            yield [line + end for line in lines]
        _check_length(pending, limit)
    if not seen_end:
        yield bytes(pending).splitlines(keepends=True)  # for bytes, only CR is left to cut at
    elif pending:
        yield [bytes(pending)]


def _check_length(line: bytes | bytearray, limit: int) -> None:
    if len(line) > limit:
        raise _UnreadableError(f"the line is longer than {limit >> 20} MB")


class _LineDecoder:
    """Decodes UTF-8 or Windows-1252, and refuses a file that turns out to be a mix."""

    def __init__(self) -> None:
        self._seen_utf8 = False
        self._seen_windows = False

    def decode(self, line: bytes) -> str:
        if 0 in line:
            raise _UnreadableError("not a text file (it has a zero byte)")
        if line.isascii():
            return line.decode("ascii")
        if not self._seen_windows:
            try:
                text = line.decode("utf-8")
            except UnicodeDecodeError:
                pass
            else:
                self._seen_utf8 = self._seen_utf8 or bool(_SURELY_UTF8.search(line))
                return text.removeprefix("\ufeff")  # `cat` leaves marks inside a file
        if self._seen_utf8 or _SURELY_UTF8.search(line):
            raise _UnreadableError("damaged UTF-8, or a mix of encodings; save the file as UTF-8")
        self._seen_windows = True
        try:
            return line.decode("cp1252")
        except UnicodeDecodeError:
            raise _UnreadableError("unknown encoding; save the file as UTF-8") from None
