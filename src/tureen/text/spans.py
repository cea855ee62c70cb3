"""Finds what must come through translation unchanged: links, codes, emoji and the like.

Every pattern is bounded, or can start only once in a run, so a search takes linear time.
"""

import re
from collections.abc import Iterator
from functools import cache

from tureen.text.masking import ASIDE, KEEP, MARKERS, Span

_PROGRAMS = "(?:apt|apt-get|brew|docker|git|npm|pip3?|systemctl|yarn)"
_COMMAND = (
    rf"\b(?:sudo )?{_PROGRAMS} "
    r"(?:checkout|clone|commit|install|pull|push|remove|restart|run|status|uninstall|upgrade)\b"
)
# Anything that an ordinary sentence lacks. Without one of these, no pattern below can match.
# Each starts with one set of characters, which lets a search skip the lower-case words quickly.
_UNUSUAL = re.compile(
    r"[^a-zäöüß ,?!'’€](?:(?<![A-ZÄÖÜ0-9.:$-])|(?<=[A-Za-z][A-Z])|(?<=[A-Za-zÄÖÜäöüß]\d)"
    r"|(?<=-)(?:(?<![a-zäöüß]-)|(?![A-Za-zÄÖÜ]{2}))|(?<=:)(?:(?<!\d:)|(?!\d\d(?![\w:])))"
    r"|(?<=\$)(?!\d)|(?<=\.)(?:[^\W\d]|\d+\.\w|(?<!\d\.)\d)|(?<=\d)(?:[A-Z]|\d\d\d| \d))"
)
_UNUSUAL_WORDS = re.compile(rf" (?:[A-Za-z] [A-Za-z] |[A-Za-z-]{{60}}|xxxx|{_PROGRAMS} )")

