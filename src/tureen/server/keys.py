"""API keys: where the operator gives them, and where clients send them."""

import hmac
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from tureen.errors import InputError
from tureen.formats.files import read_lines

_KEY = re.compile(r"[!-~]+")  # what survives in a header


def checked_key(key: str, place: str) -> str:
    if not _KEY.fullmatch(key):
        raise InputError(f"{place}: a key is one word of ASCII letters, digits and punctuation")
    return key


def read_keys(path: Path) -> list[str]:
    """The keys of a file that has one on each line. `#` starts a comment."""
    lines = (re.sub(r"(?:^|\s)#.*", "", line).strip() for line in read_lines(path))
    keys = [checked_key(line, f"{path}:{n}") for n, line in enumerate(lines, 1) if line]
    if not keys:
        raise InputError(f"{path}: there are no keys")
    return keys


def offered_keys(headers: Mapping[str, str], fields: Mapping[str, object]) -> Iterator[str]:
    """The keys in a request, in the places of either protocol."""
    scheme, _, key = headers.get("authorization", "").partition(" ")
    if scheme.lower() in ("deepl-auth-key", "bearer"):
        yield key.strip()
    for name in ("api_key", "auth_key"):
        if fields.get(name):
            yield str(fields[name])


def is_known(key: str, keys: Collection[str]) -> bool:
    return key.isascii() and any(hmac.compare_digest(key, known) for known in keys)
