"""Cuts a message into sentences to translate and finished text, which add up to the whole."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from tureen.text.languages import uses_latin_script
from tureen.text.markdown import hide_emphasis, hide_links, split_lines
from tureen.text.masking import ASIDE, CLOSE, KEEP, OPEN, Masked, Span, has_words
from tureen.text.normalization import plain_characters, repair_encoding
from tureen.text.phrases import MAX_TAGS
from tureen.text.sentences import halve, split_sentences
from tureen.text.spans import find_spans, may_have_spans
from tureen.text.terms import TermFinder, merge_spans
from tureen.translation.engine import Engine
from tureen.translation.sentence import Sentence

Format = Literal["text", "html"]

_SPACES = " \t\n\r\v\f\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"
_INVISIBLE = "".join(map(chr, range(0x2000, 0x200C))) + "\u2060\ufeff"
_EDGE = _SPACES + _INVISIBLE + ASIDE + OPEN + CLOSE + "|"
_WORDLESS_PAIR = re.compile(rf"{OPEN}(?:(?![{OPEN}{CLOSE}])[\W\d_])*+{CLOSE}")
_LONE_LETTER = re.compile(r"[\W\d_]*+[A-Za-z][\W\d_]*+")  # an option, a size: B, 3x
_BRACKETED = re.compile(r"(?=\(|[^(]*+$)\(?+(\w[^()]*+(?<! ))(?:\)[.!?]?)?")
_NESTING = 4
_WORD = "[A-ZÄÖÜa-zäöü][a-zäöüß']{0,40}+"
_ONLY_WORDS = re.compile(rf"{_WORD}(?:[,.?!]? {_WORD}|,? \d{{1,4}}(?= [^\W\d])){{0,60}}+[,.?!]?")


def _is_only_words(message: str) -> bool:
    return bool(_ONLY_WORDS.fullmatch(message)) and not may_have_spans(message) and len(message) > 2


def split_runs(text: str, format: Format) -> Iterator[str | Masked]:
    """Layout as finished text, and each line or run of HTML with its markup hidden."""
    if format == "html":
        from tureen.text.html import split_html

        return split_html(text)
    return (run if isinstance(run, str) else hide_links(run) for run in split_lines(text))


@dataclass(frozen=True, kw_only=True)
class Splitter:
    """Splits messages for one direction."""

    engine: Engine
    source: str
    format: Format
    terms: TermFinder | None = None
    memory: Mapping[str, str] | None = None

    def split(self, message: str) -> Iterator[str | Sentence]:
        is_plain = self.format == "text" and not self.terms and not self.memory
        if is_plain and _is_only_words(message):
            # Most turns have no layout and no span; this only spares looking for them.
            for text in split_sentences(message, self.source):
                yield Sentence(Masked(text.rstrip()), self.engine, self.source)
                yield " " if text.endswith(" ") else ""
            return
        if self.format == "text" and (known := self._remembered(Masked.of(message))) is not None:
            yield known
            return
        for run in split_runs(message, self.format):
            if isinstance(run, str):
                yield run
            elif (known := self._remembered(run)) is not None:
                yield known
            else:
                line = self._protect(run)
                for piece in line.cut(split_sentences(line.text, self.source)):
                    yield from self._sentence(piece)

    def _protect(self, line: Masked) -> Masked:
        if not line.hidden and not line.text.isascii():
            repaired = Masked.of(repair_encoding(line.text))
            line = Masked(repaired.text, repaired.hidden, line.escapes)
        spans = find_spans(line.text, other_scripts=uses_latin_script(self.source))
        line = line.hide(merge_spans(self.terms.find(line.text), spans) if self.terms else spans)
        if self.format == "text":
            line = hide_emphasis(line)
        for _ in range(_NESTING if OPEN in line.text else 0):
            line = line.hide(
                Span(*pair.span(), KEEP if pair[0].strip(_EDGE) else ASIDE)
                for pair in _WORDLESS_PAIR.finditer(line.text)
            )
        return line

    def _sentence(self, piece: Masked) -> Iterator[str | Sentence]:
        text = piece.text
        if not has_words(text) or _LONE_LETTER.fullmatch(text):
            yield piece.restore()
        elif piece.hidden and text.count(OPEN) + text.count(CLOSE) > MAX_TAGS:
            middle = halve(text)
            for half in piece.cut([text[:middle], text[middle:]]):
                yield from self._sentence(half)
        else:
            # Space, emoji and brackets at the edges need not go through the model; tags must.
            start = len(text[: -len(text.lstrip(_EDGE))].rstrip(OPEN))
            end = len(text) - len(text[len(text.rstrip(_EDGE)) :].lstrip(CLOSE))
            if bracketed := _BRACKETED.fullmatch(text, start, end):
                start, end = bracketed.span(1)
            before, core, after = piece.cut([text[:start], text[start:end], text[end:]])
            known = self._remembered(core)
            yield before.restore()
            yield Sentence(core, self.engine, self.source) if known is None else known
            yield after.restore()

    def _remembered(self, piece: Masked) -> str | None:
        """The memory's translation of a piece, inside the white space that the piece had."""
        if not self.memory or (piece.escapes and (OPEN in piece.text or CLOSE in piece.text)):
            return None
        text = key = piece.original()
        if piece.escapes:
            from html import unescape

            key = unescape(text)
        known = self.memory.get(plain_characters(key))
        if known is None:
            return None
        before, after = text[: -len(text.lstrip())], text[len(text.rstrip()) :]
        return before + known.translate(piece.escapes) + after
