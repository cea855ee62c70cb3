"""The layout of a plain-text message: its lines, and the Markdown that chat programs use."""

import re
from collections.abc import Iterable, Iterator

from tureen.text.masking import CLOSE, KEEP, OPEN, Masked, Span

_LINE_END = re.compile(r"(\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029])")
_FENCE = re.compile(r"[ \t>]*+(`{3,}+(?!.*`)|~{3,}+)")
_PREFIX = re.compile(
    r"(?:\s*+(?:>|(?:#{1,6}|[-*+–—·]|\[[ xX]\]|\(?[a-z\d]\d?\)|\d{1,2}\.(?! [A-Za-zä]+ \d{4}))\s))+"
    r"|\s*+\d\d?\)(?=[^\W\d_])"
)
# Whole lines that only a programming language, a shell or a stack trace would have.
_STATEMENT = re.compile(
    r"(?:(?:const|let|var|return|await) )?[a-z_$][\w.$]*+"
    r"(?:\((?!s\)|e?n\))(?:\S*|.*[\"'=].*)\);?| [-+]?= (?:[^\s(]++|\w[\w.]*+\(.*\)"
    r"|[\"'].*[\"']|.*;))"
    r"|(?:def|class) \w++\(.*\)(?: -> .*)?:|(?:if|for|while|function)\b[\w ]*+\(.*\) ?\{"
    r"|import [a-z_][\w.]*+(?: as \w+)?;|from [\w.]++ import [\w, *]++"
    r"|SELECT .* FROM \S++(?:;| WHERE .*=.*)|(?:\$|>>>) [a-z./].*|sudo .*|#!/.*"
    r"|at [\w.$<>]++ ?\(.*:\d++\)|File \".*\", line \d.*|Traceback \(most recent call last\):"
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
    """Line ends, bullets and code as finished text, and the rest of each line to mask."""
    parts = _LINE_END.split(text)
    lines, ends = parts[::2], [*parts[1::2], ""]
    blocks = CodeBlocks(unclosed_fence(lines))
    for line, end in zip(lines, ends, strict=True):
        if blocks.holds(line) or not line:
            yield line
        elif prefix := _PREFIX.match(line):
            yield prefix[0]
            yield Masked.of(line[prefix.end() :])
        else:
            yield Masked.of(line)
        yield end


class CodeBlocks:
    """Tells code from prose, line after line.

    `stray` is the index of a fence that is never closed; it hides nothing after it.
    """

    def __init__(self, stray: int | None = None) -> None:
        self.opened_at: int | None = None  # the index of the fence that is open
        self._fence = ""
        self._stray = stray
        self._index = -1
        self._after_code = False

    def holds(self, line: str) -> bool:
        """Whether the next line is code."""
        self._index += 1
        fence = _FENCE.match(line)
        if self._fence:
            if fence and fence[1].startswith(self._fence):
                self._fence, self.opened_at = "", None
            return True
        if fence and (self._stray is None or self._index < self._stray):
            self._fence, self.opened_at = fence[1], self._index
        goes_on = self._after_code and line.startswith(("    ", "\t"))
        self._after_code = goes_on or (len(line) < 500 and bool(_STATEMENT.fullmatch(line.strip())))
        return bool(fence) or self._after_code


def unclosed_fence(lines: Iterable[str]) -> int | None:
    """The index of the line that opens a code block which is never closed."""
    blocks = CodeBlocks()
    for line in lines:
        blocks.holds(line if "```" in line or "~~~" in line else "")
    return blocks.opened_at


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
