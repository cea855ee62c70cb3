"""tureen translate"""

import argparse
import dataclasses
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tureen.cli import options
from tureen.errors import InputError
from tureen.formats.files import display_name, open_output, read_batches, read_lines
from tureen.text.markdown import CodeBlocks, unclosed_fence

_SHORT_HTML = 2000  # characters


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
        for batch in _batches(arguments):
            results = translator.translate_batch(
                ["" if message.is_code else message.text for message in batch],
                arguments.source,
                arguments.target,
                arguments.format,
                alternatives=arguments.alternatives,
                explain=arguments.explain,
                strict=len(arguments.texts) == 1,
            )
            for message, result in zip(batch, results, strict=True):
                uncovered.note(result, message.place)
                if message.is_code:
                    result = dataclasses.replace(result, text=message.text)
                output.write(
                    options.json_line(result) if arguments.json else result.text + message.end
                )
            output.flush()
    uncovered.finish()


def _batches(arguments: argparse.Namespace) -> Iterable[list[_Message]]:
    """The messages that are at hand: many from a file, one at a time from a terminal."""
    if arguments.texts:
        return [[_argument(text, number) for number, text in enumerate(arguments.texts, 1)]]
    lines = _lines(arguments.input)
    return (
        _html_fragments(lines) if arguments.format == "html" else _mark_code(lines, arguments.input)
    )


def _argument(text: str, number: int) -> _Message:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"text {number}: not valid UTF-8; check the terminal's encoding") from None
    return _Message(f"text {number}", text)


def _lines(path: Path | None) -> Iterator[list[_Message]]:
    name, number = display_name(path), 0
    for lines in read_batches(path):
        batch = []
        for line in lines:
            number += 1
            text = line.rstrip("\r\n")
            batch.append(_Message(f"{name}:{number}", text, line[len(text) :] or "\n"))
        yield batch


def _mark_code(batches: Iterable[list[_Message]], path: Path | None) -> Iterator[list[_Message]]:
    """Mark the lines of code. Only a file can be read ahead, to see that a block is closed."""
    is_file = path is not None and str(path) != "-" and path.is_file()
    blocks = CodeBlocks(unclosed_fence(read_lines(path)) if is_file else None)
    for batch in batches:
        yield [line._replace(is_code=True) if blocks.holds(line.text) else line for line in batch]
    if blocks.opened_at is not None:
        print(
            f"tureen: {display_name(path)}:{blocks.opened_at + 1}: this code block is never "
            "closed, so the rest was not translated",
            file=sys.stderr,
        )


def _html_fragments(batches: Iterable[list[_Message]]) -> Iterator[list[_Message]]:
    """Join lines until every element is closed: a page is one message, a snippet a line each."""
    from tureen.text.html import is_complete

    pending: list[_Message] = []
    size = checked = 0
    for batch in batches:
        fragments = []
        for line in batch:
            pending.append(line)
            size += len(line.text) + 1
            # Checking a long fragment at every line would take quadratic time.
            if size < _SHORT_HTML or size > 2 * checked:
                checked = size
                if is_complete((fragment := _joined(pending)).text):
                    fragments.append(fragment)
                    pending, size, checked = [], 0, 0
        yield fragments
    if pending:
        yield [_joined(pending)]


def _joined(lines: list[_Message]) -> _Message:
    text = "".join(line.text + line.end for line in lines[:-1]) + lines[-1].text
    return _Message(lines[0].place, text, lines[-1].end)
