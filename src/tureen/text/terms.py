"""Finds a glossary's terms in a line, in time that does not depend on the glossary's size."""

import re
from collections.abc import Iterable, Iterator

from tureen.text.masking import KEEP, Span
from tureen.text.normalization import plain_characters

# Scripts without spaces have a token for each character.
_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])[\w\u0300-\u036f])+|\S")
_LONGEST_ACRONYM = 4
_SENTENCE_START = re.compile(r"(?:^|[.!?]\s)\W*$")


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(plain_characters(token) for token in _TOKEN.findall(text))


def _folded(tokens: Iterable[str]) -> tuple[str, ...]:
    return tuple(token.casefold() for token in tokens)


class TermFinder:
    """Matches whole words, the longest term first.

    Case is ignored, except that an acronym (`IT`) and a capitalised term that stays as it is
    (`Apple`) do not match the ordinary lower-case word.
    """

    def __init__(self, entries: Iterable[tuple[str, str]]) -> None:
        self._entries: dict[tuple[str, ...], list[tuple[str, str]]] = {}
        self._lengths: dict[str, set[int]] = {}
        for term, translation in entries:
            if key := _folded(_tokens(term)):
                self._entries.setdefault(key, []).append((term, translation))
                self._lengths.setdefault(key[0], set()).add(len(key))

    def find(self, text: str) -> Iterator[Span]:
        tokens = list(_TOKEN.finditer(text))
        keys = _folded(plain_characters(token[0]) for token in tokens)
        position = 0
        for index, key in enumerate(keys):
            if key not in self._lengths or tokens[index].start() < position:
                continue
            for length in sorted(self._lengths[key], reverse=True):
                entries = self._entries.get(keys[index : index + length])
                if entries and index + length <= len(tokens):
                    start, end = tokens[index].start(), tokens[index + length - 1].end()
                    if span := _span(text, start, end, entries):
                        yield span
                        position = end
                        break


def _span(text: str, start: int, end: int, entries: list[tuple[str, str]]) -> Span | None:
    found = plain_characters(text[start:end])
    term, translation = next((entry for entry in entries if entry[0] == found), entries[0])
    stays = term == translation
    if term.isupper() and not found.isupper() and (stays or len(term) <= _LONGEST_ACRONYM):
        return None
    if stays:
        is_ordinary_word = found.islower() and term.istitle() and term.isalpha()
        return None if is_ordinary_word else Span(start, end, KEEP)
    starts_sentence = _SENTENCE_START.search(text[max(start - 8, 0) : start])
    if found.isupper() and not term.isupper() and len(found) > 1:
        translation = translation.upper()
    elif found[0].isupper() and starts_sentence and translation.split(" ")[0].islower():
        translation = translation[0].upper() + translation[1:]
    return Span(start, end, KEEP, translation)


def merge_spans(terms: Iterable[Span], others: Iterable[Span]) -> Iterator[Span]:
    """Both kinds in order. A term gives way to a link or code unless it covers all of it."""
    last: Span | None = None
    for span in sorted([*terms, *others], key=lambda span: (span.start, -span.end)):
        if last is None or span.start >= last.end:
            if last:
                yield last
            last = span
        elif span.end > last.end:
            last = Span(last.start, span.end, KEEP)
    if last:
        yield last
