"""The way of a request: read, check the key, validate, handle, answer, count."""

import asyncio
import json
import time
from collections.abc import Awaitable
from functools import partial
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from tureen.errors import InputError
from tureen.server.api import Api, Call, Endpoint
from tureen.server.glossary_store import StorageError
from tureen.server.keys import is_known, offered_keys
from tureen.server.logs import logger
from tureen.server.openapi import describe
from tureen.server.parameters import read_fields, validate
from tureen.server.refusal import Refusal
from tureen.server.routes import conversation, deepl, glossaries, libretranslate, operations, pages
from tureen.server.service import Service

APIS = (libretranslate.api, deepl.api, glossaries.api, conversation.api, operations.api)
_CLIENT_GONE = 499  # nginx's convention; only metrics and the log ever see it


def create_app(service: Service) -> ASGIApp:
    routes = [
        Route(each.path, partial(_answer, service, api, each), methods=each.methods)
        for api in APIS
        for each in api.endpoints
    ]
    app = Starlette(
        routes=[*routes, *pages.routes(describe(APIS))],
        exception_handlers={HTTPException: partial(_no_route, service)},
    )
    app.router.redirect_slashes = False  # a redirect would repeat the query string
    shared = CORSMiddleware(
        app, ["*"], allow_methods=["GET", "POST"], allow_headers=["Authorization"]
    )

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        # As at DeepL, other sites' scripts may not call its routes: they hold the glossaries.
        await (app if _is_deepl(scope["path"]) else shared)(scope, receive, send)

    return dispatch


async def _answer(service: Service, api: Api, endpoint: Endpoint, request: Request) -> Response:
    start = time.perf_counter()
    try:
        response = await _handle(Call(service, request), api, endpoint)
    except (Exception, asyncio.CancelledError) as error:
        response = _error(api, _refusal(error))
    _record(service, request, endpoint.path, response, time.perf_counter() - start)
    return response


async def _handle(call: Call, api: Api, endpoint: Endpoint) -> Response:
    request, settings = call.request, call.service.settings
    fields = await read_fields(request, settings.max_bytes)
    if settings.api_keys and not endpoint.is_open:
        offered = list(offered_keys(request.headers, fields))
        if not offered:
            raise Refusal(api.status_without_key, "this server needs an API key")
        if not any(is_known(key, settings.api_keys) for key in offered):
            raise Refusal(403, "invalid API key")
    given = [validate(endpoint.parameters, fields)] if endpoint.parameters else []
    reply = await _while_connected(request, endpoint.handler(call, *given))
    return reply if isinstance(reply, Response) else _json(reply, endpoint.status)


async def _while_connected(request: Request, work: Awaitable[Any]) -> Any:
    """Give work up when its client has. Otherwise retries would pile up behind their originals."""

    async def disconnection() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working, watching = asyncio.ensure_future(work), asyncio.create_task(disconnection())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        watching.cancel()


def _refusal(error: BaseException) -> Refusal:
    match error:
        case Refusal():
            return error
        case InputError():
            return Refusal(400, str(error))
        case ClientDisconnect():
            return Refusal(_CLIENT_GONE, "the client has gone")
        case asyncio.CancelledError():
            return Refusal(503, "the server is shutting down")
        case StorageError():
            logger.error("%s", error)
            return Refusal(503, "the glossary database cannot be used; the server's log says why")
    logger.error("a request failed", exc_info=error)
    return Refusal(500, "the request failed; the server's log says where")


def _no_route(service: Service, request: Request, error: Any) -> Response:
    api = deepl.api if _is_deepl(request.scope["path"]) else libretranslate.api
    cause = "no such route" if error.status_code == 404 else "this route takes another method"
    response = _error(api, Refusal(error.status_code, f"{cause}; /docs lists the routes"))
    response.headers.update(error.headers or {})
    _record(service, request, "other", response, 0.0)
    return response


def _is_deepl(path: str) -> bool:
    return path.startswith(("/v2/", "/v3/"))


def _error(api: Api, refusal: Refusal) -> Response:
    response = _json({api.error_field: refusal.message}, refusal.status)
    if refusal.status in (429, 503):
        response.headers["Retry-After"] = "1"
    return response


def _json(reply: object, status: int) -> Response:
    # Half a surrogate pair, as JavaScript leaves when it cuts an emoji, goes back as its escape.
    body = json.dumps(reply, ensure_ascii=False).encode(errors="backslashreplace")
    return Response(body, status, {"Cache-Control": "no-store"}, "application/json")


def _record(
    service: Service, request: Request, route: str, response: Response, seconds: float
) -> None:
    service.metrics.answered(route, response.status_code, seconds)
    if service.settings.access_log:
        # The route's pattern, since a query string or an unknown path can hold a message or a key.
        client = request.client.host if request.client else "-"
        logger.info("%s %s %d %.1f ms", client, route, response.status_code, 1000 * seconds)
