"""The web page, the API's documentation and their files."""

import json
from collections.abc import Iterator
from importlib.resources import files
from pathlib import PurePosixPath

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_PAGES = {"index.html": "/", "docs.html": "/docs"}
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    # The browser itself then refuses outside assets and any script that a message might carry.
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; object-src 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def routes(openapi: object) -> Iterator[Route]:
    yield _fixed("/openapi.json", json.dumps(openapi).encode(), "application/json")
    for file in (files("tureen.server") / "static").iterdir():
        if media_type := _MEDIA_TYPES.get(PurePosixPath(file.name).suffix):
            path = _PAGES.get(file.name, f"/static/{file.name}")
            yield _fixed(path, file.read_bytes(), media_type)


def _fixed(path: str, content: bytes, media_type: str) -> Route:
    async def send(request: Request) -> Response:
        return Response(content, headers=_HEADERS, media_type=media_type)

    return Route(path, send)
