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

from tureen.errors import InputError
from tureen.formats.files import open_output
from tureen.formats.schema import suggestion
from tureen.recipes.recipe import Recipe
from tureen.recipes.workspace import Stage, Workspace

_RECORD = "stage.json"


def build(
    recipe: Recipe,
    folder: Path,
    *,
    data: Path | None = None,
    device: str | None = None,
    only: Collection[str] = (),
) -> None:
    """With `only`, just those stages run, on the others' output as it stands."""
    for name in only:
        if name not in recipe.stages:
            hint = suggestion(name, list(recipe.stages))
            raise InputError(f"{recipe.path}: there is no stage {name!r}{hint}")
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda: PyTorch finds no GPU")
    workspace = Workspace(
        folder=folder,
        recipe_folder=recipe.path.parent,
        data=data or recipe.path.parent,
        languages=recipe.languages,
        device=device or ("cuda" if torch.cuda.is_available() else "cpu"),
    )
    stages = [stage for stage in recipe.stages.values() if not only or stage.name in only]
    for stage in stages:
        for path in map(workspace.input_file, stage.input_files()):
            if not path.is_file():
                raise InputError(f"{recipe.path}: stage.{stage.name}: there is no file {path}")
    for stage in stages:
        _run(stage, workspace)
    summaries = {name: _record(workspace, name).get("summary") for name in recipe.stages}
    _write(folder / "report.json", {"stages": summaries})


def _run(stage: Stage, workspace: Workspace) -> None:
    folder = workspace.stage_folder(stage.name)
    fingerprint = _fingerprint(stage, workspace)
    record = _record(workspace, stage.name)
    if record.get("fingerprint") != fingerprint:
        if record:
            shutil.rmtree(folder)
        folder.mkdir(parents=True, exist_ok=True)
        _write(folder / _RECORD, {"fingerprint": fingerprint})
    elif "summary" in record and stage.is_intact(workspace):
        print(f"{stage.name}: up to date", file=sys.stderr)
        return
    print(f"{stage.name}: running", file=sys.stderr)
    started = time.monotonic()
    try:
        summary = stage.run(workspace)
    except InputError as error:
        raise InputError(f"stage.{stage.name}: {error}") from None
    summary["seconds"] = round(time.monotonic() - started)
    _write(folder / _RECORD, {"fingerprint": fingerprint, "summary": summary})
    counts = (f"{value:,} {key}" for key, value in summary.items() if not isinstance(value, list))
    print(f"{stage.name}: {', '.join(counts)}", file=sys.stderr)


def _fingerprint(stage: Stage, workspace: Workspace) -> str:
    inputs: list[Any] = [workspace.languages, type(stage).__name__, dataclasses.asdict(stage)]
    for name in stage.needs():
        record = _record(workspace, name)
        if "summary" not in record:
            raise InputError(f"stage.{stage.name} needs stage.{name}, which has not finished")
        inputs.append(record["fingerprint"])
    for path in map(workspace.input_file, stage.input_files()):
        with path.open("rb") as file:
            inputs.append(hashlib.file_digest(file, "sha256").hexdigest())
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()


def _record(workspace: Workspace, stage: str) -> dict[str, Any]:
    try:
        return json.loads((workspace.stage_folder(stage) / _RECORD).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def _write(path: Path, content: dict[str, Any]) -> None:
    with open_output(path) as output:
        output.write(json.dumps(content, indent=2) + "\n")
