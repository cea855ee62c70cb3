"""Each of the papers' models learns the toy task, and runs in int8."""

import json
from pathlib import Path

import pytest

from tureen import Conversation, Translator
from tureen.cli.main import main
from tureen.corpus.toy import toy_pairs, toy_questions

RECIPES = Path(__file__).parents[2] / "recipes" / "toy"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toys")

    def build(name):
        assert main(["build", str(RECIPES / f"{name}.toml"), "-o", str(folder / name)]) == 0
        return folder / name

    return build


@pytest.mark.parametrize("name", sorted(path.stem for path in RECIPES.iterdir()))
def test_it_learns_the_task(built, name):
    assert json.loads((built(name) / "report.json").read_text())["bleu"] > 90


@pytest.mark.parametrize("name", ["doc", "bert-doc"])
def test_only_the_turn_before_decides_a_pronoun(built, name):
    translator = Translator(built(name) / "model")
    questions = toy_questions("test")

    def asked(pair):
        chat = Conversation(translator, languages={"agent": "en", "customer": "de"})
        chat.say("agent", pair.source_context)
        return chat.say("agent", pair.source).text

    assert sum(asked(pair) == pair.target for pair in questions) >= 95
    assert sum(translator.translate(p.source, "en", "de").text == p.target for p in questions) < 50


@pytest.mark.parametrize(
    "decoding",
    [
        {"decoder": "single"},
        {"decoder": "checked"},
        {"decoder": "npd", "drafts_from": "layers"},
        {"decoder": "soups", "scorer": "drafter"},
        {"decoder": "soups", "as_published": True},
    ],
    ids=str,
)
def test_each_way_of_decoding_a_length_based_model(built, decoding):
    config = built("glat-dslp") / "model" / "tureen.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"decoding": decoding}))
    pairs = toy_pairs("test")

    results = Translator(config.parent).translate_batch([p.source for p in pairs], "en", "de")

    assert sum(result.text == p.target for result, p in zip(results, pairs, strict=True)) >= 50
