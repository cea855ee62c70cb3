from pathlib import Path

import pytest

from tureen.cli.main import main

SHARED = Path(__file__).resolve().parents[2] / "shared"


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
