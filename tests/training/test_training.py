"""Whole runs on a very small model, through the command."""

import json
import os
import subprocess
import sys
import time

import numpy as np
import pytest

from tureen.nn.model import Model

RECIPE = """
format = 1
languages = ["en", "de"]
stage.pairs = {{ kind = "toy", part = "test" }}
stage.dev = {{ kind = "toy", part = "dev" }}

[stage.start]
kind = "fresh"
corpora = ["pairs"]
architecture.vocabulary = 150
architecture.width = 16
architecture.heads = 2
architecture.encoder = {{ layers = 1, feed_forward = 16 }}
architecture.decoder = {{ layers = 1, feed_forward = 16 }}
architecture.drafter = {{ layers = 1, feed_forward = 16 }}

[stage.run]
kind = "train"
start = "start"
mix = {{ pairs = 1 }}
batch_tokens = 100
rates = {{ embedding = 0.01, encoder = 0.02, decoder = 0.02, drafter = 0.02 }}
{}
"""
EXACT = "steps = 5\nglancing = 0\nmixed_precision = false\n"
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1"}


def arguments(folder, settings):
    folder.mkdir(exist_ok=True)
    (folder / "recipe.toml").write_text(RECIPE.format(settings))
    return ["build", str(folder / "recipe.toml"), "-o", str(folder), "--device", "cpu"]


def weights(folder, stage="run"):
    parts = Model.load(folder / "stages" / stage / "model").parts()
    return np.concatenate([array.ravel() for part in parts.values() for array in part.values()])


def summary(folder):
    return json.loads((folder / "report.json").read_text())["stages"]["run"]


@pytest.fixture
def trained(cli, tmp_path):
    def train(name, settings):
        assert cli(*arguments(tmp_path / name, settings))[0] == 0
        return tmp_path / name

    return train


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(tmp_path):
    settings = 'steps = 60\ndropout = 0.1\ncheckpoint_minutes = 0\ndev = ["dev"]\naverage = 2'

    def start(name):
        command = [sys.executable, "-m", "tureen", *arguments(tmp_path / name, settings)]
        return subprocess.Popen(command, env=ONE_THREAD)

    unbroken, victim = start("unbroken"), start("killed")
    stage = tmp_path / "killed" / "stages" / "run"
    while not (stage / "step-30.safetensors").exists():
        assert victim.poll() is None
        time.sleep(0.005)
    victim.kill()
    victim.wait()
    assert (stage / "checkpoint.safetensors").exists() and not (stage / "model").exists()

    assert (start("killed").wait(), unbroken.wait()) == (0, 0)
    np.testing.assert_array_equal(weights(tmp_path / "killed"), weights(tmp_path / "unbroken"))


def test_two_processes_under_torchrun_match_one(trained, tmp_path):
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node", "2", "--standalone"]
    command = [*launcher, "--local-addr", "127.0.0.1", "-m", "tureen"]
    settings = EXACT + 'optimizer = "adam"'

    subprocess.run(
        [sys.executable, *command, *arguments(tmp_path / "two", settings)],
        env=ONE_THREAD | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
        check=True,
    )

    one = trained("one", settings)
    np.testing.assert_allclose(weights(tmp_path / "two"), weights(one), atol=1e-4)
    assert summary(tmp_path / "two")["tokens"] == summary(one)["tokens"]


def test_accumulating_changes_only_the_rounding(trained):
    settings = EXACT + 'optimizer = "adam"\n'

    whole, in_parts = trained("whole", settings), trained("parts", settings + "accumulate = 3")

    np.testing.assert_allclose(weights(in_parts), weights(whole), atol=1e-4)


def test_a_run_by_minutes_ends(trained):
    folder = trained("timed", "minutes = 1e-9")

    assert summary(folder)["steps"] == 1


def test_a_blend_lies_between_a_model_and_its_start(trained):
    stage = '[stage.back]\nkind = "blend"\nmodel = "run"\nstart = "start"\nkeep = 0.25'

    folder = trained("blend", EXACT + stage)

    expected = 0.75 * weights(folder) + 0.25 * weights(folder, "start")
    np.testing.assert_allclose(weights(folder, "back"), expected, atol=1e-6)
