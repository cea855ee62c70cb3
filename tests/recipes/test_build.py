import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from tureen.corpus.toy import toy_pairs
from tureen.recipes.recipe import read_recipe

RECIPES = Path(__file__).resolve().parents[2] / "recipes"
TOY = (RECIPES / "toy.toml").read_text()
HEADING = 'format = 1\nlanguages = ["en", "de"]\n'


def stored(folder, stage):
    lines = (folder / "stages" / stage / "pairs.tsv").read_text("utf-8").splitlines()
    return [line.split("\t")[2:] for line in lines]


@pytest.fixture
def build(cli, tmp_path):
    def run(recipe, *flags):
        (tmp_path / "recipe.toml").write_text(recipe, "utf-8")
        return cli("build", tmp_path / "recipe.toml", "-o", tmp_path / "out", *flags)

    return run


def test_the_toy_recipe_makes_a_model_that_translates(cli, toy_build):
    _, output, _ = cli("translate", "--model", toy_build / "model", "Where is the blue shirt?")

    assert output == "Wo ist das blaue Hemd?\n"
    assert json.loads((toy_build / "report.json").read_text())["bleu"] > 90
    assert "Training: teacher" in (toy_build / "report.html").read_text("utf-8")
    assert list((toy_build / "stages" / "teacher" / "logs").glob("events.out.tfevents.*"))


def test_only_the_stages_after_a_change_run_again(build, toy_build, tmp_path):
    shutil.copytree(toy_build, tmp_path / "out")

    _, _, errors = build(TOY.replace('decoder = "checked"', 'decoder = "soups"'))

    ran = [line.split(":")[0] for line in errors.splitlines() if line.endswith("running")]
    assert ran == ["int8", "scores"]


@pytest.mark.parametrize("path", sorted(RECIPES.rglob("*.toml")), ids=lambda path: path.name)
def test_the_shipped_recipes_are_valid_and_end_in_a_model_or_scores(path):
    assert [*read_recipe(path).stages.values()][-1].makes in ("model folder", "scores")


def test_a_finished_stage_stays_finished_when_settings_gain_keys(toy_build):
    record = json.loads((toy_build / "stages" / "int8" / "stage.json").read_text())

    assert record["fingerprint"].startswith("d84c42514549")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("steps = 200", "stesp = 200", "stage.teacher: unknown key 'stesp'; did you mean 'steps'?"),
        ("steps = 200", "steps = -1", "stage.teacher: steps must be more than 0"),
        ("steps = 200", 'steps = "200"', "steps: expected a whole number"),
        ('kind = "fresh"', 'kind = "frehs"', "did you mean 'fresh'?"),
        ('start = "teacher"', 'start = "taecher"', "did you mean 'teacher'?"),
        ("encoder = 0.03", "encodre = 0.03", "did you mean 'encoder'?"),
        ('language = "de"', 'language = "fr"', "'fr' is not one of the recipe's languages"),
        ('kind = "fresh"', 'based_on = "trian"', "no earlier stage 'trian'; did you mean 'train'?"),
        ("steps = 200", "steps = 200\nreuse_drafter = true", "reuse_drafter needs add_drafter"),
        ("format = 1", "format = 2", "needs a later version"),
        ("format = 1", "format = ", "not valid TOML"),
    ],
)
def test_a_faulty_recipe_gets_one_line_before_any_work(build, tmp_path, old, new, words):
    status, _, errors = build(TOY.replace(old, new))

    assert (status, errors.count("\n")) == (1, 1)
    assert words in errors
    assert not (tmp_path / "out").exists()


def test_a_stage_takes_the_keys_that_it_lacks_from_the_one_it_is_based_on(tmp_path):
    (tmp_path / "recipe.toml").write_text(
        TOY + '[stage.longer]\nbased_on = "teacher"\nsteps = 999\n'
        '[stage.frozen]\nbased_on = "longer"\nrates = { decoder = 0.5 }\n'
    )

    stages = read_recipe(tmp_path / "recipe.toml").stages

    expected = replace(stages["teacher"], name="frozen", steps=999, rates={"decoder": 0.5})
    assert stages["frozen"] == expected
    assert stages["teacher"].steps == 200


