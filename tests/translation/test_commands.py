import io
import json
import statistics

import pytest

pytestmark = pytest.mark.usefixtures("fake_model")


def test_each_argument_is_a_message_in_its_own_language(cli):
    assert cli("translate", "hello", "danke") == (0, "hallo\nthanks\n", "")


def test_a_file_gives_one_line_for_each_line_and_keeps_code_blocks(cli, tmp_path):
    (tmp_path / "in").write_bytes(b"hello\r\n\r\n```\r\nthe\r\n```\r\n" + b"my parcel\n" * 600)
    assert cli("translate", "-i", tmp_path / "in", "-o", tmp_path / "out")[0] == 0
    expected = b"hallo\r\n\r\n```\r\nthe\r\n```\r\n" + b"mein paket\n" * 600
    assert (tmp_path / "out").read_bytes() == expected


@pytest.mark.parametrize("command", ["translate", "chat"])
def test_a_line_from_a_pipe_is_answered_before_the_next_is_read(cli, monkeypatch, capsys, command):
    answers = []

    def blocks(stream):
        for line in (b"hello\n", b"thanks\n"):
            yield line
            answers.append(capsys.readouterr().out)

    monkeypatch.setattr("tureen.formats.files._blocks", blocks)
    monkeypatch.setattr("sys.stdin", io.StringIO())
    assert cli(command)[0] == 0
    assert answers == ["hallo\n", "danke\n"]


def test_a_large_input_reaches_the_model_in_large_batches(cli, monkeypatch, engine):
    sizes, translate = [], engine.translate

    def counting(requests, explain):
        sizes.append(len(requests))
        return translate(requests)

    monkeypatch.setattr(engine, "translate", counting)
    lines = [f"my parcel {number} is not here today and that is not good" for number in range(2400)]
    engine.max_subwords = 100
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))

    output = cli("translate", "--from", "en")[1]

    assert [line.split()[2] for line in output.splitlines()] == list(map(str, range(2400)))
    assert 300 <= statistics.median(sizes) <= max(sizes) <= 600


def test_a_stray_fence_in_a_file_hides_nothing_after_it(cli, tmp_path):
    (tmp_path / "in").write_text("~~~\nthe\n~~~\nthe\n```\nthe\n")
    assert cli("translate", "-i", tmp_path / "in") == (0, "~~~\nthe\n~~~\ndas\n```\ndas\n", "")


def test_a_fence_that_a_pipe_never_closes_is_reported(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("the\n```\nthe\n"))
    _, output, errors = cli("translate")
    assert output == "das\n```\nthe\n"
    assert "standard input:2: this code block is never closed" in errors


def test_the_lines_before_an_unreadable_one_are_answered(cli, tmp_path):
    (tmp_path / "in").write_bytes(b"hello\nthanks\nnot\0text\n")
    status, output, errors = cli("translate", "-i", tmp_path / "in", "--format", "html")
    assert (status, output) == (1, "hallo\ndanke\n")
    assert "in:3: not a text file" in errors


def test_html_may_span_lines(cli, tmp_path):
    (tmp_path / "in").write_text("<b>my</b>\n<a\nid=the>the\nparcel</a>\n<style>\nthe\n</style>\n")
    _, output, _ = cli("translate", "-i", tmp_path / "in", "--format", "html", "--from", "en")
    assert output == "<b>mein</b>\n<a\nid=the>das\npaket</a>\n<style>\nthe\n</style>\n"


def test_json_has_the_languages_and_the_confidence(cli):
    result = json.loads(cli("translate", "--json", "hallo")[1])
    assert result == {"text": "hello", "source": "de", "target": "en", "confidence": 0.9048}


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


def test_a_chat_file_may_come_through_a_pipe(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO('[\n{"speaker": "a", "source": "hello"}]'))
    assert json.loads(cli("chat")[1]) == [{"speaker": "a", "source": "hello", "target": "hallo"}]


def test_a_speaker_is_the_same_however_the_name_is_capitalised(cli, tmp_path):
    (tmp_path / "c.txt").write_text("Agent: ok\nAGENT: ok\n")
    lines = cli("chat", tmp_path / "c.txt", "--speaker", "agent=de", "--json")[1].splitlines()
    assert [json.loads(line)["source"] for line in lines] == ["de", "de"]
    status, _, errors = cli("chat", tmp_path / "c.txt", "--speaker", "anna=de")
    assert (status, "no speaker named 'anna'" in errors) == (1, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_from_excel_keeps_a_byte_order_mark(cli, tmp_path, encoding):
    (tmp_path / "c.csv").write_text("speaker;text\na;for you\n", encoding=encoding)
    cli("chat", tmp_path / "c.csv", "-o", tmp_path / "out.csv")
    expected = "speaker;text;translation\na;for you;für sie\n"
    assert (tmp_path / "out.csv").read_bytes() == expected.encode("utf-8-sig")


def test_interleaved_dialogues_keep_their_order_and_their_speakers(cli, tmp_path):
    rows = ["1,a,my parcel", "2,a,mein paket", "1,a,ok", "2,a,ok"]
    (tmp_path / "c.csv").write_text("\n".join(["doc_id,speaker,text", *rows]))
    lines = cli("chat", tmp_path / "c.csv", "--json")[1].splitlines()
    assert [json.loads(line)["source"] for line in lines] == ["en", "de", "en", "de"]
