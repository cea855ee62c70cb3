"""Truecasing: models translate capitals badly, so words go in as they are usually written.

A subword vocabulary knows the usual case of a word: that form takes the fewest subwords. It also
tells a word from a code, which takes nearly a subword for each letter.
"""

import re
from collections.abc import Callable, Iterator

Length = Callable[[str], int]  # the number of subwords in a text

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_CAPITAL_WORD = r"(?<![\w'-])[A-ZÄÖÜ][A-ZÄÖÜß]*+(?:['-][A-ZÄÖÜß]++)*+(?![\w'-])"
_CAPITALS = re.compile(rf"{_CAPITAL_WORD}(?:,? {_CAPITAL_WORD})*")
_FIRST_WORD = re.compile(r"^\W*?([^\W\d_]+)")
_VOWEL = re.compile("[aeiouyäöü]")
# These would pass for shouted words.
_ACRONYMS = frozenset(
    "AGB API ASAP ATM BIC CEO EST EU EUR FAQ IBAN ID IP ISO OK PC PIN PM RAM SEPA SIM SUV TAN TV "  # noqa: SIM905
    "UK UPS URL USA USB USD VAT VIP WLAN ZIP".split()
)
# Alone in capitals, any other word of two letters is more likely a country, a state or a size.
_SHORT_WORDS = frozenset(["DO", "IS", "JA", "MY", "NO", "SO", "ZU"])
_ALWAYS_CAPITALISED = re.compile(r"I|Sie|Ihnen|Ihre?[mnrs]?")
_NEVER_IN_CAPITALS = re.compile(r"(?<=\d)[a-z]{1,4}\b|\b[A-Z]?[a-z]{1,20}[A-Z]\w*")
_GREETING = re.compile(r"^Good (?:Morning|Afternoon|Evening|Night)\b")


def is_shouted(sentence: str) -> bool:
    """Whether a sentence is in capitals, but for a word such as `iPhone` or `5kg`."""
    words = _WORD.findall(_NEVER_IN_CAPITALS.sub("", sentence))
    return all(map(_is_upper, words)) and any(len(w) > 1 and not _is_acronym(w) for w in words)


def unshout(text: str, length: Length) -> str:
    """A text with its words in capitals written as they usually are."""

    def lowered(word: re.Match[str]) -> str:
        stays = _is_acronym(word[0]) or not _is_upper(word[0])
        return word[0] if stays else usual_case(word[0], length)

    return _WORD.sub(lowered, text)


def plain_greeting(sentence: str) -> str:
    """A model takes `Good Morning` for a name, and copies it."""
    return _GREETING.sub(lambda greeting: greeting[0].capitalize(), sentence)


def shout(translation: str, source: str) -> str:
    """A translation in capitals, but for the words that its source did not have in capitals."""
    quiet = {word for word in _WORD.findall(source) if not _is_upper(word)}
    return _WORD.sub(lambda word: word[0] if word[0] in quiet else word[0].upper(), translation)


def stressed_phrases(sentence: str, length: Length) -> Iterator[re.Match[str]]:
    """The runs of ordinary words that a sentence has in capitals, as in `that is NOT MINE`."""
    for run in _CAPITALS.finditer(sentence):
        if any(_is_ordinary(word, length) for word in _WORD.findall(run[0])):
            yield run


def is_code(word: str, length: Length) -> bool:
    """Whether a word is a string of capitals that spells nothing, such as a booking reference."""
    if len(word) < 5 or not (word.isascii() and word.isalpha() and word.isupper()):
        return False
    return length(usual_case(word, length)) >= 0.65 * len(word)


def usual_case(word: str, length: Length) -> str:
    lower = word.lower()
    if lower.split("'")[0] == "i":
        return word.capitalize()
    if len(word) == 1:
        return lower
    forms = [lower, lower.capitalize()]
    if "SS" in word:  # in capitals, this is also how ß is written
        forms += [form.replace("ss", "ß") for form in forms]
    return min(forms, key=length)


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


def _is_upper(word: str) -> bool:
    return word.replace("ß", "").isupper()


def _is_ordinary(word: str, length: Length) -> bool:
    """Whether a word in capitals is a shouted word, not an acronym."""
    if len(word) < 3 or _is_acronym(word):
        return word in _SHORT_WORDS
    return len(word) > 4 or length(usual_case(word, length)) <= 1 + 2 * word.count("'")


def _is_acronym(word: str) -> bool:
    return word in _ACRONYMS or (
        word.isascii() and len(word) > 1 and not _VOWEL.search(word.lower())
    )
