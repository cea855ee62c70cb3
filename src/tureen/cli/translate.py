"""tureen translate"""

import argparse
import dataclasses
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tureen.cli import options
from tureen.errors import InputError
from tureen.formats.files import display_name, open_output, read_lines
from tureen.text.markdown import fence

_CHUNK_LINES = 256
_CHUNK_CHARACTERS = 50_000


class _Message(NamedTuple):
    place: str
    text: str
    end: str = "\n"
    is_code: bool = False


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="each is one message")
    parser.add_argument("-i", "--input", type=Path, metavar="FILE", help="default: standard input")
    parser.add_argument("--from", dest="source", metavar="LANGUAGE", help="default: detected")
    parser.add_argument("--to", dest="target", metavar="LANGUAGE", help="default: the other one")
    options.add_output_options(parser)
    parser.add_argument(
        "--alternatives", type=int, default=0, metavar="N", help="add up to N more; needs --json"
    )
    parser.add_argument("--explain", action="store_true", help="add the drafts; needs --json")
    options.add_wording_options(parser)
    options.add_model_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.texts and arguments.input:
        raise InputError("give the text as arguments or with -i, not both")
    if (arguments.alternatives or arguments.explain) and not arguments.json:
        raise InputError("--alternatives and --explain need --json")
    translator = options.make_translator(arguments)
    translator.translate_batch([], arguments.source, arguments.target)  # check before any waiting
    uncovered = options.Uncovered()
    with open_output(arguments.output) as output:
        for chunk in _chunks(arguments):
            results = translator.translate_batch(
                ["" if message.is_code else message.text for message in chunk],
                arguments.source,
                arguments.target,
                arguments.format,
                alternatives=arguments.alternatives,
                explain=arguments.explain,
                strict=len(arguments.texts) == 1,
            )
            for message, result in zip(chunk, results, strict=True):
                uncovered.note(result, message.place)
                if message.is_code:
                    result = dataclasses.replace(result, text=message.text)
                output.write(
                    options.json_line(result) if arguments.json else result.text + message.end
                )
            output.flush()
    uncovered.finish()


def _chunks(arguments: argparse.Namespace) -> Iterator[list[_Message]]:
    """The messages in batches, or one by one where the next may be long in coming."""
    if arguments.texts:
        yield [_argument(text, number) for number, text in enumerate(arguments.texts, 1)]
        return
    lines = _lines(arguments.input)
    messages = _html_fragments(lines) if arguments.format == "html" else _mark_code(lines)
    limit = _CHUNK_LINES if _is_file(arguments.input) else 1
    chunk: list[_Message] = []
    size = 0
    for message in messages:
        chunk.append(message)
        size += len(message.text)
        if len(chunk) >= limit or size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    yield chunk


def _argument(text: str, number: int) -> _Message:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"text {number}: not valid UTF-8; check the terminal's encoding") from None
    return _Message(f"text {number}", text)


def _is_file(path: Path | None) -> bool:
    if path is not None and str(path) != "-":
        return path.is_file()
    try:
        return stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    except (OSError, AttributeError):
        return False


def _lines(path: Path | None) -> Iterator[_Message]:
    name = display_name(path)
    for number, line in enumerate(read_lines(path, keep_ends=True), 1):
        text = line.rstrip("\r\n")
        yield _Message(f"{name}:{number}", text, line[len(text) :] or "\n")


def _mark_code(lines: Iterable[_Message]) -> Iterator[_Message]:
    """Mark the lines of Markdown code blocks."""
    opening = place = ""
    for line in lines:
        found = fence(line.text) if "```" in line.text else ""
        yield line._replace(is_code=True) if opening or found else line
        if found and not opening:
            opening, place = found, line.place
        elif opening and found.startswith(opening):
            opening = ""
    if opening:
        print(
            f"tureen: {place}: this code block is never closed, so the rest was not translated",
            file=sys.stderr,
        )


def _html_fragments(lines: Iterable[_Message]) -> Iterator[_Message]:
    """Join lines until every element is closed: a page is one message, a snippet a line each."""
    from tureen.text.html import is_complete

    pending: list[_Message] = []
    size = checked = 0
    for line in lines:
        pending.append(line)
        size += len(line.text) + 1
        if size < 2000 or size > 2 * checked:  # checking a long one at every line is quadratic
            checked = size
            if is_complete((message := _joined(pending)).text):
                yield message
                pending, size, checked = [], 0, 0
    if pending:
        yield _joined(pending)


def _joined(lines: list[_Message]) -> _Message:
    text = "".join(line.text + line.end for line in lines[:-1]) + lines[-1].text
    return _Message(lines[0].place, text, lines[-1].end)
