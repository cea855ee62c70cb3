"""Logging that cannot hold a user's text."""

import logging
import traceback
from typing import Any

logger = logging.getLogger("tureen")


class _Formatter(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        """Where an exception arose and its type. Its message could quote a request."""
        kind, _, trace = ei
        return "".join(traceback.format_tb(trace)) + kind.__name__


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("tureen: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logger.setLevel(logging.INFO)
    # It warns of a malformed upload by quoting it.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
