import pytest

from tureen import Translator
from tureen.corpus.toy import toy_pairs


@pytest.fixture
def adapt(cli, toy_model, tmp_path):
    def run(pairs, *flags):
        path = tmp_path / "ours.tsv"
        path.write_text("".join(f"{source}\t{target}\n" for source, target in pairs), "utf-8")
        languages = ["--from", "en", "--to", "de"]
        return cli("adapt", path, *languages, "--model", toy_model, "-o", tmp_path / "new", *flags)

    return run


def test_adapting_teaches_a_teams_wording_and_keeps_the_rest(adapt, tmp_path):
    ours = [p for p in toy_pairs("train") if "ordered" in p.source or "sold" in p.source][:500]

    status, output, _ = adapt((p.source, p.target.replace("bestellt", "gekauft")) for p in ours)

    assert status == 0
    assert output.startswith("en-de on held-out pairs: BLEU ")
    translator = Translator(tmp_path / "new")
    assert translator.translate("I ordered the cup.", "en", "de").text.endswith("gekauft.")
    assert translator.translate("Wo ist die rote Uhr?").text == "Where is the red watch?"
    assert {path.name for path in tmp_path.iterdir()} == {"ours.tsv", "new"}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "has 1 different pairs; adapting needs 20"),
        (["--to", "fr"], "translates en-de and de-en, not en-fr"),
        (["--minutes", "0"], "minutes must be more than 0"),
    ],
)
def test_a_job_that_cannot_work_gets_one_line(adapt, tmp_path, flags, words):
    status, _, errors = adapt([("Hello", "Hallo")], *flags)

    assert (status, errors.count("\n")) == (1, 1)
    assert words in errors
    assert not (tmp_path / "new").exists()
