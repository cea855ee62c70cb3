"""What every method promises, and what sets each apart."""

import random

import numpy as np
import pytest
import sacrebleu
from sacrebleu.metrics.lib_ter import translation_edit_rate

from tureen import Candidate, Hypothesis, combine
from tureen.combination import confusion
from tureen.combination.pool import Pool
from tureen.combination.weights import METHODS, Weights
from tureen.metrics.scores import bleu

SETTINGS = [{"method": method} for method in METHODS] + [
    {"method": "mbr", "metric": metric} for metric in ("bleu", "ter")
]
every_method = pytest.mark.parametrize("settings", SETTINGS, ids=lambda s: "-".join(s.values()))

AWKWARD = [
    "",
    "   ",
    "  Größe:\t1.299,00\u00a0€ (inkl. MwSt.)  ",
    "您的 iPhone 15订单已发货，请查收。",
    "Siehe https://example.com/a?b=1&c=2, „bitte“ 👩‍👩‍👧!!",
    "schön, scho\u0308n",
    "ja ja ja ja ja ja",
    "a@@ b ▁c ||| \u2028d",
]


def one(*texts, **settings):
    """Combine a single sentence."""
    return combine([[text] for text in texts], **settings)[0].text


@every_method
@pytest.mark.parametrize("copies", [1, 3])
def test_identical_inputs_come_back_unchanged(settings, copies):
    assert [line.text for line in combine([AWKWARD] * copies, **settings)] == AWKWARD


@every_method
def test_no_lines_give_no_lines(settings):
    assert combine([[], []], **settings) == []


@every_method
def test_segments_spell_the_line_and_come_from_the_system_they_name(settings):
    rng = random.Random(1)
    pieces = [" a", " b", " Cc", ",", ".", " (", ")", " 12", " 3.5", "您", "好", "。", "  ", ' "']
    systems = {
        name: ["".join(rng.choices(pieces, k=rng.randint(0, 9))) for _ in range(80)]
        for name in "wxyz"
    }
    for index, line in enumerate(combine(systems, **settings)):
        assert "".join(segment.text for segment in line.segments) == line.text
        for segment in line.segments:
            own = systems[segment.system][index].replace(" ", "")
            letters = iter(own)  # a segment may leave words out, and a shift may reorder them
            found = segment.text.replace(" ", "")
            is_shifted = settings["method"] == "confusion" and set(found) <= set(own)
            assert is_shifted or all(letter in letters for letter in found)


@every_method
def test_a_line_that_most_systems_lost_is_kept_if_the_source_has_one(settings):
    systems = [["", ""], ["", ""], ["Hallo", "Here is your translation:"]]
    found = combine(systems, sources=["Hello", ""], **settings)
    assert [line.text for line in found] == ["Hallo", ""]


@every_method
def test_without_a_source_the_majority_says_whether_a_line_is_empty(settings):
    assert one("", "Hallo", "Hallo", **settings) == "Hallo"
    assert one("", "", "Hallo", **settings) == ""


@every_method
def test_an_accent_counts_the_same_composed_or_not(settings):
    assert one("Gräte", "Größe", "Gro\u0308ße", **settings) in ("Größe", "Gro\u0308ße")


@every_method
def test_copies_of_a_bad_system_do_not_outvote_the_others(settings, task):
    systems, references = task(40, a=0.15, b=0.15, c=0.15, bad=1.0)
    copied = {**systems, "copy": systems["bad"], "another": systems["bad"]}
    found = [line.text for line in combine(copied, **settings)]
    assert bleu(found, references) > min(bleu(systems[name], references) for name in "abc")


@pytest.mark.parametrize("method", ["splice", "confusion", "soups"])
def test_fusing_methods_write_a_sentence_that_no_system_wrote(method):
    found = one(
        "Ihr Pakt kommt wie versprochen schon morgen früh bei Ihnen an.",
        "Ihr Paket kommt wie versprochen schon gestern früh bei Ihnen an.",
        "Ihr Paket kommt wie versprochen schon morgen früh bei Ihnen aus.",
        method=method,
    )
    assert found == "Ihr Paket kommt wie versprochen schon morgen früh bei Ihnen an."


