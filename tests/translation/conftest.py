import re

import pytest

from tureen import Translator
from tureen.translation.engine import Hypothesis

PAIRS = (
    "hello hallo, where wo, is ist, my mein, parcel paket, the das, thanks danke, please bitte, "
    "here hier, click klicken, password passwort, not nicht, money geld, and und, today heute, "
    "for für, good gut, you sie, send senden, to an, costs kostet, refund erstattung, we wir"
)
GERMAN = dict(pair.split() for pair in PAIRS.split(","))
WORDS = {"de": GERMAN, "en": {german: english for english, german in GERMAN.items()}}


class WordForWord:
    """An engine that looks each word up, then lets `spoil` damage the result."""

    directions = (("en", "de"), ("de", "en"))
    sentinels = 5
    context_turns = 0
    max_subwords = 20

    def __init__(self, spoil=None, beam=()):
        self.spoil = spoil or (lambda text: text)
        self.beam = beam
        self.requests = []

    def count_subwords(self, text):
        known = GERMAN.keys() | GERMAN.values()
        return sum(1 if word in known or len(word) < 3 else 3 for word in text.split())

    def can_spell(self, text):
        return not re.search(r"[^ -;=?-\[\]_a-zäöüßÄÖÜ€]", text)

    def language_scores(self, text):
        words = re.findall(r"\w+", text.lower())
        return {
            language: sum(-2.0 if word in WORDS[other] else -8.0 for word in words)
            for language, other in (("en", "de"), ("de", "en"))
        }

    def translate(self, requests, *, explain=False):
        self.requests += requests
        return [self._translate(request, explain) for request in requests]

    def _translate(self, request, explain):
        assert self.count_subwords(request.text) <= self.max_subwords or len(request.text) < 20
        words = WORDS[request.target] | ({"you": "du"} if request.formality == "informal" else {})

        def look_up(word):
            found = words.get(word[0].lower(), word[0])
            return found.capitalize() if word[0].istitle() else found

        text = self.spoil(re.sub(r"\w+", look_up, request.text))
        return Hypothesis(text=text, logprobs=(-0.1, -0.1), candidates=(text,) if explain else ())

    def alternatives(self, request, count):
        return [Hypothesis(text=text, logprobs=(-0.5,)) for text in self.beam[:count]]


@pytest.fixture
def make_engine():
    return WordForWord


@pytest.fixture
def engine():
    return WordForWord()


@pytest.fixture
def translator(engine):
    return Translator(engine)


@pytest.fixture
def fake_model(monkeypatch, engine):
    """Makes the commands translate word for word."""
    monkeypatch.setattr("tureen.translation.translator.load_engine", lambda *_: engine)
