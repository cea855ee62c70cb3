"""Reads corpora with a knowledge of languages: their names, and who in a chat writes which."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tureen.corpus.identification import identifier
from tureen.errors import InputError
from tureen.formats.corpora import open_corpus, whole_pairs
from tureen.formats.pairs import Pair
from tureen.formats.records import Reading
from tureen.text.languages import is_language, language_code

_ROLES = ("agent", "customer")
_SAMPLE_PAIRS = 200
_CLEAR_LEAD = 3.0  # nats a text


def reading_for(languages: Sequence[str]) -> Reading:
    """How to read a corpus in one language or two, whatever the file calls them."""
    if len(set(languages)) < len(languages):
        raise InputError(f"the two languages must differ, but both are {languages[0]}")
    return Reading(languages=languages, code_of=_code_of, writes_first=_writes_first)


def read_pairs(paths: Sequence[Path], languages: Sequence[str]) -> Iterator[Pair]:
    """As `read_corpus`, also for headings such as `German`, and chats with any speakers."""
    return whole_pairs(open_corpus(paths, reading_for(languages)).records)


def read_guide(paths: Sequence[Path], languages: Sequence[str]) -> Iterator[Pair]:
    """The pairs of some files, and their text without translations, in either language."""
    reading = replace(reading_for(languages), needs_targets=False)
    for path in paths:
        yield from (record.pair for record in open_corpus([path], reading).records)


def _code_of(label: str) -> str | None:
    return language_code(label) if is_language(label) else None


def _writes_first(speaker: str, pairs: Sequence[Pair], languages: Sequence[str]) -> bool:
    """By the language of the texts, and where that is unclear by BConTrasT's convention."""
    lead = 0.0
    if all(map(identifier().knows, languages)):
        sample = pairs[:_SAMPLE_PAIRS]
        sources = _preference([pair.source for pair in sample if pair.source], languages)
        lead = sources - _preference([pair.target for pair in sample if pair.target], languages)
    if abs(lead) > (_CLEAR_LEAD if speaker in _ROLES else 0):
        return lead > 0
    return Reading.writes_first(speaker, pairs, languages)


def _preference(texts: Sequence[str], languages: Sequence[str]) -> float:
    """How far the first language leads the second or, if it is alone, all the others."""
    if not texts:
        return 0.0
    first, *second = identifier().shortfalls(texts, languages).mean(0).tolist()
    # A text's own language trails the likeliest by little, and any other by much.
    return (second[0] if second else 2 * _CLEAR_LEAD) - first