_ADDRESS_TAIL = (
    rf"(?:[^\s<>\"`()\[\]{MARKERS}\u2190-\u2bff\U0001f000-\U0001faff]"
    rf"|\([^\s(){MARKERS}]*\)|\[[^\s\[\]{MARKERS}]*\])*(?<![.,;:!?'*~…“”„’«»])"
)
_ENDINGS = (
    "com|org|net|edu|gov|info|biz|io|ai|app|dev|shop|eu|de|at|ch|uk|fr|nl|pl|ro|ca|au|co|tv|ly|"
    "br|cn|cz|dk|fi|gg|ie|jp|nz|pt|ru|se|berlin|blog|cloud|local|online|site|store|tech|xyz|"
    "env|gitignore|htaccess|example|pdf|docx?|xlsx?|pptx?|odt|csv|tsv|txt|rtf|md|json|xml|"
    "ya?ml|toml|ini|cfg|conf|log|"
    "html?|css|js|ts|py|sh|php|sql|java|zip|gz|tar|rar|exe|dll|msi|dmg|apk|iso|bat|png|jpe?g|gif|"
    "svg|webp|heic|mp3|mp4|mov|wav|epub|acsm|eml"
)
_WORDLIKE_ENDINGS = "be|es|in|it|me|no|us"  # `thanks.it works` has no address
_CODE = [
    # An argument is taken only after verbs that need one: `git push and then` has none.
    rf"{_COMMAND}(?:(?: -[\w-]+)*(?:(?<=install)|(?<=clone)|(?<=-\w)) [\w@][\w@/:.=-]*(?<![.:]))?"
    r"(?: -[\w-]+)*",
    r"(?<!`)`++[^`]++`++",
    r"(?<![\w-])--?[a-z][\w-]{0,40}=[^\s,;]*\w|(?<![\w-])--[a-z][\w-]*",
    r"(?<![\w.])\w{1,60}(?:\.\w{1,60}){0,6}\((?:\)|[^()]{0,60}[_=\"'][^()]{0,60}\))",
    r"\b\w{1,60}=[\w\"'][^\s,;]*(?<![.!?])",
    r"&(?:[A-Za-z]{2,30}|#\d{1,7}|#x[0-9A-Fa-f]{1,6});",
    r"\\[nrt]",
]
_ADDRESSES = [
    rf"\b(?i:[a-z][a-z0-9+]{{1,20}}://|www\.|(?:mailto|tel):(?=\S)){_ADDRESS_TAIL}",
    r"\b\w[\w.+%'-]{0,63}+@\w[\w-]*(?:\.\w[\w-]*)*",
    rf"\b(?:\w[\w-]{{0,62}}+[./]){{1,8}}(?<=\.)(?:(?:{_ENDINGS}|{_ENDINGS.upper()})\b"
    rf"|[a-z]{{2,12}}(?=/\w)|(?:{_WORDLIKE_ENDINGS})\b(?![ ']\w))(?:[/?#:](?=\w){_ADDRESS_TAIL})?",
    rf"(?<![^\s(*])\.(?:{_ENDINGS})\b",
    r"\b(?:image/(?:png|jpeg|gif|webp|heic)|application/(?:pdf|json|zip)|text/(?:plain|html|csv))\b",
    rf"\blocalhost:\d{_ADDRESS_TAIL}",
    r"\b(?i:(?=[\d:]{0,30}[a-f]|\d+::)[\da-f]{2,4}(?:(?::[\da-f]{0,4}){2,7}))(?<!:)\b",  # MAC, IPv6
    r"(?<![^\s(\"'„“])(?:~|\.\.?)?/\w[\w./~-]*(?<!\.)",
    rf"(?:\b[A-Za-z]:\\|\\\\\w)(?:(?:[\w().-]{{1,60}}+ ?){{1,3}}(?<! )\\){{0,30}}{_ADDRESS_TAIL}",
]
_PLACEHOLDERS = [
    r"\{%[^{}]{0,200}%\}|<%[^<>]{0,200}%>|<<\w{1,60}>>|\*\|\w{1,60}\|\*",
    r"\(\(\w{1,60}\)\)|\$\(\w{1,60}\)|%%\w{1,60}%%|%%",
    r"[$#%@]?\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}+\}){0,200}+\}){0,400}+\}",
    r"\[\[[^\[\]]{1,80}\]\]|\[[A-Z][A-Z0-9_ -]{1,40}\](?!\()|"
    r"\[\^?\w{1,40}(?:[ .-]\w{1,20}){0,2}\](?![(\[])",
    r"%[A-Za-z_]\w{1,60}%|\b__[A-Z][A-Z0-9_]{0,60}__\b",
    r"(?<!\d)%(?:\d{1,2}\$|\(\w{1,60}\))?[-+#]?\d{0,3}(?:\.\d{1,2})?(?:ll?|h|z)?[sdifuxXegr@](?!\w)",
    r"(?<!\d)%\d{1,2}\b",
    r"(?<!\w)\$[A-Za-z_]\w*\$?|(?<!\S):[a-z_]{3,40}\b(?!:)",
    r"#\w[\w-]{0,60}+#|(?<!\w)[#@]\w+(?:[.-]\w+)*",
    r"</?[A-Za-z_@#!][^<>]{0,500}+(?<! )>",
]
_NUMBERS = [
    r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?\d{1,3})?\b",  # IBAN
    r"(?<![\w+])\+\d[\d ()/.-]{4,24}\d",
    r"\(\d{2,5}\) ?\d[\d -]{3,16}\d",
    r"(?<![\w.,:])(?=(?:\d[ /-]?){7})\d++(?:(?:[/-]| (?=\d\d))\d++){1,12}(?![\w:]|[.,]\d)",
    r"(?<![\w.,])v?\d++(?:[./-]\d++){2,12}(?![\w-]|,\d)(?<!\.000)",  # dates, versions, IPs
    r"(?<![\w*•])(?:[xX*•]{4,20}+[ -]?){1,6}\d{2,6}\b",  # the end of a card number
    r"(?<![^\s(])(?:[-−+±][$€£]?|[$€£]?\.)\d++(?:[.,]\d++)*+(?!\w)",  # -5, -$5, .75
]
_IDENTIFIERS = [
    r"[A-Za-z0-9+/=_-]{60,}",
    r"\b[0-9a-f]{4,32}(?:-[0-9a-f]{4,32}){2,8}\b",
    r"\b[^\W_]++(?:_++[^\W_]++)++(?<!_innen)",
    r"\b(?=\S{0,40}?[A-Za-z]\d)\w{1,40}+(?:[&$*#%^+@]{1,4}+\w{1,40}+){1,8}",  # a password
    r"\b[a-z]{2,40}+[A-Z][a-z]\w*",
    # Letters and digits mixed, except for a number with its unit or ending: 7pm, 28cm, 3rd.
    r"\b(?:[A-Z0-9]{1,20}+[-/]){0,8}"
    r"(?:[^\W_]{0,40}[^\W\d_]\d\w*|(?<![.,$€£])\d++(?![AP]M\b)[A-Z](?:[A-Z]\w*|\b)"
    r"|[A-Z]{1,20}+[-/]\d\w*)"
    r"(?:[-/.][A-Z0-9]++(?!\w))*",
    r"(?<![\d.,])\d{5,}+(?:[.,/-]\d++)*+(?:[A-Z]\w*)?",
    r"\b\w{1,40}+[®™℠]",
    r"(?<![\w'’])[A-Za-z](?:[ -][A-Za-z](?![\w'’])){3,60}",  # P a r k e r
]
_CAPITAL_CODES = [
    r"\b(?:(?:\d{1,6}-){1,3}[A-Z]{3,20}+|[A-Z]{2,20}+(?:-[A-Z0-9]{1,20}+){1,8})(?![\w-])",  # NAME-M
    r"(?:(?<=[Cc]ode )|(?<=[Cc]ode: )|(?<=[Cc]ode is )|(?<=[Cc]ode ist ))[A-Z]{4,30}\b"
    r"(?! [A-Z]{2})",
]
_PICTURES = (
    "\u200d-\u200f\u202a-\u202e\u203c\u2049\u2066-\u2069\u20e3\u2122\u2139\u2190-\u21ff"
    "\u2300-\u2bff\u3030\u303d\u3297\u3299\ufe0e\ufe0f\U0001f000-\U0001faff\U000e0020-\U000e007f"
)
_ASIDES = [
    rf"(?:[0-9#*]\ufe0f?\u20e3|(?!\u200d)[{_PICTURES}©®•])[{_PICTURES}]*",
    r"(?<![\w:]):(?:[a-z][a-z0-9_+-]{1,40}|[+-]1):(?!\w)",
    r"(?:(?<!\d)[:;]['’]?-?(?:\)+|\(+)|(?<!\w)[:;=]-?(?:D+|[PpOo/|*)(])|(?<!\w)(?:[xX]D+|</?3+))"
    r"(?![\w/])",
    r"\((?=[^()]{0,8}[_\u0250-\u2fff])[^\sa-zA-Z0-9()\u0400-\u04ff]{2,9}[)）]",  # (╯°□°）
    r"\x1b\[[\d;]{0,20}[A-Za-z]",  # a terminal's colours
    r"\^[_.-]?\^|-[_.]-|¯\\_\(ツ\)_/¯|\b[oO]_[oO]\b|\bT_T\b",
]
# Not Latin, punctuation, a picture, a full-width form of ASCII or a marker.
_FOREIGN = (
    "[\u0370-\u1dbf\u1f00-\u1fff\u2c00-\u2c5f\u2c80-\u2dff\u2e80-\u2fff\u3001-\ufaff"
    "\ufb13-\ufdff\ufe70-\ufefc\uff61-\uffdc\U00010000-\U0001d3ff\U0001e000-\U0001efff"
    "\U00020000-\U0003ffff]"
)
_FOREIGN_RUN = rf"{_FOREIGN}(?:[ ,，\u0300-\u036f\u200c\u200d-]{{0,3}}{_FOREIGN}|[\u0300-\u036f])*"


