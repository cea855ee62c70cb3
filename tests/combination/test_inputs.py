import math

import pytest

from tureen import Hypothesis, InputError, combine, tune


@pytest.mark.parametrize(
    ("systems", "settings", "message"),
    [
        ({}, {}, "no systems"),
        ({"a": ["x"], "b": ["x", "y"]}, {}, "1 in a; 2 in b"),
        (["one line", "two line"], {}, "0: expected a list of lines, found a str"),
        ({"a": ["x", None]}, {}, "a: sentence 2 is a NoneType, not text"),
        ({"a": [[]]}, {}, "a: sentence 1 has no hypothesis"),
        ({"a": ["x" * 10_001]}, {}, "a: sentence 1 is longer than 10000 characters"),
        ({"a": [["x"] * 1001]}, {}, "more than 1000 hypotheses"),
        ({"a": [["x" * 1000] * 501]}, {}, "more than 500000 characters in all"),
        ({"a": [Hypothesis("x", math.nan)]}, {}, "not a finite number"),
        ({"a": ["x"]}, {"sources": []}, "1 in a; 0 in the source"),
        ({"a": ["x"]}, {"sources": [math.nan]}, "the source: sentence 1 is a float"),
        ({"a": ["x"]}, {"method": "vote"}, "unknown method 'vote'"),
        ({"a": ["x"]}, {"method": "mbr", "metric": "comet"}, "unknown metric 'comet'"),
        ({"a": ["x"]}, {"metric": "ter"}, "not for splice"),
        ({"a": ["x"]}, {"scorers": {"m": print}}, "are for rerank"),
        ({"a": ["x"]}, {"token_scorer": print}, "is for soups"),
        ([["x"], ["y"]], {"method": "soups", "token_scorer": lambda *_: []}, "one Candidate"),
    ],
)
def test_unusable_input_is_refused_with_its_cause(systems, settings, message):
    with pytest.raises(InputError, match=message):
        combine(systems, **settings)


@pytest.mark.parametrize(
    ("references", "message"), [(["x"], "1 in the references"), (["", " "], "no references")]
)
def test_unusable_references_are_refused(references, message):
    with pytest.raises(InputError, match=message):
        tune([["x", "y"]], references)
