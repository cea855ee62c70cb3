"""Whether a German translation says Sie or du, so that a model can be told which to use."""

import re
from typing import Literal

Address = Literal["formal", "informal", "plural", "none"]

LANGUAGES_WITH_ADDRESS = ("de",)

_DU = re.compile(r"\b(du|di[rc]h?|dein(e[mnrs]?|s)?)\b", re.IGNORECASE)
_IHR = re.compile(r"\b(euch|euer|eure[mnrs]?)\b", re.IGNORECASE)
_SIE = re.compile(r"\b(Sie|Ihnen|Ihre?[mnrs]?)\b")
_SIE_WITHIN = re.compile(r"[\w,] " + _SIE.pattern)  # at a sentence's start it may be "they"
_BARE_IHR = re.compile(r"\bihr\b|\bIhr (?![A-ZÄÖÜ])(?!\w+e[rs]? [A-ZÄÖÜ])")
_YOU = re.compile(r"\byou(rs?|rself|rselves)?\b", re.IGNORECASE)
_COMMAND = re.compile(
    r"(^|[.!?] )((please|just|now|then|never|always),? )*(don't|do not|let (me|us|him|her|it)|"
    r"add|answer|ask|be|bring|buy|call|cancel|change|check|choose|clean|click|close|come|"
    r"delete|drink|drive|eat|enjoy|enter|feel|find|finish|follow|forget|get|give|go|have a|help|"
    r"hold|hurry|keep|leave|listen|look|make|open|pay|play|press|put|read|remember|remind|run|say|"
    r"select|send|set|show|shut|sit|speak|stand|start|stay|stop|take|talk|tell|think|try|turn|"
    r"use|wait|wake|watch|write)\b",
    re.IGNORECASE,
)


def speaks_to_reader(english: str) -> bool:
    return bool(_YOU.search(english) or _COMMAND.search(english))


def address_of(english: str, german: str) -> Address:
    """The form of address. A command without Sie is informal, though it has no pronoun."""
    if _DU.search(german):
        return "informal"
    if _SIE_WITHIN.search(german):
        return "formal"
    you = _YOU.search(english)
    if _IHR.search(german) or (you and _BARE_IHR.search(german)):
        return "plural"
    if you and _SIE.search(german):
        return "formal"
    # An infinitive ("Bitte warten") is a polite command too.
    if _COMMAND.search(english) and not re.search(r"n\W*$", german.split(",")[0][-12:]):
        return "informal"
    return "none"
