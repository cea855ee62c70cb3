"""Describes routes once, for both the server and its OpenAPI document."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, get_type_hints

from pydantic import BaseModel
from starlette.requests import Request

from tureen.server.service import Service

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])


class Call(NamedTuple):
    service: Service
    request: Request


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """The handler takes a `Call` and, if it has parameters, their model under the name `given`."""

    methods: tuple[str, ...]
    path: str
    handler: Callable[..., Awaitable[Any]]
    parameters: type[BaseModel] | None
    reply: Any  # a type that becomes JSON, or `Response`
    status: int
    is_open: bool  # whether it needs no key


@dataclass(frozen=True, kw_only=True)
class Api:
    """A family of routes that report errors in the same way."""

    name: str
    description: str
    error_field: str = "error"
    status_without_key: int = 403
    endpoints: list[Endpoint] = field(default_factory=list)

    def route(
        self, methods: str, path: str, *, status: int = 200, is_open: bool = False
    ) -> Callable[[Handler], Handler]:
        def add(handler: Handler) -> Handler:
            hints = get_type_hints(handler)
            endpoint = Endpoint(
                methods=tuple(methods.split()),
                path=path,
                handler=handler,
                parameters=hints.get("given"),
                reply=hints["return"],
                status=status,
                is_open=is_open,
            )
            self.endpoints.append(endpoint)
            return handler

        return add
