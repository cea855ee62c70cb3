"""The OpenAPI document, built from the routes' own types and docstrings."""

import inspect
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import TypeAdapter
from starlette.responses import Response

from tureen import __version__
from tureen.server.api import Api, Endpoint

Json = dict[str, Any]

_DESCRIPTION = """Offline translation for live chat.

Every route takes its parameters as JSON, as a form or in the query string. A server with API keys \
wants one in the `Authorization` header, or as the parameter `api_key` or `auth_key`."""
_ERRORS = {
    "4XX": "400 bad parameters or too many characters, 403 wrong key, 404 not found, "
    "413 body too large, 429 queue full.",
    "5XX": "A fault of the server; never the result of bad input.",
}


def describe(apis: Sequence[Api]) -> Json:
    endpoints = [(api, endpoint) for api in apis for endpoint in api.endpoints]
    schemas, components = _schemas(endpoint for _, endpoint in endpoints)
    paths: dict[str, Json] = {}
    for api, endpoint in endpoints:
        for method in endpoint.methods:
            operation = _operation(api, endpoint, method, schemas, components)
            paths.setdefault(endpoint.path, {})[method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "Tureen", "version": __version__, "description": _DESCRIPTION},
        "tags": [{"name": api.name, "description": api.description} for api in apis],
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _schemas(endpoints: Iterable[Endpoint]) -> tuple[dict[Any, Json], Json]:
    """The schema of each type of parameters or reply, and the named schemas that they refer to."""
    kinds = dict.fromkeys(kind for each in endpoints for kind in (each.parameters, each.reply))
    schemas, named = TypeAdapter.json_schemas(
        [(kind, "validation", TypeAdapter(kind)) for kind in kinds if kind not in (None, Response)],
        ref_template="#/components/schemas/{model}",
    )
    return {kind: schema for (kind, _), schema in schemas.items()}, named["$defs"]


def _operation(
    api: Api, endpoint: Endpoint, method: str, schemas: dict[Any, Json], components: Json
) -> Json:
    summary, _, description = (inspect.getdoc(endpoint.handler) or "").partition("\n\n")
    success: Json = {"description": "Success."}
    if endpoint.reply is not Response:
        success["content"] = {"application/json": {"schema": schemas[endpoint.reply]}}
    error = {"type": "object", "properties": {api.error_field: {"type": "string"}}}
    operation: Json = {
        "tags": [api.name],
        "operationId": f"{api.name}_{endpoint.handler.__name__}_{method}".lower().replace(" ", "_"),
        "summary": summary,
        "description": description,
        "security": [] if endpoint.is_open else [{"key": []}, {}],
        "responses": {str(endpoint.status): success}
        | {
            status: {"description": text, "content": {"application/json": {"schema": error}}}
            for status, text in _ERRORS.items()
        },
    }
    if not endpoint.parameters:
        return operation
    schema = components[endpoint.parameters.__name__]
    if method == "POST":
        kind = "multipart/form-data" if "file" in schema["properties"] else "application/json"
        content = {kind: {"schema": schemas[endpoint.parameters]}}
        return operation | {"requestBody": {"required": True, "content": content}}
    parameters = [
        {
            "name": name,
            "in": "path" if f"{{{name}}}" in endpoint.path else "query",
            "required": name in schema.get("required", ()),
            "schema": field,
        }
        for name, field in schema["properties"].items()
    ]
    return operation | {"parameters": parameters}
