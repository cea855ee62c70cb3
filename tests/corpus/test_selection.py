import json
import math
import random
import subprocess
import sys
from collections import Counter

import pytest

from tureen.corpus import selection
from tureen.corpus.fda import FeatureDecay, Features, ngrams
from tureen.corpus.selection import SelectSettings, select_pairs
from tureen.corpus.words import tokens
from tureen.formats.pairs import Pair

EN_DE = ["en", "de"]
CHAT = (
    [("Where is", "Wo ist"), ("I need", "Ich brauche"), ("Please check", "Bitte prüfen Sie")],
    [("my parcel", "mein Paket"), ("my account", "mein Konto"), ("the password", "das Passwort")],
    [("today", "heute"), ("again", "wieder"), ("now", "jetzt"), ("please", "bitte")],
)
NEWS = (
    [("The minister", "Der Minister"), ("A court", "Ein Gericht"), ("The union", "Der Verband")],
    [("rejected", "verwarf"), ("welcomed", "begrüßte"), ("discussed", "besprach")],
    [("the law", "das Gesetz"), ("a treaty", "einen Vertrag"), ("new taxes", "neue Steuern")],
)


def made(parts, count, seed):
    rng = random.Random(seed)
    sides = (zip(*map(rng.choice, parts), strict=True) for _ in range(count))
    return [Pair("en", "de", *(" ".join(side) + "." for side in pair)) for pair in sides]


GUIDE, HIDDEN = made(CHAT, 60, 1), made(CHAT, 10, 2)
POOL = random.Random(0).sample(made(NEWS, 90, 3) + HIDDEN, 100)


def lines(pairs, *sides):
    return ["\t".join(pair[side] for side in sides or (2, 3)) for pair in pairs]


@pytest.fixture
def select(cli, tmp_path):
    def run(pool, guide, *flags, name="guide.tsv"):
        (tmp_path / "pool.txt").write_text("\n".join(pool), encoding="utf-8")
        (tmp_path / name).write_text("\n".join(guide), encoding="utf-8")
        files = [tmp_path / "pool.txt", "--like", tmp_path / name]
        status, output, errors = cli("select", *files, "--top", 10, *flags)
        assert status == 0, errors
        return output.splitlines()

    return run


@pytest.fixture(scope="module")
def tiny_bert(tmp_path_factory):
    transformers = pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("bert")
    words = sorted({word for pair in POOL for word in tokens(f"{pair.source} {pair.target}")})
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    (folder / "vocab.txt").write_text("\n".join(vocabulary), encoding="utf-8")
    transformers.set_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        initializer_range=0.5,
    )
    transformers.BertForMaskedLM(config).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("features", ["ngram", "ngram,fda", "transformer"])
def test_chat_pairs_are_found_among_news(select, features):
    flags = "--from", "en", "--to", "de", "--features", features
    assert Counter(select(lines(POOL), lines(GUIDE), *flags)) == Counter(lines(HIDDEN))


def test_one_language_is_selected_with_either_side_of_a_guide(select):
    for language, side in (("en", 2), ("de", 3)):
        picked = select(lines(POOL, side), lines(GUIDE), "--from", language)
        assert Counter(picked) == Counter(lines(HIDDEN, side))


def test_a_guide_in_one_language_selects_pairs(select):
    picked = select(lines(POOL), lines(GUIDE, 3), "--from", "en", "--to", "de", name="guide.txt")
    assert Counter(picked) == Counter(lines(HIDDEN))


def test_a_chat_without_translations_is_a_guide(select):
    whatsapp = [
        f"24.12.20, 10:{minute:02} - {speaker}: {text}"
        for minute, pair in enumerate(GUIDE)
        for speaker, text in (("Ann", pair.source), ("Jörg", pair.target))
    ]
    turns = json.dumps([{"speaker": "Jörg", "text": pair.target} for pair in GUIDE], indent=1)
    transcript = [line.partition(" - ")[2] for line in whatsapp]
    for name, guide in (("w.txt", whatsapp), ("t.txt", transcript), ("chat.json", [turns])):
        picked = select(lines(POOL, 3), guide, "--from", "de", name=name)
        assert Counter(picked) == Counter(lines(HIDDEN, 3))


def test_a_small_pool_comes_back_whole_and_unchanged(select):
    pool = ["  Where is  my parcel? ", '"quoted"', "=1+1"]
    assert sorted(select([*pool, ""], lines(GUIDE, 2), "--from", "en", name="g.txt")) == sorted(
        pool
    )
    assert select([], lines(GUIDE), "--from", "en", "--to", "de") == []


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--top", 0], "top must be at least 1"),
        (["--top", 1, "--features", "ngrams"], "did you mean 'ngram'?"),
        (["--top", 1], "the in-domain corpus has no text in en"),
    ],
)
def test_bad_requests_are_explained(cli, tmp_path, flags, message):
    (tmp_path / "empty").touch()
    status, _, errors = cli(
        "select", tmp_path / "empty", "--like", tmp_path / "empty", "--from", "en", *flags
    )
    assert status == 1
    assert message in errors


