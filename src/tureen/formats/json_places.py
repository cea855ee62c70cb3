"""Finds objects in JSON or JSON Lines together with their places, so they can be edited there."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from tureen.errors import InputError

_SPACE = re.compile(r"[ \t\r\n]*")
_MAX_DEPTH = 5
_decode = json.JSONDecoder().raw_decode


class Member(NamedTuple):
    """Offsets of the space before a key, of the key, and of its value."""

    gap: int
    key: int
    key_end: int
    start: int
    end: int


Members = dict[str, Member]


class Found(NamedTuple):
    parent: int  # the offset of the list or object that holds it; -1 at the top
    line: int
    fields: Mapping[str, Any]
    members: Members


def walk_objects(
    text: str, name: str, wanted: Callable[[Mapping[str, Any]], bool]
) -> Iterator[Found]:
    """Yield the outermost objects that are wanted, in order."""
    line, counted = 1, 0

    def visit(value: Any, start: int, parent: int, depth: int) -> Iterator[Found]:
        nonlocal line, counted
        if isinstance(value, dict) and wanted(value):
            line, counted = line + text.count("\n", counted, start), start
            yield Found(parent, line, value, {key: m for key, _, m in _children(text, start)})
        elif isinstance(value, dict | list) and depth < _MAX_DEPTH:
            for _, child, member in _children(text, start):
                yield from visit(child, member.start, start, depth + 1)

    position = _skip(text, 0)
    while position < len(text):
        try:
            value, end = _decode(text, position)
        except json.JSONDecodeError as error:
            raise InputError(f"{name}:{error.lineno}: not valid JSON: {error.msg}") from None
        except (RecursionError, ValueError):
            raise InputError(
                f"{name}: the JSON is nested too deeply or has a huge number"
            ) from None
        yield from visit(value, position, -1, 0)
        position = _skip(text, end)


def _skip(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _children(text: str, start: int) -> Iterator[tuple[str, Any, Member]]:
    """The keys, values and places inside the valid list or object at `start`."""
    gap = start + 1
    while text[first := _skip(text, gap)] not in "]}":
        key, key_end, value_start = "", first, first
        if text[start] == "{":
            key, key_end = _decode(text, first)
            value_start = _skip(text, _skip(text, key_end) + 1)
        value, end = _decode(text, value_start)
        yield key, value, Member(gap, first, key_end, value_start, end)
        gap = _skip(text, end)
        gap += text[gap] == ","
