"""Terms and whole replies whose translation the user has fixed."""

from collections.abc import Iterable, Mapping


class Glossary:
    """Terms with their translations. A term that maps to itself is never translated."""

    def __init__(
        self,
        entries: Mapping[str, str] | Iterable[tuple[str, str]],
        source: str | None = None,
        target: str | None = None,
    ) -> None:
        self.entries = dict(entries)
