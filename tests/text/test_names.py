import pytest

from tureen.text.names import introduced_names, is_foreign_name


@pytest.mark.parametrize(
    ("language", "sentence", "expected"),
    [
        ("de", "Bitte an Frau Dr. Koch und Herrn Schwarz-Bauer", ["Koch", "Schwarz-Bauer"]),
        ("de", "Mein Name ist Ernst Fischer.", ["Ernst Fischer"]),
        (
            "de",
            "In der Kirchstraße 12a oder Berliner Str. 5",
            ["Kirchstraße 12a", "Berliner Str. 5"],
        ),
        ("de", "Ich kaufe meiner Frau Blumen und eine heiße Suppe", []),
        ("en", "Dear Mrs. Brown, come to 12 Green Lane Road", ["Brown", "Green Lane Road"]),
        ("en", "The Street is long", []),
        ("fr", "Mr Brun", []),
    ],
)
def test_names_are_found_by_what_introduces_them(language, sentence, expected):
    assert [sentence[start:end] for start, end in introduced_names(sentence, language)] == expected


def test_an_unusual_letter_makes_a_capitalised_word_a_name():
    words = ["José", "Müller", "Café", "über"]
    assert [is_foreign_name(word, "en") for word in words] == [True, True, False, False]
    assert [is_foreign_name(word, "de") for word in words] == [True, False, False, False]
