import pytest

from tureen.text.normalization import calm, repair_encoding
from tureen.text.numbers import agree


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("$4.50 for 2", "2 für 4,50 $", "2 für 4,50 $"),
        ("1,347.95", "134,795", "1.347,95"),
        ("1,500 and 2.5", "1,500 und 25", "1.500 und 2.5"),
        ("12,50 €", "12.50 €", "12,50 €"),
        ("at 7:30", "um 7 : 30", "um 7:30"),
        ("at 7:30pm.", "um 19:30 Uhr.", "um 7:30 Uhr abends."),
        ("tonight at 9pm", "heute Abend um 21:00 Uhr", "heute Abend um 9 Uhr"),
        ("at 3 p.m. or 9 am", "um 3 Uhr oder 9 Uhr", "um 3 Uhr nachmittags oder 9 Uhr"),
        ("1 question", "eine Frage", "1 Frage"),
        ("1 table for a party", "ein Tisch für eine Feier", None),
        ("at 9 am", "um 09:00 Uhr", "um 9 Uhr"),
        ("2 tickets", "Zwei Karten", "2 Karten"),
        ("two tickets", "2 Karten", "zwei Karten"),
        ("$5", "5 Dollar", "5 Dollar"),
        ("$5", "5 €", None),
        ("$5", "5", None),
        ("5 dollars", "5 Euro", None),
        ("20% off", "20 Prozent Rabatt", "20 Prozent Rabatt"),
        ("20% off", "20 Rabatt", None),
        ("5 miles", "5 km", None),
        ("order 417", "Bestellung 471", None),
        ("50 miles", "80 km", None),
        ("at 7pm", "um 20 Uhr", None),
        ("a ticket", "3 Karten", None),
        ("5 and 5", "5 und", None),
    ],
)
def test_german_gets_the_digits_of_the_english(source, output, expected):
    assert agree(source, output, "en", "de") == expected


def test_english_keeps_the_24_hour_clock():
    assert agree("um 21:00 Uhr.", "at 9:00 p.m.", "de", "en") == "at 21:00."
    assert agree("um 21 Uhr bitte", "at 9 p.m. please", "de", "en") == "at 21 o'clock please"


def test_pre_processing_mends_mojibake_and_stretched_words():
    assert repair_encoding("GrÃ¼ÃŸe") == "Grüße"
    assert calm("sooo goooood, Schifffahrt www!!!") == "so good, Schifffahrt www!"


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("Rufen Sie um 3 an.", "Call at 3 pm.", "Call at 3."),
        ("Um 7 Uhr, bitte.", "At 7 p.m., please.", "At 7 o'clock, please."),
        ("Morgen um 5:30 Uhr.", "Tomorrow at 5:30 a.m.", "Tomorrow at 5:30."),
        ("Heute Abend um 7.", "At 7 pm tonight.", "At 7 pm tonight."),
        ("Heute Morgen um 7.", "At 7 am this morning.", "At 7 am this morning."),
        ("Da steht 7 pm.", "It says 7 pm.", "It says 7 pm."),
    ],
)
def test_english_gets_no_am_or_pm_that_the_german_lacks(source, output, expected):
    assert agree(source, output, "de", "en") == expected
