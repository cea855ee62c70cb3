"""Truecasing: models translate capitals badly, so words go in as they are usually written.

A subword vocabulary knows the usual case of a word: that form takes the fewest subwords.
"""

import re
from collections.abc import Callable, Iterator

Length = Callable[[str], int]  # the number of subwords in a text

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_CAPITALS = re.compile(r"(?<![\w'-])[A-ZÄÖÜ]{3,}(?:'[A-Z]{1,2})?(?![\w'-])")
_FIRST_WORD = re.compile(r"^\W*?([^\W\d_]+)")
_VOWEL = re.compile("[aeiouyäöü]")
# These would pass for shouted words.
_ACRONYMS = frozenset(
    "ASAP CEO EST EU EUR FAQ IBAN ID IP ISO OK PC PIN PM RAM SIM SUV TAN TV UK UPS USA USB USD "  # noqa: SIM905
    "VAT VIP WLAN ZIP".split()
)
_ALWAYS_CAPITALISED = re.compile(r"I|Sie|Ihnen|Ihre?[mnrs]?")


def is_shouted(sentence: str) -> bool:
    """Whether a sentence is all in capitals, and more than an acronym or a letter."""
    if not sentence.replace("ß", "").isupper():
        return False
    return any(len(word) > 1 and not _is_acronym(word) for word in _WORD.findall(sentence))


def unshout(sentence: str, length: Length) -> str:
    """A shouted sentence in ordinary case."""
    calm = _WORD.sub(lambda w: w[0] if _is_acronym(w[0]) else usual_case(w[0], length), sentence)
    return capitalised(calm)


def stressed_words(sentence: str, length: Length) -> Iterator[re.Match[str]]:
    """The ordinary words that a sentence has in capitals, as in `that is NOT mine`."""
    for word in _CAPITALS.finditer(sentence):
        if not _is_acronym(word[0]):
            usual = length(usual_case(word[0], length)) - length("a")
            if usual <= len(word[0]) // 5 + word[0].count("'") * 2:
                yield word


def usual_case(word: str, length: Length) -> str:
    lower, title = word.lower(), word.capitalize()
    return title if lower.split("'")[0] == "i" or length(title) < length(lower) else lower


def capitalised(text: str) -> str:
    word = _FIRST_WORD.match(text)
    if not word or not word[1].islower():
        return text
    return text[: word.start(1)] + word[1].capitalize() + text[word.end() :]


def continuing(text: str, length: Length) -> str:
    """A text without the capital that it has only for starting a sentence."""
    word = _FIRST_WORD.match(text)
    if not word or not word[1].istitle() or _ALWAYS_CAPITALISED.fullmatch(word[1]):
        return text
    return text[: word.start(1)] + usual_case(word[1], length) + text[word.end() :]


def _is_acronym(word: str) -> bool:
    return word in _ACRONYMS or (
        word.isascii() and len(word) > 1 and not _VOWEL.search(word.lower())
    )
