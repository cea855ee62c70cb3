import csv
import io
import random

import pytest

from tureen.formats.tables import parse_rows, split_lines, write_cell
from tureen.formats.tmx import parse_tmx


def cells(text, name="a.csv", delimiter=None):
    return [list(row.cells) for row in parse_rows(split_lines(text), name, delimiter)]


@pytest.mark.parametrize("delimiter", ",;")
def test_rows_are_those_of_the_csv_module_and_know_their_place(delimiter):
    rng = random.Random(0)
    for _ in range(200):
        table = [
            ["x" + "".join(rng.choices('ab ,;"\n', k=rng.randint(0, 5))) for _ in range(3)]
            for _ in range(4)
        ]
        buffer = io.StringIO()
        csv.writer(buffer, delimiter=delimiter).writerows(table)
        text = buffer.getvalue()

        assert cells(text, delimiter=delimiter) == table
        for row in parse_rows(split_lines(text), "a.csv", delimiter):
            assert text.startswith(delimiter.join(row.raw) + "\r\n", row.offset)
            assert tuple(write_cell(cell, delimiter) for cell in row.cells) == row.raw


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.csv", "a, b;c\nd;e\n;\n", [["a, b", "c"], ["d", "e"]]),
        ("a.csv", "sep=|\na,b|c\n", [["a,b", "c"]]),
        ("a.tsv", '"a, b\tc, d"\n', [['"a, b', 'c, d"']]),
        ("a.txt", "Acme, Inc.\nTureen\nSoup\n", [["Acme, Inc."], ["Tureen"], ["Soup"]]),
    ],
)
def test_the_delimiter_is_detected(name, text, expected):
    assert cells(text, name) == expected


def test_tmx_codes_are_left_out_unless_asked_for():
    tmx = [
        '<tmx><body><tu><tuv xml:lang="EN">',
        "<seg>a <ph>{x}</ph><hi>b</hi></seg></tuv></tu></body></tmx>",
    ]
    assert list(parse_tmx(tmx, "a")) == [{"en": "a b"}]
    assert list(parse_tmx(tmx, "a", keep_codes=True)) == [{"en": "a {x}b"}]
