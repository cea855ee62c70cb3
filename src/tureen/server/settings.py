"""What the operator decides about a server."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from tureen.errors import InputError


def default_database() -> Path:
    data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share"
    return Path(data) / "tureen" / "glossaries.sqlite3"


@dataclass(frozen=True, kw_only=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 5000
    workers: int = 1
    api_keys: tuple[str, ...] = field(default=(), repr=False)
    database: Path
    max_characters: int = 2_000_000  # in one request
    max_queue: int = 256  # requests that wait for a worker, in each lane
    access_log: bool = False

    def __post_init__(self) -> None:
        if not self.host.strip():
            raise InputError("--host is empty; 0.0.0.0 listens on every interface")
        if not 0 <= self.port <= 65535:
            raise InputError(f"--port must be 0 to 65535, got {self.port}")
        for flag, value, least in (
            ("--workers", self.workers, 1),
            ("--max-characters", self.max_characters, 1),
            ("--max-queue", self.max_queue, 0),
        ):
            if value < least:
                raise InputError(f"{flag} must be at least {least}, got {value}")

    @property
    def max_bytes(self) -> int:
        """The largest body: the most text in UTF-8, and room for the other parameters."""
        return 4 * self.max_characters + 2**20
