"""Cuts HTML into markup, which is kept byte for byte, and runs of text with their inline tags.

A parser that builds a tree would rewrite quotes, entities and unclosed tags, so this is a scanner.
"""

import re
from collections.abc import Iterator
from html import unescape

from tureen.text.masking import ASIDE, CLOSE, KEEP, OPEN, Hidden, Masked, has_words

_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<[!?][^>]*>?"
    r"""|<(/?)([A-Za-z][\w:.-]*+)(?![@\w])((?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>])*+)>""",
    re.DOTALL,
)
_ENTITY = re.compile(r"&(?:\w{1,32}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_ESCAPES = {ord("<"): "&lt;", ord(">"): "&gt;", ord("&"): "&amp;"}
_NO_TRANSLATION = re.compile(
    r"""\stranslate\s*=\s*["']?no\b|\sclass\s*=\s*(?:"[^"]*|'[^']*)?\bnotranslate\b""", re.I
)
_BLOCKS = frozenset(
    "address article aside blockquote body br button caption center col colgroup dd details "  # noqa: SIM905
    "dialog div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr "
    "html iframe label legend li link main meta nav noscript ol optgroup option p pre script "
    "section select style summary table tbody td textarea tfoot th thead title tr ul".split()
)
_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())  # noqa: SIM905
_RAW = frozenset(["script", "style", "textarea"])  # a `<` inside them starts no tag
_VERBATIM = _RAW | {"code", "kbd", "math", "pre", "samp", "sub", "sup", "svg", "var"}

_TEXT, _BLOCK = "text", "block"  # the other kinds of token are the markers


def split_html(document: str) -> Iterator[str | Masked]:
    """Block-level markup as finished text, and each run between with its inline tags hidden."""
    run: list[tuple[str, str]] = []
    for kind, raw in _tokens(document):
        if kind == _BLOCK:
            yield _run(run)
            yield raw
            run = []
        else:
            run.append((kind, raw))
    yield _run(run)


def is_complete(fragment: str) -> bool:
    """Whether a fragment ends outside every tag, comment and element."""
    depth = position = 0
    for match in _MARKUP.finditer(fragment):
        position = match.end()
        if not match[0].endswith("-->" if match[0].startswith("<!--") else ">"):
            return False
        if match[2] and not _is_void(match):
            depth = max(depth - 1, 0) if match[1] else depth + 1
    return depth == 0 and not re.search("<[A-Za-z][^<>]*$", fragment[position:])


def _is_void(tag: re.Match[str]) -> bool:
    return tag[2].lower() in _VOID or tag[3].endswith("/")


def _tokens(document: str) -> Iterator[tuple[str, str]]:
    position = 0
    while tag := _MARKUP.search(document, position):
        yield _TEXT, document[position : tag.start()]
        position = tag.end()
        name = (tag[2] or "").lower()
        if not name or _is_void(tag):
            kind = ASIDE
        elif tag[1]:
            kind = CLOSE
        elif name in _VERBATIM or _NO_TRANSLATION.search(tag[3]):
            kind, position = KEEP, _element_end(document, name, position)
        else:
            kind = OPEN
        yield _BLOCK if name in _BLOCKS else kind, document[tag.start() : position]
    yield _TEXT, document[position:]


def _element_end(document: str, name: str, position: int) -> int:
    if name in _RAW:
        end = re.compile(rf"</{name}\s*>", re.I).search(document, position)
        return end.end() if end else len(document)
    depth = 1
    for tag in _MARKUP.finditer(document, position):
        if (tag[2] or "").lower() != name or _is_void(tag):
            continue
        if not tag[1] and name in ("p", "option"):  # these cannot nest, so the next one ends it
            return tag.start()
        depth += -1 if tag[1] else 1
        if depth == 0:
            return tag.end()
    return len(document)


def _run(tokens: list[tuple[str, str]]) -> str | Masked:
    parts: list[str] = []
    hidden: list[Hidden] = []
    bare: set[int] = set()
    used: dict[int, str] = {}
    for kind, raw in tokens:
        if kind != _TEXT:
            parts.append(kind)
            hidden.append(Hidden(raw, raw))
            continue
        # The output spells a character as the input did, unless that could start a tag.
        bare.update(ord(character) for character in "&>" if character in _ENTITY.sub("", raw))
        for entity in _ENTITY.findall(raw):
            character = unescape(entity)
            if len(character) == 1 and not (character.isascii() and character.isalnum()):
                used[ord(character)] = entity
        text = Masked.of(_ENTITY.sub(lambda entity: unescape(entity[0]), raw))
        parts.append(text.text)
        hidden += text.hidden
    escapes = {code: entity for code, entity in _ESCAPES.items() if code not in bare} | used
    escapes.pop(ord(" "), None)
    masked = Masked("".join(parts), tuple(hidden), escapes)
    return masked if has_words(masked.text) else "".join(raw for _, raw in tokens)
