"""Our network on T5's weights, against the transformers library."""

import pytest
import torch

from tureen.errors import ModelError
from tureen.training.pretrained import from_t5

NAME = "google-t5/t5-small"
SOURCE = "translate English to German: " + "The parcel has not arrived yet. " * 25
TARGET = "Das Paket ist noch nicht angekommen. " * 20


@pytest.fixture(scope="module")
def model():
    try:
        return from_t5(NAME, ["en", "de"], [SOURCE, TARGET, "Änderung " * 10])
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
