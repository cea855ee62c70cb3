import pytest

from tureen import Conversation, LanguageError, Translator
from tureen.translation.conversation import Turn


def test_a_given_language_routes_a_turn_that_could_be_either(translator):
    chat = Conversation(translator, languages={"agent": "en", "customer": "DE"})
    assert [chat.say(name, "ok").target for name in ("agent", "customer")] == ["de", "en"]


def test_a_language_is_learnt_and_the_other_speaker_gets_the_other(translator):
    chat = Conversation(translator)
    chat.say("Ben", "Where is my parcel?")
    assert chat.say("Anna", "ok").source == "de"
    chat.say("Anna", "Das Paket ist hier")
    assert chat.say("Anna", "thanks").source == "de"
    assert chat.languages == {"Ben": "en", "Anna": "de"}


def test_a_whole_sentence_in_the_other_language_switches(translator):
    chat = Conversation(translator)
    for _ in range(5):
        chat.say("Anna", "Wo ist mein Paket?")
    assert chat.say("Anna", "Please send my money and the parcel today").source == "en"


def test_formality_holds_through_a_conversation(translator):
    chat = Conversation(translator, {"agent": "en"}, formality="informal")
    assert [chat.say("agent", text).text for text in ("you", "and you")] == ["du", "und du"]


def test_context_is_in_the_source_language_and_survives_a_rebuild(engine):
    engine.context_turns = 2
    translator = Translator(engine)
    chat = Conversation(translator)
    for speaker, text in [("a", "Hello"), ("a", "Send the money"), ("b", "Wo ist das Geld {x}")]:
        chat.say(speaker, text)
    engine.requests.clear()

    history = [Turn(turn.speaker, turn.text, turn.translation) for turn in chat.history]
    assert Conversation(translator, history=history).say("a", "ok") == chat.say("a", "ok")

    assert [request.context for request in engine.requests] == [
        ("Send the money", "Where is the Money")
    ] * 2


def test_languages_that_are_not_covered_are_reported(translator):
    with pytest.raises(LanguageError, match="does not cover French"):
        Conversation(translator, {"agent": "fr"})
    with pytest.raises(LanguageError, match="Greek"):
        Conversation(translator, {"a": "de"}).say("a", "Καλημέρα, πού είναι το δέμα μου;")


@pytest.mark.parametrize("context_turns", [0, 2])
def test_a_recorded_conversation_is_read_ahead(engine, context_turns):
    engine.context_turns = context_turns
    turns = [Turn("a", "ok"), Turn("b", "the parcel"), Turn("a", "das geld"), Turn("b", "ok")]
    chat = Conversation(Translator(engine))

    results = chat.say_all(turns)

    assert [result.text for result in results] == ["ok", "das paket", "the money", "ok"]
    assert [turn.language for turn in chat.history] == ["de", "en", "de", "en"]
    assert any(request.context for request in engine.requests) == bool(context_turns)
