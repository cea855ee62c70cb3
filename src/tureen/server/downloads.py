"""Translated files, held in memory until their owners have had time to fetch them."""

import asyncio
import secrets
from typing import NamedTuple

from tureen.server.refusal import Refusal

KEEP_SECONDS = 30 * 60
_MAX_FILES = 1000
_MAX_BYTES = 128 * 2**20


class Download(NamedTuple):
    name: str
    content: bytes


class Downloads:
    """When it is full, the oldest files go early."""

    def __init__(self) -> None:
        self._files: dict[str, Download] = {}

    def add(self, download: Download) -> str:
        """Keep a file, and return the unguessable id under which it is kept."""
        while self._files and (len(self._files) >= _MAX_FILES or self._size() > _MAX_BYTES):
            del self._files[next(iter(self._files))]
        id = secrets.token_urlsafe(16)
        self._files[id] = download
        asyncio.get_running_loop().call_later(KEEP_SECONDS, self._files.pop, id, None)
        return id

    def get(self, id: str) -> Download:
        if id not in self._files:
            raise Refusal(404, f"no such file; one is kept for {KEEP_SECONDS // 60} minutes")
        return self._files[id]

    def _size(self) -> int:
        return sum(len(download.content) for download in self._files.values())
