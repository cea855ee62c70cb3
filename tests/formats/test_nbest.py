import json
import math
from pathlib import Path

import pytest

from tureen.errors import InputError
from tureen.formats.nbest import Hypothesis, read_nbest, read_systems, system_names


@pytest.fixture
def saved(tmp_path):
    def save(text, name="list.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def test_marian_lists_bring_word_scores_and_features(saved):
    path = saved("0 ||| Pa@@ ket ||| 0-0 ||| WordScores= -1 -2 -3 ||| F0= -6 R2L= -7 ||| -2\n")
    expected = Hypothesis("Paket", -2, {"F0": -6, "R2L": -7}, ["Pa@@", "ket"], [-1, -2], -3)
    assert read_nbest(path) == {0: [expected]}


def test_moses_lists_lose_their_phrase_spans(saved):
    path = saved("0||| a |0-1| b |2-2|  ||| d: 0 -1 w: -2 ||| -1e-3 ||| 0=0 1-2=1\n")
    expected = Hypothesis("a b", -0.001, {"d_0": 0, "d_1": -1, "w": -2}, ["a", "b"])
    assert read_nbest(path) == {0: [expected]}


def test_fairseq_logs_are_sorted_and_turned_into_natural_logarithms(saved):
    log = (
        "| loading\nS-1\tx\nH-1\t-1\t▁a ▁ !\nD-1\t-1\ta!\nP-1\t-1 -1 -1 -2\nH-0\t-1\t\nBLEU4 = 1\n"
    )
    empty, (found,) = read_nbest(saved(log)).values()
    assert (empty[0].text, found.text) == ("", "a!")
    assert found.eos_logprob == pytest.approx(math.log(1 / 4))


def test_plain_lines_stay_as_they_are(saved):
    assert read_nbest(saved(" a@@ b \n\n")) == {0: [Hypothesis(" a@@ b ")], 1: [Hypothesis("")]}


@pytest.mark.parametrize(
    ("name", "size", "has_token_scores"),
    [
        ("marian.nbest", 300, False),
        ("marian-align.nbest", 90, False),
        ("marian-word-scores.nbest", 90, True),
        ("marian-rescored.nbest", 100, False),
        ("moses.nbest", 100, False),
        ("moses-segments.nbest", 100, False),
        ("moses-old.nbest", 300, False),
        ("fairseq-generate.txt", 100, True),
    ],
)
def test_real_lists_are_read_whole(shared, name, size, has_token_scores):
    found = [h for hs in read_nbest(shared / "data/formats" / name).values() for h in hs]
    assert len(found) == size
    assert all(h.score < 0 and "|" not in h.text and "@@" not in h.text for h in found)
    assert {h.logprobs is not None for h in found} == {has_token_scores}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 ||| a ||| F0= -1 ||| -1\nb\n", ":2: expected an n-best entry"),
        ("0 ||| a ||| F0= nan ||| -1\n", ":1: expected a score"),
        ("# dev set\n0 ||| a ||| F0= -1 ||| -1\n", ":1: expected an n-best entry"),
        ('# dev set\n{"candidates": []}', ":1: not valid JSON"),
        ("P-0\t-1\nH-0\t-1\ta\n", ":1: this P line comes before"),
        ('{"candidates": [{"tokens": ["a"], "logprobs": []}]}', ":1: candidate 1 has 1 tokens"),
        ('{"candidates": [{"tokens": [1], "logprobs": [0]}]}', "not a string"),
        ('{"candidates": [3]}', "needs lists"),
        ('{"candidates": []}', "one or more"),
        ('\n{"candidates": [', ":2: not valid JSON"),
    ],
)
def test_a_damaged_list_is_refused_with_its_line(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_nbest(saved(text))


def test_systems_must_cover_the_same_sentences(saved):
    plain = saved("a\nb\n", "plain.txt")
    with pytest.raises(InputError, match=r"2 in \S+plain.txt; 1 in \S+list.txt"):
        read_systems([plain, saved("a\n")])
    with pytest.raises(InputError, match=r"list.txt: has no sentence with id 1"):
        read_systems([plain, saved("0 ||| a\n2 ||| b\n")])


def test_systems_are_named_by_as_little_of_their_path_as_will_do():
    paths = map(Path, ["dev/a.txt.gz", "x/out", "y/out", "dev/a.txt.gz"])
    assert system_names(list(paths)) == ["a.txt", "x/out", "y/out", "a.txt#2"]


def test_the_fuse_command_reads_scored_lists(cli, saved):
    path = saved(
        "0 ||| a b c ||| WordScores= -.1 -.1 -3 -.1\n0 ||| x b d ||| WordScores= -3 -.1 -.1 -.1\n"
    )
    assert cli("fuse", path) == (0, "a b d\n", "")
    record = json.loads(cli("fuse", path, "--json", "--as-published")[1])
    assert record["tokens"] == ["a", "b", "d"]
    assert [segment["candidate"] for segment in record["segments"]] == [0, None, 1]

    status, out, err = cli("fuse", saved("plain text\n"))
    assert (status, out) == (1, "")
    assert "needs a score for each token" in err


TRANSLATION = {"text": "Hallo", "confidence": 0.9, "alternatives": ["Hi"]}
CANDIDATES = {"candidates": [{"tokens": ["Hallo"], "logprobs": [-1]}]}


@pytest.mark.parametrize("style", [{}, {"sort_keys": True}, {"separators": (",", ":")}])
def test_our_json_is_known_in_any_key_order_and_spacing(saved, style):
    lists = read_nbest(saved(json.dumps(TRANSLATION, **style)))
    assert [hypothesis.text for hypothesis in lists[0]] == ["Hallo", "Hi"]


@pytest.mark.parametrize("record", [TRANSLATION, CANDIDATES])
@pytest.mark.parametrize(("in_array", "indent"), [(True, None), (True, 2), (False, 2)])
def test_a_json_document_is_not_taken_for_plain_text(saved, record, in_array, indent):
    path = saved(json.dumps([record] if in_array else record, indent=indent))
    with pytest.raises(InputError, match=r"list\.txt:1: expected JSON Lines"):
        read_nbest(path)


def test_plain_text_may_open_with_a_brace(saved):
    lines = ["{name}, hallo", 'Setze "text": und "confidence": ein.', "Danke"]
    assert [texts[0].text for texts in read_nbest(saved("\n".join(lines))).values()] == lines
