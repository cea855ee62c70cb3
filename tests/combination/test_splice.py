import random
import re

import numpy as np
import pytest

from tureen import Hypothesis, combine, tune
from tureen.combination.pool import Pool, split_words
from tureen.combination.search import climb
from tureen.combination.swaps import SwapRules
from tureen.metrics.scores import bleu


def pool_of(*texts):
    return Pool([[Hypothesis(text)] for text in texts])


def swaps(sentence, donor):
    pool = pool_of(sentence, donor)
    own, other = (entry.code for entry in pool.entries)
    return {
        tuple(" ".join(map(pool.words.get, code)) for code in (own[a:b], other[c:d]))
        for a, b, c, d in SwapRules(pool).spans(own, other)
    }


def test_links_addresses_and_numbers_are_one_word_and_a_chinese_character_is_another():
    found = split_words("Mail a.b@x.de (https://x.de/a?b=1), 1.299,00€ 您好")
    assert " ".join(found) == "Mail a.b@x.de ( https://x.de/a?b=1 ) , 1.299,00€ 您 好"


def test_the_two_halves_of_a_verb_are_only_swapped_together():
    found = swaps("Danke, ich prüfte die App gestern.", "Danke, ich habe die App gestern geprüft.")
    assert found == {("prüfte die App gestern", "habe die App gestern geprüft")}


def test_clauses_and_the_words_of_parallel_clauses_are_swapped_alone():
    found = swaps("Hallo, das Paket ist noch nicht hier", "Guten Tag, das Buch ist noch nicht da")
    assert {("Hallo", "Guten Tag"), ("Paket", "Buch"), ("hier", "da")} < found


def test_a_spliced_line_has_the_numbers_and_brackets_of_one_system_whatever_its_words_are_worth():
    rng = random.Random(0)
    slots = ["a b", "12 21 x", "c", "( [ y", "d e", ", .", "f", "3.5 35 z", ") ] y", "g h"]
    novel = 0
    for _ in range(150):
        texts = [" ".join(rng.choice(slot.split()) for slot in slots) for _ in range(3)]
        pool = pool_of(*texts)
        worth = np.array([rng.random() for _ in pool.orders])
        text = "".join(s.text for s in pool.segments(climb(pool, worth, [0.2] * 4), "abc"))
        novel += text not in texts

        def facts(line):
            return re.findall(r"\d+", line), [
                line.count(a) - line.count(b) for a, b in ("()", "[]")
            ]

        assert facts(text) in map(facts, texts)
    assert novel > 15  # or the test would prove nothing


def test_tuned_weights_beat_the_best_system_on_new_lines(task):
    rates = {"a": 0.1, "b": 0.2, "c": 0.2, "d": 0.3, "bad": 1.0}
    weights = tune(*task(60, **rates), method="splice")
    systems, references = task(60, seed=1, **rates)

    found = [line.text for line in combine(systems, weights=weights)]

    assert bleu(found, references) > bleu(systems["a"], references) + 10
    assert max(weights.systems, key=weights.systems.get) == "a"
    assert weights.systems["bad"] < 0.02


def test_tuning_learns_a_house_term_that_the_majority_gets_wrong(task):
    def with_term(seed):
        systems, references = task(60, seed, a=0.1, b=0.1, c=0.1)
        terms = {"a": "Lieferung", "b": "Lieferung", "c": "Sendung"}
        systems = {name: [f"{terms[name]}, {t}" for t in lines] for name, lines in systems.items()}
        return systems, [f"Sendung, {line}" for line in references]

    found = combine(with_term(1)[0], weights=tune(*with_term(0), method="splice"))
    assert all(line.text.startswith("Sendung, ") for line in found)


def test_tuning_learns_to_trust_the_top_of_a_list(task):
    def lists(seed):
        systems, references = task(60, seed, top=0.05, rest=0.3)
        ranked = zip(systems["top"], systems["rest"], strict=True)
        return [[[top, rest, rest + " !"] for top, rest in ranked]], references

    systems, references = lists(1)
    found = combine(systems, weights=tune(*lists(0), method="splice"))
    assert bleu([line.text for line in found], references) > 80


@pytest.mark.parametrize("lines", [["Hallo  Welt! "], ["", "您好。", "Bis später"] * 12])
def test_identical_inputs_come_back_unchanged_after_tuning(lines):
    weights = tune([lines, lines], ["Etwas ganz anderes"] * len(lines))
    assert [line.text for line in combine([lines, lines], weights=weights)] == lines


def test_tuning_on_a_real_task_beats_its_best_system(shared):
    folder = shared / "data/systems/2022-chat.en-de"
    read = {path: path.read_text("utf-8").splitlines()[::2] for path in folder.rglob("*.txt")}
    systems = {path.stem: lines for path, lines in sorted(read.items()) if path.parent != folder}
    held_out = tune(systems, read[folder / "ref.A.txt"]).held_out
    assert held_out["splice"] > held_out["best system"] + 1
