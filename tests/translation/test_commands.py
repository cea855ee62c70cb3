import io
import json

import pytest

pytestmark = pytest.mark.usefixtures("fake_model")


def test_each_argument_is_a_message_in_its_own_language(cli):
    assert cli("translate", "hello", "danke") == (0, "hallo\nthanks\n", "")


def test_a_file_gives_one_line_for_each_line_and_keeps_code_blocks(cli, tmp_path):
    (tmp_path / "in").write_bytes(b"hello\r\n\r\n```\r\nthe\r\n```\r\n" + b"my parcel\n" * 600)
    assert cli("translate", "-i", tmp_path / "in", "-o", tmp_path / "out")[0] == 0
    expected = b"hallo\r\n\r\n```\r\nthe\r\n```\r\n" + b"mein paket\n" * 600
    assert (tmp_path / "out").read_bytes() == expected


def test_a_line_from_a_pipe_is_answered_before_the_next_is_read(cli, monkeypatch, engine):
    def lines(path, keep_ends):
        yield "hello\n"
        assert len(engine.requests) == 1
        yield "thanks\n"

    monkeypatch.setattr("tureen.cli.translate.read_lines", lines)
    monkeypatch.setattr("sys.stdin", io.StringIO())
    assert cli("translate") == (0, "hallo\ndanke\n", "")


def test_html_may_span_lines(cli, tmp_path):
    (tmp_path / "in").write_text("<b>my</b>\n<a\nid=the>the\nparcel</a>\n<style>\nthe\n</style>\n")
    _, output, _ = cli("translate", "-i", tmp_path / "in", "--format", "html", "--from", "en")
    assert output == "<b>mein</b>\n<a\nid=the>das\npaket</a>\n<style>\nthe\n</style>\n"


def test_json_has_the_languages_and_the_confidence(cli):
    result = json.loads(cli("translate", "--json", "hello")[1])
    assert result == {"text": "hallo", "source": "en", "target": "de", "confidence": 0.9048}


def test_a_foreign_line_is_kept_with_a_warning_and_a_lone_one_fails(cli):
    greek = "Καλημέρα, πού είναι το δέμα μου;"
    status, output, errors = cli("translate", "hello", greek)
    assert (status, output) == (0, f"hallo\n{greek}\n")
    assert "text 2: not translated: it seems to be in Greek" in errors
    assert cli("translate", greek)[:2] == (1, "")


def test_a_chat_file_learns_each_dialogue_apart_and_ignores_references(cli, tmp_path):
    def dialogue(*turns):
        return [{"speaker": name, "source": text, "target": "x"} for name, text in turns]

    chats = {
        "one": dialogue(("a", "ok hier"), ("b", "the parcel"), ("a", "das geld")),
        "two": dialogue(("a", "my money")),
    }
    (tmp_path / "c.json").write_text(json.dumps(chats))
    result = json.loads(cli("chat", tmp_path / "c.json")[1])
    targets = [turn["target"] for turns in result.values() for turn in turns]
    assert targets == ["ok here", "das paket", "the money", "mein geld"]


def test_a_typed_chat_keeps_its_speakers(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("Anna: danke\n\nhello\nBen:  my parcel\n"))
    assert cli("chat", "--speaker", "Anna=de")[1] == "Anna: thanks\n\nhallo\nBen:  mein paket\n"


def test_a_language_column_that_is_not_covered_names_its_line(cli, tmp_path):
    (tmp_path / "c.csv").write_text("sender,source_language,source\na,en,hello\nb,fr,salut\n")
    status, _, errors = cli("chat", tmp_path / "c.csv", "-o", tmp_path / "out.csv")
    assert (status, (tmp_path / "out.csv").exists()) == (1, False)
    assert "c.csv:3: the model does not translate from French" in errors
