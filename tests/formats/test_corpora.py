import codecs
import gzip
import json
import random
from pathlib import Path

import pytest

from tureen.errors import InputError
from tureen.formats.corpora import open_corpus, read_corpus
from tureen.formats.corpus_output import write_corpus
from tureen.formats.pairs import Pair
from tureen.formats.records import Corpus, Reading

EN_DE = ["en", "de"]
PAIRS = [
    Pair("en", "de", 'Say "hi", Tom', "Sag „hallo“, Tom"),
    Pair("en", "de", "A & B", "A und B"),
]
FILES = {
    "a.tsv": 'Say "hi", Tom\tSag „hallo“, Tom\n\nA & B\tA und B\t\n',
    "no-suffix": 'Say "hi", Tom\tSag „hallo“, Tom\nA & B\tA und B',
    "heading.tsv": 'Export\nde-DE\ten-GB\nSag „hallo“, Tom\tSay "hi", Tom\nA und B\tA & B\n',
    "quoted.tsv": '"en"\t"de"\n"Say ""hi"", Tom"\t"Sag „hallo“, Tom"\n"A & B"\t"A und B"\n',
    "semicolons.txt": 'en;de\nSay "hi", Tom;Sag „hallo“, Tom\nA & B;A und B\n',
    "a.csv": '"Say ""hi"",\nTom","Sag „hallo“, Tom"\nA & B,A und B\n',
    "roles.csv": 'id;Source;Target\n1;"Say ""hi"", Tom";Sag „hallo“, Tom\n2;A & B;A und B\n',
    "a.jsonl": r'{"en": "Say \"hi\", Tom", "de": "Sag „hallo“, Tom"}'
    '\n{"translation": {"de": "A und B", "en": "A & B"}}\n',
    "lines.json": r'["Say \"hi\", Tom", "Sag „hallo“, Tom"]' '\n{"src": "A & B", "tgt": "A und B"}',
    "a.json": json.dumps({"data": [{"source": p.source, "target": p.target} for p in PAIRS]}),
    "a.tmx": """<tmx><body>
        <tu><tuv xml:lang="DE-DE"><seg>Sag „hallo“, Tom</seg></tuv>
            <tuv xml:lang="en-US"><seg>Say "hi", <ph>&lt;br/></ph>Tom</seg></tuv></tu>
        <tu><tuv xml:lang="en"><seg>Alone</seg></tuv><tuv xml:lang="fr"><seg>Seul</seg></tuv></tu>
        <tu><tuv xml:lang="en"><seg>A &amp; B</seg></tuv>
            <tuv xml:lang="de"><seg>A und B</seg></tuv></tu></body></tmx>""",
    "one.xlf": """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
        <file source-language="en-US" target-language="de"><body><group>
        <trans-unit id="1"><source>Say <g id="b">"hi"</g>, Tom</source>
            <target>Sag <bpt id="1">&lt;b></bpt>„hallo“, Tom</target></trans-unit></group>
        <trans-unit id="2"><source>New</source><alt-trans><target>Alt</target></alt-trans>
        </trans-unit>
        <trans-unit id="3"><source>A &amp; B</source><target>A und B</target></trans-unit>
        </body></file></xliff>""",
    "two.xml": """\n<?xml version="1.0"?><xliff version="2.0" srcLang="en" trgLang="de"><file>
        <unit><segment><source>Say "hi", Tom</source><target>Sag „hallo“, Tom</target></segment>
        <ignorable><source>-</source><target>-</target></ignorable>
        <segment><source>A &amp; <pc id="1">B</pc></source><target>A und B</target></segment>
        </unit></file></xliff>""",
    "wmt.xml": """<dataset><doc id="d">
        <src lang="en"><p><seg id="1">Say "hi", Tom</seg><seg id="2">A &amp; B</seg></p></src>
        <hyp language="de"><p><seg id="1">x</seg><seg id="2">y</seg></p></hyp>
        <ref lang="de"><p><seg id="2">A und B</seg><seg id="1">Sag „hallo“, Tom</seg></p></ref>
        </doc></dataset>""",
}
SAVED = {
    "plain": str.encode,
    "windows": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return Path(name)

    return write


def paired(*paths):
    return [record.pair for record in open_corpus(paths, Reading(languages=EN_DE)).records]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_pairs_however_it_was_saved(file, name, saved):
    path = file(name + ".gz" * (saved == "gzip"), SAVED[saved](FILES[name]))
    assert list(read_corpus(path, EN_DE)) == PAIRS


@pytest.mark.parametrize("name", ["heading.tsv", "a.jsonl", "a.tmx", "one.xlf", "wmt.xml"])
def test_one_language_is_taken_from_a_file_that_names_its_languages(file, name):
    texts = [pair.source for pair in read_corpus(file(name, FILES[name]), ["de"])]
    assert sorted(texts) == ["A und B", "Sag „hallo“, Tom"]


def test_chat_turns_keep_their_direction(file):
    turns = [
        {"speaker": "agent", "source": "Hello", "target": "Hallo"},
        {"speaker": "customer", "source": "Danke", "target": "Thanks"},
    ]
    csv = "source_language,target_language,source,reference\nen,de,Hello,Hallo\nde,en,Danke,Thanks"
    expected = [Pair("en", "de", "Hello", "Hallo"), Pair("de", "en", "Danke", "Thanks")]
    assert list(read_corpus(file("a.json", json.dumps({"d": turns}, indent=1)), EN_DE)) == expected
    assert list(read_corpus(file("a.jsonl", json.dumps({"turns": turns})), EN_DE)) == expected
    assert list(read_corpus(file("a.csv", csv), EN_DE)) == expected


@pytest.mark.parametrize("row", ["Text\tText", "English\tEnglisch", "Source\tQuelle", "No\tNein"])
def test_a_first_pair_that_looks_like_a_heading_is_a_pair(file, row):
    assert len(list(read_corpus(file("a.tsv", f"{row}\nYes\tJa\n"), EN_DE))) == 2


def test_paired_files_stay_aligned_over_empty_lines_and_odd_separators(file):
    file("c.en", "one\n\nthree\u2028more\nfour\n\n\n")
    file("c.de", "eins\nzwei\ndrei\x0bmehr\nvier")
    pairs = [pair[2:4] for pair in read_corpus(Path("c"), EN_DE)]
    assert pairs == [("one", "eins"), ("three more", "drei mehr"), ("four", "vier")]


def test_files_of_unequal_length_are_named_with_their_lengths(file):
    with pytest.raises(InputError, match=r"c\.de has 3 segments and c\.en has 1"):
        paired(file("c.en", "a\n"), file("c.de", "a\nb\nc\n"))


def test_sgml_segments_are_matched_by_name(file):
    document = '<doc docid="d"><p>\n<seg id=1> {} </seg>\n<seg id="{}">two\nlines</seg></p></doc>\n'
    source = file("src.sgm", "<srcset>" + document.format("A & B &amp; C&copy", 2))
    references = "<refset>" + document.format("first", 2) + document.format("second", 2)
    pairs = [pair[2:4] for pair in paired(source, file("ref.sgm", references))]
    assert pairs == [("A & B & C&copy", "first"), ("two\nlines", "two\nlines")]
    with pytest.raises(
        InputError, match=r"src.sgm:3 is segment 2 of d, but ref.sgm:3 is segment 3"
    ):
        paired(source, file("ref.sgm", document.format("first", 3)))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsv", "a\tb\nc\n", "a.tsv:2: expected 2 tab-separated fields, found 1"),
        ("a.tsv", "a\tb\nc\td\te\n", "a.tsv:2: expected 2 tab-separated fields, found 3"),
        ("a.tsv", "en\tfr\na\tb\n", "a.tsv:1: the heading has no column of translations"),
        ("a.csv", "en,de\nYes, please,Ja\n", "a.csv:2: expected 2 ','-separated fields, found 3"),
        ("a.csv", "id,en,de,note\n1,Yes,Ja,\nYes,Ja,x\n", "a.csv:3: expected 4"),
        ("a.csv", "lang,source,target\nfr,a,b\n", "a.csv:2: fr-en is not en and de"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n{"en": "a"\n', "a.jsonl:2: not valid JSON"),
        ("a.jsonl", '{"en": "a"}\n', 'a.jsonl:1: expected an object with "en" and "de"'),
        ("a.jsonl", '{"en": "a", "de": ["b"]}\n', 'a.jsonl:1: "de" is not text'),
        ("a.json", '{"a": 1,\n"b": 2}', "a.json: found no objects"),
        ("a.tmx", FILES["a.tmx"].lower().replace('"de', '"nl'), "a.tmx: has no text in de"),
        ("a.xlf", FILES["one.xlf"].replace('"de"', '"fr"'), "unit '1': en-fr is not en and de"),
        ("a.xlf", "\n<xliff>\n<file>\n</xliff>", "a.xlf:4: not well-formed XML"),
        ("a.xlf", '<!DOCTYPE x [<!ENTITY a "b">]><xliff/>', "entity definitions are not allowed"),
        ("a.xlf", FILES["a.tmx"], "a.xlf: its root element is <tmx>, not <xliff>"),
        ("a.xml", FILES["wmt.xml"].replace('"2">A u', '"3">A u'), "segment 2 is in only one"),
        ("a.xml", '<?xml version="1.0"?><html/>', "not TMX, XLIFF or a WMT test set"),
        ("a.sgm", "<srcset><seg>a</seg>", "give a file for each language"),
    ],
)
def test_a_fault_is_named_with_its_place(file, name, text, message):
    with pytest.raises(InputError) as error:
        list(read_corpus(file(name, text), EN_DE))
    assert message in str(error.value)


def test_reading_goes_no_further_than_it_is_asked_to(file):
    path = file("a.tsv", "a\tb\n" * 5_000 + "broken\n")
    assert next(read_corpus(path, EN_DE)).target == "b"


@pytest.mark.parametrize(
    "names", [["o.tsv"], ["o.csv"], ["o.jsonl.gz"], ["o.tmx"], ["o.en", "o.de"]]
)
def test_what_is_written_is_read_back(tmp_path, names):
    rng = random.Random(1)

    def text():
        return f"x{''.join(rng.choices(',;' + chr(34) + '<&ä😀 b]', k=rng.randint(0, 9)))}x"

    pairs = [Pair("en", "de", text(), text()) for _ in range(200)]
    paths = [tmp_path / name for name in names]
    with write_corpus(paths, EN_DE, Corpus(iter(()))) as write:
        for pair in pairs:
            write(rng.choice([pair, pair.reversed()]), "")
    assert paired(*paths) == pairs


@pytest.mark.parametrize(
    ("names", "languages", "count"),
    [
        (["formats/wmt-src.fr.sgm", "formats/wmt-ref.en.sgm"], ["fr", "en"], 85),
        (["formats/wmt-src-ref.xml.gz"], ["en", "ha"], 1005),
        (["formats/xliff-2.0.xliff"], EN_DE, 5),
        (["formats/tmx-multilingual.tmx"], ["en-GB", "sr"], 1),
        (["chat/bcontrast/dev.json"], EN_DE, 1902),
        (["chat/wmt22/dev-bilingual.en_de.csv.gz"], EN_DE, 2109),
    ],
)
def test_published_files_are_read_whole(shared, names, languages, count):
    paths = [shared / "data" / name for name in names]
    assert len(list(open_corpus(paths, Reading(languages=languages)).records)) == count
