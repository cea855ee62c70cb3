import gzip
import io
import json
import random
from pathlib import Path

import pytest

from tureen.corpus import filtering
from tureen.corpus.filtering import CorpusFilter, FilterSettings
from tureen.corpus.identification import identifier
from tureen.corpus.reading import read_pairs
from tureen.formats.pairs import Pair
from tureen.text.languages import identify

EN, DE = "My parcel has not arrived yet.", "Mein Paket ist noch nicht angekommen."
GOOD = [
    (EN, DE),
    ("  Thank you  very much! ", "Vielen Dank!"),
    ('He said "no" to me.', "Er sagte „nein“ zu mir."),
    ("Okay.", "Okay."),
    ("Jason Momoa.", "Jason Momoa."),
    ("515-850-2356.", "515-850-2356."),
    ("10:00 p.m.", "22:00 Uhr"),
    ("The address is 1510 NE Multnomah St.", "Die Adresse ist 1510 NE Multnomah St."),
    (f"Open https://example.com/{'a' * 30}.", f"Öffnen Sie https://example.com/{'a' * 30}"),
    ("Is 3 < 5 for you & me?", "Gilt 3 < 5 für dich & mich?"),
]
BAD = [
    (EN, EN, "edit-distance"),
    ("Thank you.", "thank you", "edit-distance"),
    (DE, EN, "language"),
    ("Danke.", "Thanks.", "language"),
    (EN, "Mon colis n'est pas encore arrivé.", "language"),
    (EN, "I am still waiting for the package.", "language"),
    (EN.upper(), f" {DE}", "duplicate"),
    (EN, "", "length"),
    (EN, "Mein", "length"),
    ("word " * 101, "Wort " * 101, "length"),
    (EN, DE + "x" * 41, "length"),
    (EN, f"<b>{DE}</b>", "invalid"),
    (EN, DE + "\x07", "invalid"),
    (EN, DE.replace("o", "\ufffd"), "invalid"),
    ("Kind regards to you", "Viele GrÃ¼ÃŸe an Sie", "invalid"),
    ("!!! ??? ###", "### ??? !!!", "invalid"),
    ("12 34 56 78 90", "12 34 56 78 90", "invalid"),
]


def reasons(pairs, languages=("en", "de"), **settings):
    filters = CorpusFilter(languages, FilterSettings(**{"skip": ("misaligned",)} | settings))
    judged = filters.judge(Pair(*languages, *pair[:2]) for pair in pairs)
    return [reason and reason.partition(":")[0] for _, reason in judged]


def tsv(pairs):
    return "".join(f"{source}\t{target}\n" for source, target, *_ in pairs)


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def filter_text(text, *flags, name="in.tsv"):
        Path(name).write_text(text, encoding="utf-8")
        return cli("filter", name, "--from", "en", "--to", "de", "--skip", "misaligned", *flags)

    return filter_text


@pytest.mark.parametrize("pair", GOOD)
def test_real_chat_pairs_are_kept(pair):
    assert reasons([pair]) == [None]


@pytest.mark.parametrize("pair", BAD)
def test_each_fault_is_put_down_to_its_filter(pair):
    assert reasons([(EN, DE), pair]) == [None, pair[2]]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        (
            "zh",
            "我的包裹到现在还没有送到，请您帮我查询一下它现在在什么地方，我已经等了很多天了，非常感谢。",
        ),
        ("hi", "मेरा पार्सल अभी तक नहीं आया है, कृपया पता कीजिए कि वह कहाँ है।"),
        ("tpi", "Pasel bilong mi i no kam yet, plis painim em i stap we."),
    ],
)
def test_other_scripts_and_unknown_languages_are_not_faults(language, text):
    source = "My parcel has not arrived yet, please find out where it is."
    assert reasons([(source, text)], ("en", language)) == [None]


def test_a_short_reply_in_another_case_is_no_duplicate():
    pairs = [("Thank you.", "Danke."), ("thank you.", "Danke."), ("Thank you.", "Danke.")]
    assert reasons(pairs) == [None, None, "duplicate"]


def test_a_rejected_pair_does_not_take_its_clean_duplicate_with_it():
    assert reasons([(EN, DE + "\x1c"), (EN, DE)]) == ["invalid", None]


def test_a_pair_is_judged_by_its_own_direction():
    filters = CorpusFilter(["en", "de"], FilterSettings(skip=("misaligned",)))
    backward = Pair("de", "en", DE, EN)
    assert list(filters.keep([backward, backward.reversed()])) == [backward]
    assert filters.removed == {"duplicate": 1}


