"""Text in which each stretch that must not be translated has shrunk to one character.

A line uses four markers, matched to its spans by order. A single sentence uses slots instead,
a different private-use character for each span, because translation reorders them.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

KEEP = "\ufffc"  # plays the part of a word: a link, a code, a glossary term
ASIDE = "\ufffa"  # stands beside the words: an emoji, an image
OPEN = "\ufff9"  # begins a formatted phrase
CLOSE = "\ufffb"  # ends one
MARKERS = OPEN + ASIDE + CLOSE + KEEP
MARKER = re.compile(f"[{MARKERS}]")

SLOTS = "\U000f0000-\U000fffff"  # as a character range
SLOT = re.compile(f"[{SLOTS}]")
LETTER = re.compile(r"[^\W\d_]")

# What we use ourselves, and halves of surrogate pairs, which no tokeniser accepts.
_RESERVED = re.compile(f"[{MARKERS}{SLOTS}\ud800-\udfff]")
_NO_ESCAPES: Mapping[int, str] = {}


def slot(index: int) -> str:
    return chr(0xF0000 + index)


def has_words(text: str) -> bool:
    return LETTER.search(text) is not None


class Span(NamedTuple):
    """A stretch of text to hide, and what to write in its place if not the stretch itself."""

    start: int
    end: int
    marker: str = KEEP
    replacement: str | None = None


class Hidden(NamedTuple):
    """What a marker stands for. Only a glossary makes the two differ."""

    original: str
    output: str


class Masked(NamedTuple):
    """A text with markers, and what each marker in turn stands for."""

    text: str
    hidden: tuple[Hidden, ...] = ()
    escapes: Mapping[int, str] = _NO_ESCAPES  # how the output spells characters such as `<`

    @classmethod
    def of(cls, text: str) -> "Masked":
        if text.isascii():
            return cls(text)
        hidden = tuple(Hidden(found, found) for found in _RESERVED.findall(text))
        return cls(_RESERVED.sub(KEEP, text), hidden)

    def hide(self, spans: Iterable[Span]) -> "Masked":
        """Shrink spans, which come in order and do not overlap, along with markers inside them."""
        parts: list[str] = []
        hidden: list[Hidden] = []
        used = position = 0
        for start, end, marker, replacement in spans:
            before, inside = self.text[position:start], self.text[start:end]
            first = used + len(MARKER.findall(before))
            hidden += self.hidden[used:first]
            used = first + len(MARKER.findall(inside))
            span = Masked(inside, self.hidden[first:used], self.escapes)
            output = span.restore() if replacement is None else replacement.translate(self.escapes)
            hidden.append(Hidden(span.original(), output))
            parts += [before, marker]
            position = end
        if not parts:
            return self
        text = "".join(parts) + self.text[position:]
        return Masked(text, (*hidden, *self.hidden[used:]), self.escapes)

    def cut(self, pieces: Iterable[str]) -> Iterator["Masked"]:
        """Share out the hidden spans among pieces that add up to the text."""
        used = 0
        for piece in pieces:
            count = len(MARKER.findall(piece)) if self.hidden else 0
            yield Masked(piece, self.hidden[used : used + count], self.escapes)
            used += count

    def original(self) -> str:
        """The text before it was masked."""
        return self._filled(hidden.original for hidden in self.hidden)

    def restore(self) -> str:
        """The output if no word is translated."""
        return self._filled(hidden.output for hidden in self.hidden)

    def _filled(self, fillings: Iterator[str]) -> str:
        text = self.text.translate(self.escapes) if self.escapes else self.text
        return MARKER.sub(lambda _: next(fillings), text) if self.hidden else text
