"""Offline, low-latency translation for live chat."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tureen.errors import InputError, LanguageError, ModelError, TureenError

if TYPE_CHECKING:
    from tureen.combination.combiner import combine, tune
    from tureen.decoding.fusion import Candidate, fuse
    from tureen.formats.nbest import Hypothesis
    from tureen.translation.conversation import Conversation
    from tureen.translation.translator import Translation, Translator

__version__ = "0.1.0"
__all__ = [
    "Candidate",
    "Conversation",
    "Hypothesis",
    "InputError",
    "LanguageError",
    "ModelError",
    "Translation",
    "Translator",
    "TureenError",
    "combine",
    "fuse",
    "tune",
]

# Imported on first use, so that `import tureen` and `tureen --help` are instant.
_HOMES = {
    "Candidate": "tureen.decoding.fusion",
    "Conversation": "tureen.translation.conversation",
    "Hypothesis": "tureen.formats.nbest",
    "Translation": "tureen.translation.translator",
    "Translator": "tureen.translation.translator",
    "combine": "tureen.combination.combiner",
    "fuse": "tureen.decoding.fusion",
    "tune": "tureen.combination.combiner",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tureen' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
