import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tureen import InputError, LanguageError, Translator


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello. Where is my parcel?", "Hallo. Wo ist mein paket?"),
        ("  Hello\r\n\r\n\tthanks \u2028good\f", "  Hallo\r\n\r\n\tdanke \u2028gut\f"),
        ("## Hello\n- my parcel\n2. the money", "## Hallo\n- mein paket\n2. das geld"),
        ("> hello\n```\nthe code\n```\nthanks", "> hallo\n```\nthe code\n```\ndanke"),
        ("~~~~~~\nthanks", "~~~~~~\ndanke"),
        ("| my parcel | the money |", "| mein paket | das geld |"),
        ("Send `the money` to the@parcel.com", "Senden `the money` an the@parcel.com"),
        (
            "Click [here](https://a.example/the) today",
            "Klicken [hier](https://a.example/the) heute",
        ),
        ("Send **the _money_** today", "Senden **das _geld_** heute"),
        ("**Hello. Thanks.** Good", "**Hallo. Danke.** Gut"),
        ("Hello <b>my</b> {the} #THE_MONEY#", "Hallo <b>mein</b> {the} #THE_MONEY#"),
        ("🎉 Hello 👍🏽 Thanks :-)", "🎉 Hallo 👍🏽 Danke :-)"),
        ("WHERE IS MY https://a.example/Parcel?", "WO IST MEIN https://a.example/Parcel?"),
        ("The parcel is NOT here", "Das paket ist NICHT hier"),
        ("WHERE IS MY iPhone?", "WO IST MEIN iPhone?"),
        ("WHERE IS MY MONEY, you thief", "WO IST MEIN GELD, sie thief"),
        ("Thanks, Mr Good", "Danke, Mr Good"),
        ("Send “the money” here", "Senden „das geld“ hier"),
        (
            "here:\nsend(the_money)\n    the = my\nthanks",
            "hier:\nsend(the_money)\n    the = my\ndanke",
        ),
        ("$ send the parcel\n$5 for the parcel", "$ send the parcel\n$5 für das paket"),
        ("hellooooo where??!!", "hallo wo??!!"),
        ("Ｈｅｌｌｏ my par\xadcel", "Hallo mein paket"),
        ("The parcel costs 20\xa0€", "Das paket kostet 20\xa0€"),
        ("The parcel costs 1,500", "Das paket kostet 1.500"),
        ("Send to Żółć and 易碎 物品 today", "Senden an Żółć und 易碎 物品 heute"),
        (
            "Hello <extra_id_0> and \ufffc \U000f0000 \ud83d",
            "Hallo <extra_id_0> und \ufffc \U000f0000 \ud83d",
        ),
    ],
)
def test_only_the_words_of_a_message_change(translator, text, expected):
    assert translator.translate(text, "en", "de").text == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (
            '<p class="the">Click <a href="?a>b">here</a>.</p>',
            '<p class="the">Klicken <a href="?a>b">hier</a>.</p>',
        ),
        ("<!-- the --><script>the<b></script>the", "<!-- the --><script>the<b></script>das"),
        ("my &amp; &lt;the&gt; &#8364; the", "mein &amp; &lt;the&gt; &#8364; das"),
        (
            "the <i translate=no>my <i>the</i> my</i> my",
            "das <i translate=no>my <i>the</i> my</i> mein",
        ),
        ("<li>Hello<br>thanks <img alt=the></li>", "<li>Hallo<br>danke <img alt=the></li>"),
        ("<p>Where is\n   my parcel</p>", "<p>Wo ist\n   mein paket</p>"),
        ("costs <b>12</b><sup>99</sup> today", "kostet <b>12</b><sup>99</sup> heute"),
        ("my & the > https://a.example/?a&copy=1", "mein & das > https://a.example/?a&copy=1"),
        ("<td>&nbsp;</td><td>my < 5</td>", "<td>&nbsp;</td><td>mein &lt; 5</td>"),
    ],
)
def test_only_the_words_of_html_change(translator, html, expected):
    assert translator.translate(html, "en", "de", "html").text == expected


def test_tags_follow_their_words_when_the_order_changes(make_engine):
    backwards = Translator(make_engine(lambda text: " ".join(reversed(text.split()))))
    result = backwards.translate("<i>please</i> send <b>my password</b> today", "en", "de", "html")
    assert result.text == "heute <b>passwort mein</b> senden <i>bitte</i>"


def test_markup_that_a_model_writes_stays_text(make_engine):
    translator = Translator(make_engine(lambda text: text + " <img>"))
    assert (
        translator.translate("<p>hello</p>", "en", "de", "html").text == "<p>hallo &lt;img&gt;</p>"
    )


@pytest.mark.parametrize(
    "text", ["", "  ", "???", "4471902", "🙏 🙏", "#NAME#", "3,50 €", "\n", "B"]
)
def test_a_message_without_words_never_reaches_the_model(translator, engine, text):
    result = translator.translate(text)
    assert (result.text, result.confidence, engine.requests) == (text, 1.0, [])


