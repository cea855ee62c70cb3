"""Our network on T5's weights, against the transformers library."""

import pytest
import torch

from tureen.errors import ModelError
from tureen.training.pretrained import from_pretrained
from tureen.training.synthesis import Synthesizer

NAME = "google-t5/t5-small"
SOURCE = "translate English to German: " + "The parcel has not arrived yet. " * 25
TARGET = "Das Paket ist noch nicht angekommen. " * 20


@pytest.fixture(scope="module")
def model():
    try:
        return from_pretrained(NAME, ["en", "de"], [SOURCE, TARGET, "Änderung ãāøł ä " * 10])
    except ModelError as error:
        pytest.skip(f"needs a download: {error}")


@torch.no_grad()
def test_the_decoder_states_are_those_of_transformers(model):
    from transformers import AutoTokenizer, T5Model

    tokenizer, reference = AutoTokenizer.from_pretrained(NAME), T5Model.from_pretrained(NAME)
    source, target = (tokenizer(text.strip()).input_ids for text in (SOURCE, TARGET))
    expected = reference(
        torch.tensor([source]), decoder_input_ids=torch.tensor([[0, *target[:-1]]])
    ).last_hidden_state

    source, target = (torch.tensor([[*model.subwords.encode(t), 1]]) for t in (SOURCE, TARGET))
    states = model.network.decode("decoder", model.network.encode(source), target)

    torch.testing.assert_close(states, expected, atol=1e-3, rtol=1e-3)


def test_the_tags_for_sie_and_du_start_apart(model):
    tags = [model.subwords.encode_source("", "de", informal=flag)[0] for flag in (False, True)]

    assert not torch.equal(*model.network.embedding.weight[tags])


def test_the_trimmed_vocabulary_gains_the_letters_that_t5_lacks(model):
    assert len(model.subwords) < 300
    assert model.subwords.decode(model.subwords.encode("Änderung")) == "Änderung"


@pytest.mark.parametrize("letter", "Äãāøł")
def test_a_new_letter_ties_with_no_other_piece(model, letter):
    table = model.network.embedding.weight
    distances = (table - table[model.subwords.id_of(letter)]).norm(dim=1)

    assert (distances < 1).sum() == 1


def test_an_untuned_t5_translates_when_given_its_prompt(model, tmp_path):
    model.save(tmp_path / "t5")
    synthesizer = Synthesizer(
        model=tmp_path / "t5",
        device="cpu",
        source="en",
        target="de",
        informal=0,
        sample=False,
        prompt="translate English to German:",
    )

    (pair,) = synthesizer(("seed", ["The parcel has not arrived yet."]))

    assert pair.target == "Das Paket ist noch nicht angekommen."
