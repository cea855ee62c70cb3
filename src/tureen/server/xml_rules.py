"""DeepL's rules for tags, put as marks that the HTML handling understands and removed again."""

import re
import secrets
from dataclasses import dataclass, field, replace

from tureen.translation.translator import Translation

_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<[!?][^>]*+>?"
    r"""|<(?P<end>/?)(?P<name>[^\W\d][\w:.-]*+)(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+>""",
    re.DOTALL,
)


@dataclass
class _Element:
    name: str
    parent: "_Element | None"
    has_text: bool = False  # of its own, not counting its children's


@dataclass(frozen=True, kw_only=True)
class XmlRules:
    ignore: frozenset[str] = frozenset()  # elements whose content stays as it is
    splitting: frozenset[str] = frozenset()  # elements that a sentence never crosses
    non_splitting: frozenset[str] = frozenset()
    outline: bool = False  # whether an element also splits if no text stands beside it
    _token: str = field(default_factory=lambda: f"data-{secrets.token_hex(8)}")

    @property
    def _keep(self) -> str:
        return f' translate="no" {self._token} '

    @property
    def _break(self) -> str:
        return f"<br {self._token}>"

    def mark(self, document: str) -> str:
        parts: list[str] = []
        position = 0
        for tag, parent in _outline(document):
            name, text = tag["name"], tag[0]
            if name in self.ignore and not tag["end"]:
                text = f"<{name}{self._keep}{text[len(name) + 1 :]}"
            is_structure = self.outline and not parent.has_text and name not in self.non_splitting
            if name in self.splitting or is_structure:
                text = self._break + text + self._break
            parts += [document[position : tag.start()], text]
            position = tag.end()
        return "".join(parts) + document[position:]

    def unmark(self, result: Translation) -> Translation:
        return replace(result, text=result.text.replace(self._keep, "").replace(self._break, ""))


def _outline(document: str) -> list[tuple[re.Match[str], _Element]]:
    """Each tag with the element around its own. A stray end tag closes nothing."""
    tags = []
    current = _Element("", None)
    position = 0
    for tag in _TAG.finditer(document):
        current.has_text |= bool(document[position : tag.start()].strip())
        position = tag.end()
        if not tag["name"]:
            continue
        if tag["end"] and current.parent and current.name == tag["name"]:
            current = current.parent
        tags.append((tag, current))
        if not tag["end"] and not tag[0].endswith("/>"):
            current = _Element(tag["name"], current)
    current.has_text |= bool(document[position:].strip())
    return tags
