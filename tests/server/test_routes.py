import json
import re

import pytest

from tureen.server.app import APIS


def test_a_list_gets_a_list_in_each_field(server):
    reply = server.translate(["hello door", "danke gut"], "auto", "DE", alternatives="1").json()

    assert reply["translatedText"] == ["hallo tür", "danke gut"]
    assert [each["language"] for each in reply["detectedLanguage"]] == ["en", "de"]
    assert reply["alternatives"] == [["Na hallo tür"], []]


def test_one_text_gets_only_the_fields_that_were_asked_for(server):
    assert server.translate("hello", alternatives=-1).json() == {"translatedText": "hallo"}
    assert server.translate("hello", alternatives=5).json()["alternatives"] == [
        "Na hallo",
        "So hallo",
    ]


def test_an_uncovered_language_is_refused_alone_and_named_in_a_list(server):
    russian = "Здравствуйте, где моя посылка и когда она придёт?"

    alone, among = server.translate(russian, "auto"), server.translate([russian, "hello"], "auto")

    assert (alone.status_code, "Russian" in alone.json()["error"]) == (400, True)
    assert among.json()["translatedText"] == [russian, "hallo"]
    assert among.json()["detectedLanguage"][0]["language"] == "ru"


def test_text_without_words_is_english_with_no_confidence(server):
    assert server.post("detect", q="🙂 123").json() == [{"confidence": 0.0, "language": "en"}]


FIELDS = {"q": "my door +1 & 100%", "source": "en", "target": "de", "format": ""}


@pytest.mark.parametrize(
    "options",
    [
        {"json": FIELDS | {"format": None, "unknown": [1]}},
        {"data": FIELDS},
        {"params": FIELDS},
        {"params": {"target": "de"}, "data": {"q": FIELDS["q"], "source": "en"}},
        {"files": {name: (None, value) for name, value in FIELDS.items()}},
        {"data": json.dumps(FIELDS)},
        {"data": json.dumps(FIELDS).encode("utf-16"), "headers": {"Content-Type": "text/json"}},
    ],
)
def test_parameters_may_come_in_any_way(server, options):
    reply = server.request("POST", "translate", **options)

    assert reply.json() == {"translatedText": "mein tür +1 & 100%"}


def test_a_deepl_form_repeats_text(server):
    form = {"text": ["hello", "my <a>door</a>"], "target_lang": "de", "tag_handling": "xml"}
    reply = server.request("POST", "v2/translate", data=form | {"ignore_tags": "a,b"}).json()

    assert reply["translations"] == [
        {"detected_source_language": "EN", "text": "hallo"},
        {"detected_source_language": "EN", "text": "mein <a>door</a>"},
    ]


def test_half_an_emoji_comes_back(server):
    assert server.translate("hello \ud83d").json()["translatedText"] == "hallo \ud83d"


def test_a_conversation_learns_languages_from_the_replies_it_gets_back(server):
    history = []
    for speaker, text in [("Eva", "Wo ist mein Paket?"), ("Tom", "here"), ("Eva", "ok")]:
        history.append(server.post("conversation", speaker=speaker, text=text, history=history))
        history[-1] = history[-1].json()

    assert [turn["translation"] for turn in history] == ["Where is my Parcel?", "hier", "ok"]
    assert [turn["target"] for turn in history] == ["en", "de", "en"]
    assert history[-1]["languages"] == {"Eva": "de", "Tom": "en"}
    assert history[0]["confidence"] == pytest.approx(0.9, abs=0.1)


def test_a_conversation_passes_context_formality_and_a_glossary_on(server):
    glossary = server.post(
        "v2/glossaries", name="g", source_lang="de", target_lang="en", entries="Tor\tdoor"
    ).json()
    reply = server.post(
        "conversation",
        speaker="agent",
        text="ditto you door",
        languages={"agent": "English"},
        history=[{"speaker": "customer", "text": "danke", "translation": "earlier"}],
        formality="informal",
        glossary_id=glossary["glossary_id"],
    )

    assert reply.json()["translation"] == "earlier du Tor"


def test_each_direction_goes_to_the_first_model_that_has_it(guarded):
    def translate(*arguments):
        return guarded.translate(*arguments, api_key="first-key").json()

    french = "bonjour, je voudrais savoir où est mon colis"

    assert translate("thanks", "en", "fr") == {"translatedText": "merci"}
    assert translate("merci", "fr", "en") == {"translatedText": "thanks"}
    assert translate([french, "wo ist mein paket"], "auto", "en")["translatedText"] == [
        "hello, je voudrais savoir where is my parcel",
        "where is my parcel",
    ]
    assert translate("danke", "de", "fr")["error"] == (
        "this server does not translate from German into French; "
        "it has de->en, en->de, en->fr, fr->en"
    )


def test_a_conversation_may_take_a_model_for_each_direction(guarded):
    shared = {"languages": {"agent": "en", "customer": "fr"}, "api_key": "first-key"}

    asked = guarded.post("conversation", speaker="customer", text="mon colis", **shared)
    answered = guarded.post("conversation", speaker="agent", text="is here", **shared)

    assert (asked.json()["translation"], answered.json()["translation"]) == ("my parcel", "est ici")


def test_the_wording_flags_hold_unless_a_request_says_otherwise(guarded):
    def translate(**fields):
        return guarded.translate("you money", api_key="first-key", **fields).json()

    assert translate() == {"translatedText": "du Guthaben"}
    assert translate(formality="formal") == {"translatedText": "sie Guthaben"}


def test_settings_state_the_limit_and_the_need_for_a_key(guarded):
    settings = guarded.get("frontend/settings").json()

    assert (settings["charLimit"], settings["keyRequired"]) == (1000, True)
    assert settings["language"]["target"] == {"code": "de", "name": "German"}


def test_other_sites_may_call_libretranslate_but_not_deepl(server):
    headers = {
        "Origin": "http://127.0.0.1:1",
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "content-type",
    }
    allowed = server.request("OPTIONS", "translate", headers=headers)
    denied = server.get("v2/glossaries", headers=headers)

    assert (allowed.status_code, allowed.headers["Access-Control-Allow-Origin"]) == (200, "*")
    assert "Access-Control-Allow-Origin" not in denied.headers


def test_metrics_count_by_route_pattern_and_direction(server):
    names = (
        'tureen_requests_total{route="/translate",status="200"}',
        'tureen_requests_total{route="/v2/glossaries/{glossary_id}",status="404"}',
        'tureen_characters_total{source="en",target="de"}',
    )
    before = list(map(server.metric, names))
    server.translate("hello")
    server.get("v2/glossaries/nothing")

    assert [server.metric(name) - old for name, old in zip(names, before, strict=True)] == [1, 1, 5]


def test_the_openapi_document_has_every_route_and_no_loose_reference(server):
    text = server.get("openapi.json").text
    document = json.loads(text)

    assert set(document["paths"]) == {each.path for api in APIS for each in api.endpoints}
    references = set(re.findall(r'"#/components/schemas/(\w+)"', text))
    assert references <= set(document["components"]["schemas"])
    assert document["components"]["schemas"]["TurnParameters"]["required"] == ["speaker", "text"]