@pytest.mark.parametrize("seed", range(20))
def test_lazy_fda_always_picks_a_sentence_with_the_best_score(seed):
    rng = random.Random(seed)
    guide, pool = (
        [rng.choices("abcdefg", k=rng.randint(1, 6)) for _ in range(size)] for size in (5, 25)
    )
    features = Features(guide, pool)
    values, left = dict(features.values), set(range(len(pool)))
    for pick in FeatureDecay([features]).picks([[words] for words in pool], 15):
        scores = {i: sum(values.get(g, 0) for g in ngrams(pool[i])) / len(pool[i]) for i in left}
        assert scores[pick] == pytest.approx(max(scores.values()))
        left.remove(pick)
        for ngram in ngrams(pool[pick]):
            values[ngram] = values.get(ngram, 0) / 2


def test_words_are_found_in_any_script():
    assert tokens("It’s 12 iPhone手机, मेरा") == [
        "it",
        "'",
        "s",
        "0",
        "iphone",
        "手",
        "机",
        ",",
        "मेरा",
    ]


def test_an_ngram_starts_at_its_idf_times_its_order():
    features = Features([["a", "b"]], [["a", "b", "a", "c"], ["c", "c"]])
    total = 6 + 2  # tokens, smoothed
    assert features.values[("a",)] == pytest.approx(math.log(total / 2))
    assert features.values[("a", "b")] == pytest.approx(2 * math.log(total))


def test_fda_still_ranks_after_thousands_of_halvings():
    pool = [[["a"] * 1500]] * 2 + [[["a"] + ["x"] * 1999]] + [[["a"] + ["x"] * 999]]
    assert FeatureDecay([Features([["a"]], [])]).picks(pool, 4) == [0, 1, 3, 2]


def test_xl_follows_what_it_has_picked():
    pool = [[text.split()] for text in ("other words", "refund soon", "parcel refund")]
    features = Features([["parcel"]], [words for (words,) in pool])
    assert FeatureDecay([features]).picks(pool, 3) == [2]
    assert FeatureDecay([features], enlarge=True).picks(pool, 3) == [2, 1]


def test_mono_fda_reads_only_the_source():
    guide = [Pair("de", "en", "Paket", "parcel")]
    pool = [Pair("en", "de", "my parcel", "Sendung"), Pair("en", "de", "box", "Paket")]
    for variant, best in (("mono", pool[0]), ("bi", pool[1])):
        settings = SelectSettings(features=("fda",), fda=variant)
        assert select_pairs(pool, guide, 1, EN_DE, settings) == [best]


def test_berts_score_is_the_mean_over_tokens_masked_in_turn(tiny_bert):
    import transformers

    from tureen.corpus.masked_lm import PseudoLikelihood

    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_bert)
    model = transformers.AutoModelForMaskedLM.from_pretrained(tiny_bert)
    ids = tokenizer("where is my parcel", return_tensors="pt").input_ids
    logprobs = []
    for place in range(1, 5):
        masked = ids.clone()
        masked[0, place] = tokenizer.mask_token_id
        logprobs.append(model(masked).logits[0, place].log_softmax(0)[ids[0, place]].item())
    assert len(set(ids[0].tolist())) == 6
    scores = PseudoLikelihood(tiny_bert)(["where is my parcel"])
    assert scores == pytest.approx([sum(logprobs) / 4], abs=1e-4)


def test_neural_features_score_only_the_shortlist(monkeypatch, tiny_bert):
    from tureen.corpus import masked_lm

    scored = []
    monkeypatch.setattr(masked_lm, "_score", lambda text, *_: scored.append(text) or -len(text))
    settings = SelectSettings(features=("bert",), bert=tiny_bert)
    picked = select_pairs(POOL, GUIDE, 2, ["en"], settings)
    assert len(scored) == 6
    assert [pair.source for pair in picked] == sorted(scored, key=len)[:2]


def test_a_pool_and_a_cluster_pick_what_one_process_picks(select, monkeypatch, scheduler):
    monkeypatch.setattr(selection, "_BATCH", 16)
    monkeypatch.setattr(selection, "_SHARD", 16)
    cheap = [lines(POOL), lines(GUIDE), "--from", "en", "--fda", "bi-xl"]
    assert select(*cheap, "--processes", 2) == select(*cheap, "--processes", 1)
    every = [*cheap, "--features", "ngram,fda,transformer"]
    assert select(*every, "--scheduler", scheduler) == select(*every, "--processes", 1)


def test_the_defaults_need_no_pytorch(tmp_path):
    (tmp_path / "a.tsv").write_text("\n".join(lines(GUIDE[:5])), encoding="utf-8")
    script = """import sys
sys.modules["torch"] = None
from tureen.cli.main import main
flags = ["a.tsv", "--from", "en", "--to", "de"]
sys.exit(main(["filter", *flags]) or main(["select", *flags, "--like", "a.tsv", "--top", "1"]))"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stderr
