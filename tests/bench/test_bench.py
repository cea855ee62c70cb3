import json

import pytest

from tureen.bench.systems import SYSTEMS
from tureen.bench.turns import System, latencies
from tureen.corpus.toy import toy_pairs


@pytest.fixture
def bench(cli, toy_model, tmp_path):
    path = tmp_path / "test.tsv"
    path.write_text("".join(f"{p.source}\t{p.target}\n" for p in toy_pairs("test")), "utf-8")
    return lambda *flags: cli("bench", f"Toy={path}", "--model", toy_model, "--timed", 5, *flags)


def test_every_system_is_measured_and_the_peers_run_our_weights(bench, tmp_path):
    status, output, _ = bench("--json", "--bulk-lines", 50, "--plot", tmp_path / "plot.svg")

    assert status == 0
    report = json.loads(output)
    results = report["sets"]["Toy"]
    assert results["latency"].keys() == results["quality"].keys() == SYSTEMS.keys()
    assert all(scores["en-de"]["bleu"] > 85 for scores in results["quality"].values())
    assert results["same_as_greedy"]["margin-0"] == 1
    assert results["same_as_greedy"]["ct2-greedy"] > 0.95
    assert results["latency"]["ct2-beam"]["speed"]["ct2-beam"] == 1
    assert report["bulk"].keys() == report["start_up"].keys() == {"tureen", "ct2-greedy"}
    assert "2 layers, shortlist" in (tmp_path / "plot.svg").read_text("utf-8")


def test_the_tables_have_a_row_for_each_chosen_system(bench):
    _, output, _ = bench("--system", "default", "--system", "ct2-beam", "--bulk-lines", 0)

    first_cells = [line.split("|")[1].strip() for line in output.splitlines() if "|" in line]
    assert first_cells[2:4] == ["default", "ct2-beam"]
    assert "passes a turn" in output


def test_an_unknown_system_gets_a_suggestion(bench):
    status, _, errors = bench("--system", "suops")

    assert status == 1
    assert "did you mean 'soups'?" in errors


def test_no_turn_is_timed_before_the_system_has_met_it():
    calls, turns = [], toy_pairs("test")[:30]

    def translate(texts, source, target):
        calls.append(list(texts))
        return list(texts)

    latencies([System("echo", translate, [("en", "de")])], turns)

    warm_up, timed = calls[: -len(turns)], calls[-len(turns) :]
    assert timed == [[turn.source] for turn in turns]
    assert {text for call in warm_up for text in call} == {turn.source for turn in turns}
