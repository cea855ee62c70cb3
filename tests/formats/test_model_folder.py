import json
import shutil

import numpy as np
import pytest

from tureen import Translator
from tureen.formats.model_folder import ModelFolder, write_model_folder
from tureen.nn.model import Model

ENGLISH, GERMAN = "Anna found the old key today.", "Anna hat heute den alten Schlüssel gefunden."


@pytest.fixture
def copy(toy_model, tmp_path):
    return shutil.copytree(toy_model, tmp_path / "model")


def edit_config(folder, **changes):
    path = folder / "tureen.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("backend", ["onnx", "torch"])
def test_a_folder_of_format_1_opens(toy_model, backend):
    assert Translator(toy_model, backend=backend).translate(ENGLISH, "en", "de").text == GERMAN


def test_a_folder_comes_back_from_pytorch_unchanged(toy_model, tmp_path):
    model = Model.load(toy_model)
    model.save(tmp_path / "again")

    np.testing.assert_equal(Model.load(tmp_path / "again").parts(), model.parts())


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda f: (f / "encoder.safetensors").unlink(), "encoder.safetensors: cannot read"),
        (lambda f: (f / "encoder.safetensors").write_bytes(b""), "encoder.safetensors: damaged"),
        (lambda f: (f / "subwords.model").write_bytes(b"version 1"), "subwords.model: damaged"),
        (lambda f: (f / "tureen.json").write_text("{"), "tureen.json: damaged"),
        (lambda f: (f / "tureen.json").write_text("[]"), "no format version"),
        (lambda f: edit_config(f, format=99), "needs a later version"),
        (lambda f: edit_config(f, max_subwords="many"), "max_subwords: expected a whole number"),
        (lambda f: edit_config(f, decoding={"decoder": "best"}), "decoder must be one of"),
        (lambda f: edit_config(f, languages=["en", "de", "fr"]), "no tag for 'fr'"),
    ],
)
def test_a_damaged_folder_gets_one_line(cli, copy, damage, words):
    damage(copy)

    status, output, errors = cli(
        "translate", "--model", copy, "--from", "en", "--to", "de", ENGLISH
    )

    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert words in errors


@pytest.mark.parametrize(
    "change", [{"width": 32}, {"heads": 2}, {"encoder": {"layers": 3, "feed_forward": 128}}]
)
def test_a_config_that_does_not_fit_the_weights_gets_one_line(cli, copy, change):
    architecture = json.loads((copy / "tureen.json").read_text())["architecture"]
    edit_config(copy, architecture=architecture | change)

    status, _, errors = cli("translate", "--model", copy, "--from", "en", ENGLISH)

    assert (status, errors.count("\n")) == (1, 1)
    assert "does not fit the config" in errors


def test_a_model_never_replaces_other_files(toy_model, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    folder = ModelFolder(toy_model)

    with pytest.raises(ValueError, match="is not a model"):
        write_model_folder(tmp_path, folder.config, folder.subwords(), {})

    assert (tmp_path / "notes.txt").read_text() == "mine"
