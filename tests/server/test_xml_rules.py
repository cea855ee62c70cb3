import random

import pytest

from tureen.server.xml_rules import XmlRules
from tureen.text.html import split_html
from tureen.text.masking import MARKER
from tureen.translation.results import Translation


def runs(document, **rules):
    """The stretches of text that the model would see."""
    marked = XmlRules(**rules).mark(document)
    return [MARKER.sub("", run.text) for run in split_html(marked) if not isinstance(run, str)]


@pytest.mark.parametrize(
    ("document", "rules", "expected"),
    [
        ("<d><t>One</t><t>Two <k>and</k> on</t></d>", {"outline": True}, ["One", "Two and on"]),
        ("<k>One</k> <k>two</k> three", {"outline": True}, ["One two three"]),
        ("<t>One </t><t>two</t>", {"outline": True, "non_splitting": {"t"}}, ["One two"]),
        ("One<s/>two<s>three</s>", {"splitting": {"s"}}, ["One", "two", "three"]),
        ("One <x a='>'>t<x>w</x>o</x>three<x/>", {"ignore": {"x"}}, ["One three"]),
    ],
)
def test_rules_decide_what_is_translated_together(document, rules, expected):
    assert runs(document, **rules) == expected


def test_the_marks_leave_no_trace():
    parts = ["<a>", "</a>", "<b c='d'>", "</b>", "<a/>", "<!--", "-->", "<", ">", '"', "word", " "]
    rules = XmlRules(ignore=frozenset("a"), splitting=frozenset("b"), outline=True)
    chance = random.Random(1)
    for _ in range(500):
        document = "".join(chance.choices(parts, k=12))
        marked = Translation(text=rules.mark(document), source="en", target="en", confidence=1)

        assert rules.unmark(marked).text == document