def find_spans(text: str, *, other_scripts: bool = True) -> Iterator[Span]:
    """The protected spans of one line, in order.

    `other_scripts` protects whatever is not in the Latin script.
    """
    if not may_have_spans(text):
        return
    shouted = text.isupper() and " " in text
    for match in _pattern(other_scripts and not text.isascii()).finditer(text):
        if match.lastgroup == "capitals" and shouted and _is_compound(match[0]):
            continue
        yield Span(*match.span(), ASIDE if match.lastgroup == "aside" else KEEP)


def may_have_spans(text: str) -> bool:
    return bool(_UNUSUAL.search(text) or _UNUSUAL_WORDS.search(" " + text))


def _is_compound(code: str) -> bool:
    """Whether capitals with a hyphen are more likely shouted words, such as KUNDEN-NUMMER."""
    return all(len(part) > 3 or part.isdigit() for part in code.split("-"))


@cache
def _pattern(other_scripts: bool) -> re.Pattern[str]:
    kept = [*_ADDRESSES, *_CODE, *_PLACEHOLDERS, *_NUMBERS, *_IDENTIFIERS]
    rest = [f"(?P<capitals>{'|'.join(_CAPITAL_CODES)})", *([_FOREIGN_RUN] if other_scripts else [])]
    # Nothing starts at a space or inside a plain word; saying so spares most of the attempts.
    start = r"(?! |(?<=[A-Za-z])[a-z])"
    return re.compile(f"{start}(?:(?P<aside>{'|'.join(_ASIDES)})|{'|'.join(kept + rest)})")
