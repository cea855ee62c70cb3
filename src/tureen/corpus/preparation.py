"""Brings pairs into the form in which the translator meets text, and drops the unsound ones."""

import re
from collections.abc import Iterator

from tureen.formats.pairs import Pair
from tureen.text.numbers import agree
from tureen.text.sentences import bare_sentences

_MAX_LENGTH_RATIO = 2.2
_LENGTH_SLACK = 12  # characters; "Refund" is "Rückerstattung"
_LONG_FORMS = {
    r"\b([Cc]an)'t(?= \w)(?! {subject})": r"\1not",
    r"\b([Ww])on't(?! {subject})": r"\1ill not",
    r"\b(?i:(is|are|was|were|do|does|did|has|have|had|could|should|would))n't(?! {subject})": (
        r"\1 not"
    ),
    r"\b([Ii])'m\b": r"\1 am",
    r"\b({subject})'re\b": r"\1 are",
    r"\b({subject})'ve\b": r"\1 have",
    r"\b({subject})'ll\b": r"\1 will",
    # 'd may be "had", and 's "has" or a possessive, so they change only before telling words.
    r"\b({subject})'d(?= (?:like|love|prefer|rather|be|have)\b)": r"\1 would",
    r"\b({subject})'s(?= (?:\w+ )?(?:been|got)\b)": r"\1 has",
    r"\b({subject})'s(?= )(?! (?:\w+ )?(?:\w+e[dn]|gone|come|become|had|done)\b)": r"\1 is",
}
_SUBJECT = r"(?i:I|you|he|she|it|we|they|that|this|there|here|what|the|my|your)\b"


def sentences_of(pair: Pair) -> Iterator[Pair]:
    """One pair for each sentence, if both sides have equally many; else the pair as it is."""
    sources = bare_sentences(pair.source, pair.source_language)
    targets = (
        bare_sentences(pair.target, pair.target_language) if pair.target else [""] * len(sources)
    )
    if len(sources) == len(targets):
        parts = [pair._replace(source=s, target=t) for s, t in zip(sources, targets, strict=True)]
        if not pair.target or all(map(_lengths_fit, parts)):
            yield from parts
            return
    yield pair


def is_sound(pair: Pair) -> bool:
    """Whether the lengths are plausible and the numbers agree."""
    return _lengths_fit(pair) and (
        agree(pair.source, pair.target, pair.source_language, pair.target_language) is not None
    )


def detokenized(text: str) -> str:
    """Undo a tokeniser's spaces around punctuation."""
    text = re.sub(r" (?=[,.;:!?%)\]]|'s\b|n't\b)|(?<=[(\[„$]) ", "", text)
    return re.sub(r'(["„“]) ?(.*?) ?(["“”])', r"\1\2\3", text)


def capitalized(text: str, language: str) -> str:
    """A capital at the start and in English "I", for text that will serve as a translation."""
    if language == "en":
        text = re.sub(r"\bi\b(?!\.e)", "I", text)
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]


def spelled_out(text: str, language: str) -> str:
    """English without contractions, but for those in questions and those that are ambiguous."""
    for short, long in _LONG_FORMS.items() if language == "en" else ():
        text = re.sub(short.format(subject=_SUBJECT), long, text)
    return text


def _lengths_fit(pair: Pair) -> bool:
    short, long = sorted((len(pair.source), len(pair.target)))
    return short > 0 and long <= _MAX_LENGTH_RATIO * short + _LENGTH_SLACK