SPANS = [
    *["https://example.com/a_b?x=1&y=(2)", "the.parcel+my@example.org", "{the}", "{{my.parcel}}"],
    *["%1$s", "${the}", "#PRS_ORG#", "NAME-M", "`the money`", "😀", "👩‍👩‍👧", "🇩🇪", "спасибо вам"],
    *["+44 20 7946 0958", "DE00 1234 5678 0000 1111 22", "AB-1234-X", "the_parcel.pdf", "@the"],
    *["Żółćińska", "10.0.0.1", "12/03/2024", "C:\\the\\parcel", "17", "42 €", "7:30"],
    *["=", "(12%)", "José", "[First Name]"],
]
SPOILERS = {
    "faithful": lambda text: text,
    "drops sentinels": lambda text: re.sub(r"<extra_id_\d+>|X\dX", "", text),
    "doubles sentinels": lambda text: re.sub(r"<extra_id_\d+>|X\dX", r"\g<0> \g<0>", text),
    "invents a sentinel": lambda text: text + " <extra_id_4>",
    "changes digits": lambda text: text.replace("7", "1").replace("2", ""),
    "changes currency": lambda text: text.replace("€", "$"),
    "drops symbols": lambda text: re.sub("[=(%]", "", text),
    "loops": lambda text: text + " und so" * 9,
    "writes unknowns": lambda text: text + " <unk>",
    "says nothing": lambda text: "",
}


@pytest.mark.parametrize("sentinels", [0, 5])
@pytest.mark.parametrize("fault", SPOILERS)
def test_every_span_and_word_comes_back_whatever_the_model_does(make_engine, fault, sentinels):
    engine = make_engine(SPOILERS[fault])
    engine.sentinels = sentinels
    translator, rng = Translator(engine), random.Random(fault)
    for _ in range(40):
        words = rng.sample(["parcel", "money", "please", "today", "send", "here", "good"], 6)
        spans = rng.sample(SPANS, rng.randint(1, 7))
        text = " ".join(f"{span} {word}" for span, word in zip(spans, [*words, "we"], strict=False))

        output = translator.translate(text, "en", "de").text

        assert [output.count(span) for span in spans] == [text.count(span) for span in spans], text
        assert len(output.split()) == len(text.split()), text


@pytest.mark.parametrize("format", ["text", "html"])
def test_a_model_that_copies_loses_no_character_of_random_markup(make_engine, format):
    engine = make_engine()
    engine.max_subwords = 1000
    translator, rng = Translator(engine), random.Random(1)
    pieces = [
        *SPANS,
        "abc",
        "Xyz",
        "qrs.",
        "\n",
        "<b>",
        "</b>",
        "<p>",
        "<br>",
        "**",
        "_",
        "[",
        "](u)",
    ]
    pieces += ["(", ")", "?", "|", "\t", "- ", "&amp;", "\ufff9", "\x07", "<code>", "</code>", "1."]
    for _ in range(400):
        text = "".join(
            rng.choice(pieces) + rng.choice(["", " "]) for _ in range(rng.randint(1, 12))
        )

        output = translator.translate(text, "en", "de", format).text

        assert output.count("\n") == text.count("\n")
        for kind in (r"\d", r"<[^>]+>" if format == "html" else r"[*\[\]`{}]", r"[^\x00-\x7f]"):
            assert sorted(re.findall(kind, output)) == sorted(re.findall(kind, text)), repr(text)


def test_a_sentence_too_long_for_the_model_is_translated_in_clauses(translator):
    result = translator.translate(" and ".join(["my parcel is not here"] * 100), "en", "de")
    assert result.text == " und ".join(["mein paket ist nicht hier"] * 100)


def test_brackets_around_whole_sentences_do_not_reach_the_model(translator, engine):
    assert translator.translate("(Hello. Thanks) 😀", "en").text == "(Hallo. Danke) 😀"
    assert [request.text for request in engine.requests] == ["Hello.", "Thanks"]


@pytest.mark.parametrize(
    ("message", "seen"),
    [
        ("Good Morning, Anna", "Good morning, Anna"),
        ("Good Evening!", "Good evening!"),
        ("I saw Good Morning Vietnam", "I saw Good Morning Vietnam"),
        ("3)Tap Settings.", "Tap Settings."),
    ],
)
def test_the_model_sees_greetings_and_steps_as_they_are_usually_written(
    translator, engine, message, seen
):
    translator.translate(message, "en")
    assert [request.text for request in engine.requests] == [seen]


def test_a_step_keeps_its_number(translator):
    assert translator.translate("12)hello", "en").text == "12)hallo"


def test_a_sentence_keeps_its_first_capital_and_its_last_stop(make_engine):
    translator = Translator(make_engine(lambda text: text.lower().rstrip(".?")))
    assert translator.translate("Hello. Where is it? here", "en").text == "Hallo. Wo ist it? hier"


