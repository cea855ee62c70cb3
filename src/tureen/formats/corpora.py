"""Reads corpora: tab-separated pairs, one-language text, and chats with reference translations."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from tureen.errors import InputError
from tureen.formats.files import read_lines, read_text
from tureen.formats.pairs import Pair
from tureen.formats.tables import read_rows

_CHAT_COLUMNS = (
    ("source_language",),
    ("target_language",),
    ("source", "source_segment"),
    ("reference", "pe_segment", "target"),
)


def read_corpus(path: Path, languages: Sequence[str]) -> Iterator[Pair]:
    """With one language, a sentence a line. With two, pairs in a format that the name tells.

    In TSV the columns follow `languages`. In BConTrasT JSON the agent writes the first language
    and the customer the second. The WMT chat CSV names each turn's languages.
    """
    if len(languages) == 1:
        pairs = (Pair(languages[0], "", line, "") for line in read_lines(path))
    else:
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        reader = {".json": _bcontrast, ".csv": _wmt_chat}.get(suffix, _tab_separated)
        pairs = (pair for pair in reader(path, languages) if pair.target.strip())
    for pair in pairs:
        if source := " ".join(pair.source.split()):
            yield pair._replace(source=source, target=" ".join(pair.target.split()))


def _tab_separated(path: Path, languages: Sequence[str]) -> Iterator[Pair]:
    for row in read_rows(path, "\t"):
        if len(row.cells) < 2 or any(cell.strip() for cell in row.cells[2:]):
            raise InputError(
                f"{path}:{row.line}: expected 2 tab-separated fields, found {len(row.cells)}"
            )
        yield Pair(languages[0], languages[1], row.cells[0], row.cells[1])


def _bcontrast(path: Path, languages: Sequence[str]) -> Iterator[Pair]:
    try:
        dialogues = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    if not isinstance(dialogues, dict) or not all(isinstance(d, list) for d in dialogues.values()):
        raise InputError(f"{path}: expected BConTrasT JSON: a list of turns for each dialogue id")
    for name, turns in dialogues.items():
        for number, turn in enumerate(turns, 1):
            match turn:
                case {"speaker": "agent", "source": str(source), "target": str(target)}:
                    yield Pair(languages[0], languages[1], source, target)
                case {"speaker": "customer", "source": str(source), "target": str(target)}:
                    yield Pair(languages[1], languages[0], source, target)
                case _:
                    raise InputError(
                        f"{path}: turn {number} of {name} needs a source, a target, "
                        "and agent or customer as its speaker"
                    )


def _wmt_chat(path: Path, languages: Sequence[str]) -> Iterator[Pair]:
    rows = read_rows(path)
    for heading in rows:  # a title may come first
        names = [cell.strip().lower() for cell in heading.cells]
        found = [[names.index(n) for n in known if n in names] for known in _CHAT_COLUMNS]
        if all(found):
            break
    else:
        wanted = ", ".join(known[0] for known in _CHAT_COLUMNS)
        raise InputError(f"{path}: found no heading with the columns {wanted}")
    columns = [places[0] for places in found]
    for row in rows:
        if len(row.cells) <= max(columns):
            raise InputError(f"{path}:{row.line}: {len(row.cells)} fields, not {len(names)}")
        source_language, target_language, source, target = (row.cells[n] for n in columns)
        pair = Pair(source_language.strip().lower(), target_language.strip().lower(), source, target)
        if {pair.source_language, pair.target_language} != set(languages):
            raise InputError(f"{path}:{row.line}: {pair.direction} is not {' and '.join(languages)}")
        yield pair
