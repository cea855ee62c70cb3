import json
import random
import re
from collections import Counter

import pytest

from tureen.decoding.fusion import Candidate, fuse, fuse_words
from tureen.errors import InputError


def scored(text, *logprobs, eos=0.0):
    tokens = text.split()
    return Candidate(tokens, logprobs or [-0.1] * len(tokens), eos)


def test_published_fusion_matches_the_authors_program(shared):
    lines = (shared / "cases/soups-reference.jsonl").read_text(encoding="utf-8").splitlines()
    assert len(lines) == 600
    for case in map(json.loads, lines):
        candidates = [Candidate(**fields) for fields in case["candidates"]]
        assert fuse(candidates, as_published=True).tokens == case["expected"]


@pytest.mark.parametrize("as_published", [False, True])
def test_two_half_right_candidates_give_a_sentence_that_neither_said(as_published):
    first = scored("it costs costs ten dollar", -0.1, -0.3, -2.0, -0.2, -1.5)
    second = scored("it cost about ten dollars", -0.1, -1.2, -0.9, -0.2, -0.4)

    soup = fuse([first, second], as_published=as_published)

    assert soup.text == "it costs ten dollars"
    assert [(segment.text, segment.candidate) for segment in soup.segments] == [
        ("it", None),
        (" costs", 0),
        (" ten", None),
        (" dollars", 1),
    ]


def test_a_stutter_loses_to_the_word_it_displaced():
    wrong_noun = scored("Ihr Pakt kommt morgen an", -0.1, -2.5, -0.1, -0.2, -0.1)
    stutter = scored("Ihr Paket kommt kommt an", -0.1, -0.2, -0.1, -3.0, -0.1)
    assert fuse([wrong_noun, stutter]).text == "Ihr Paket kommt morgen an"


@pytest.mark.parametrize(
    ("candidates", "published", "repaired"),
    [
        ([scored("1@@ 0@@ 0@@ 0 had had")] * 2, "100 had", "1000 had had"),
        ([scored("we left"), scored("we left early today")], "we left", "we left early today"),
        (
            [
                scored("un@@ break@@ able", -0.1, -0.1, -2.0),
                scored("re@@ break@@ ing", -3.0, -0.1, -0.1),
            ],
            "unbreaking",
            "unbreakable",
        ),
        ([scored("a b", -2.0, -1.0), scored("b a")], "b", "b a"),
        (
            [scored("7 : 15", -0.1, -0.1, -2.0), scored("8 : 30", -3.0, -0.1, -0.1)],
            "7 : 30",
            "7 : 15",
        ),
    ],
)
def test_the_published_faults_are_repaired(candidates, published, repaired):
    assert fuse(candidates, as_published=True).text == published
    assert fuse(candidates).text == repaired


def test_a_doubtful_tail_is_not_kept():
    assert fuse([scored("we left"), scored("we left the", -0.1, -0.1, -5.0)]).text == "we left"


def test_a_word_that_moved_and_changed_case_appears_once():
    early = scored("Heute kommt es", -0.1, -0.1, -3.0)
    late = scored("Es kommt heute.", -4.0, -0.1, -0.1)
    assert fuse([early, late]).text == "Heute kommt es"


def test_ids_come_back_with_their_scores():
    first = Candidate([1, 2, 3, 4], [-0.1, -0.2, -0.3, -3.0], -0.5)
    second = Candidate([1, 5, 3, 6], [-0.1, -2.0, -0.4, -0.6], -0.7)

    soup = fuse_words([first, second], lambda token: True, lambda token: False)

    assert soup == Candidate([1, 2, 3, 6], [-0.1, -0.2, -0.3, -0.6], -0.7)


@pytest.mark.parametrize(
    "make",
    [list, lambda: [Candidate(["a"], [])], lambda: [Candidate(["a"], [float("nan")])]],
)
def test_unusable_candidates_are_refused(make):
    with pytest.raises(InputError):
        fuse(make())


WORDS = ["a", "b", "c", "ab", "abc", "ba", "ca", "d", "100", "10", "2", "2,5"]


def random_case(rng, marker):
    """Noisy copies of a sentence, in pieces of one letter, and the words of each."""
    sentence = rng.choices(WORDS, k=rng.randint(0, 10))
    rows = []
    for _ in range(rng.randint(1, 5)):
        row = sentence.copy()
        for _ in range(rng.randint(0, 3)):
            word = row.pop(rng.randrange(len(row))) if row and rng.random() < 0.7 else "d"
            if rng.random() < 0.7:
                row.insert(rng.randint(0, len(row)), rng.choice([word, *rng.choices(WORDS)]))
        rows.append(row)
    candidates = []
    for row in rows:
        if marker == "▁":
            tokens = [piece for word in row for piece in ["▁" + word[0], *word[1:]]]
        else:
            tokens = [piece for word in row for piece in [*(c + "@@" for c in word[:-1]), word[-1]]]
        logprobs = [-rng.expovariate(1) for _ in tokens]
        candidates.append(Candidate(tokens, logprobs, -rng.random()))
    return candidates, rows


def fused_as_ids(candidates):
    soup = fuse_words(candidates, lambda t: t[0] == "▁", lambda t: t[-1].isdigit())
    return "".join(soup.tokens).replace("▁", " ")


def numbers(words):
    return [word for word in words if re.match(r"\d", word)]


@pytest.mark.parametrize(
    ("marker", "run"),
    [("▁", fused_as_ids), ("▁", lambda c: fuse(c).text), ("@@", lambda c: fuse(c).text)],
)
def test_words_numbers_repeats_and_endings_survive(marker, run):
    rng = random.Random(0)
    new = 0
    for _ in range(1500):
        candidates, rows = random_case(rng, marker)
        output = run(candidates).split()
        new += output not in rows

        assert numbers(output) in map(numbers, rows)
        assert output[-1:] in [row[-1:] for row in rows]
        for word in WORDS:
            counts = [row.count(word) for row in rows]
            assert min(counts) <= output.count(word) <= max(counts)
        assert not Counter(output).keys() - set(WORDS)
        if all(row == rows[0] for row in rows):
            assert output == rows[0]
    assert new > 30  # the guarantees do not come from always picking a whole candidate
