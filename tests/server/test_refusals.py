import json
import random
import socket
import urllib.error
import urllib.request
from urllib.parse import urlsplit

import pytest

from tureen.server.app import APIS

GOOD = {"q": "hello", "source": "en", "target": "de"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"q": None}, "the parameter q is missing"),
        ({"q": []}, "the parameter q is empty"),
        ({"q": 5}, "q: input should be a valid string"),
        ({"q": ["a", 5]}, "q[1]: input should be a valid string"),
        ({"q": ["a"] * 1001}, "q: list should have at most 1000 items"),
        ({"target": "-"}, "target: should be a language code"),
        ({"target": "auto"}, "this server does not translate from English into auto"),
        ({"format": "pdf"}, "format: input should be 'text' or 'html'"),
        ({"alternatives": 11}, "alternatives: input should be less than or equal to 10"),
    ],
)
def test_a_bad_parameter_is_named(server, change, message):
    reply = server.post("translate", **GOOD | change)

    assert reply.status_code == 400
    assert reply.json()["error"].startswith(message)


@pytest.mark.parametrize(
    ("kind", "body", "cause"),
    [
        ("application/json", b'{"text": ', "not valid JSON"),
        ("application/json", b"[]", "must be an object"),
        ("application/json", b'{"text": "\xff"}', "not valid UTF-8"),
        ("application/json", b"[" * 100_000, "nested too deeply"),
        ("application/x-www-form-urlencoded", b"text=T%FCr", "not valid UTF-8"),
        ("application/x-www-form-urlencoded", b"text=a&" * 5000, "too many parameters"),
        ("multipart/form-data", b"text", "Missing boundary"),
        ("multipart/form-data; boundary=x", b"text", "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_is_refused_in_the_shape_of_its_protocol(server, kind, body, cause):
    reply = server.request("POST", "v2/translate", data=body, headers={"Content-Type": kind})

    assert reply.status_code == 400
    assert cause in reply.json()["message"]


def test_too_many_speakers_are_refused_before_they_are_read(server):
    languages = dict.fromkeys(map(str, range(101)), 0)
    reply = server.post("conversation", speaker="a", text="hello", languages=languages)

    assert reply.json() == {"error": "languages: should have at most 100 speakers"}


def test_an_unknown_route_or_method_gets_json(server):
    assert (server.get("v2/document").status_code, server.get("translate").status_code) == (
        404,
        405,
    )
    assert "no such route" in server.get("v3/glossaries").json()["message"]
    assert "another method" in server.get("translate").json()["error"]


ODD = [
    *(None, True, -1, 1e400, 10**30, "", " ", "auto", "xx", "\0", "\ud800", "ü" * 300, "<a b='"),
    *([], [[]], [None], ["", "\ud800"], {}, {"": ""}, {"\ud800": "de"}, {"a": "ja"}),
    *([{"speaker": "", "text": ""}], [{"speaker": "a", "text": "\ud800", "source": "zz"}]),
]
VALID = GOOD | {
    **{"text": "hello <b>door</b>", "speaker": "a", "source_lang": "en", "target_lang": "de"},
    **{"name": "n", "entries": "a\tb", "tag_handling": "xml"},
}


def test_odd_parameters_never_get_a_5xx(server):
    chance = random.Random(4)
    statuses = set()
    for endpoint in (each for api in APIS for each in api.endpoints if each.parameters):
        for name in endpoint.parameters.model_fields:
            for value in chance.sample(ODD, 8):
                body = json.dumps(VALID | {name: value})
                reply = server.request(endpoint.methods[0], endpoint.path[1:], data=body)
                assert reply.status_code < 500, (endpoint.path, name, value, server.log)
                statuses.add(reply.status_code)

    assert statuses == {200, 201, 400, 404}


def test_each_protocol_has_its_own_answer_to_a_missing_or_wrong_key(guarded):
    def status(path, **fields):
        return guarded.post(path, **VALID, **fields).status_code

    assert [status(path) for path in ("translate", "v2/translate", "conversation")] == [
        400,
        403,
        403,
    ]
    for key in ("wrong", "first-ke", "schlüssel", ["first-key"], "# who may ask"):
        assert status("translate", api_key=key) == 403
    assert status("translate", api_key="first-key") == 200
    assert guarded.get("v2/usage", headers={"Authorization": "Bearer second-key"}).ok


def test_only_routes_without_text_are_open(guarded):
    opened = {
        each.path
        for api in APIS
        for each in api.endpoints
        if "API key" not in guarded.request(each.methods[0], each.path[1:]).text
    }

    assert opened == {
        *("/health", "/metrics", "/languages", "/frontend/settings", "/download_file/{name}")
    }


def test_the_limit_on_characters_counts_the_whole_request(guarded):
    def status(*texts):
        return guarded.translate(list(texts), api_key="first-key").status_code

    assert (status("." * 500, "." * 500), status("." * 500, "." * 501)) == (200, 400)


def test_a_body_over_the_limit_is_refused_before_it_is_sent(guarded):
    with socket.create_connection(("127.0.0.1", urlsplit(guarded.url).port), 30) as connection:
        connection.sendall(
            b"POST /translate HTTP/1.1\r\nHost: a\r\nContent-Length: 9999999\r\n\r\n"
        )

        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_client_that_sends_too_much_still_learns_why(guarded):
    chunked = guarded.request("POST", "translate", data=(b"q" * 2**16 for _ in range(20)))
    with pytest.raises(urllib.error.HTTPError) as closing:
        urllib.request.urlopen(guarded.url + "translate", b"q" * 2**23, timeout=30)

    assert (chunked.status_code, closing.value.code) == (413, 413)
    assert chunked.json() == {"error": "the body is larger than the limit of 1052576 bytes"}
