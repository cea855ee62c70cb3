import json

import pytest

from tureen.errors import InputError
from tureen.formats.corpora import read_corpus
from tureen.formats.dialogues import with_context


def turn(speaker, number):
    texts = [f"English {number}", f"Deutsch {number}"][:: 1 if speaker == "agent" else -1]
    return {"speaker": speaker, "source": texts[0], "target": texts[1]}


@pytest.fixture
def contexts(tmp_path):
    speakers = ["agent", "customer", "agent", "customer"]
    chats = {"a": [turn(s, n) for n, s in enumerate(speakers)], "b": [turn("agent", 9)]}
    (path := tmp_path / "chats.json").write_text(json.dumps(chats))

    def read(references):
        pairs = with_context(path, read_corpus(path, ["en", "de"]), 2, references=references)
        return [(pair.source_context, pair.target_context) for pair in pairs]

    return read


def test_context_is_the_last_turns_of_the_same_dialogue_in_each_language(contexts):
    assert contexts(references=True) == [
        ("", ""),
        ("Deutsch 0", "English 0"),
        ("English 0 English 1", "Deutsch 0 Deutsch 1"),
        ("Deutsch 1 Deutsch 2", "English 1 English 2"),
        ("", ""),
    ]


def test_a_dev_sets_context_holds_no_reference(contexts):
    assert contexts(references=False)[2:4] == [
        ("English 0", "Deutsch 1"),
        ("Deutsch 1", "English 2"),
    ]


def test_a_file_that_is_no_chat_is_refused(tmp_path):
    (path := tmp_path / "pairs.tsv").write_text("Hello\tHallo\n")

    with pytest.raises(InputError, match=r"pairs\.tsv"):
        list(with_context(path, read_corpus(path, ["en", "de"]), 2, references=True))