@pytest.mark.parametrize(("sources_only", "count"), [("false", 2), ("true", 1)])
def test_translate_can_keep_to_one_speakers_turns(build, toy_model, tmp_path, sources_only, count):
    first, second = toy_pairs("train")[:2]
    turns = [
        {"utteranceID": 0, "speaker": "agent", "source": first.source, "target": first.target},
        {"utteranceID": 1, "speaker": "customer", "source": second.target, "target": second.source},
    ]
    (tmp_path / "chat.json").write_text(json.dumps({"one": turns}))

    build(
        HEADING + 'stage.chat = { kind = "read", files = ["chat.json"] }\n'
        f"stage.start = {{ kind = 'pretrained', checkpoint = '{toy_model}' }}\n"
        'stage.made = { kind = "translate", model = "start", corpora = ["chat"], language = "en", '
        f"sources_only = {sources_only} }}\n",
        "--processes=1",
    )

    sources = {row[0] for row in stored(tmp_path / "out", "made")}
    assert sources == {*[first.source, second.source][:count]}


def test_corpus_stages_hold_out_filter_and_select(build, tmp_path):
    wanted = ["Where is my parcel?", "Wo ist mein Paket?"]
    rows = [
        wanted,
        ["The cat sleeps in the sun.", "Die Katze schläft in der Sonne."],
        ["This sentence was copied over.", "This sentence was copied over."],
        ["My parcel is late.", "Mein Paket ist verspätet."],
    ]
    (tmp_path / "raw.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    (tmp_path / "test.txt").write_text("My parcel is late.\n")
    (tmp_path / "chat.tsv").write_text("Where is my order?\tWo ist mein Auftrag?\n")

    status, _, errors = build(
        HEADING + 'held_out = ["test.txt"]\n'
        'stage.raw = { kind = "read", files = ["raw.tsv"] }\n'
        'stage.chat = { kind = "read", files = ["chat.tsv"] }\n'
        'stage.clean = { kind = "filter", corpora = ["raw"], skip = ["misaligned"] }\n'
        'stage.best = { kind = "select", corpora = ["clean"], like = ["chat"], top = 1 }\n'
    )

    assert status == 0, errors
    assert stored(tmp_path / "out", "raw") == rows[:3]
    assert stored(tmp_path / "out", "clean") == rows[:2]
    assert stored(tmp_path / "out", "best") == [wanted]


def test_bulk_translation_on_dask_equals_the_local_one(build, toy_model, tmp_path, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("tureen.recipes.synthetic_stages._SHARD_SENTENCES", {"cpu": 40})
    recipe = HEADING + (
        'stage.text = { kind = "toy", part = "dev" }\n'
        f"stage.start = {{ kind = 'pretrained', checkpoint = '{toy_model}' }}\n"
        'stage.made = { kind = "translate", model = "start", corpora = ["text"], language = "en", '
        "samples = 1 }\n"
    )
    build(recipe, "--device", "cpu", "--processes", "1")
    local = stored(tmp_path / "out", "made")
    shutil.rmtree(tmp_path / "out")

    with LocalCluster(1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        build(recipe, "--device", "cpu", "--scheduler", cluster.scheduler_address)

    assert len(local) > 90
    assert stored(tmp_path / "out", "made") == local


def test_users_text_stays_text_in_the_report(tmp_path):
    from tureen.recipes.report import write_report

    scores = {"corpus": "c", "direction": "en-de", "bleu": 1, "chrf": 2}
    examples = [("<script>", "b", "c")]

    write_report(tmp_path, "title", {"stage": {"scores": [scores | {"examples": examples}]}})

    assert "<td>&lt;script&gt;</td>" in (tmp_path / "report.html").read_text("utf-8")
