"""Reads a request's parameters from wherever clients put them, and checks them.

Real clients send JSON, forms, multipart forms, query strings on a POST and forms on a GET, so
every route takes all of these.
"""

import asyncio
import json
from collections.abc import AsyncGenerator, Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    WithJsonSchema,
)
from starlette.datastructures import Headers
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from tureen.errors import InputError
from tureen.server.refusal import Refusal
from tureen.text.languages import language_code

MAX_TEXTS = 1000
_MAX_FIELDS = MAX_TEXTS + 100
_BODY_SECONDS = 120
_DRAIN_SECONDS = 1
_SMALL_BYTES = 2**16  # quicker to parse than to hand to a thread

Model = TypeVar("Model", bound=BaseModel)


class Upload(NamedTuple):
    name: str
    content: bytes


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _code(language: str) -> str:
    if not language.isascii() or not (code := language_code(language)).isalpha():
        raise ValueError("should be a language code")
    return code


def _upload(value: object) -> Upload:
    if not isinstance(value, Upload):
        raise ValueError("should be one file in a multipart form")
    return value


Texts = Annotated[list[str], Field(max_length=MAX_TEXTS, fail_fast=True)]
OneOrMore = BeforeValidator(_as_list)  # a form cannot tell one text from a list of one
Language = Annotated[str, Field(max_length=40), AfterValidator(_code)]
File = Annotated[
    Any, AfterValidator(_upload), WithJsonSchema({"type": "string", "format": "binary"})
]


def unless_auto(language: str | None) -> str | None:
    return None if language == "auto" else language


async def read_fields(request: Request, max_bytes: int) -> dict[str, Any]:
    """The parameters of the query string, the body and the path; later ones win."""
    body = await _read_body(request, max_bytes)
    kind = request.headers.get("content-type", "").lower()
    query = request.scope["query_string"]
    if kind.startswith("multipart/") and body:
        fields = _parse(query, b"", "") | await _multipart(request.headers, body)
    elif len(query) + len(body) <= _SMALL_BYTES:
        fields = _parse(query, body, kind)
    else:
        fields = await asyncio.to_thread(_parse, query, body, kind)
    return fields | request.path_params


def validate(model: type[Model], fields: Mapping[str, Any]) -> Model:
    """Null, and an empty optional parameter, count as left out. Unknown ones are ignored."""
    given = {
        name: value
        for name, field in model.model_fields.items()
        if (value := fields.get(name)) is not None and (value != "" or field.is_required())
    }
    try:
        return model.model_validate(given)
    except ValidationError as error:
        # A union fails once for each of its types; the most telling failure got furthest.
        first = error.errors()[0]["loc"][0]
        problem = max(
            (each for each in error.errors() if each["loc"][0] == first),
            key=lambda each: (len(each["loc"]), not each["type"].endswith("_type")),
        )
        steps = [f"[{s}]" if isinstance(s, int) else f".{s[:40]}" for s in problem["loc"][1:]]
        place = str(first) + "".join(s for s in steps if s not in (".str", ".list[str]"))
        if problem["type"] == "missing":
            raise InputError(f"the parameter {place} is missing") from None
        message = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"{place}: {message[0].lower()}{message[1:]}") from None


async def _read_body(request: Request, max_bytes: int) -> bytes:
    body = bytearray()
    chunks = request.stream()
    if int(request.headers.get("content-length", 0)) <= max_bytes:
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                async for chunk in chunks:
                    body += chunk
                    if len(body) > max_bytes:
                        break
                else:
                    return bytes(body)
        except TimeoutError:
            raise Refusal(408, f"the body did not arrive in {_BODY_SECONDS} seconds") from None
    if request.headers.get("connection", "").lower() == "close" and "expect" not in request.headers:
        # Closing on a client that is still sending would show it a broken pipe, not the reason.
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_SECONDS):
                async for _ in chunks:
                    pass
    raise Refusal(413, f"the body is larger than the limit of {max_bytes} bytes")


def _parse(query: bytes, body: bytes, kind: str) -> dict[str, Any]:
    # `curl -d` calls JSON a form unless it is told otherwise.
    is_json = "json" in kind or body[:100].lstrip().startswith(b"{")
    return _form(query) | (_json(body) if is_json and body.strip() else _form(body))


def _json(body: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(body)
    except json.JSONDecodeError as error:
        raise InputError(f"the body is not valid JSON: {error}") from None
    except UnicodeDecodeError:
        raise InputError("the body is not valid UTF-8") from None
    except (ValueError, RecursionError):
        raise InputError("the JSON is nested too deeply or has too long a number") from None
    if not isinstance(fields, dict):
        raise InputError("the JSON must be an object")
    return fields


def _form(data: bytes) -> dict[str, Any]:
    try:
        text = data.decode("utf-8-sig")
        pairs = parse_qsl(text, True, errors="strict", max_num_fields=_MAX_FIELDS)
    except UnicodeDecodeError:
        raise InputError("the parameters are not valid UTF-8") from None
    except ValueError:
        raise InputError(f"there are too many parameters; the limit is {MAX_TEXTS} texts") from None
    return _grouped(pairs)


class _InMemoryParser(MultiPartParser):
    spool_max_size = 0  # never spill


async def _multipart(headers: Headers, body: bytes) -> dict[str, Any]:
    async def chunks() -> AsyncGenerator[bytes, None]:
        for start in range(0, len(body), _SMALL_BYTES):
            yield body[start : start + _SMALL_BYTES]
            await asyncio.sleep(0)

    parser = _InMemoryParser(
        headers, chunks(), max_files=1, max_fields=_MAX_FIELDS, max_part_size=len(body)
    )
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        raise InputError(f"the multipart form cannot be read: {error}") from None
    pairs = [
        (name, part if isinstance(part, str) else Upload(part.filename or "", part.file.read()))
        for name, part in form.multi_items()
    ]
    await form.close()
    return _grouped(pairs)


def _grouped(pairs: Iterable[tuple[str, object]]) -> dict[str, Any]:
    """A repeated field becomes a list."""
    groups: dict[str, list[object]] = {}
    for name, value in pairs:
        groups.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in groups.items()}
