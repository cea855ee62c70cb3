import pytest

from tureen import InputError, Translator
from tureen.translation.glossary import Glossary, Memory

TERMS = {
    "parcel": "Sendung",
    "my parcel": "Lieferung",
    "Good": "Good",
    "IT": "EDV",
    "Dr. My": "Dr. My",
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the parcel and My  Parcel", "das Sendung und Lieferung"),
        ("the parcels", "das parcels"),
        ("Good is good", "Good ist gut"),
        ("IT is it", "EDV ist it"),
        ("THE PARCEL", "DAS SENDUNG"),
        ("the parcel@example.com and {parcel}", "das parcel@example.com und {parcel}"),
        ("send to Dr. My", "senden an Dr. My"),
    ],
)
def test_terms_match_whole_words_and_the_longest_wins(translator, text, expected):
    assert translator.translate(text, "en", glossary=Glossary(TERMS, "en", "de")).text == expected


@pytest.mark.parametrize("languages", [("en", "de"), ()])
def test_a_glossary_serves_both_directions(engine, languages):
    translator = Translator(engine, glossary=Glossary({"money": "Erstattung"}, *languages))
    assert translator.translate("my money", "en").text == "mein Erstattung"
    assert translator.translate("Erstattung bitte", "de").text == "Money please"


def test_a_term_gets_the_article_that_the_model_gives_its_translation(make_engine):
    engine = make_engine(lambda text: text.replace("das Sendung", "die Sendung"))
    translator = Translator(engine, glossary=Glossary({"parcel": "Sendung"}))
    assert translator.translate("the parcel", "en").text == "die Sendung"


def test_a_term_that_the_model_would_reword_is_forced(make_engine):
    engine = make_engine(lambda text: text.replace("Sendung", "Post-Sendungen"))
    translator = Translator(engine, glossary=Glossary({"parcel": "Sendung"}))
    assert translator.translate("the parcel", "en").text == "das Sendung"


def test_a_term_is_escaped_in_html(translator):
    glossary = Glossary({"parcel": "<P&P>"})
    result = translator.translate("my parcel", "en", format="html", glossary=glossary)
    assert result.text == "mein &lt;P&amp;P&gt;"


def test_the_memory_wins_for_messages_lines_and_sentences(engine):
    memory = Memory({"Where is my parcel?": "Wo steckt es?", "Hello.\nThanks.": "Moin!"})
    translator = Translator(engine, memory=memory, glossary=Glossary({"parcel": "Sendung"}))
    assert translator.translate(" Hello.\nThanks.\n", "en").text == " Moin!\n"
    assert engine.requests == []
    result = translator.translate("Good. Where is  my parcel? 😀\nWhere is my parcel", "en")
    assert result.text == "Gut. Wo steckt es? 😀\nWo ist mein Sendung"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "parcel\tSendung\nGood\n"),
        ("a.tsv", '"parcel"\t"Sendung"\n"Good"\t"Good"\n'),
        ("a.csv", 'parcel,"Sendung"\r\n\r\nGood,\r\n'),
        ("a.csv", "Our terms;;\nde;English;note\nSendung;parcel;a, b\nGood;Good;\n"),
        ("a.txt", "# comment\nSource,Target\nparcel,Sendung\nGood,Good\n"),
        ("a.csv", "parcel,Sendung,EN,DE\nGood,Good,EN,DE\n"),
        (
            "a.tmx",
            '<tmx><body><tu><tuv xml:lang="de-DE"><seg>Sendung</seg></tuv>'
            '<tuv xml:lang="EN-us"><seg>par<hi>cel</hi></seg></tuv></tu>'
            '<tu><tuv lang="en"><seg>Good</seg></tuv><tuv lang="de"><seg>Good</seg></tuv></tu>'
            "</body></tmx>",
        ),
    ],
)
def test_every_form_of_a_glossary_gives_the_same_result(engine, tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-16")
    translator = Translator(engine, glossary=tmp_path / name)
    assert translator.translate("my Good parcel", "en").text == "mein Good Sendung"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "a\tb\nrefund,Erstattung\n", "a.tsv:2: expected 2 tab-separated fields, found 1"),
        ("a.csv", "a,b\nc,d,e\n", "a.csv:2: expected 2 ','-separated fields, found 3"),
        ("a.csv", 'a,b\n"c,d\n', "a.csv:2: a quoted cell is never closed"),
        ("a.csv", "\n", "there are no entries"),
        ("a.tmx", "<tmx>\n<body></tmx>", "a.tmx:2: not well-formed XML"),
        ("a.tmx", '<!DOCTYPE t [<!ENTITY a "b">]><tmx/>', "entity definitions"),
    ],
)
def test_a_bad_glossary_is_refused_with_its_line(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        Glossary.read(tmp_path / name)
