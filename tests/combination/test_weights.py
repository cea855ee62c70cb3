import json
from pathlib import Path

import pytest

from tureen import InputError, combine, tune
from tureen.combination.pool import Pool
from tureen.combination.predictor import Evidence
from tureen.combination.weights import METHODS, Weights
from tureen.formats.nbest import Hypothesis

# Tuned on lines where the references write „Sendung“ with system c, against "Lieferung" of a and b.
VERSION_1 = Path(__file__).with_name("weights-version-1.json")
OUTPUTS = {
    "a": ['Die "Lieferung" kommt, und zwar heute.'],
    "b": ['Die "Lieferung" kommt, und zwar heute.'],
    "c": ["Die „Sendung“ kommt, und zwar häute."],
}


@pytest.mark.parametrize("method", METHODS)
def test_saved_weights_give_the_same_output_in_any_order_of_systems(method, task, tmp_path):
    systems, references = task(20, a=0.2, b=0.3, c=0.3)
    weights = tune(systems, references, method=method)
    weights.save(tmp_path / "weights.json")

    found = combine(dict(reversed(systems.items())), weights=tmp_path / "weights.json")

    assert found == combine(systems, weights=weights)


def test_a_version_1_file_still_works():
    assert combine(OUTPUTS, weights=VERSION_1)[0].text == "Die „Sendung“ kommt, und zwar heute."


def test_a_version_1_file_still_means_the_same():
    """Fails if the predictor's features change, which needs a new version."""
    weights = Weights.load(VERSION_1)
    pool = Pool([[Hypothesis(text)] for (text,) in OUTPUTS.values()], "The shipment comes, today.")
    chances = weights.splicer.predictor.predict(Evidence(pool), [*weights.systems.values()])
    assert chances.sum() == pytest.approx(31.244, abs=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "has format version 2, and this Tureen reads version 1"),
        ({"format": "other"}, "not a complete weights file"),
        ({"method": "vote"}, "damaged"),
        ({"systems": {"a": 1, "b": -1, "c": 1}}, "negative"),
        ({"systems": {"a": 1, "b": float("nan"), "c": 1}}, "not a finite number"),
        ({"systems": {"a": 1, "b": 1}}, "damaged"),
        ({"splicer": []}, "damaged"),
        ({"systems": {"a": 1, "b": 1, "d": 1}}, "missing d; unknown c"),
    ],
)
def test_unusable_weights_are_refused(change, message, tmp_path):
    path = tmp_path / "weights.json"
    path.write_text(json.dumps(json.loads(VERSION_1.read_bytes()) | change))
    with pytest.raises(InputError, match=message):
        combine(OUTPUTS, weights=path)


def test_a_file_that_was_cut_short_is_refused(tmp_path):
    path = tmp_path / "weights.json"
    path.write_bytes(VERSION_1.read_bytes()[:200])
    with pytest.raises(InputError, match=r"weights\.json: not a complete weights file"):
        Weights.load(path)
