import json

import pytest
import sacrebleu

from tureen.errors import InputError
from tureen.metrics.scores import bleu, chrf, score

REFERENCES = ["Ihr Paket kommt morgen früh an.", "Wie kann ich Ihnen heute helfen?", ""]
HYPOTHESES = ["Morgen früh kommt Ihr Paket an.", "Wie kann ich Ihnen helfen?", "Ja"]


def test_scores_are_sacrebleus():
    assert bleu(HYPOTHESES, REFERENCES) == sacrebleu.corpus_bleu(HYPOTHESES, [REFERENCES]).score
    assert chrf(HYPOTHESES, REFERENCES) == sacrebleu.corpus_chrf(HYPOTHESES, [REFERENCES]).score
    both = [REFERENCES, REFERENCES[::-1]]
    assert score([HYPOTHESES], both)[0]["ter"].value == sacrebleu.corpus_ter(HYPOTHESES, both).score


def test_chinese_is_scored_by_character_without_being_told():
    found = score([["您的包裹明天到达"]], [["您的包裹明天送达"]])[0]
    assert "tok:zh" in found["bleu"].signature
    assert found["ter"].value == 100 / 8


def test_the_bootstrap_tells_a_better_system_from_a_copy():
    systems = [HYPOTHESES * 20, REFERENCES * 20, HYPOTHESES * 20]
    first, better, copy = score(systems, [REFERENCES * 20], metrics=["bleu"], resamples=200)
    assert first["bleu"].p_value is None
    assert better["bleu"].p_value < 0.01
    assert copy["bleu"].p_value == 1


def test_unequal_lengths_are_refused():
    with pytest.raises(InputError, match="differ in length"):
        bleu(["a"], ["a", "b"])


def test_the_command_prints_scores_with_signatures(cli, tmp_path):
    ref, short = tmp_path / "ref.txt", tmp_path / "short.txt"
    ref.write_text("one two three four\nfive\n")
    short.write_text("one\n")

    assert "BLEU 100.00  nrefs:1|case:mixed" in cli("score", ref, "--ref", ref)[1]
    assert json.loads(cli("score", ref, "--ref", ref, "--json")[1])["ter"] == 0
    status, _, err = cli("score", short, "--ref", ref)
    assert status == 1
    assert f"1 in {short}; 2 in {ref}" in err
