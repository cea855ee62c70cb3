"""The real clients, against a running server."""

import sys
from datetime import UTC, datetime, timedelta

import deepl
import pytest
from deep_translator import DeeplTranslator, LibreTranslator
from deep_translator.exceptions import AuthorizationException
from libretranslatepy import LibreTranslateAPI

from tureen.formats.model_folder import BUNDLED, is_model_folder


@pytest.fixture
def client(server):
    return deepl.DeepLClient("ignored", server_url=server.url)


def test_deepl_translates_and_detects_each_text(client):
    german, english = client.translate_text(["Wo ist mein Paket?", "Danke"], target_lang="EN-US")

    assert (german.text, german.detected_source_lang) == ("Where is my Parcel?", "DE")
    assert (english.text, english.billed_characters) == ("Thanks", 5)


def test_deepl_takes_empty_texts_and_lists(client):
    assert [result.text for result in client.translate_text([""], target_lang="DE")] == [""]
    assert client.translate_text([], target_lang="DE") == []


def test_deepl_options(client):
    def translate(text, **options):
        return client.translate_text(text, source_lang="EN", target_lang="DE", **options)

    assert translate("thanks you").text == "danke sie"
    assert translate("thanks you", formality="less").text == "danke du"
    assert translate("thanks you", formality=deepl.Formality.PREFER_LESS).text == "danke du"
    assert translate("ditto", context="earlier").text == "earlier"
    assert translate("hello\r\nthanks", split_sentences="off", preserve_formatting=True).text == (
        "hallo\r\ndanke"
    )
    assert translate("hello", model_type="quality_optimized").model_type_used == "latency_optimized"
    assert translate('<p title="hello">hello</p>', tag_handling="html").text == (
        '<p title="hello">hallo</p>'
    )
    assert translate("hello <x>my door</x>", tag_handling="xml", ignore_tags="x").text == (
        "hallo <x>my door</x>"
    )


def test_deepl_lists_languages_on_one_connection(client):
    targets = client.get_target_languages()

    assert [(each.code, each.supports_formality) for each in targets] == [
        ("DE", True),
        ("EN-GB", False),
        ("EN-US", False),
    ]
    assert [each.name for each in client.get_source_languages()] == ["German", "English"]
    assert len(client.get_glossary_languages()) == 2


def test_deepl_usage_counts_characters_and_has_no_limit(client):
    before = client.get_usage().character.count
    client.translate_text("hello", target_lang="DE")
    usage = client.get_usage()

    assert usage.character.count == before + 5
    assert not usage.any_limit_reached


def test_deepl_glossary_from_creation_to_deletion(client):
    entries = {"parcel": "Sendung", "source": "Quelle", '"big" door': "Tor"}
    glossary = client.create_glossary("Läden", "EN", "DE", entries)

    assert (glossary.name, glossary.entry_count, glossary.ready) == ("Läden", 3, True)
    assert abs(glossary.creation_time - datetime.now(UTC)) < timedelta(hours=1)
    assert glossary.glossary_id in [each.glossary_id for each in client.list_glossaries()]
    assert client.get_glossary_entries(client.get_glossary(glossary.glossary_id)) == entries
    assert client.translate_text_with_glossary("my parcel", glossary).text == "mein Sendung"

    client.delete_glossary(glossary)
    with pytest.raises(deepl.GlossaryNotFoundException):
        client.get_glossary(glossary.glossary_id)
    with pytest.raises(deepl.DeepLException, match="no glossary"):
        client.translate_text_with_glossary("my parcel", glossary)


def test_deepl_combines_glossaries_and_the_first_wins(client):
    first = client.create_glossary("first", "EN", "DE", {"parcel": "Sendung"})
    second = client.create_glossary_from_csv("second", "EN", "DE", "parcel,Päckchen\ndoor,Tor")
    result = client.translate_text(
        "my parcel is the door", source_lang="EN", target_lang="DE", glossary_ids=[first, second]
    )

    assert result.text == "mein Sendung ist das Tor"
    with pytest.raises(deepl.DeepLException, match="needs source_lang EN and target_lang DE"):
        client.translate_text(
            "Hallo", source_lang="DE", target_lang="EN-GB", glossary=first.glossary_id
        )


def test_deepl_shows_the_cause_of_a_refusal(client, guarded):
    with pytest.raises(deepl.DeepLException, match="does not translate into Japanese"):
        client.translate_text("hello", target_lang="JA")
    with pytest.raises(deepl.DeepLException, match="use prefer_more"):
        client.translate_text("Hallo", target_lang="EN-GB", formality="more")
    with pytest.raises(deepl.AuthorizationException):
        deepl.DeepLClient("wrong", server_url=guarded.url).get_usage()


def test_libretranslatepy(server, guarded):
    client = LibreTranslateAPI(server.url)

    assert client.translate("hello\r\nthanks & good\n", "en", "de") == "hallo\r\ndanke & gut\n"
    assert client.detect("Wo ist mein Paket?") == [{"confidence": 100.0, "language": "de"}]
    assert client.languages() == [
        {"code": "de", "name": "German", "targets": ["en"]},
        {"code": "en", "name": "English", "targets": ["de"]},
    ]
    keyed = LibreTranslateAPI(guarded.url, api_key="first-key")
    assert keyed.translate("hello", "en", "de") == "hallo"
    assert len(keyed.languages()) == 3


def test_deep_translator_for_libretranslate(server, guarded):
    client = LibreTranslator("auto", "de", api_key="ignored", custom_url=server.url)

    assert client.translate_batch(["hello", "my door"]) == ["hallo", "mein tür"]
    padding = "🙂" * 9000  # makes a request line of over 100 kB
    assert client.translate(f"hello {padding}") == f"hallo {padding}"
    with pytest.raises(AuthorizationException):
        LibreTranslator("en", "de", api_key="wrong", custom_url=guarded.url).translate("hello")


def test_deep_translator_for_deepl(guarded):
    client = DeeplTranslator("de", "en", api_key="second-key")
    client._base_url = guarded.url + "v2/"  # it has no option for this

    assert client.translate("Danke") == "Thanks"


@pytest.mark.skipif(not is_model_folder(BUNDLED), reason="needs the bundled model")
def test_the_clients_with_the_bundled_model(start_server):
    url = start_server(command=(sys.executable, "-m", "tureen")).url
    message = "Thank you! Your order 4711 is at https://example.com/a?b=1 🙂"

    german = deepl.DeepLClient("any", server_url=url).translate_text(message, target_lang="DE").text

    assert "dank" in german.lower()
    assert all(part in german for part in ("4711", "https://example.com/a?b=1", "🙂"))
    assert LibreTranslateAPI(url).translate(message, "en", "de") == german
    assert LibreTranslator("auto", "de", api_key="any", custom_url=url).translate(message) == german