def test_a_translation_that_is_short_for_its_source_is_less_sure(make_engine, translator):
    hasty = Translator(make_engine(lambda text: text.removesuffix(" here today")))
    text = "mein paket ist hier heute"
    assert hasty.translate(text).confidence < 0.9 * translator.translate(text).confidence


def test_a_number_that_goes_round_the_model_keeps_its_value(make_engine):
    translator = Translator(make_engine(lambda text: text.replace("5", "")))
    assert translator.translate("costs $1,500 today", "en").text == "kostet $1.500 heute"


def test_beam_search_is_the_first_rescue_and_lowers_confidence(make_engine, translator):
    engine = make_engine(lambda text: "kostet 13", beam=["kostet 14", "es kostet 12"])
    result = Translator(engine).translate("costs 12", "en", "de")
    assert result.text == "es kostet 12"
    assert 0 < result.confidence < translator.translate("costs 12", "en", "de").confidence


def test_an_output_with_the_wrong_form_of_address_gives_way(make_engine):
    engine = make_engine(lambda text: "Wo bist du?", beam=["Wo bist du?", "Wo sind Sie?"])
    translator = Translator(engine)
    assert translator.translate("Where are you?", "en").text == "Wo sind Sie?"
    assert translator.translate("Where are you?", "en", formality="informal").text == "Wo bist du?"


def test_a_shortened_ihres_is_formal_too(make_engine):
    engine = make_engine(lambda text: "Ist das Ihrs?", beam=["Ist das deins?"])
    result = Translator(engine, formality="informal").translate("Is this yours?", "en")
    assert result.text == "Ist das deins?"


def test_sie_at_the_start_is_formal_only_if_it_stands_for_you(make_engine):
    engine = make_engine(lambda text: "Sie warten.", beam=["Du wartest."])
    results = Translator(engine, formality="informal").translate_batch(["You wait.", "They wait."])
    assert [result.text for result in results] == ["Du wartest.", "Sie warten."]


def test_alternatives_are_distinct_checked_and_restored(make_engine):
    beam = ["Hallo <extra_id_0>", "Hallo", "Moin <extra_id_0>", "Servus <extra_id_0>"]
    translator = Translator(make_engine(beam=beam))
    result = translator.translate(" Hello {a} 😀", "en", alternatives=3, explain=True)
    assert result.alternatives == (" Moin {a} 😀", " Servus {a} 😀")
    assert result.sentences[0].candidates == ("Hallo {a}",)


def test_batches_and_threads_give_the_answers_of_single_calls(translator):
    texts = ["Hello.", "", "Wo ist mein Paket?", "Hello.", "Send {a} **here**. Thanks"] * 5
    alone = [translator.translate(text) for text in texts]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(translator.translate, texts)) == alone
    assert translator.translate_batch(texts) == alone


@pytest.mark.parametrize(
    ("text", "source", "target", "expected"),
    [
        ("Wo ist mein Paket", None, None, ("de", "en", "Where is my Parcel")),
        ("danke https://the.example/my/parcel/is/here", None, None, ("de", "en", None)),
        ("hello", "EN-US", "German", ("en", "de", "hallo")),
        ("danke", None, "de", ("en", "de", "danke")),
        ("Wo ist mein Paket", "auto", "de", ("de", "de", "Wo ist mein Paket")),
    ],
)
def test_languages_left_out_are_detected(translator, text, source, target, expected):
    result = translator.translate(text, source, target)
    assert (result.source, result.target, expected[2] and result.text) == expected


def test_a_language_that_is_not_covered_is_reported(translator):
    text = "Здравствуйте, где моя посылка? Я жду её уже неделю."
    with pytest.raises(LanguageError, match="seems to be in Russian"):
        translator.translate(text)
    kept = translator.translate(text, strict=False)
    assert (kept.text, kept.source, kept.confidence) == (text, "ru", 0)
    with pytest.raises(LanguageError, match=r"into French \(fr\); it has de->en, en->de"):
        translator.translate("hello", target="fr")


@pytest.mark.parametrize("text", ["danke, Αλέξανδρος Παπαδόπουλος", "danke, P a r k e r"])
def test_a_name_does_not_make_a_message_foreign(translator, text):
    assert translator.translate(text).text == text.replace("danke", "thanks")


@pytest.mark.parametrize("option", [{"format": "pdf"}, {"formality": "x"}, {"alternatives": -1}])
def test_a_bad_option_is_named(translator, option):
    with pytest.raises(InputError, match=f"{next(iter(option))} must be"):
        translator.translate("hello", **option)


def test_the_translator_imports_no_heavy_library():
    heavy = "ftfy py3langid lxml tqdm sacrebleu torch ctranslate2 rapidfuzz"
    code = "import sys, tureen.cli.translate; tureen.Translator\n"
    code += f"print(set({heavy.split()}) & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
