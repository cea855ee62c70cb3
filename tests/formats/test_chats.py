import json

import pytest

from tureen import InputError
from tureen.formats.chats import read_chat


def shouted(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    chat = read_chat(tmp_path / name)
    return chat.with_translations(turn.text.upper() for turn in chat.turns)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.json",
            '{"d": [\n {"id": 1.10, "speaker":"a", "source": "grün", "target": ""} ]}',
            '{"d": [\n {"id": 1.10, "speaker":"a", "source": "grün", "target": "GRÜN"} ]}',
        ),
        (
            "a.jsonl",
            '{"speaker": "a", "text": "\\u00fc"}\r\n\r\n{"turns":[{"role":"b","content":"x"}]}\n',
            '{"speaker": "a", "text": "\\u00fc", "translation": "\\u00dc"}\r\n\r\n'
            '{"turns":[{"role":"b","content":"x","translation":"X"}]}\n',
        ),
        (
            "a.csv",
            'Chats\r\nsource;"sender";reference\r\n"a;\n""b""";x;r\r\n\r\n=c;y',
            'Chats\r\nsource;"sender";reference;translation\r\n'
            '"a;\n""b""";x;r;"A;\n""B"""\r\n\r\n=c;y;;\'=C',
        ),
        (
            "a.tsv",
            'translation\tspeaker\ttext\n\ta\t"x\n',
            'translation\tspeaker\ttext\n"X\ta\t"x\n',
        ),
        (
            "a.tsv",
            '"speaker"\t"text"\n"a"\t"x"\n',
            '"speaker"\t"text"\ttranslation\n"a"\t"x"\tX\n',
        ),
        (
            "a.txt",
            "Mrs Price: see\nOrder number: a1\n**Bo:** yes\nCy [9:01]: no\n",
            "Mrs Price: SEE\nORDER NUMBER: A1\n**Bo:** YES\nCy [9:01]: NO\n",
        ),
        (
            "a.txt",
            "2024-05-01 9:00:01 Al: see\ncolour: red\n(9:01 AM) Bo: yes\n",
            "2024-05-01 9:00:01 Al: SEE\nCOLOUR: RED\n(9:01 AM) Bo: YES\n",
        ),
        (
            "a.txt",
            "1.2.19, 20:49 - Jo: Diese Nachricht wurde gelöscht.\n1.2.19, 20:50 - Jo: a\n",
            "1.2.19, 20:49 - Jo: Diese Nachricht wurde gelöscht.\n1.2.19, 20:50 - Jo: A\n",
        ),
        (
            "a.txt",
            "Monday\nAnna Lee: see\nhttps://a.b at 7:30\n[10:01] ben (agent):ok: yes",
            "Monday\nAnna Lee: SEE\nHTTPS://A.B AT 7:30\n[10:01] ben (agent):OK: YES",
        ),
        (
            "a.txt",
            "1/2/19, 8:49\u202fPM - Jo: a\nnote: b\n1/2/19, 8:50 p. m.\xa0- You were added\n",
            "1/2/19, 8:49\u202fPM - Jo: A\nNOTE: B\n1/2/19, 8:50 p. m.\xa0- You were added\n",
        ),
        (
            "a.txt",
            "[01.02.19, 20:49:01] Jo: a\r\n\u200e[01.02.19, 20:49:02] Jo: \u200eimage omitted\r\n",
            "[01.02.19, 20:49:01] Jo: A\r\n\u200e[01.02.19, 20:49:02] Jo: \u200eimage omitted\r\n",
        ),
    ],
)
def test_a_chat_is_written_back_with_nothing_else_changed(tmp_path, name, content, expected):
    assert shouted(tmp_path, name, content) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '{"d": [\n{"speaker": "a",}]}', "a.json:2: not valid JSON"),
        ("a.json", '[\n\n{"speaker": "a", "source": 5}]', 'a.json:3: this turn has no "text"'),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.csv", "a,b\n1,2\n", "a.csv:1: expected a heading"),
        ("a.csv", "speaker,text\na,hi, there\n", "a.csv:2: expected 2 fields, found 3"),
        ("a.txt", "just words\n", "found no turns"),
    ],
    ids=range(6),
)
def test_a_bad_chat_is_refused_with_its_line(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        shouted(tmp_path, name, content)


def test_the_published_chats_are_read_whole(shared):
    path = shared / "data/chat/bcontrast/dev.json"
    chat = read_chat(path)
    references = [t["target"] for turns in json.loads(path.read_bytes()).values() for t in turns]
    assert chat.with_translations(references) == chat.text
    assert len({turn.dialogue for turn in chat.turns}) == 78

    turns = read_chat(shared / "data/chat/wmt22/dev-bilingual.en_de.csv.gz").turns
    assert (len(turns), len({turn.dialogue for turn in turns})) == (2109, 70)
    assert (turns[0].speaker, turns[0].source, turns[0].target) == ("customer", "de", "en")
    for layout in ("12h", "24h", "brackets"):
        assert len(read_chat(shared / f"data/formats/whatsapp-{layout}.txt").turns) == 7
