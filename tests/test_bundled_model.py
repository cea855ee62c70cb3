"""The model that ships, used as a new user would."""

import zlib

import pytest

from tureen import Translator
from tureen.formats.corpora import read_corpus
from tureen.formats.decoding import DECODERS
from tureen.formats.model_folder import BUNDLED, CARD
from tureen.formats.pairs import by_direction, evenly
from tureen.metrics.scores import bleu


def test_the_readmes_first_command_translates_both_ways(cli):
    status, output, _ = cli(
        "translate", "Where is my parcel?", "Ich möchte meine Bestellung stornieren."
    )

    german, english = output.splitlines()
    assert (status, german) == (0, "Wo ist mein Paket?")
    assert "cancel my order" in english


@pytest.mark.parametrize("decoder", DECODERS)
def test_every_decoder_runs_on_it(decoder):
    assert "pizza" in Translator(decoder=decoder).translate("Ich möchte eine Pizza.").text


def test_it_fits_the_size_limits_and_has_a_card():
    files = [path.read_bytes() for path in BUNDLED.iterdir()]

    assert max(map(len, files)) < 50e6
    assert sum(len(zlib.compress(file, 1)) for file in files) < 79e6  # as in the wheel
    assert "CC BY-SA 4.0" in (BUNDLED / CARD).read_text("utf-8")


def test_it_keeps_its_quality_on_dev_chats(shared):
    turns = list(read_corpus(shared / "data/chat/bcontrast/dev.json", ["en", "de"]))
    translator = Translator()

    for direction, pairs in by_direction(evenly(turns, 300)).items():
        results = translator.translate_batch([pair.source for pair in pairs], *direction)
        assert bleu([r.text for r in results], [pair.target for pair in pairs]) > 48
