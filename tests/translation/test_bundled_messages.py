"""The installed model, end to end. Only the plainest words of its translations are expected."""

import json
import random
import re
import subprocess
import sys

import pytest

from tureen import Conversation, LanguageError, Translator
from tureen.formats.decoding import DECODERS
from tureen.formats.model_folder import BUNDLED, is_model_folder
from tureen.translation.engine import Request
from tureen.translation.glossary import Glossary
from tureen.translation.loading import load_engine
from tureen.translation.results import LOW_CONFIDENCE
from tureen.translation.settings import Settings

pytestmark = pytest.mark.skipif(not is_model_folder(BUNDLED), reason="needs the bundled model")

SENTENCES = {
    "en": ["Please send the invoice today", "My parcel has not arrived", "Can you call me back"],
    "de": ["Bitte senden Sie die Rechnung", "Mein Paket ist nicht da", "Wann kommt das Geld an"],
}
SPANS = [
    *["https://example.com/my-order?step=new", "old.shoes@example.org", "{name}", "{{order.id}}"],
    *[
        "%1$s",
        "[First Name]",
        "`git status`",
        "😀",
        "👩‍👩‍👧",
        ":-)",
        "спасибо",
        "易碎",
        "Żółćińska",
    ],
    *["+44 20 7946 0958", "DE00 1234 5678 0000 1111 22", "AB-1234-X", "my_invoice.pdf", "88204417"],
]


@pytest.fixture(scope="module")
def bundled():
    return Translator()


def test_it_translates_both_ways_without_pytorch():
    code = (
        "import sys; from tureen.cli.main import main\n"
        "main(['translate', 'Where is my money?', 'Wo ist mein Geld?'])\n"
        "sys.exit('torch' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output == "Wo ist mein Geld?\nWhere is my money?\n"


@pytest.mark.parametrize("decoder", DECODERS)
def test_every_decoder_gives_back_every_span(decoder):
    translator, rng = Translator(decoder=decoder), random.Random(decoder)
    for source in ["en", "de"] * 6:
        words = rng.choice(SENTENCES[source]).split()
        spans = rng.sample(SPANS, rng.randint(1, 3))
        for span in spans:
            words.insert(rng.randint(0, len(words)), span)

        output = translator.translate(" ".join(words), source).text

        assert [output.count(span) for span in spans] == [1] * len(spans), (words, output)


def test_a_message_keeps_its_layout_capitals_and_digits(bundled):
    message = "  WHERE IS MY MONEY?\r\n\r\n- I paid **€1,347.95** on 17 May 😡\n"
    first, second = bundled.translate(message).text.split("\r\n\r\n")
    assert first == "  WO IST MEIN GELD?"
    assert re.fullmatch(r"- .*\*\*.*1.347.95.*\*\*.* 😡\n", second)
    assert "17. Mai" in second


def test_html_tags_go_around_the_translated_word(bundled):
    html = '<p class="x">Where is my <a href="/money">money</a>?</p>'
    result = bundled.translate(html, format="html")
    assert result.text == '<p class="x">Wo ist mein <a href="/money">Geld</a>?</p>'


def test_a_batch_gives_the_answers_of_single_calls(bundled):
    texts = [*SENTENCES["en"], *SENTENCES["de"], "Thanks! Order 4711 came on Friday."]
    alone = [bundled.translate(text).text for text in texts]
    assert [result.text for result in Translator(threads=2).translate_batch(texts)] == alone


def test_formality_chooses_between_sie_and_du(bundled):
    formal = bundled.translate("Do you have time?").text
    informal = bundled.translate("Do you have time?", formality="informal").text
    assert ("Haben Sie" in formal, "Hast du" in informal) == (True, True)


def test_the_informal_form_needs_no_second_search():
    request = Request(text="Where is your car?", source="en", target="de", formality="informal")
    (first,) = load_engine(None, Settings()).translate([request])
    assert "dein" in first.text.lower()


def test_glossary_terms_and_names_come_through(bundled):
    glossary = Glossary({"parcel": "Sendung", "Green Garden": "Green Garden"}, "en", "de")
    output = bundled.translate("Mr Cook has a parcel from Green Garden.", glossary=glossary).text
    assert all(word in output for word in ("Cook", "Sendung", "Green Garden"))


@pytest.mark.parametrize("decoder", DECODERS)
def test_every_decoder_is_confident_of_a_plain_sentence(decoder):
    assert (
        Translator(decoder=decoder).translate("Vielen Dank.", "de").confidence > LOW_CONFIDENCE / 2
    )


@pytest.mark.parametrize(
    ("text", "name"),
    [("Mijn pakket is niet aangekomen", "Dutch"), ("Hola, ¿dónde está mi paquete?", "Spanish")],
)
def test_another_language_is_reported(bundled, text, name):
    with pytest.raises(LanguageError, match=f"seems to be in {name}"):
        bundled.translate(text)


def test_short_turns_follow_their_speakers(bundled):
    chat = Conversation(bundled)
    turns = [("a", "How can I help you?"), ("b", "Hi"), ("b", "Ich brauche Hilfe"), ("a", "ok")]
    assert [chat.say(*turn).source for turn in turns] == ["en", "de", "de", "en"]


def test_a_chat_file_gets_its_targets(cli, tmp_path):
    sources = ["Where is my money?", "Wo ist mein Geld?"]
    turns = [{"speaker": str(n), "source": text, "target": ""} for n, text in enumerate(sources)]
    (tmp_path / "chat.json").write_text(json.dumps({"one": turns}))
    written = json.loads(cli("chat", tmp_path / "chat.json")[1])
    assert [turn["target"] for turn in written["one"]] == sources[::-1]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Ich mag Paella, Lomo Saltado, Pollo a la Brasa.", "de"),
        ("Me gusta mucho el Pollo a la Brasa.", "es"),
    ],
)
def test_foreign_dishes_do_not_decide_the_language(bundled, text, language):
    assert bundled.detect(text).language == language
