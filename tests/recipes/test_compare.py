import json
import shutil

import pytest

from tureen import Translator
from tureen.cli.main import main
from tureen.corpus.toy import toy_pairs

RECIPE = """
format = 1
languages = ["en", "de"]
stage.train = { kind = "toy", part = "train" }
stage.dev = { kind = "toy", part = "dev" }
stage.test = { kind = "toy", part = "test" }
stage.good = { kind = "pretrained", checkpoint = "MODEL" }

[stage.poor]
kind = "train"
start = "good"
keep_layers = { encoder = 1, decoder = 1 }
mix = { train = 1 }
steps = 3
rates = { decoder = 0.3 }

[stage.table]
kind = "compare"
corpus = "test"
dev = "dev"
shortlists = ["dev", "test"]
models = ["good"]
limit = 40
timed = 3
plot = "length"

[stage.table.systems]
poor = { model = "poor", decoding = { decoder = "beam", candidates = 2 } }
beam = { decoding = { decoder = "beam", candidates = 2 }, against = "poor" }
same = { decoding = { decoder = "beam", candidates = 2 }, against = "beam" }
npd = { decoding = { decoder = "npd", spread = 20 } }
misled = { decoding = { decoder = "npd", spread = 20 }, scorer = "poor", against = "npd" }
tidied = { model = "poor", decoding = { decoder = "beam", candidates = 2 }, without_repeats = true }
"<reranked>" = { combine = "rerank", of = ["poor", "good, beam"], judges = ["good"] }
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory, toy_model):
    folder = tmp_path_factory.mktemp("compare")
    (folder / "recipe.toml").write_text(RECIPE.replace("MODEL", toy_model.as_posix()))
    assert main(["build", str(folder / "recipe.toml"), "-o", str(folder)]) == 0
    return folder


@pytest.fixture(scope="module")
def rows(built):
    found = json.loads((built / "report.json").read_text())["stages"]["table"]["comparison"]
    return {row["system"]: row | row["scores"]["en-de"] for row in found}


def test_a_real_difference_is_significant_and_a_copy_is_not(rows):
    better, same = rows["good, beam"], rows["good, same"]

    assert better["gain"] == pytest.approx(better["bleu"] - rows["poor"]["bleu"], abs=0.02)
    assert better["gain"] > 50
    assert better["p"] < 0.01
    assert (same["against"], same["gain"], same["p"]) == ("good, beam", 0, 1)


def test_a_separate_scorer_decides_between_the_drafts(rows):
    assert rows["good, misled"]["gain"] < -5


def test_reranking_finds_the_good_system_behind_the_poor_one(rows):
    assert rows["<reranked>"]["bleu"] >= rows["good, beam"]["bleu"] - 2


def test_only_decoding_is_timed_and_against_the_first_system(rows):
    assert rows["poor"]["speed"] == 1
    assert [name for name, row in rows.items() if not row["speed"]] == ["tidied", "<reranked>"]


def test_it_writes_a_table_a_plot_and_the_page(built, rows):
    table = (built / "stages" / "table" / "table.md").read_text("utf-8").splitlines()

    assert [line.split("|")[1].strip() for line in table[2:]] == list(rows)
    assert "good, npd" in (built / "stages" / "table" / "plot.svg").read_text("utf-8")
    assert "<td>&lt;reranked&gt;</td>" in (built / "report.html").read_text("utf-8")


def test_translations_are_shared_until_one_of_their_models_changes(cli, built, tmp_path):
    shutil.copytree(built, tmp_path, dirs_exist_ok=True)
    recipe = tmp_path / "recipe.toml"

    def files_after(old, new):
        recipe.write_text(recipe.read_text().replace(old, new))
        assert cli("build", recipe, "-o", tmp_path)[0] == 0
        return {p: p.stat().st_mtime_ns for p in tmp_path.glob("stages/good/translations-*")}

    first = files_after("timed = 3", "timed = 3")

    assert files_after("timed = 3", "timed = 0") == first
    assert len(files_after("steps = 3", "steps = 2")) == len(first) + 1  # `poor` scores for one


def test_translate_takes_a_separate_scorer(built, toy_model):
    (poor,) = (built / "stages" / "poor").glob("int8-*")
    text = toy_pairs("test")[0].source

    own, misled = (
        Translator(toy_model, "checked", scorer=scorer).translate(text, "en", "de")
        for scorer in (None, poor)
    )

    assert own.text == toy_pairs("test")[0].target != misled.text


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('against = "npd"', 'against = "ndp"', "good, misled: no earlier system is 'ndp'"),
        ('models = ["good"]', "", "systems: beam: give it a model"),
        ('scorer = "poor"', 'scorer = "pour"', "did you mean 'poor'?"),
        ('combine = "rerank"', 'combine = "mbr"', "judges are for"),
    ],
)
def test_a_faulty_comparison_gets_one_line(cli, tmp_path, old, new, words):
    (tmp_path / "recipe.toml").write_text(RECIPE.replace(old, new))

    status, _, errors = cli("build", tmp_path / "recipe.toml", "-o", tmp_path / "out")

    assert (status, errors.count("\n")) == (1, 1)
    assert words in errors
