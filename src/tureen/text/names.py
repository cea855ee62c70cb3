"""Finds the names of people and streets, which a model would translate: Frau Koch is no cook."""

import re
from collections.abc import Iterator

from tureen.text.masking import SLOTS

_NAME = r"[A-ZÄÖÜ][a-zäöüß]{1,30}+(?:-[A-ZÄÖÜ][a-zäöüß]{1,30}+)?(?![\w'-])"
_TITLE = r"(?:Mrs?|Ms|Mx|Dr|Prof|Herrn?|Frau)\b"
_HOUSE = r"\d{1,4}[a-z]?(?![\w:]|[.,]\d)"
_PATTERNS = {
    "en": re.compile(
        rf"\b(?:{_TITLE}\.?|[Mm]y name is) (?!{_TITLE})({_NAME}(?: {_NAME})?)"
        rf"|(?<=[\d{SLOTS}] )((?:{_NAME} ){{1,3}}(?:Street|Road|Avenue|Boulevard|Lane|Drive))\b"
    ),
    # After an article, Frau is a woman or a wife, and the next noun is no name.
    "de": re.compile(
        rf"\b(?<!ine )(?<!iner )(?<![Dd]ie )(?<![Dd]er )(?<!hre )(?<!hrer )(?<![Dd]e[mn] )"
        rf"{_TITLE}\.? (?!{_TITLE}|Doktor|Sie\b|Ih[nr])({_NAME})"
        rf"|\b(?:Name ist|heiße) (?<![a-z]e heiße )({_NAME}(?: {_NAME})?)"
        rf"|\b([A-ZÄÖÜ][\w-]{{2,40}}?(?:[Ss]tra(?:ß|ss)e|[Ss]tr\.|allee|gasse|weg|"
        rf"er (?:Straße|Str\.|Allee|Weg)) {_HOUSE})"
    ),
}
_CUE = re.compile(r"Mr|M[sx]\b|Dr\b|Prof\b|Herr|Frau|ame is|heiße|\d|Street|Road|Avenue")
_UNUSUAL_LETTER = {
    "en": re.compile(r"[^\W\da-zA-Z_]"),
    "de": re.compile(r"[^\W\da-zA-ZäöüÄÖÜßẞ_]"),
}


def introduced_names(sentence: str, language: str) -> Iterator[tuple[int, int]]:
    """The places of names after a title or an introduction, and of streets with a house number."""
    if language in _PATTERNS and _CUE.search(sentence):
        for match in _PATTERNS[language].finditer(sentence):
            yield match.span(match.lastindex or 0)


def has_unusual_letters(text: str, language: str) -> bool:
    """Whether a text has letters that its language's own words lack."""
    return language in _UNUSUAL_LETTER and _UNUSUAL_LETTER[language].search(text) is not None


def is_foreign_name(word: str, language: str) -> bool:
    return word[0].isupper() and has_unusual_letters(word.replace("Café", ""), language)
