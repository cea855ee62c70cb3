"""Opens a corpus in any format, and streams its pairs or its one-language text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path

from tureen.errors import InputError
from tureen.formats import corpus_fields, corpus_markup, transcripts
from tureen.formats.corpus_markup import Segment
from tureen.formats.files import MAX_TEXT_BYTES, display_name, read_lines
from tureen.formats.pairs import Pair
from tureen.formats.records import Corpus, Reading, Record

_HEAD_LINES = 20  # from which the format is told
_SPEAKER_SAMPLE = 2_000  # records from which a new speaker's language is told
_SUFFIXES = {
    ".tsv": "tsv",
    ".csv": "csv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".tmx": "tmx",
    ".xlf": "xliff",
    ".xliff": "xliff",
    ".sgm": "sgml",
    ".sgml": "sgml",
}
_PROLOGUE = r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*+"
_BEGINNINGS = {
    "tmx": _PROLOGUE + r"<tmx\b",
    "xliff": _PROLOGUE + r"<(?:\w+:)?xliff\b",
    "wmt": _PROLOGUE + r"<dataset\b",
    "sgml": _PROLOGUE + r"<(?i:srcset|refset|tstset|mteval)\b",
    "jsonl": r'\s*(?:\{ *"[^\t\n]*\}|\[ *"[^\t\n]*" *\])[ \r]*(?:\n|\Z)',
    "json": r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:',
}
_MARKUP_READERS = {
    "tmx": corpus_markup.tmx_records,
    "xliff": corpus_markup.xliff_records,
    "wmt": corpus_markup.wmt_records,
}


def read_corpus(path: Path, languages: Sequence[str]) -> Iterator[Pair]:
    """A corpus's pairs or, with one language, its texts: single-spaced, and none of them empty."""
    return whole_pairs(open_corpus([path], Reading(languages=languages)).records)


def whole_pairs(records: Iterable[Record]) -> Iterator[Pair]:
    """The pairs that lack no side, with their white space made single spaces."""
    for pair, _, _ in records:
        source, target = " ".join(pair.source.split()), " ".join(pair.target.split())
        if source and (target or not pair.target_language):
            yield Pair(pair.source_language, pair.target_language, source, target)


def open_corpus(paths: Sequence[Path], reading: Reading) -> Corpus:
    """Open one file, a file for each language, or the stem that those share (`train` for
    `train.en` and `train.de`). The format is told from the name, or else from the content.

    A pair keeps the direction that its file gives it, and may have an empty side.
    """
    paths = _expanded(paths, reading.languages)
    if len(paths) > len(reading.languages):
        raise InputError(
            f"expected one file, or one for each of {' and '.join(reading.languages)}; "
            f"got {len(paths)} files"
        )
    if len(paths) == 2:
        return Corpus(_paired(paths, reading.languages))
    corpus = _open_file(paths[0], reading)
    records = _with_languages(corpus.records, reading)
    if len(reading.languages) == 1:
        records = _in_language(records, reading.languages[0])
    return replace(corpus, records=records)


def format_named(path: Path | None) -> str | None:
    """The format that a file's name promises."""
    return _SUFFIXES.get(Path(display_name(path).lower().removesuffix(".gz")).suffix)


def _expanded(paths: Sequence[Path], languages: Sequence[str]) -> Sequence[Path]:
    if len(paths) == 1 and not paths[0].exists():
        for ending in ("", ".gz"):
            sides = [Path(f"{paths[0]}.{language}{ending}") for language in languages]
            if all(side.is_file() for side in sides):
                return sides
    return paths


def _peek(path: Path) -> tuple[str, Iterator[str]]:
    """A file's format, and all its lines with their ends. A pipe can be read only once."""
    lines = read_lines(path, keep_ends=True)
    head = list(islice(lines, _HEAD_LINES))
    named, text = format_named(path), "".join(head)
    shown = (kind for kind, start in _BEGINNINGS.items() if re.match(start, text, re.S))
    if named not in (None, "json", "jsonl"):
        kind = named
    elif not (kind := next(shown, named or "")):
        if re.match(r"\s*<\?xml", text):
            raise InputError(f"{display_name(path)}: this XML is not TMX, XLIFF or a WMT test set")
        kind = _plain_kind([line for line in head if line.strip()])
    return kind, chain(head, lines)


