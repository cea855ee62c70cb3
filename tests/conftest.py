from pathlib import Path

import pytest

from tureen.cli.main import main
from tureen.text.trigrams import Trigrams
from tureen.training.trigrams import learn_trigrams

SHARED = Path(__file__).resolve().parents[2] / "shared"
TOY_RECIPE = Path(__file__).resolve().parents[1] / "recipes" / "toy.toml"


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora and reference cases beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the corpora and cases in ../shared")
    return SHARED


@pytest.fixture
def cli(capsys):
    """Runs a command in this process and returns its status, output and errors."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def trigrams_of():
    """Learns from sentences of token ids."""
    return lambda sentences: Trigrams(learn_trigrams(sentences, "de", {}), "de")


@pytest.fixture(scope="session")
def toy_build(tmp_path_factory):
    """The folder of a finished build of the toy recipe."""
    folder = tmp_path_factory.mktemp("toy")
    assert main(["build", str(TOY_RECIPE), "-o", str(folder), "--processes", "1"]) == 0
    return folder


@pytest.fixture(scope="session")
def toy_model():
    """A model folder of format 1, as the toy recipe once made it. It must open for ever."""
    return Path(__file__).parent / "data" / "model-format-1"
