"""Finds the model that a name stands for, and loads it."""

import os
import re
from pathlib import Path

from tureen.errors import ModelError
from tureen.translation.engine import Engine
from tureen.translation.settings import Settings

_HUB_ID = re.compile(r"[A-Za-z0-9][\w.-]*/[A-Za-z0-9][\w.-]*", re.ASCII)


def load_engine(model: str | os.PathLike[str] | None, settings: Settings) -> Engine:
    """Load the bundled model (None), a model folder, a Hugging Face folder or a hub id."""
    from tureen.formats.model_folder import BUNDLED, is_model_folder

    folder = BUNDLED if model is None else Path(model).expanduser()
    if model is None or is_model_folder(folder):
        from tureen.translation.own_engine import OwnEngine

        return OwnEngine(folder, settings)

    if settings.ensemble or settings.scorer:
        raise ModelError(f"{model}: not a Tureen model folder, so it takes no ensemble or scorer")
    from tureen.translation.hub_engine import HubEngine

    if (folder / "config.json").is_file():
        return HubEngine(folder, settings)
    if folder.is_dir():
        raise ModelError(f"{folder}: not a model folder: it has no tureen.json or config.json")
    if folder.exists():
        raise ModelError(f"{folder}: a model is a folder, and this is a file")
    # `models/typo` is a mistyped path where `models` exists, and must not reach the network.
    if isinstance(model, str) and _HUB_ID.fullmatch(model) and not folder.parent.exists():
        return HubEngine(model, settings)
    raise ModelError(f"{model}: no such model folder (a hub id has the form OWNER/NAME)")
