"""A tiny English-German shop language, for trying a recipe without any data.

It has what makes translation hard, in small: genders, cases, and a verb that moves to the end.
"""

from collections.abc import Iterator
from itertools import product
from random import Random

from tureen.formats.pairs import Pair

PARTS = {"test": slice(100), "dev": slice(100, 200), "train": slice(200, 5200)}

# Each with its gender: masculine, feminine or neuter.
_THINGS = [
    ("table", "Tisch", 0), ("chair", "Stuhl", 0), ("coat", "Mantel", 0), ("key", "Schlüssel", 0),
    ("lamp", "Lampe", 1), ("bag", "Tasche", 1), ("cup", "Tasse", 1), ("watch", "Uhr", 1),
    ("parcel", "Paket", 2), ("book", "Buch", 2), ("shirt", "Hemd", 2), ("cable", "Kabel", 2),
]  # fmt: skip
_QUALITIES = [
    ("red", "rot"), ("blue", "blau"), ("green", "grün"), ("new", "neu"), ("old", "alt"),
    ("small", "klein"), ("big", "groß"), ("heavy", "schwer"),
]  # fmt: skip
_DEEDS = [
    ("ordered", "bestellt"), ("bought", "gekauft"), ("lost", "verloren"), ("found", "gefunden"),
    ("sold", "verkauft"), ("received", "erhalten"),
]  # fmt: skip
_PEOPLE = [("I", "Ich habe"), ("We", "Wir haben"), ("He", "Er hat"), ("Anna", "Anna hat")]
_QUESTIONS = [("Where is {}?", "Wo ist {}?"), ("Is {} here?", "Ist {} hier?")]
_TIMES = [("", ""), (" today", " heute"), (" yesterday", " gestern"), (" again", " wieder")]


def toy_pairs(part: str) -> list[Pair]:
    """One of PARTS. No sentence is in two of them."""
    pairs = [Pair("en", "de", english, german) for english, german in _sentences()]
    Random(0).shuffle(pairs)
    return pairs[PARTS[part]]


def toy_questions(part: str) -> list[Pair]:
    """A question after each of `toy_pairs`, in which "it" is er, sie or es as the thing was."""
    random, questions = Random(part), []
    for before in toy_pairs(part):
        gender = next(gender for _, noun, gender in _THINGS if noun in before.target)
        quality, stem = random.choice(_QUALITIES)
        texts = f"Is it really {quality}?", f"Ist {('er', 'sie', 'es')[gender]} wirklich {stem}?"
        questions.append(Pair("en", "de", *texts, before.source, before.target))
    return questions


def _sentences() -> Iterator[tuple[str, str]]:
    for (thing, noun, gender), (quality, stem) in product(_THINGS, _QUALITIES):
        subject = f"{('der', 'die', 'das')[gender]} {stem}e {noun}"
        target = f"den {stem}en {noun}" if gender == 0 else subject
        for question, frage in _QUESTIONS:
            yield question.format(f"the {quality} {thing}"), frage.format(subject)
        for (who, wer), (deed, tat), (when, wann) in product(_PEOPLE, _DEEDS, _TIMES):
            yield f"{who} {deed} the {quality} {thing}{when}.", f"{wer}{wann} {target} {tat}."
