"""The errors that Tureen reports in one line. Anything else is a bug."""

from importlib.util import find_spec


class TureenError(Exception):
    """Something that the user can put right; the message says what."""


class InputError(TureenError, ValueError):
    """A file, text or setting that cannot be used."""


class LanguageError(InputError):
    """A language or direction that the model does not cover."""


class ModelError(TureenError):
    """A model that is missing, damaged or written by a later version."""


def require_extra(extra: str, *modules: str) -> None:
    """Raise an error with the install line unless all of an extra's `modules` are installed."""
    for module in modules:
        if find_spec(module) is None:
            raise TureenError(
                f"this needs {module}: run pip install '.[{extra}]' in Tureen's source folder"
            )
