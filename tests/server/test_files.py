import gzip

import pytest


def upload(server, name, content, **fields):
    fields = {"source": "de", "target": "en"} | fields
    return server.request("POST", "translate_file", data=fields, files={"file": (name, content)})


def download(server, name, content, **fields):
    url = upload(server, name, content, **fields).json()["translatedFileUrl"]
    assert url.startswith(server.url)
    return server.get(url.removeprefix(server.url))


@pytest.mark.parametrize(
    ("encoding", "mark"),
    [("utf-8", ""), ("cp1252", ""), ("utf-8-sig", "\ufeff"), ("utf-16", "\ufeff")],
)
def test_a_text_file_keeps_its_lines_in_any_encoding(server, encoding, mark):
    reply = download(server, "Brief.TXT", "hallo\r\n\r\n  mein tür 5 €".encode(encoding))

    assert reply.content.decode() == f"{mark}hello\r\n\r\n  my door 5 €"
    assert reply.headers["Content-Disposition"] == 'attachment; filename="Brief_en.TXT"'


def test_an_html_file_declares_its_new_encoding_and_cannot_run(server):
    page = '<meta charset="iso-8859-1"><script>hello()</script><p>my door</p>'
    reply = download(server, "../tür<1>.html", page, source="auto", target="de")

    assert reply.text == '<meta charset="utf-8"><script>hello()</script><p>mein tür</p>'
    assert reply.headers["Content-Disposition"].endswith("UTF-8''t%C3%BCr_1__de.html")
    assert reply.headers["Content-Security-Policy"] == "sandbox"


@pytest.mark.parametrize("encoding", ["iso-8859-15", "utf-8"])
def test_an_html_file_is_read_as_it_declares_unless_it_is_utf8(server, encoding):
    page = "<meta charset=ISO-8859-15><p>mein tür: 5 €".encode(encoding)

    assert download(server, "a.htm", page).text == "<meta charset=utf-8><p>my door: 5 €"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.docx", b"hallo", "must end in one of .txt"),
        ("a.txt", b"%PDF-1.7", "a.txt:1: not a text file"),
        ("a.txt", gzip.compress(b"hallo hallo hallo\n" * 10**6), "limit of 2000000 characters"),
    ],
    ids=["type", "binary", "size"],
)
def test_a_file_that_cannot_be_translated_is_refused_with_the_cause(server, name, content, cause):
    reply = upload(server, name, content)

    assert reply.status_code == 400
    assert cause in reply.json()["error"]


def test_an_unknown_download_is_not_found(server):
    assert server.get("download_file/nothing.txt").status_code == 404
