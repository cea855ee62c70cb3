import gzip
import io
import os
import random
import sys

import pytest

from tureen.errors import InputError
from tureen.formats import files
from tureen.formats.files import atomic_path, open_output, read_lines, read_text

LINES = ["Grüße für 5 €", "", "„Fuß“", "last"]


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (tmp_path / "in.txt").write_bytes(data)
        return tmp_path / "in.txt"

    return save


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "utf-32-le", "cp1252"]
)
def test_every_way_of_saving_gives_the_same_lines(saved, encoding, end, pack):
    text = end.join(LINES) + end
    path = saved(pack(text.encode(encoding)))

    assert list(read_lines(path)) == LINES
    assert read_text(path) == text


def test_lines_do_not_depend_on_where_blocks_end(saved, monkeypatch):
    rng = random.Random(0)
    for _ in range(200):
        monkeypatch.setattr(files, "_BLOCK_BYTES", rng.randint(1, 9))
        lines = ["".join(rng.choices("a ü\u2028\f\x85😀", k=rng.randint(0, 6))) for _ in range(4)]
        text = "".join(line + rng.choice(["\n", "\r\n"]) for line in lines)
        path = saved(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-32"])))
        assert list(read_lines(path)) == lines


def test_a_stray_carriage_return_does_not_split_a_line(saved):
    assert list(read_lines(saved(b"a\rb\nc"))) == ["a\rb", "c"]


def test_a_line_from_a_pipe_comes_before_the_pipe_closes(monkeypatch):
    reader, writer = os.pipe()
    with os.fdopen(reader) as stdin, os.fdopen(writer, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        lines = read_lines(None)
        for word in ("a", "bc"):
            pipe.write(word.encode() + b"\n")
            assert next(lines) == word


def test_standard_input_may_be_text_only(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("ä\nb\n"))
    assert list(read_lines(None)) == ["ä", "b"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"fine\n\x01\x00\x02\x03\x04", r"in.txt:2: not a text file"),
        (b"PK\x03\x04abc", r"in.txt:1: not a text file"),
        ("ü\n".encode() + b"\xfc\n", r"in.txt:2: damaged UTF-8"),
        (b"\xfc\n" + "ü\n".encode(), r"in.txt:2: damaged UTF-8"),
        ("a\nb".encode("utf-16")[:-1], r"in.txt:2: damaged UTF-16"),
        (gzip.compress(b"a\n")[:-5], r"in.txt:\d: the gzip data"),
        (b"a\n" + b"b" * 5 * 2**20, r"in.txt:2: the line is longer than 4 MB"),
    ],
    ids=range(7),
)
def test_unreadable_input_is_refused_with_its_place(saved, data, message):
    with pytest.raises(InputError, match=message):
        list(read_lines(saved(data)))


def test_a_failed_write_leaves_the_old_file_and_nothing_else(saved):
    path = saved(b"old")
    with pytest.raises(KeyError), open_output(path) as output:
        output.write("new")
        raise KeyError
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_output_may_be_a_link_to_the_input(saved, tmp_path):
    path = saved(b"a\nb\n")
    path.chmod(0o600)
    (tmp_path / "link").symlink_to(path)
    with open_output(tmp_path / "link") as output:
        output.writelines(line.upper() + "\n" for line in read_lines(path))
    assert path.read_bytes() == b"A\nB\n"
    assert path.stat().st_mode & 0o777 == 0o600


def test_gz_output_is_compressed(tmp_path):
    with open_output(tmp_path / "out.gz") as output:
        output.write("ä\r\n")
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()) == "ä\r\n".encode()


def test_a_missing_folder_fails_before_any_work(tmp_path):
    with pytest.raises(InputError, match="no folder"), atomic_path(tmp_path / "no" / "out"):
        pytest.fail("the work began")
