"""Queues, workers, logs, starting and stopping."""

import http.client
import json
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from tureen.server.service import LONG

BUSY, WAITING = 'tureen_busy_workers{lane="short"}', 'tureen_queue_length{lane="short"}'
BUSY_LONG = 'tureen_busy_workers{lane="long"}'


def send(server, text, **fields):
    """Send a request without waiting for its answer."""
    connection = http.client.HTTPConnection("127.0.0.1", urlsplit(server.url).port, timeout=60)
    body = json.dumps({"q": text, "source": "en", "target": "de", **fields})
    connection.request("POST", "/translate", body)
    return connection


def answer(connection):
    return json.load(connection.getresponse())["translatedText"]


def test_a_full_queue_refuses_at_once_and_a_client_that_leaves_frees_its_place(guarded):
    running = send(guarded, "hello linger", api_key="first-key")
    guarded.wait_for(lambda: guarded.metric(BUSY) == 1)
    leaving = send(guarded, "thanks", api_key="first-key")
    guarded.wait_for(lambda: guarded.metric(WAITING) == 1)

    refused = guarded.translate("good", api_key="first-key")
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    assert guarded.get("health").json() == {"status": "ok"}

    leaving.close()
    running.close()
    guarded.wait_for(lambda: guarded.metric(WAITING) == 0)
    following = send(guarded, "my door", api_key="first-key")
    guarded.gate.touch()
    assert answer(following) == "mein tür"  # and not the answer that nobody collected


def test_a_document_does_not_hold_up_a_chat_and_ends_when_its_client_leaves(server):
    document = send(server, "linger" + " " * LONG)
    server.wait_for(lambda: server.metric(BUSY_LONG) == 1)

    assert server.translate("hello").json() == {"translatedText": "hallo"}

    document.close()
    server.wait_for(lambda: server.metric(BUSY_LONG) == 0)
    assert server.translate("door\n" * LONG).json() == {"translatedText": "tür\n" * LONG}


def test_a_worker_that_dies_costs_one_request(server):
    assert server.translate("vanish").status_code == 503
    assert server.translate("hello").json() == {"translatedText": "hallo"}
    assert "ended with status 9" in server.log


def test_no_text_or_key_reaches_the_log_or_the_metrics(guarded):
    fields = {"q": "secret", "source": "en", "target": "de", "api_key": "first-key"}
    multipart = {"Content-Type": "multipart/form-data; boundary=x"}
    replies = [
        guarded.request("POST", "translate", params=fields),
        guarded.post("translate", **fields | {"q": "secret explode"}),
        guarded.post("translate", **fields | {"target": "secret"}),
        guarded.request("POST", "translate", data=b"--secret", headers=multipart),
        guarded.get("secret"),
        guarded.get("download_file/secret"),
    ]
    written = guarded.log + guarded.get("metrics").text

    assert [reply.status_code for reply in replies] == [200, 500, 400, 400, 404, 404]
    assert "127.0.0.1 /translate 200" in written and "ValueError" in written
    assert "secret" not in written and "first-key" not in written


def test_workers_share_the_load_and_glossaries_outlive_a_clean_stop(start_server, tmp_path):
    database = tmp_path / "glossaries.sqlite3"
    server = start_server("--workers", 2, "--database", database)
    texts = [f"my parcel {number}" for number in range(100)]
    with ThreadPoolExecutor(16) as clients:
        answers = list(clients.map(lambda text: answer(send(server, text)), texts))
    assert answers == [f"mein paket {number}" for number in range(100)]
    pair = {"source_lang": "en", "target_lang": "de"}
    id = server.post("v2/glossaries", name="n", entries="door\tTor", **pair).json()["glossary_id"]

    pending = [send(server, f"linger door {number}") for number in range(3)]
    server.wait_for(lambda: (server.metric(BUSY), server.metric(WAITING)) == (2, 1))
    server.process.send_signal(signal.SIGTERM)
    server.wait_for(lambda: not is_listening(server))
    server.gate.touch()

    assert [answer(each) for each in pending] == [f"linger tür {number}" for number in range(3)]
    assert server.process.wait(60) == 0
    assert len(server.log.splitlines()) == 1

    again = start_server("--database", database)
    reply = again.post("v2/translate", text="my door", glossary_id=id, **pair).json()
    assert reply["translations"][0]["text"] == "mein Tor"
    again.process.send_signal(signal.SIGINT)
    assert again.process.wait(60) == 0


def is_listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(server.url).port)) == 0


def test_a_missing_model_ends_the_server_with_one_line(start_server, tmp_path):
    server = start_server("--model", tmp_path / "typo", command=(sys.executable, "-m", "tureen"))

    assert server.process.wait(60) == 1
    assert server.log.startswith(f"tureen: {tmp_path / 'typo'}: no such model folder")
    assert len(server.log.splitlines()) == 1


def test_a_taken_port_is_reported(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, errors = cli("serve", "--port", port, "--database", tmp_path / "file")

    assert status == 1
    assert errors.startswith(f"tureen: cannot listen on 127.0.0.1 port {port}: Address already")


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [
        ("--workers", 0, "--workers must be at least 1, got 0"),
        ("--port", 70000, "--port must be 0 to 65535"),
        ("--host", "", "--host is empty"),
        ("--api-key", "", "--api-key: a key is one word"),
        ("--api-key-file", "comment", "comment: there are no keys"),
        ("--api-key-file", "prose", "prose:1: a key is one word"),
        ("--database", "prose", "prose: cannot keep glossaries here: file is not a database"),
    ],
)
def test_a_bad_setting_is_reported(cli, tmp_path, monkeypatch, flag, value, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "comment").write_text("# nobody yet\n")
    (tmp_path / "prose").write_text("two words\n")

    status, _, errors = cli("serve", flag, value)

    assert status == 1
    assert errors.startswith(f"tureen: {cause}")
