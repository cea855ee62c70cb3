"""Terms and whole replies whose translation the user has fixed."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Generic, Self, TypeVar

from tureen.errors import InputError
from tureen.text.languages import is_language, language_code
from tureen.text.normalization import plain_characters
from tureen.text.terms import TermFinder
from tureen.translation.engine import Engine

# An entry maps language codes to texts. Where the languages are not known, these are its keys.
SOURCE, TARGET = "source", "target"
_SAMPLE = 200  # entries that are enough to tell which column is in which language
_CLEAR = 4.0  # nats
_Index = TypeVar("_Index")


class _Entries(Generic[_Index]):
    """Pairs of texts, indexed for a direction when it is first used."""

    _single_terms = False

    def __init__(
        self,
        entries: Mapping[str, str] | Iterable[tuple[str, str]] = (),
        source: str | None = None,
        target: str | None = None,
    ) -> None:
        if (source is None) != (target is None):
            raise InputError("give both the source and the target language, or neither")
        keys = (language_code(source), language_code(target)) if source and target else None
        pairs = entries.items() if isinstance(entries, Mapping) else entries
        self._entries = [dict(zip(keys or (SOURCE, TARGET), pair, strict=True)) for pair in pairs]
        if not all(text.strip() for entry in self._entries for text in entry.values()):
            raise InputError("an entry has an empty source or target")
        self._indexes: dict[tuple[str, str], _Index] = {}

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """Read a TSV, CSV or TMX file."""
        from tureen.formats.entries import read_entries

        result = cls()
        for entry in read_entries(Path(path), is_language, single_terms=cls._single_terms):
            # Of two variants of a language, such as en-US and en-GB, the first counts.
            result._entries.append({language_code(k): v for k, v in reversed(entry.items())})
        return result

    def __len__(self) -> int:
        return len(self._entries)

    def index(self, source: str, target: str, engine: Engine) -> _Index:
        if (source, target) not in self._indexes:
            self._indexes[source, target] = self._index(self._pairs(source, target, engine))
        return self._indexes[source, target]

    def _index(self, pairs: list[tuple[str, str]]) -> _Index:
        raise NotImplementedError

    def _pairs(self, source: str, target: str, engine: Engine) -> list[tuple[str, str]]:
        named = [(e[source], e[target]) for e in self._entries if source in e and target in e]
        unnamed = [(e[SOURCE], e[TARGET]) for e in self._entries if SOURCE in e]
        if _is_reversed(unnamed, source, target, engine):
            unnamed = [(right, left) for left, right in unnamed]
        return named + unnamed


class Glossary(_Entries[TermFinder]):
    """Terms with their translations. A term that maps to itself is never translated.

    It serves both directions of its two languages.
    """

    _single_terms = True

    def _index(self, pairs: list[tuple[str, str]]) -> TermFinder:
        return TermFinder(pairs)


class Memory(_Entries[Mapping[str, str]]):
    """Approved translations of whole messages, lines or sentences."""

    def _index(self, pairs: list[tuple[str, str]]) -> Mapping[str, str]:
        return {plain_characters(text): known.strip() for text, known in reversed(pairs)}


def _is_reversed(pairs: list[tuple[str, str]], source: str, target: str, engine: Engine) -> bool:
    """Whether the first column is clearly in the target language and the second in the source."""
    pairs = [pair for pair in pairs if pair[0] != pair[1]][:_SAMPLE]
    leads = []
    for column in zip(*pairs, strict=True):
        scores = engine.language_scores(plain_characters(" ".join(text[:200] for text in column)))
        leads.append(scores[source] - scores[target] if {source, target} <= set(scores) else 0.0)
    return bool(leads) and leads[1] > 0 and leads[1] - leads[0] > _CLEAR
