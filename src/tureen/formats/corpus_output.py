"""Writes a corpus in the format that the file's name asks for."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from tureen.errors import InputError
from tureen.formats.corpora import format_named
from tureen.formats.files import open_output
from tureen.formats.pairs import Pair
from tureen.formats.records import Corpus
from tureen.formats.tables import write_cell

_BREAKS = re.compile(r"[\t\r\n]+")
_LINE_ENDS = re.compile(r"[\r\n]+")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'


class _Form(NamedTuple):
    row: Callable[[Sequence[str]], str]  # from the text in each language
    head: str = ""
    tail: str = ""


def tsv_line(cells: Sequence[str]) -> str:
    """A TSV row. It cannot hold a tab or a line end in a cell, so those become spaces."""
    return "\t".join([_BREAKS.sub(" ", cell) for cell in cells]) + "\n"


def texts_in_order(pair: Pair, languages: Sequence[str]) -> Sequence[str]:
    pair = pair if pair.source_language == languages[0] else pair.reversed()
    return pair[2 : 2 + len(languages)]


@contextmanager
def write_corpus(
    paths: Sequence[Path], languages: Sequence[str], origin: Corpus
) -> Iterator[Callable[[Pair, str], None]]:
    """Yield a function that writes a pair to one file, to a file for each language, or as TSV
    to standard output. In the format of its `origin`, the pair's row is written instead."""
    if len(paths) > len(languages) or len({path.resolve() for path in paths}) < len(paths):
        raise InputError("give one output file, or a different one for each language")
    with ExitStack() as stack:
        outputs = [stack.enter_context(open_output(path)) for path in paths or [Path("-")]]
        kind = (format_named(paths[0]) if paths else None) or "tsv"
        keeps_rows = len(outputs) == 1 and kind == origin.row_format
        form = _form(kind if len(outputs) == 1 else "tsv", languages, paths)
        outputs[0].write(origin.heading and origin.heading + "\n" if keeps_rows else form.head)

        def write(pair: Pair, row: str) -> None:
            if keeps_rows:
                outputs[0].write(row + "\n")
            elif len(outputs) == 1:
                outputs[0].write(form.row(texts_in_order(pair, languages)))
            else:
                for output, text in zip(outputs, texts_in_order(pair, languages), strict=True):
                    output.write(_plain_line([text]))

        yield write
        outputs[0].write(form.tail)


def _form(kind: str, languages: Sequence[str], paths: Sequence[Path]) -> _Form:
    if kind == "tsv":
        return _Form(tsv_line if len(languages) == 2 else _plain_line)
    if kind == "csv":
        return _Form(_csv_line, _csv_line(languages))
    if kind == "jsonl":
        return _Form(lambda texts: _json_line(dict(zip(languages, texts, strict=True))))
    if kind == "tmx":
        return _tmx(languages)
    raise InputError(f"{paths[0]}: cannot write this format; use .tsv, .csv, .jsonl or .tmx")


def _plain_line(texts: Sequence[str]) -> str:
    return _LINE_ENDS.sub(" ", texts[0]) + "\n"


def _csv_line(cells: Sequence[str]) -> str:
    return ",".join(write_cell(cell, ",") for cell in cells) + "\n"


def _json_line(fields: dict[str, str]) -> str:
    return json.dumps(fields, ensure_ascii=False) + "\n"


def _xml_text(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text))


def _tmx(languages: Sequence[str]) -> _Form:
    def unit(texts: Sequence[str]) -> str:
        variants = (
            f"<tuv xml:lang={quoteattr(language)}><seg>{_xml_text(text)}</seg></tuv>"
            for language, text in zip(languages, texts, strict=True)
        )
        return f"<tu>{''.join(variants)}</tu>\n"

    header = (
        f'<header creationtool="Tureen" creationtoolversion="{version("tureen")}" o-tmf="Tureen" '
        f'segtype="sentence" datatype="plaintext" adminlang="en" srclang={quoteattr(languages[0])}'
    )
    return _Form(
        unit, f'{_DECLARATION}<tmx version="1.4">\n{header}/>\n<body>\n', "</body>\n</tmx>\n"
    )