def _plain_kind(lines: Sequence[str]) -> str:
    if 2 * sum("\t" in line for line in lines) > len(lines):
        return "tsv"
    speakers = [speaker for line in lines if (speaker := transcripts.split_speaker(line)[0])]
    takes_turns = 1 < len(set(speakers)) <= len(speakers) / 2 and len(speakers) > 0.8 * len(lines)
    return "chat" if takes_turns or transcripts.is_whatsapp("".join(lines[:1])) else "text"


def _whole(lines: Iterable[str], name: str) -> str:
    parts, size = [], 0
    for line in lines:
        parts.append(line)
        if (size := size + len(line)) > MAX_TEXT_BYTES:
            raise InputError(f"{name}: larger than {MAX_TEXT_BYTES >> 20} MB; use JSON Lines")
    return "".join(parts)


def _open_file(path: Path, reading: Reading) -> Corpus:
    kind, lines = _peek(path)
    name = display_name(path)
    if kind in ("tsv", "csv") or (kind == "text" and (reading.wants_pairs or reading.columns)):
        return corpus_fields.read_table(lines, name, None if kind == "csv" else "\t", reading)
    if reading.columns:
        raise InputError(f"{name}: is not a table, so it has no columns to choose")
    if kind == "json":
        return corpus_fields.read_json(_whole(lines, name), name, reading)
    if kind == "jsonl":
        return corpus_fields.read_json_lines(lines, name, reading)
    if kind in _MARKUP_READERS:
        return Corpus(_MARKUP_READERS[kind](lines, name, reading))
    if reading.wants_pairs:
        raise InputError(f"{name}: has no translations; give a file for each language")
    if kind == "chat":
        return Corpus(_turns(_whole(lines, name)))
    language = reading.languages[0] if len(reading.languages) == 1 else ""
    return Corpus(Record(Pair(language, "", s.text, "")) for s in _segments(kind, lines, name))


def _turns(text: str) -> Iterator[Record]:
    for turn in transcripts.utterances(text):
        yield Record(Pair("", "", text[turn.start : turn.end], ""), speaker=turn.speaker.lower())


def _segments(kind: str, lines: Iterable[str], name: str) -> Iterator[Segment]:
    if kind == "sgml":
        return corpus_markup.sgml_segments(lines, name)
    return (Segment(line.rstrip("\r\n"), number) for number, line in enumerate(lines, 1))


def _paired(paths: Sequence[Path], languages: Sequence[str]) -> Iterator[Record]:
    names = [display_name(path) for path in paths]
    sides = []
    for path, name in zip(paths, names, strict=True):
        kind, lines = _peek(path)
        if kind in _MARKUP_READERS or format_named(path) not in (None, "sgml"):
            raise InputError(f"{name}: two files must each hold one language, as text or SGML")
        sides.append(_segments(kind, lines, name))
    for count, (source, target) in enumerate(zip_longest(*sides)):
        if source is None or target is None:
            longer = int(source is None)
            rest = [bool(s.text.strip()) for s in chain([source or target], sides[longer])]
            if not any(rest):  # empty lines at the end shift nothing
                return
            raise InputError(
                f"{names[longer]} has {count + len(rest)} segments and {names[1 - longer]} has "
                f"{count}; the two files must be aligned line by line"
            )
        if source.key and target.key and source.key != target.key:
            raise InputError(
                f"{names[0]}:{source.line} is {source.key}, "
                f"but {names[1]}:{target.line} is {target.key}"
            )
        if source.text.strip() or target.text.strip():
            yield Record(Pair(languages[0], languages[1], source.text, target.text))


def _with_languages(records: Iterator[Record], reading: Reading) -> Iterator[Record]:
    """Give languages to the pairs whose file names none. A speaker keeps to one language."""
    first, second = (*reading.languages, "")[:2]
    orders: dict[str, tuple[str, str]] = {}
    while block := list(islice(records, _SPEAKER_SAMPLE)):
        newcomers = defaultdict(list)
        for pair, _, speaker in block:
            if not pair.source_language and speaker not in orders:
                newcomers[speaker].append(pair)
        for speaker, pairs in newcomers.items():
            is_first = reading.writes_first(speaker, pairs, reading.languages)
            orders[speaker] = (first, second) if is_first else (second, first)
        for record in block:
            if record.pair.source_language:
                yield record
            else:
                yield record._replace(pair=Pair(*orders[record.speaker], *record.pair[2:]))


def _in_language(records: Iterator[Record], language: str) -> Iterator[Record]:
    for record in records:
        pair = record.pair if record.pair.source_language == language else record.pair.reversed()
        if pair.source_language == language and pair.source.strip():
            yield Record(Pair(language, "", pair.source, ""), record.row)
