"""Fills dataclasses from parsed JSON or TOML, so that each setting is described once."""

import dataclasses
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from tureen.errors import InputError

T = TypeVar("T")

_KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    dict: "a table",
    list: "a list",
}


def parse(kind: type[T], data: object, place: str) -> T:
    """Build a dataclass from a table. `place` names the table in errors."""
    table = _expect(dict, data, place)
    fields = {field.name: field for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    for key in table:
        if key not in fields:
            raise InputError(f"{place}: unknown key {key!r}{suggestion(key, list(fields))}")
    for name, field in fields.items():
        if name not in table and field.default is field.default_factory is dataclasses.MISSING:
            raise InputError(f"{place}: {name!r} is missing")
    hints = get_type_hints(kind)
    values = {key: _value(hints[key], value, f"{place}: {key}") for key, value in table.items()}
    try:
        return kind(**values)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def suggestion(word: str, known: list[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or all of them."""
    from difflib import get_close_matches

    if close := get_close_matches(word, known, n=1):
        return f"; did you mean {close[0]!r}?"
    return f"; expected one of {', '.join(known)}" if known else ""


def require_positive(settings: object, *names: str) -> None:
    for name in names:
        if not getattr(settings, name) > 0:
            raise InputError(f"{name} must be more than 0, got {getattr(settings, name)}")


def require_share(settings: object, *names: str) -> None:
    for name in names:
        if not 0 <= getattr(settings, name) <= 1:
            raise InputError(f"{name} must be from 0 to 1, got {getattr(settings, name)}")


def require_choice(settings: object, name: str, *choices: str) -> None:
    if (value := getattr(settings, name)) not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, got {value!r}")


def _value(hint: Any, data: object, place: str) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is UnionType:  # only `X | None` occurs
        (hint,) = (argument for argument in arguments if argument is not NoneType)
        return None if data is None else _value(hint, data, place)
    if origin is tuple:
        return tuple(_value(arguments[0], item, place) for item in _expect(list, data, place))
    if origin is dict:
        items = _expect(dict, data, place).items()
        return {key: _value(arguments[1], item, f"{place}: {key}") for key, item in items}
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return parse(hint, data, place)
    if hint is float and type(data) is int:
        return float(data)
    return _expect(hint, data, place)


def _expect(kind: type[T], data: object, place: str) -> T:
    if type(data) is not kind:
        raise InputError(f"{place}: expected {_KINDS[kind]}, found {data!r:.60}")
    return data
