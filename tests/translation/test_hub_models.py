"""Tiny random checkpoints stand in for the families whose real ones are large."""

import json
import random
import re

import pytest

from tureen import InputError, LanguageError, ModelError, Translator
from tureen.runtime.hub import HubModel
from tureen.runtime.hub_conversion import converted

pytest.importorskip("ctranslate2")
torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

TEXT = "the parcel is here"
LETTERS = "abcdefghijklmnopqrstuvwxyz"
PIECES = ["▁", *LETTERS, "▁the", "▁is"]
SIZES = {
    "d_model": 16,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 16,
    "decoder_ffn_dim": 16,
    "max_position_embeddings": 40,
    "init_std": 0.5,
}


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("TUREEN_CACHE", str(tmp_path / "cache"))


def marian(folder):
    import sentencepiece

    rng = random.Random(0)
    lines = [" ".join("".join(rng.choices(LETTERS, k=4)) for _ in range(5)) for _ in range(50)]
    spm = folder / "source.spm"
    with spm.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines), model_writer=file, vocab_size=30, minloglevel=2
        )
    vocabulary = ["</s>", "<unk>", ">>fra<<", ">>ron<<", *PIECES, "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({p: i for i, p in enumerate(vocabulary)}))
    tokenizer = transformers.MarianTokenizer(
        str(spm), str(spm), str(folder / "vocab.json"), source_lang="en", target_lang="ROMANCE"
    )
    pad = len(vocabulary) - 1
    config = transformers.MarianConfig(
        vocab_size=pad + 1, pad_token_id=pad, decoder_start_token_id=pad, eos_token_id=0, **SIZES
    )
    return tokenizer, transformers.MarianMTModel(config), f">>fra<< {TEXT}", [pad]


def multilingual(tokenizer, model_class, english, french):
    tokenizer.src_lang = english
    config = model_class.config_class(vocab_size=len(tokenizer), scale_embedding=True, **SIZES)
    start = [tokenizer.eos_token_id, tokenizer.convert_tokens_to_ids(french)]
    is_cc25 = type(tokenizer) is transformers.MBartTokenizer
    config.decoder_start_token_id = None if is_cc25 else start[0]
    model = model_class(config)
    with torch.no_grad():  # or it would write nothing but language tokens
        model.get_input_embeddings().weight[4 : 4 + len(PIECES)] *= 3
    return tokenizer, model, TEXT, start[is_cc25:]


def scored(*specials):
    return [(piece, -1.0) for piece in (*specials, *PIECES)]


def mbart25(folder):
    tokenizer = transformers.MBartTokenizer(vocab=scored("<s>", "<pad>", "</s>", "<unk>"))
    return multilingual(tokenizer, transformers.MBartForConditionalGeneration, "en_XX", "fr_XX")


def mbart50(folder):
    tokenizer = transformers.MBart50Tokenizer(vocab=scored("<unk>", "<s>", "</s>"))
    return multilingual(tokenizer, transformers.MBartForConditionalGeneration, "en_XX", "fr_XX")


def nllb(folder):
    vocabulary = {p: i for i, p in enumerate(["<s>", "<pad>", "</s>", "<unk>", *PIECES])}
    tokenizer = transformers.NllbTokenizer(vocab=vocabulary, merges=[])
    model_class = transformers.M2M100ForConditionalGeneration
    return multilingual(tokenizer, model_class, "eng_Latn", "fra_Latn")


def t5(folder):
    tokenizer = transformers.T5Tokenizer(vocab=scored("<pad>", "</s>", "<unk>"), extra_ids=0)
    config = transformers.T5Config(
        vocab_size=len(tokenizer),
        d_model=16,
        d_kv=8,
        d_ff=16,
        num_layers=1,
        num_heads=2,
        initializer_factor=5.0,
    )
    config.decoder_start_token_id = 0
    config.task_specific_params = {"translation_en_to_fr": {"prefix": "into french "}}
    return tokenizer, transformers.T5ForConditionalGeneration(config), f"into french {TEXT}", [0]


@pytest.mark.parametrize("family", [marian, mbart25, mbart50, nllb, t5])
def test_each_family_writes_what_transformers_writes(family, tmp_path, capsys):
    torch.manual_seed(0)
    folder = tmp_path / "model"
    folder.mkdir()
    tokenizer, model, text, start = family(folder)
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)

    hub = HubModel(converted(folder, "float32"))
    ((output,),) = hub.translate([TEXT], [hub.frames["en", "fr"]], beam=1)

    source, written = torch.tensor([tokenizer(text)["input_ids"]]), list(start)
    for _ in range(min(output.length, 8)):
        logits = model.eval()(source, decoder_input_ids=torch.tensor([written])).logits[0, -1]
        logits[tokenizer.unk_token_id] = -torch.inf
        written.append(int(logits[: len(tokenizer) - (family is marian)].argmax()))
    expected = tokenizer.convert_ids_to_tokens(written[len(start) :])
    letters = "".join(piece for piece in expected if piece in PIECES).replace("▁", "")
    assert letters
    assert re.sub(r">>\w+<<|\s", "", output.text).startswith(letters)
    assert hub.can_spell(TEXT)
    assert not hub.can_spell("the ☂")

    Translator(folder)
    capsys.readouterr()
    output = Translator(folder, "greedy").translate("the 42 {parcel}", "en", "fr").text
    assert (output.count("42"), output.count("{parcel}")) == (1, 1)
    assert "converting" not in capsys.readouterr().err


def test_pickled_weights_and_other_architectures_are_refused(tmp_path):
    (tmp_path / "pytorch_model.bin").write_bytes(b"")
    for config, message in [
        ('{"model_type": "marian"}', r"no model\.safetensors"),
        ('{"model_type": "bert"}', "a bert model"),
        ("{", "damaged"),
    ]:
        (tmp_path / "config.json").write_text(config)
        with pytest.raises(ModelError, match=message):
            Translator(tmp_path)
    with pytest.raises(InputError, match="no drafter"):
        Translator(tmp_path, "soups")


@pytest.mark.parametrize("name", ["typo", "./a/b", "/no/such", "models/typo", "a/b/c"])
def test_a_mistyped_path_never_reaches_the_hub(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    monkeypatch.setattr("tureen.runtime.hub_conversion._download", pytest.fail)
    with pytest.raises(ModelError, match="no such model folder"):
        Translator(name)


def test_t5_small_translates_into_french_and_romanian():
    try:
        translator = Translator("google-t5/t5-small")
    except ModelError as error:
        if "not available from the hub" not in str(error):
            raise
        pytest.skip("needs to download t5-small")
    message = "WHERE IS MY MONEY? 😡\nThe price is 25 euros, see https://example.com/a."
    for target, money, price in [("fr", "ARGENT", "prix"), ("ro", "BANII", "Pre")]:
        first, second = translator.translate(message, target=target).text.split("\n")
        assert (money in first, first.endswith("? 😡")) == (True, True)
        assert all(part in second for part in (price, "25", "https://example.com/a"))
    with pytest.raises(LanguageError, match="translates English \\(en\\) into de, fr, ro"):
        translator.translate("Where is my parcel?")
