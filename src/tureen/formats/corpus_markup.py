"""Reads corpora in markup: TMX, XLIFF 1.2 and 2.0, and WMT's XML and SGML."""

import re
from collections.abc import Iterable, Iterator
from html import unescape
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError, XMLPullParser
from xml.parsers.expat import ErrorString

from tureen.errors import InputError
from tureen.formats.records import BrokenRowError, Reading, Record
from tureen.formats.tmx import parse_tmx

_MAX_DEPTH = 100
_NATIVE_CODES = ("bpt", "ept", "it", "ph")  # these hold the original document's markup
_SGML_PART = re.compile(
    r"<doc\b(?P<doc>[^<>]*)>|<seg\b(?P<seg>[^<>]*)>(?P<text>.*?)(?:(?P<end></seg>)|\Z)", re.I | re.S
)
_SGML_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")


class Segment(NamedTuple):
    """One side of a pair, in a corpus that has a file for each language."""

    text: str
    line: int
    key: str = ""  # what the other side has to be called too, where segments have names


def tmx_records(lines: Iterable[str], name: str, reading: Reading) -> Iterator[Record]:
    labels: set[str] = set()
    for unit in parse_tmx(lines, name):
        labels.update(unit)
        pair = reading.side_by_side(unit)
        if pair.source or pair.target:
            yield Record(pair)
    _require_languages(labels, name, reading)


def xliff_records(lines: Iterable[str], name: str, reading: Reading) -> Iterator[Record]:
    """A pair for each unit of version 1.2, and for each segment of version 2."""
    translated = None
    for unit, parents in _elements(lines, name, "xliff", ("trans-unit", "unit")):
        labels = {key: value for parent in parents for key, value in parent.items()}
        source = labels.get("source-language") or labels.get("srcLang") or reading.languages[0]
        others = (other for other in reading.languages if other != reading.language(source))
        target = labels.get("target-language") or labels.get("trgLang") or next(others, "")
        for segment in unit.findall("{*}segment") if _tag(unit) == "unit" else [unit]:
            texts = _text(segment.find("{*}source")), _text(segment.find("{*}target"))
            translated = translated or bool(texts[1])
            place = f"{name}: unit {unit.get('id', '')[:40]!r}"
            try:
                yield Record(reading.labelled(source, target, texts, place))
            except BrokenRowError as error:
                reading.on_broken(error, texts[0])
    if translated is False and reading.wants_pairs:
        raise InputError(f"{name}: none of its units has a translation")


def wmt_records(lines: Iterable[str], name: str, reading: Reading) -> Iterator[Record]:
    """Each source with its first reference, or failing that with the first system's output."""
    labels: set[str] = set()
    for document, _ in _elements(lines, name, "dataset", ("doc",)):
        versions: dict[str, dict[str, str]] = {}
        for part in (p for tag in ("src", "ref", "hyp") for p in document.findall("{*}" + tag)):
            label = (part.get("lang") or part.get("language") or "").lower()
            segments = enumerate(part.findall(".//{*}seg"), 1)
            versions.setdefault(label, {s.get("id", str(n)): _text(s) for n, s in segments})
        labels.update(versions)
        wanted = {k: v for k, v in versions.items() if reading.language(k) in reading.languages}
        for key in dict.fromkeys(key for texts in wanted.values() for key in texts):
            if all(key in texts for texts in wanted.values()):
                yield Record(reading.side_by_side({k: texts[key] for k, texts in wanted.items()}))
            else:
                place = f"{name}: document {document.get('id')!r}"
                error = BrokenRowError(f"{place}: segment {key} is in only one language")
                reading.on_broken(error, next(v[key] for v in wanted.values() if key in v))
    _require_languages(labels, name, reading)


def sgml_segments(lines: Iterable[str], name: str) -> Iterator[Segment]:
    """The segments of a WMT test set; of several references, the first.

    These files are not XML: they have bare ampersands and attributes without quotation marks.
    """
    document = ""
    seen: set[str] = set()
    is_repeat = False
    for number, line in _sgml_lines(lines):
        for part in _SGML_PART.finditer(line):
            if part["doc"] is not None:
                document = _attribute(part["doc"], "docid")
                is_repeat = document in seen
                seen.add(document)
            elif not part["end"] or "<seg " in part["text"].lower():
                raise InputError(f"{name}:{number}: a <seg> is never closed")
            elif not is_repeat:
                text = _SGML_ENTITY.sub(lambda entity: unescape(entity[0]), part["text"])
                key = f"segment {_attribute(part['seg'], 'id')} of {document}"
                yield Segment(text.strip(), number, key)


def _sgml_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Numbered lines, with those of a segment that runs over several joined."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        parts = [line]
        if line.lower().rfind("<seg") > line.lower().rfind("</seg>"):
            for _, more in numbered:
                parts.append(more)
                if "seg>" in more.lower() or "<seg" in more.lower():
                    break
        yield number, "".join(parts)


def _attribute(attributes: str, name: str) -> str:
    found = re.search(rf"""\b{name}\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""", attributes, re.I)
    return found[found.lastindex or 0] if found else ""


def _require_languages(labels: set[str], name: str, reading: Reading) -> None:
    found = {reading.language(label) for label in labels}
    missing = [language for language in reading.languages if language not in found]
    if labels and missing and (reading.wants_pairs or len(missing) == len(reading.languages)):
        raise InputError(
            f"{name}: has no text in {missing[0]}, only in {', '.join(sorted(labels)[:12])}"
        )


def _elements(
    lines: Iterable[str], name: str, root: str, tags: tuple[str, ...]
) -> Iterator[tuple[Element, list[Element]]]:
    """Each element with one of `tags`, and its ancestors; it is forgotten afterwards."""
    parser: Any = XMLPullParser(["start", "end"])
    path: list[Element] = []
    blank_lines = 0  # XML allows none before its declaration
    try:
        for number, line in enumerate(lines, 1):
            if "<!ENTITY" in line:
                raise InputError(f"{name}:{number}: entity definitions are not allowed")
            if number == blank_lines + 1 and not (line := line.lstrip()):
                blank_lines += 1
            parser.feed(line)
            for event, element in parser.read_events():
                if len(path) > _MAX_DEPTH:
                    raise InputError(f"{name}:{number}: the elements are nested too deeply")
                if not path and _tag(element) != root:
                    raise InputError(f"{name}: its root element is <{_tag(element)}>, not <{root}>")
                if event == "start":
                    path.append(element)
                elif _tag(path.pop()) in tags and path:
                    yield element, path
                    path[-1].remove(element)
        parser.close()
    except ParseError as error:
        place = f"{name}:{error.position[0] + blank_lines}"
        raise InputError(f"{place}: not well-formed XML: {ErrorString(error.code)}") from None


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _text(element: Element | None) -> str:
    """An element's text without inline markup."""
    return "" if element is None else "".join(_text_parts(element)).strip()


def _text_parts(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if _tag(child) not in _NATIVE_CODES:
            yield from _text_parts(child)
        yield child.tail or ""
