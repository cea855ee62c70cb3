"""The model folder: a config, the subword model, one copy of the weights and a model card.

docs/model-folder.md describes the format.
"""

import dataclasses
import json
import shutil
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tureen.errors import InputError, ModelError
from tureen.formats import schema
from tureen.formats.architecture import STACKS, Architecture
from tureen.formats.decoding import Decoding

FORMAT = 1
BUNDLED = Path(__file__).resolve().parents[1] / "model"
CONFIG = "tureen.json"
SUBWORDS = "subwords.model"
CARD = "README.md"

_TYPES = {"F32": "<f4", "F16": "<f2", "I8": "i1", "U16": "<u2", "U32": "<u4"}

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True, kw_only=True)
class ModelConfig:
    languages: tuple[str, ...]
    directions: tuple[str, ...] = ()  # such as "en-ro"; if none is named, it translates every way
    architecture: Architecture
    max_subwords: int = 128
    context_turns: int = 3  # that it reads, if it reads any
    right_to_left: bool = False  # the decoder writes a sentence's last piece first
    decoding: Decoding = field(default_factory=Decoding)
    checksums: dict[str, int] = field(default_factory=dict)  # the CRC-32 of each file

    def __post_init__(self) -> None:
        schema.require_positive(self, "context_turns")
        if (scorer := self.decoding.scorer) not in (None, *self.architecture.stacks):
            raise InputError(f"the model has no {scorer} to be its scorer")
        known = ["-".join(way) for way in permutations(self.languages, 2)]
        for name in self.directions:
            if name not in known:
                raise InputError(f"unknown direction {name!r}{schema.suggestion(name, known)}")

    @property
    def ways(self) -> list[tuple[str, str]]:
        """The (source, target) languages that it translates."""
        ways = permutations(self.languages, 2)
        return [way for way in ways if not self.directions or "-".join(way) in self.directions]


def is_model_folder(path: Path) -> bool:
    return (path / CONFIG).is_file()


class ModelFolder:
    """Reads a model's files when they are asked for, and checks each against its checksum."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = _read_config(path / CONFIG)

    def subwords(self) -> bytes:
        return self._read(SUBWORDS).tobytes()

    def has(self, part: str) -> bool:
        return _file_name(part) in self.config.checksums

    def arrays(self, part: str) -> Arrays:
        """The arrays of one part: `embedding`, a stack's name, or `lexicon`."""
        path = self.path / _file_name(part)
        try:
            arrays = _views(self._read(path.name))
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{path}: not a safetensors file of weights: {error}") from None
        if not _fits(self.config.architecture, part, arrays):
            raise ModelError(f"{path}: does not fit the config in {CONFIG}")
        return arrays

    def _read(self, name: str) -> NDArray[np.uint8]:
        path = self.path / name
        if name not in self.config.checksums:
            raise ModelError(f"{self.path / CONFIG}: damaged: it does not list {name}")
        try:
            # Stacks are mapped, which is faster: they are only read to build a graph.
            mapped = path.stem in STACKS and path.stat().st_size > 0
            data = (
                np.asarray(np.memmap(path, mode="c"))
                if mapped
                else np.frombuffer(path.read_bytes(), np.uint8)
            )
        except OSError as error:
            raise ModelError(f"{path}: cannot read the model: {error.strerror}") from None
        if zlib.crc32(data.data) != self.config.checksums[name]:
            raise ModelError(f"{path}: damaged (wrong checksum); copy or install the model again")
        return data


def require_room(path: Path) -> None:
    """A model may replace another model or an empty folder, and nothing else."""
    if path.exists() and not is_model_folder(path) and (path.is_file() or any(path.iterdir())):
        raise InputError(f"{path}: exists and is not a model; choose another folder")


def write_model_folder(
    path: Path, config: ModelConfig, subwords: bytes, parts: Mapping[str, Arrays], card: str = ""
) -> None:
    """Write a folder that appears only once it is complete, in place of any model at `path`."""
    import safetensors.numpy

    require_room(path)
    files = {SUBWORDS: subwords}
    for part, arrays in parts.items():
        in_row_order = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        files[_file_name(part)] = safetensors.numpy.save(in_row_order)
    checksums = {name: zlib.crc32(data) for name, data in files.items()}
    settings = dataclasses.asdict(dataclasses.replace(config, checksums=checksums))
    files[CONFIG] = (json.dumps({"format": FORMAT, **settings}, indent=2) + "\n").encode()
    if card:
        files[CARD] = card.encode()

    path = path.resolve()
    new, old = (path.with_name(f".{path.name}.{age}") for age in ("new", "old"))
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)
    new.mkdir(parents=True)
    for name, data in files.items():
        (new / name).write_bytes(data)
    if path.exists():
        path.rename(old)
    new.rename(path)
    shutil.rmtree(old, ignore_errors=True)


def dequantized(arrays: Arrays, name: str) -> NDArray[np.float32]:
    """A weight in float32 and in PyTorch's layout, however it is stored."""
    weight = arrays[name].astype(np.float32)
    if arrays[name].dtype != np.int8:
        return weight
    # A layer's int8 matrix is stored [inputs, outputs], as ONNX Runtime takes it.
    rows = weight.T if name.removesuffix("weight") + "input_peak" in arrays else weight
    return rows * arrays[f"{name}_scale"][:, None]


def _views(data: NDArray[np.uint8]) -> Arrays:
    """The arrays of a safetensors file. Its own library would copy them, which slows start-up."""
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    arrays = {}
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if name != "__metadata__":
            first, end = entry["data_offsets"]
            values = data[start + first : start + end].view(_TYPES[entry["dtype"]])
            arrays[name] = values.reshape(entry["shape"])
    return arrays


def _fits(architecture: Architecture, part: str, arrays: Arrays) -> bool:
    """Checksums vouch for the weights, but the config may have been edited."""
    if part == "embedding":
        return arrays["weight"].shape == (architecture.vocabulary, architecture.width)
    if not (shape := architecture.stacks.get(part)):
        return True
    sizes = [a.size for name, a in arrays.items() if name.endswith("feed_forward.expand.weight")]
    expected = [architecture.width * shape.feed_forward] * shape.layers
    return sizes == expected and arrays["positions"].shape[1] == architecture.heads


def _file_name(part: str) -> str:
    return f"{part}.safetensors"


def _read_config(path: Path) -> ModelConfig:
    try:
        settings = json.loads(path.read_bytes())
    except OSError as error:
        raise ModelError(f"{path}: cannot read the model: {error.strerror}") from None
    except ValueError as error:
        raise ModelError(f"{path}: damaged: not valid JSON ({error})") from None
    version = settings.pop("format", None) if isinstance(settings, dict) else None
    if not isinstance(version, int):
        raise ModelError(f"{path}: damaged: it has no format version")
    if version > FORMAT:
        raise ModelError(f"{path}: format {version} needs a later version of Tureen")
    try:
        return schema.parse(ModelConfig, settings, str(path))
    except InputError as error:
        raise ModelError(str(error)) from None
