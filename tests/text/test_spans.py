import random

import pytest

from tureen.text.spans import find_spans, may_have_spans


def found(text):
    return [text[span.start : span.end] for span in find_spans(text)]


@pytest.mark.parametrize(
    "span",
    [
        *["https://en.example.org/wiki/A_(b)#c", "www.example.com/hilfe/a-b", "example.de/x?y=1"],
        *["shop.example.com", "o'neil+x@example.co.uk", "mailto:a@b.de", "Rechnung_März.pdf"],
        *[
            "/etc/hosts",
            "~/my-file",
            "C:\\Users\\me",
            "--dry-run",
            "reset()",
            "debug=true",
            "``a b``",
        ],
        *["{0}", "{{ user.name }}", "${HOME}", "$HOME", "%(name)s", "%.2f", "%1$s", "%NAME%", "%1"],
        *[
            "{n, plural, one {# item} other {# items}}",
            "[[name]]",
            "[FIRST NAME]",
            "<name>",
            "&amp;",
        ],
        *["#PRS_ORG#", "#4711", "@anna.b", "PRS-ORG", "NAME-M", "getUserName", "order_id", "Acme®"],
        *["+49 (0)30 123456", "(030) 123 456", "0171/1234567", "4111 1111 1111 1111", "88204417"],
        *["GB29 NWBK 6016 1331 9268 19", "1Z999AA10123456784", "INV-2024-001", "B12", "v2.1.3"],
        *["192.168.0.1", "24.12.2024", "2024-12-24", "-15", "550e8400-e29b-41d4-a716-446655440000"],
        *["👨‍👩‍👧", "1️⃣", "🇩🇪", "❤️", ":-)", ";)", ":D", "<3", "^^", "¯\\_(ツ)_/¯", ":thumbsup:"],
        *["my-shop.berlin", "amazon.it", "src/main/app.py", ".env", "localhost:8080/a", "fe80::1"],
        *["C:\\Program Files\\My App\\a.ini", "00:1A:2B:3C:4D:5E", "sudo apt-get install foo -y"],
        *["[Customer Name]", "((name))", "$(name)", "%%name%%", "Tr0ub4dor&3", "1-800-FLOWERS"],
        *[
            "****1234",
            "xxxx-xxxx-4321",
            "14A",
            "(╯°□°）",
            "git push",
            ".75",
            "-$25.00",
            "P a r k e r",
            "J-O-H-N",
        ],
        *["Добрый день", "易碎物品", "شكرا جزيلا", "ありがとう"],
    ],
)
def test_a_span_is_found_whole_and_without_the_punctuation_after_it(span):
    assert found(f"Please see {span}, then go") == [span]
    assert found(f"Please see {span}.") == [span]


@pytest.mark.parametrize(
    "text",
    [
        "It is $12.50 for 2 at 7pm or 7:30PM on the 3rd, 10% off, 5-7 days, 28cm.",
        "Das 3-Sitzer-Sofa kostet 1.299,00 €, z.B. mit 10%iger E-Mail-Aktion (und/oder so).",
        "thanks.it works for Lehrer_innen, 1.000.000 of them [sorry for the long wait]",
        "MEINE KUNDEN-NUMMER IST FALSCH",
        "Send the item(s) back: it's < 5 and > 3.Thanks",
    ],
)
def test_ordinary_words_and_short_numbers_are_left_to_the_model(text):
    assert found(text) == []


def test_a_word_in_capitals_after_code_is_a_code():
    assert found("Use the code WELCOME today") == ["WELCOME"]


def test_the_shortcut_for_ordinary_text_misses_no_span():
    rng = random.Random(0)
    parts = "a abc Abc de pdf x D ä 1 12 123 . . , - - : $ € ' face".split() + [" "] * 3  # noqa: SIM905
    for _ in range(5000):
        text = "".join(rng.choices(parts, k=rng.randint(1, 7)))
        if not may_have_spans(text):
            assert found(f"{text} ;") == [], text
