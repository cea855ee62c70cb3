import random

import pytest

from tureen.text.masking import ASIDE, CLOSE, OPEN
from tureen.text.sentences import MAX_CHARACTERS, halve, split_sentences


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("en", "Dr. Lee has two, e.g. the blue ones. ¦they came at 5 p.m. today. ¦Good!¦Thanks"),
        ("en", 'I said no. ¦Is No. 5 there? ¦He asked "why?" and left... then came back.'),
        ("en", "It is at 5 p.m. ¦We need 3. ¦J. K. Lee paid 3.50 today.¦Then he left."),
        ("de", "Es kommt ca. am 3. Mai, d. h. bald. ¦ich wohne im 2. Stock. ¦Es sind 3. ¦Danke"),
        ("de", "Die Bestellnr. ist neu, z.B. Rot bzw. Blau. ¦Es kam am 3. ¦Ich war weg."),
        ("en", f"It came {ASIDE} ¦Thanks, I {ASIDE} it\t¦next column"),
    ],
)
def test_sentences_end_where_a_reader_would_end_them(language, marked):
    assert split_sentences(marked.replace("¦", ""), language) == marked.split("¦")


def test_pieces_add_up_to_the_text_and_none_is_too_long():
    rng = random.Random(0)
    for _ in range(200):
        parts = ["a", "Bc", "3", ".", "? ", " ", "\t", '"', ASIDE, OPEN, CLOSE, "x" * 700]
        text = "".join(rng.choices(parts, k=20))
        pieces = split_sentences(text, "de")
        assert "".join(pieces) == text
        assert max(map(len, pieces)) <= MAX_CHARACTERS


def test_a_long_sentence_is_halved_at_a_clause():
    text = "we waited outside, but nobody came to open the door"
    assert text[halve(text) :] == "but nobody came to open the door"
