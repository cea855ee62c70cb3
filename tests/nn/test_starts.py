"""BERT, XLM-R and mBART as starts, against the transformers library."""

import io
import json

import pytest
import sentencepiece
import torch

from tureen.corpus.toy import toy_pairs
from tureen.errors import InputError, ModelError
from tureen.formats.architecture import StackShape
from tureen.text.subwords import END, START
from tureen.training.pretrained import Completion, from_pretrained

transformers = pytest.importorskip("transformers")

SOURCE, TARGET = "Where is the red lamp?", "Wo ist die rote Lampe?"
TEXTS = [text for pair in toy_pairs("train")[:300] for text in (pair.source, pair.target)]
SMALL = StackShape(layers=1, feed_forward=32)


def started(name, **completion):
    try:
        return from_pretrained(str(name), ["en", "de"], [SOURCE, TARGET], Completion(**completion))
    except ModelError as error:
        if "no download" not in str(error):
            raise
        pytest.skip(f"needs a download: {error}")


def ours(model, text):
    return torch.tensor([[*model.subwords.encode(text), END]])


@pytest.fixture(scope="module")
def mbart(tmp_path_factory):
    """A tiny one with random weights: its folder, the network, and its ids for a text."""
    folder, subwords = tmp_path_factory.mktemp("mbart"), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS), model_writer=subwords, vocab_size=100, minloglevel=2
    )
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 24}
    sides = {f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in sizes.items()}
    config = transformers.MBartConfig(vocab_size=127, d_model=16, scale_embedding=True, **sides)
    torch.manual_seed(0)
    reference = transformers.MBartForConditionalGeneration(config).eval()
    for weight in reference.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    reference.save_pretrained(folder)
    (folder / "sentencepiece.bpe.model").write_bytes(subwords.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=subwords.getvalue())
    return folder, reference, lambda text: [*(n + 1 for n in processor.encode(text)), 2]


@torch.no_grad()
def test_mbart_gives_the_logits_of_transformers(mbart):
    folder, reference, ids = mbart
    inputs = torch.tensor([[0, *ids(TARGET)[:-1]]])
    expected = reference(torch.tensor([ids(SOURCE)]), decoder_input_ids=inputs).logits[0]
    model = started(folder)
    network, target = model.network, ours(model, TARGET)

    states = network.decode("decoder", network.encode(ours(model, SOURCE)), target)[0]

    logits = states @ network.output_layer("decoder").T
    torch.testing.assert_close(logits[:, target[0]], expected[:, ids(TARGET)], atol=1e-3, rtol=1e-3)


@torch.no_grad()
@pytest.mark.parametrize(
    "name", ["FacebookAI/xlm-roberta-base", "google-bert/bert-base-multilingual-cased"]
)
def test_an_encoder_gives_the_states_of_transformers(name):
    model = started(name, layers=2)
    tokens = transformers.AutoTokenizer.from_pretrained(name)(TARGET).input_ids[1:]
    reference = transformers.AutoModel.from_pretrained(name, num_hidden_layers=2)

    states = model.network.encode(ours(model, TARGET)).states

    expected = reference(torch.tensor([tokens])).last_hidden_state
    torch.testing.assert_close(states, expected, atol=5e-3, rtol=1e-2)
    assert len(model.subwords) < 300
    assert model.subwords.decode(model.subwords.encode(SOURCE)) == SOURCE
    copied = model.network.decoder.layers[1].feed_forward.expand.weight
    assert torch.equal(copied, reference.encoder.layer[1].intermediate.dense.weight)


@torch.no_grad()
def test_bert_reads_earlier_turns_as_its_second_segment():
    name = "google-bert/bert-base-multilingual-cased"
    model = started(name, layers=2, decoder=SMALL, joined_context=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    both = {key: torch.tensor([row[1:]]) for key, row in tokenizer(TARGET, SOURCE).items()}
    padded = torch.nn.functional.pad(source := ours(model, TARGET), (0, 3), value=START)

    states = model.network.encode(padded, ours(model, SOURCE)).states[:, : source.shape[1]]

    expected = transformers.AutoModel.from_pretrained(name, num_hidden_layers=2)(**both)[0]
    torch.testing.assert_close(states, expected[:, : source.shape[1]], atol=5e-3, rtol=1e-2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "gpt2"}, "not gpt2"),
        ({"activation_function": "relu"}, "only gelu"),
        ({"encoder_layers": 3}, "damaged: it lacks 'encoder.layers.2"),
        ({"encoder_ffn_dim": 8}, "do not fit"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_named(mbart, tmp_path, change, message):
    for path in mbart[0].iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes())
    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))

    with pytest.raises(ModelError, match=message):
        started(tmp_path)


def test_only_an_encoder_needs_completing(mbart):
    with pytest.raises(InputError, match="only for BERT and XLM-R"):
        started(mbart[0], decoder=SMALL)
