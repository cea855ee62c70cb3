"""The layout of a plain-text message: its lines, and the Markdown that chat programs use."""

import re
from collections.abc import Iterator

from tureen.text.masking import CLOSE, KEEP, OPEN, Masked, Span

_LINE_END = re.compile(r"(\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029])")
_FENCE = re.compile(r"[ \t>]*+(`{3,}+(?!.*`)|~{3,}+)")
_PREFIX = re.compile(
    r"(?:\s*+(?:>|(?:#{1,6}|[-*+–—·]|\[[ xX]\]|\(?[a-z\d]\d?\)|\d{1,2}\.(?! [A-Za-zä]+ \d{4}))\s))+"
)
_MAY_BE_MARKED = re.compile(r"[*_~<\[]")
_CODE = re.compile(r"(?<!`)`++[^`]++`++")
# In each pattern the last group is a phrase, with its opening before it and its closing after it.
_LINK = re.compile(
    r"(!?\[)([^\[\]]{1,500}+)\](?:\((?:[^()]|\([^()]{0,200}+\)){0,2000}+\)|\[[\w -]{0,60}\])"
)
_TAG_PAIR = re.compile(r"(<(?=(?P<name>[A-Za-z]\w{0,20}+))[^<>]{1,500}+>)([^<>]++)</(?P=name)>")
_EMPHASIS = re.compile(
    r"(?<![\w*~\\])(\*{1,3}|_{1,3}|~{1,2})(?![\s*_~])(.{1,500}?)(?<![\s\\*])\1(?![\w*~])"
)
_NESTING = 3


def split_lines(text: str) -> Iterator[str | Masked]:
    """Line ends, bullets and code blocks as finished text, and the rest of each line to mask."""
    parts = _LINE_END.split(text)
    code = _code_lines(parts) if len(parts) > 1 else ()
    for index, part in enumerate(parts):
        if index % 2 or not part or index in code:
            yield part
            continue
        if prefix := _PREFIX.match(part):
            yield prefix[0]
            part = part[prefix.end() :]
        yield Masked.of(part)


def fence(line: str) -> str:
    """The backticks or tildes with which a line opens or closes a code block, if it does."""
    match = _FENCE.match(line)
    return match[1] if match else ""


def _code_lines(parts: list[str]) -> set[int]:
    """The indices from each fence to its partner. A fence that is never closed hides nothing."""
    code: set[int] = set()
    opening, start = "", 0
    for index in range(0, len(parts), 2):
        found = fence(parts[index])
        if found and not opening:
            opening, start = found, index
            code.add(index)
        elif opening and found.startswith(opening):
            code.update(range(start, index + 1))
            opening = ""
    return code


def hide_links(line: Masked) -> Masked:
    """Hide inline code, and the markup around the text of links and tags."""
    if not _MAY_BE_MARKED.search(line.text):
        return line
    line = line.hide(Span(*match.span(), KEEP) for match in _CODE.finditer(line.text))
    return _hide_pairs(_hide_pairs(line, _LINK), _TAG_PAIR)


def hide_emphasis(line: Masked) -> Masked:
    """Hide stars, underscores and tildes around phrases. Addresses must be hidden already."""
    return _hide_pairs(line, _EMPHASIS) if _MAY_BE_MARKED.search(line.text) else line


def _hide_pairs(line: Masked, pattern: re.Pattern[str]) -> Masked:
    for _ in range(_NESTING):
        spans = []
        for match in pattern.finditer(line.text):
            spans.append(Span(match.start(), match.start(pattern.groups), OPEN))
            spans.append(Span(match.end(pattern.groups), match.end(), CLOSE))
        if not spans:
            break
        line = line.hide(spans)
    return line
