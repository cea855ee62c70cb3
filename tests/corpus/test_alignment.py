from pathlib import Path

import pytest

from tureen.corpus import filtering
from tureen.corpus.alignment import AlignmentCheck
from tureen.corpus.filtering import CorpusFilter, FilterSettings
from tureen.corpus.toy import toy_pairs
from tureen.errors import LanguageError, ModelError
from tureen.formats.model_folder import BUNDLED, is_model_folder
from tureen.formats.pairs import Pair

EN_DE = ["en", "de"]
REAL = toy_pairs("test")[:40]
MISALIGNED = [a._replace(target=b.target) for a, b in zip(REAL, toy_pairs("dev"), strict=False)]
CUT = [pair._replace(target=pair.target.rsplit(" ", 2)[0]) for pair in REAL]


@pytest.fixture
def run(cli, toy_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(filtering, "_MODEL_BATCH", 20)
    Path("in.tsv").write_text("".join(f"{p.source}\t{p.target}\n" for p in REAL + MISALIGNED))
    flags = "--from", "en", "--to", "de", "--model", toy_model
    return lambda *more: cli("filter", "in.tsv", *flags, *more)


def test_a_model_tells_real_pairs_from_misaligned_and_cut_ones(toy_model):
    # Any two toy sentences are half alike, so the limit has to be lower than for real text.
    settings = FilterSettings(model=str(toy_model), max_cost=0.15, skip=("length",))
    assert list(CorpusFilter(EN_DE, settings).keep(REAL + MISALIGNED + CUT)) == REAL


def test_a_side_that_stops_early_is_found_whatever_the_rest_costs(toy_model):
    settings = FilterSettings(model=str(toy_model), max_cost=9, skip=("length",))
    reasons = [reason for _, reason in CorpusFilter(EN_DE, settings).judge(REAL + CUT)]
    assert reasons[:40] == [None] * 40
    assert reasons[40:].count("misaligned: a side stops early") >= 36


@pytest.mark.skipif(not is_model_folder(BUNDLED), reason="needs the bundled model")
def test_the_bundled_model_checks_english_and_german_unasked():
    english = "I would like to change the delivery address of my order."
    targets = {
        "Ich möchte die Lieferadresse meiner Bestellung ändern.": True,
        "Ich möchte die Lieferadresse meiner": False,
        "Leider ist der Tisch heute Abend schon reserviert.": False,
        "meiner Ich ändern. Lieferadresse die Bestellung möchte": False,
    }
    judged = CorpusFilter(["de", "en"]).judge(Pair("en", "de", english, text) for text in targets)
    assert {pair.target: reason is None for pair, reason in judged} == targets


def test_other_languages_go_unchecked_unless_a_model_was_named(toy_model, tmp_path):
    assert not CorpusFilter(["en", "fr"]).checks_alignment
    with pytest.raises(LanguageError, match="translates en and de, not en and fr"):
        CorpusFilter(["en", "fr"], FilterSettings(model=str(toy_model)))
    with pytest.raises(ModelError, match="not a model folder"):
        CorpusFilter(EN_DE, FilterSettings(model=str(tmp_path)))


def test_a_pair_that_is_too_long_for_the_model_is_kept(toy_model):
    long = Pair("en", "de", *(" ".join(pair[side] for pair in REAL) for side in (2, 3)))
    filters = CorpusFilter(EN_DE, FilterSettings(model=str(toy_model), max_words=1000))
    assert list(filters.keep([long])) == [long]


def test_a_stopped_run_resumes_to_the_same_output(run, monkeypatch):
    whole = run("--processes", 1)[1]
    check, batches = AlignmentCheck.__call__, []

    def stop_at_third(self, batch):
        batches.append(batch)
        if len(batches) == 3:
            raise KeyboardInterrupt
        return check(self, batch)

    monkeypatch.setattr(AlignmentCheck, "__call__", stop_at_third)
    assert run("--processes", 1, "-o", "out.tsv")[0] == 130
    assert not Path("out.tsv").exists()
    assert run("--processes", 1, "-o", "out.tsv")[0] == 0
    assert len(batches) == 3 + 2
    assert Path("out.tsv").read_text() == whole
    assert sorted(path.name for path in Path().iterdir()) == ["in.tsv", "out.tsv"]


def test_a_pool_and_a_cluster_give_the_verdicts_of_one_process(run, scheduler):
    assert run("--processes", 1) == run("--processes", 2) == run("--scheduler", scheduler)
