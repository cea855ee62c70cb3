"""Our own models in the paper's set-up: n-best lists, an ensemble, and scores in each direction."""

import json
import shutil
from pathlib import Path

import pytest

from tureen import Translator
from tureen.cli.main import main
from tureen.combination.judge import Judge
from tureen.corpus.toy import toy_pairs
from tureen.errors import InputError

PAIRS = toy_pairs("test")[:30]
SOURCES, TARGETS = [pair.source for pair in PAIRS], [pair.target for pair in PAIRS]
RECIPE = """
format = 1
languages = ["en", "de"]
stage.pairs = { kind = "toy", part = "train" }
stage.start = { kind = "pretrained", checkpoint = "./start" }

[stage.turned]
kind = "train"
start = "start"
right_to_left = true
mix = { "pairs:en-de" = 1 }
steps = 90
batch_tokens = 400
rates = { encoder = 0.02, decoder = 0.04 }
softmax_sample = 1

[stage.int8]
kind = "export"
model = "turned"
corpora = ["pairs"]
"""


@pytest.fixture(scope="module")
def right_to_left(tmp_path_factory, toy_model):
    folder = tmp_path_factory.mktemp("turned")
    shutil.copytree(toy_model, folder / "start")
    (folder / "recipe.toml").write_text(RECIPE)
    assert main(["build", str(folder / "recipe.toml"), "-o", str(folder)]) == 0
    return folder / "model"


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Two systems, each of which has every second line of another sentence."""
    monkeypatch.chdir(tmp_path)
    wrong = TARGETS[1:] + TARGETS[:1]
    a, b = ([(wrong, TARGETS)[(n + first) % 2][n] for n in range(30)] for first in (0, 1))
    for name, lines in {"source": SOURCES, "ref": TARGETS, "a": a, "b": b}.items():
        Path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return ["a", "b", "--source", "source", "--from", "en", "--to", "de"]


def right(texts):
    return sum(text == target for text, target in zip(texts, TARGETS, strict=True))


def translated(translator):
    return [result.text for result in translator.translate_batch(SOURCES, "en", "de")]


def test_a_right_to_left_model_writes_backwards_and_reads_forwards(right_to_left, tmp_path):
    shutil.copytree(right_to_left, tmp_path / "plain")
    config = json.loads((right_to_left / "tureen.json").read_text())
    (tmp_path / "plain" / "tureen.json").write_text(json.dumps(config | {"right_to_left": False}))

    assert right(translated(Translator(right_to_left))) >= 24
    assert right(translated(Translator(tmp_path / "plain"))) == 0


def test_each_scorer_prefers_the_right_translation(toy_model, right_to_left):
    scorers = Judge(toy_model, "en", "de").scorers("l2r")
    scorers |= Judge(right_to_left, "en", "de").scorers("r2l")

    assert list(scorers) == ["l2r", "l2r:t2s", "r2l"]
    for scorer in scorers.values():
        good, bad = scorer(SOURCES, TARGETS), scorer(SOURCES, TARGETS[::-1])
        assert sum(a > b for a, b in zip(good, bad, strict=True)) >= 29


def test_a_line_is_scored_sentence_by_sentence_whatever_its_length(toy_model):
    score = Judge(toy_model, "en", "de").scorers("m")["m"]

    (whole,) = score([" ".join(SOURCES[:3])], [" ".join(TARGETS[:3])])

    assert whole == pytest.approx(sum(score(SOURCES[:3], TARGETS[:3])))
    assert all(value < 0 for value in score(["cup " * 500, "", "a"], ["x" * 900, "Tasse", ""]))


def test_rerank_takes_its_scores_from_models(cli, files, toy_model, right_to_left):
    models = ["--model", toy_model, "--model", right_to_left]

    assert cli("tune", *files, *models, "--ref", "ref", "--method", "rerank", "-o", "w")[0] == 0
    status, out, _ = cli("combine", *files, *models, "--weights", "w")

    assert status == 0
    assert right(out.splitlines()) >= 29
    assert "scorer model" in cli("combine", *files, "--weights", "w")[2]


def test_soups_takes_its_scores_from_a_model(cli, files, toy_model):
    by_model = cli("combine", *files, "--method", "soups", "--model", toy_model)[1]
    by_votes = cli("combine", *files, "--method", "soups")[1]

    assert right(by_model.splitlines()) > right(by_votes.splitlines())


def test_a_model_needs_the_source_and_its_languages(cli, files, toy_model):
    rerank = ["--method", "rerank", "--model", toy_model]

    assert "--model needs --source" in cli("combine", "a", "b", *rerank)[2]
    assert "between en and fr" in cli("combine", *files, *rerank, "--to", "fr")[2]


def test_alternatives_are_read_as_an_n_best_list(cli, files, toy_model):
    flags = ["--model", toy_model, "--json", "--alternatives", "3"]
    assert cli("translate", "-i", "source", "-o", "list", *flags)[0] == 0

    out = cli("combine", "list", "--method", "mbr")[1]

    assert right(out.splitlines()) >= 24
    Path("list").write_text('{"text": "a", "confidence": 1, "alternatives": [3]}\n')
    assert 'list:1: expected one line of "text"' in cli("combine", "list")[2]


def test_an_ensemble_of_copies_is_the_model_itself(toy_model):
    assert translated(Translator(toy_model, ensemble=[toy_model])) == translated(
        Translator(toy_model)
    )


def test_an_ensemble_refuses_a_model_that_writes_in_the_other_order(toy_model, right_to_left):
    with pytest.raises(InputError, match="other order"):
        Translator(toy_model, ensemble=[right_to_left])
