"""Routes for load balancers and monitoring."""

from typing import Literal

from prometheus_client import generate_latest
from starlette.responses import Response
from typing_extensions import TypedDict

from tureen.server.api import Api, Call

api = Api(name="Operations", description="For load balancers and monitoring.")


class Health(TypedDict):
    status: Literal["ok"]


@api.route("GET", "/health", is_open=True)
async def health(call: Call) -> Health:
    """Answer once the models are loaded, however long the queue is."""
    return {"status": "ok"}


@api.route("GET", "/metrics", is_open=True)
async def metrics(call: Call) -> Response:
    """Give counts and timings in Prometheus's text format."""
    text = generate_latest(call.service.metrics.registry)
    return Response(text, media_type="text/plain; version=0.0.4")