@pytest.mark.parametrize("method", ["splice", "confusion", "soups"])
def test_chinese_keeps_its_own_spacing(method):
    found = one(
        "你的 iPhone 15 订单已经发货，预计明天上午到达。",
        "您的 iPhone 15 订单已经发货，预计昨天上午到达。",
        "您的 iPhone 15 订单已经发货，预计明天上午到家。",
        method=method,
    )
    assert found == "您的 iPhone 15 订单已经发货，预计明天上午到达。"


def test_conmbr_gives_the_hypothesis_nearest_to_the_consensus():
    texts = ["a b x y e", "a z c d e", "w b c d v", "q b c r e"]
    assert one(*texts, method="confusion") == "a b c d e"
    assert one(*texts, method="conmbr") == "a z c d e"


def test_a_confusion_network_lines_up_moved_blocks_and_its_slots_hold_the_whole_vote():
    pool = Pool([[Hypothesis(text)] for text in ("a b c d", "c d a b", "a b x c d", "a c d")])
    slots = confusion.network(pool, np.full(4, 0.25), backbone=0)
    votes = [{pool.words.get(code, ""): vote for code, (vote, _) in s.items()} for s in slots]
    assert votes == [{"a": 1}, {"b": 0.75, "": 0.25}, {"": 0.75, "x": 0.25}, {"c": 1}, {"d": 1}]


def _chrf(hypothesis, reference):
    return sacrebleu.sentence_chrf(hypothesis, [reference]).score


def _bleu(hypothesis, reference):
    return sacrebleu.sentence_bleu(hypothesis, [reference], smooth_method="add-k").score


def _ter(hypothesis, reference):
    edits, length = translation_edit_rate(hypothesis.split(), reference.split())
    return -100 * min(1, edits / length)


@pytest.mark.parametrize(("metric", "utility"), [("chrf", _chrf), ("bleu", _bleu), ("ter", _ter)])
def test_mbr_chooses_what_sacrebleu_scores_best_under_the_weights(metric, utility):
    rng = random.Random(2)
    weights = {"a": 0.4, "b": 0.3, "c": 0.2, "d": 0.1}
    words = ["das", "Paket", "kommt", "morgen", "an"]
    systems = {
        name: [" ".join(rng.choices(words, k=rng.randint(4, 9))) for _ in range(25)]
        for name in weights
    }
    found = combine(systems, weights=Weights(method="mbr", metric=metric, systems=weights))
    for line, *texts in zip(found, *systems.values(), strict=True):
        expected = {h: np.dot([utility(h, r) for r in texts], [*weights.values()]) for h in texts}
        assert expected[line.text] == pytest.approx(max(expected.values()), abs=1e-3)


def test_a_lists_scores_share_out_its_vote():
    nbest = [Hypothesis("x y", -5), Hypothesis("x z", -5), Hypothesis("a b", -1)]
    assert one(nbest, method="mbr") == "a b"


def _doubting(doubted, text):
    return Candidate(text.split(), [-5 if word in doubted else -0.1 for word in text.split()])


def test_soups_follow_a_model_against_the_majority():
    texts = ["a b c d e", "a b c d e", "a x c y e"]

    def model(sources, hypotheses):
        return [_doubting({"b", "y"}, text) for text in hypotheses]

    assert one(*texts, method="soups") == "a b c d e"
    assert one(*texts, method="soups", token_scorer=model) == "a x c d e"


def test_soups_follow_the_token_scores_that_all_lists_bring():
    scored = {text: _doubting({"b", "y"}, text) for text in ("a b c d e", "a x c y e")}
    first, second = (Hypothesis(t, tokens=c.tokens, logprobs=c.logprobs) for t, c in scored.items())
    assert one(first, first, second, method="soups") == "a x c d e"
