"""Offline, low-latency translation for live chat."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tureen.errors import InputError, LanguageError, ModelError, TureenError

if TYPE_CHECKING:
    pass

__version__ = "0.1.0"
__all__ = ["InputError", "LanguageError", "ModelError", "TureenError"]

# Imported on first use, so that `import tureen` and `tureen --help` are instant.
_HOMES: dict[str, str] = {}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tureen' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