def test_batch_identification_agrees_with_py3langid():
    rng = random.Random(0)
    words = f"{tsv(GOOD)} 包裹 ça WHERE".split()
    texts = [f"hello {' '.join(rng.choices(words, k=rng.randint(0, 6)))}" for _ in range(50)]
    for text, found in zip(texts, identifier().shortfalls(texts, ["de", "sr"]), strict=True):
        scores = identify(text)
        expected = [max(scores.values()) - scores[language] for language in ("de", "sr")]
        assert found.tolist() == pytest.approx(expected, abs=0.01)


def test_good_pairs_come_out_unchanged_and_the_rest_with_reasons_and_counts(run):
    status, output, errors = run(tsv(GOOD + BAD), "--rejected", "rejected.tsv.gz")
    assert (status, output) == (0, tsv(GOOD))
    rejected = gzip.decompress(Path("rejected.tsv.gz").read_bytes()).decode().splitlines()
    assert [tuple(line.rpartition(":")[0].split("\t")) for line in rejected] == BAD
    assert " ".join(errors.split()) == (
        "read 27 invalid 6 length 4 edit-distance 2 language 4 duplicate 1 misaligned skipped "
        "kept 10"
    )


def test_normalize_repairs_what_would_be_rejected(run):
    text = tsv([("Ｋind  regards &amp; “thanks”", "Viele GrÃ¼ÃŸe und danke")])
    assert run(text, "--normalize")[1] == 'Kind regards & "thanks"\tViele Grüße und danke\n'


def test_rows_keep_their_other_columns_in_their_own_format(run):
    table = f'id;German;English\n1;"{DE}";{EN}\n'
    assert run(f"{table}2;{EN};{EN}\n", "-o", "out.csv", name="in.csv")[0] == 0
    assert Path("out.csv").read_text(encoding="utf-8") == table
    assert run(table, name="in.csv")[1] == tsv([(EN, DE)])
    row = f"example.com\t{DE}\t{EN}\t0.9\n"
    assert run(row, "--columns", "3,2")[1] == row


def test_a_broken_row_stops_the_run_and_leaves_no_output_unless_it_may_be_skipped(run):
    text = f"{EN}\t{DE}\nno tab\n"
    status, _, errors = run(text, "-o", "out.tsv", "--rejected", "no.tsv")
    assert status == 1
    assert errors.startswith("tureen: in.tsv:2: expected 2 tab-separated fields, found 1")
    assert [path.name for path in Path().iterdir()] == ["in.tsv"]
    status, output, errors = run(text, "--skip-broken", "--rejected", "no.tsv")
    assert (status, output) == (0, tsv([(EN, DE)]))
    assert "in.tsv:2" in errors
    assert Path("no.tsv").read_text().startswith("no tab\t\tbroken: in.tsv:2")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--skip", "duplicates"], "did you mean 'duplicate'?"),
        (["--to", "en"], "the two languages must differ"),
        (["--rejected", "in.tsv"], "--rejected needs a file of its own"),
        (["-o", "out.sgm"], "cannot write this format"),
        (["-o", "missing/out.tsv"], "there is no folder missing"),
        (["--columns", "1"], "one number for each of en and de"),
        (["--processes", "0"], "processes must be at least 1"),
    ],
)
def test_bad_flags_are_explained(run, flags, message):
    status, _, errors = run(tsv(GOOD), *flags)
    assert status == 1
    assert message in errors


def test_standard_input_is_read_in_any_format(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(json.dumps({"de": DE, "en": EN})))
    flags = "--from", "en", "--to", "de", "--skip", "misaligned"
    assert cli("filter", "-", *flags)[1] == tsv([(EN, DE)])


def test_each_speakers_language_is_told_from_the_text(tmp_path):
    turns = [
        {"speaker": "agent", "source": DE, "target": EN},
        {"speaker": "Ann", "text": EN, "translation": DE},
    ]
    (tmp_path / "chat.json").write_text(json.dumps(turns))
    for languages in (["en", "de"], ["de", "en"]):
        pairs = list(read_pairs([tmp_path / "chat.json"], languages))
        assert pairs == [Pair("de", "en", DE, EN), Pair("en", "de", EN, DE)]


def test_a_pool_and_a_cluster_give_the_output_of_one_process(run, monkeypatch, scheduler):
    monkeypatch.setattr(filtering, "_RULES_BATCH", 7)
    text = tsv(random.Random(0).choices(GOOD + BAD, k=60))
    results = [
        (run(text, "--rejected", "no.tsv", *flags), Path("no.tsv").read_bytes())
        for flags in (["--processes", 1], ["--processes", 2], ["--scheduler", scheduler])
    ]
    assert results[0] == results[1] == results[2]
    assert results[0][0][0] == 0
