import gzip
import json
from pathlib import Path

import pytest

from tureen.metrics.scores import bleu


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, lines):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return name

    return write


def test_weights_tuned_in_one_folder_serve_files_of_the_same_names_in_another(cli, save, task):
    files = {}
    for seed, part in enumerate(["dev", "test"]):
        systems, references = task(30, seed, a=0.15, b=0.2, c=0.2)
        files[part] = [save(f"{part}/{name}.txt", lines) for name, lines in systems.items()]
        save(f"{part}/ref", references)

    status, out, err = cli("tune", *files["dev"], "--ref", "dev/ref", "--to", "de", "-o", "w.gz")
    assert (status, out) == (0, "")
    assert "Cross-validated BLEU: best system" in err
    assert json.loads(gzip.decompress(Path("w.gz").read_bytes()))["method"] == "splice"

    status, out, err = cli("combine", *files["test"], "--weights", "w.gz")
    assert (status, err) == (0, "")
    assert bleu(out.splitlines(), references) > bleu(systems["a"], references) + 5
    assert "tuned for de" in cli("combine", *files["test"], "--weights", "w.gz", "--to", "zh")[2]


def test_json_says_where_each_segment_came_from(cli, save):
    files = save("x", ["a b x"]), save("y", ["a y c"]), save("z", ["z b c"])
    assert json.loads(cli("combine", *files, "--method", "confusion", "--json")[1]) == {
        "id": 0,
        "text": "a b c",
        "segments": [{"text": "a b", "system": "x"}, {"text": " c", "system": "y"}],
    }


def test_plain_lines_and_the_lists_of_different_toolkits_mix(cli, save):
    files = (
        save("plain", ["Ein Brief", "Danke"]),
        save("marian", ["0 ||| Ein Pa@@ ket ||| F0= -1 ||| -1", "1 ||| Bitte ||| F0= -1 ||| -1"]),
        save("fairseq", ["H-1\t-1\t▁Dan ke", "H-0\t-1\t▁Ein ▁Paket"]),
    )
    assert cli("combine", *files) == (0, "Ein Paket\nDanke\n", "")


def test_a_gap_in_the_ids_is_pointed_out(cli, save):
    path = save("list", ["0 ||| a", "2 ||| c"])
    assert "skip some ids" in cli("combine", path)[2]
    assert [json.loads(line)["id"] for line in cli("combine", path, "--json")[1].splitlines()] == [
        0,
        2,
    ]


def test_a_language_model_reranks_by_fluency_and_not_by_brevity(cli, save):
    text = save("text", ["wie kann ich Ihnen helfen", "wie geht es", "ich kann es"])
    files = save("a", ["wie ich kann helfen Ihnen"]), save("b", ["ich"])
    files += (save("c", ["wie kann ich Ihnen helfen"]),)
    found = cli("combine", *files, "--method", "rerank", "--lm", text)
    assert found == (0, "wie kann ich Ihnen helfen\n", "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("combine two one", "2 in two; 1 in one"),
        ("combine two --source one", "2 in two; 1 in one"),
        ("combine two missing", "missing: No such file"),
        ("combine two --weights one", "one: not a complete weights file"),
        ("combine two --lm one", "are for rerank"),
        ("combine two --method rerank --lm empty", "empty: has no text"),
        ("tune two --ref one", "2 in two; 1 in one"),
        ("tune two --ref two --ref two", "give --ref once"),
        ("tune empty --ref empty", "no references"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_the_old_output(cli, save, arguments, message):
    for name, lines in {"empty": [], "one": ["a"], "two": ["a", "b"], "out": ["old"]}.items():
        save(name, lines)

    status, out, err = cli(*arguments.split(), "-o", "out")

    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert Path("out").read_text() == "old\n"
