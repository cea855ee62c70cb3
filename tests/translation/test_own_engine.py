import subprocess
import sys

import pytest

from tureen import Translator
from tureen.corpus.toy import toy_pairs
from tureen.formats.decoding import DECODERS
from tureen.translation.engine import Request
from tureen.translation.own_engine import OwnEngine
from tureen.translation.settings import Settings

PAIRS = toy_pairs("test")[:30]
SOURCES = [pair.source for pair in PAIRS]
# Outside the toy's grammar, so that drafts are wrong and the searches have work to do.
ODD = [" ".join(reversed(source.split())) for source in SOURCES]


def texts(translator, sources):
    return [result.text for result in translator.translate_batch(sources, "en", "de")]


@pytest.mark.parametrize("backend", ["onnx", "torch"])
@pytest.mark.parametrize("decoder", DECODERS)
def test_every_decoder_translates_on_both_back_ends(toy_model, decoder, backend):
    found = texts(Translator(toy_model, decoder, backend=backend), SOURCES)

    assert sum(text == pair.target for text, pair in zip(found, PAIRS, strict=True)) >= 24


@pytest.mark.parametrize("backend", ["onnx", "torch"])
def test_checked_at_margin_0_is_greedy(toy_model, backend):
    checked = Translator(toy_model, "checked", margin=0, backend=backend)

    assert texts(checked, ODD) == texts(Translator(toy_model, "greedy", backend=backend), ODD)


@pytest.mark.parametrize("decoder", DECODERS)
def test_batches_and_threads_change_nothing(toy_model, decoder):
    alone = Translator(toy_model, decoder)

    together = Translator(toy_model, decoder, threads=2).translate_batch(ODD, "en", "de")

    assert together == [alone.translate(text, "en", "de") for text in ODD]


def test_a_right_translation_scores_above_another_sentence(toy_model):
    requests = [Request(text=pair.source, source="en", target="de") for pair in PAIRS]
    engine = OwnEngine(toy_model, Settings())

    right = engine.score(requests, [pair.target for pair in PAIRS])
    wrong = engine.score(requests, [pair.target for pair in reversed(PAIRS)])

    assert all(sum(a) > sum(b) for a, b in zip(right, wrong, strict=True))


def test_translating_never_imports_pytorch(toy_model):
    program = (
        "import sys, tureen;"
        "print(tureen.Translator(sys.argv[1]).translate('Where is the red cup?').text);"
        "print('torch' in sys.modules)"
    )

    output = subprocess.check_output([sys.executable, "-c", program, toy_model], text=True)

    assert output.splitlines() == ["Wo ist die rote Tasse?", "False"]
