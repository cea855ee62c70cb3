"""Prometheus metrics. Labels come from fixed sets, never from what a client sent."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from tureen.server.lanes import Lane
from tureen.translation.translator import Translation

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 300)
_CONFIDENCES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self._requests = Counter(
            "tureen_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "tureen_request_duration_seconds",
            "Time from a request's arrival to its answer.",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._characters = Counter(
            "tureen_characters", "Characters translated.", ["source", "target"], registry=registry
        )
        self._confidence = Histogram(
            "tureen_confidence", "Confidence of each text.", buckets=_CONFIDENCES, registry=registry
        )
        self._waiting = Gauge(
            "tureen_queue_length", "Requests that wait for a worker.", ["lane"], registry=registry
        )
        self._busy = Gauge(
            "tureen_busy_workers", "Workers that are translating.", ["lane"], registry=registry
        )
        self.characters = 0

    def watch(self, name: str, lane: Lane) -> None:
        self._waiting.labels(name).set_function(lambda: lane.waiting)
        self._busy.labels(name).set_function(lambda: lane.busy)

    def answered(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def translated(self, text: str, result: Translation) -> None:
        self.characters += len(text)
        self._characters.labels(result.source, result.target).inc(len(text))
        self._confidence.observe(result.confidence)
