"""Reads TMX translation memories."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser
from xml.parsers.expat import ErrorString

from tureen.errors import InputError
from tureen.formats.files import display_name, read_lines

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_CODES = ("bpt", "ept", "it", "ph", "ut")  # these hold the original document's markup


def read_tmx(path: Path | None, *, keep_codes: bool = False) -> Iterator[dict[str, str]]:
    """Yield each unit as a map from its language tags, in lower case, to its texts.

    Inline markup and placeholders are left out unless `keep_codes` is set.
    """
    return parse_tmx(read_lines(path, keep_ends=True), display_name(path), keep_codes=keep_codes)


def parse_tmx(
    lines: Iterable[str], name: str, *, keep_codes: bool = False
) -> Iterator[dict[str, str]]:
    """As `read_tmx`, for lines with their ends."""
    parents: list[Element] = []
    try:
        for event, element in _events(lines, name):
            if event == "start":
                if not parents and _tag(element) != "tmx":
                    raise InputError(f"{name}: not TMX: its root element is <{_tag(element)}>")
                if len(parents) > 100:
                    raise InputError(f"{name}: the elements are nested too deeply")
                parents.append(element)
                continue
            parents.pop()
            if _tag(element) == "tu":
                yield _unit(element, keep_codes)
                parents[-1].remove(element)
    except ParseError as error:
        line, cause = error.position[0], ErrorString(error.code)
        raise InputError(f"{name}:{line}: not well-formed XML: {cause}") from None


def _events(lines: Iterable[str], name: str) -> Iterator[Any]:
    parser: Any = XMLPullParser(["start", "end"])
    started = False
    for number, line in enumerate(lines, 1):
        if "<!ENTITY" in line:
            raise InputError(f"{name}:{number}: entity definitions are not allowed in TMX")
        if line := line if started else line.lstrip():
            started = True
            parser.feed(line)
            yield from parser.read_events()
    parser.close()
    yield from parser.read_events()


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _unit(unit: Element, keep_codes: bool) -> dict[str, str]:
    texts: dict[str, str] = {}
    for variant in unit:
        language = variant.get(_XML_LANG) or variant.get("lang")
        for segment in variant:
            if language and _tag(segment) == "seg" and (text := _text(segment, keep_codes).strip()):
                texts.setdefault(language.strip().lower(), text)
    return texts


def _text(element: Element, keep_codes: bool) -> str:
    parts = [element.text or ""]
    for child in element:
        if keep_codes or _tag(child) not in _CODES:
            parts.append(_text(child, keep_codes))
        parts.append(child.tail or "")
    return "".join(parts)
