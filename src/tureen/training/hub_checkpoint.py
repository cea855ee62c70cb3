"""A Hugging Face checkpoint's files."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from tureen.errors import ModelError

_CONFIG, _WEIGHTS = "config.json", "model.safetensors"  # other weight files are pickles
_VOCABULARIES = ("spiece.model", "sentencepiece.bpe.model", "vocab.txt")


class Checkpoint:
    def __init__(self, name: str) -> None:
        """`name` is a folder or a hub id."""
        self.name = name
        self._folder = Path(name) if Path(name).is_dir() else _download(name)
        try:
            self.settings: dict[str, Any] = dict(json.loads(self.read(_CONFIG)))
        except (ValueError, TypeError):
            raise ModelError(f"{name}: {_CONFIG} is not a JSON object") from None

    def read(self, file: str) -> bytes:
        return self._path(file).read_bytes()

    def weights(self) -> dict[str, Tensor]:
        try:
            return safetensors.torch.load_file(self._path(_WEIGHTS))
        except safetensors.SafetensorError as error:
            raise ModelError(f"{self.name}: {_WEIGHTS} is damaged: {error}") from None

    def _path(self, file: str) -> Path:
        if not (self._folder / file).is_file():
            raise ModelError(f"{self.name}: has no {file}")
        return self._folder / file


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=[_CONFIG, _WEIGHTS, *_VOCABULARIES]))
    except Exception as error:  # the hub client's errors have no common base
        cause = str(error).splitlines()[0]
        raise ModelError(f"{name}: not a folder, and no download: {cause}") from None
