"""Runs a recipe's stages, skipping those whose settings and inputs have not changed."""

import dataclasses
import hashlib
import json
import shutil
import sys
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

import torch

from tureen.corpus.parallel import HERE, Workers
from tureen.errors import InputError
from tureen.formats.files import open_output
from tureen.formats.schema import suggestion
from tureen.recipes.recipe import Recipe
from tureen.recipes.report import write_report
from tureen.recipes.workspace import Stage, Summary, Workspace, in_words
from tureen.training import team

_RECORD = "stage.json"
_LATER_KEYS = ("style", "joined_context", "dropout", "fluency")  # of tables within a stage


def build(
    recipe: Recipe,
    folder: Path,
    *,
    data: Path | None = None,
    device: str | None = None,
    workers: Workers = HERE,
    only: Collection[str] = (),
) -> None:
    """With `only`, just those stages run, on the others' output as it stands."""
    for name in only:
        if name not in recipe.stages:
            hint = suggestion(name, list(recipe.stages))
            raise InputError(f"{recipe.path}: there is no stage {name!r}{hint}")
    workspace = Workspace(
        folder=folder,
        recipe_folder=recipe.path.parent,
        data=data or recipe.path.parent,
        languages=recipe.languages,
        device=choose_device(device),
        threads=torch.get_num_threads(),
        workers=workers,
    )
    stages = [stage for stage in recipe.stages.values() if not only or stage.name in only]
    for stage in stages:
        for path in map(workspace.input_file, stage.input_files()):
            if not path.is_file():
                raise InputError(f"{recipe.path}: stage.{stage.name}: there is no file {path}")
    with team.joined(workspace.device):
        for stage in stages:
            wanted = team.leads() and _prepare(stage, workspace)
            if team.from_leader(wanted) and (team.leads() or stage.takes_team):
                _run(stage, workspace)
        if team.leads():
            records = {name: _record(workspace, name) for name in recipe.stages}
            finished = {name: r["summary"] for name, r in records.items() if "summary" in r}
            write_report(folder, recipe.path.name, finished)


def choose_device(wanted: str | None) -> str:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda: PyTorch finds no GPU")
    return wanted or ("cuda" if torch.cuda.is_available() else "cpu")


def _prepare(stage: Stage, workspace: Workspace) -> bool:
    """Whether the stage has work to do. Clears what it made from other settings or inputs."""
    folder, record = workspace.stage_folder(stage.name), _record(workspace, stage.name)
    fingerprint = _fingerprint(stage, workspace)
    if record.get("fingerprint") != fingerprint:
        if record:
            shutil.rmtree(folder)
    elif "summary" in record and workspace.output_path(stage.name, stage.makes).exists():
        print(f"{stage.name}: up to date", file=sys.stderr)
        return False
    folder.mkdir(parents=True, exist_ok=True)
    _write_record(workspace, stage.name, {"fingerprint": fingerprint})
    print(f"{stage.name}: running", file=sys.stderr)
    return True


def _run(stage: Stage, workspace: Workspace) -> None:
    started = time.monotonic()
    try:
        summary: Summary = stage.run(workspace)
    except InputError as error:
        raise InputError(f"stage.{stage.name}: {error}") from None
    if team.leads():
        summary["seconds"] = round(time.monotonic() - started)
        _write_record(workspace, stage.name, _record(workspace, stage.name) | {"summary": summary})
        for path in workspace.stage_folder(stage.name).glob(stage.leftovers):
            path.unlink()
        print(f"{stage.name}: {in_words(summary)}", file=sys.stderr)


def _fingerprint(stage: Stage, workspace: Workspace) -> str:
    # Defaults are left out, so that a setting added later makes no finished stage run again.
    settings = {
        field.name: getattr(stage, field.name)
        for field in dataclasses.fields(stage)
        if getattr(stage, field.name) != field.default
    }
    inputs: list[Any] = [workspace.languages, type(stage).__name__, settings]
    for name in stage.needs():
        record = _record(workspace, name)
        if "summary" not in record:
            raise InputError(f"stage.{stage.name} needs stage.{name}, which has not finished")
        inputs.append(record["fingerprint"])
    for path in map(workspace.input_file, stage.input_files()):
        with path.open("rb") as file:
            inputs.append(hashlib.file_digest(file, "sha256").hexdigest())
    return hashlib.sha256(json.dumps(inputs, default=_table).encode()).hexdigest()


def _table(settings: Any) -> dict[str, Any]:
    """Its first keys count in a fingerprint even at their defaults; later ones must not."""
    values = {field: getattr(settings, field.name) for field in dataclasses.fields(settings)}
    return {f.name: v for f, v in values.items() if f.name not in _LATER_KEYS or v != f.default}


def _record(workspace: Workspace, stage: str) -> dict[str, Any]:
    try:
        return json.loads((workspace.stage_folder(stage) / _RECORD).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def _write_record(workspace: Workspace, stage: str, record: dict[str, Any]) -> None:
    with open_output(workspace.stage_folder(stage) / _RECORD) as output:
        output.write(json.dumps(record, indent=2) + "\n")
