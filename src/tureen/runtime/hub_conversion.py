"""Converts a Hugging Face checkpoint for CTranslate2, once, and keeps the result."""

import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from tureen.errors import ModelError, require_extra

FORMAT_VERSION = 1  # part of a converted folder's name
FAMILIES = ("marian", "t5", "mbart", "m2m_100")  # NLLB has M2M-100's architecture
_LANGUAGE_TOKEN = re.compile(r">>\w+<<|[a-z]{2}_[A-Z]{2}|[a-z]{3}_[A-Z][a-z]{3}")
_FILES = ["*.json", "*.spm", "*.model", "model.safetensors", "model-*.safetensors"]


def cache_folder() -> Path:
    if chosen := os.environ.get("TUREEN_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tureen"


def converted(model: str | Path, quantization: str = "int8") -> Path:
    """The CTranslate2 folder for a hub id (a string) or a Hugging Face folder (a path).

    Beside the weights it holds the tokeniser and `checkpoint.json`, which describes the original.
    Only safetensors weights are read, and no code from the checkpoint is run.
    """
    identity = [FORMAT_VERSION, quantization, str(model)]
    if isinstance(model, Path):
        files = sorted(file for pattern in _FILES for file in model.glob(pattern))
        identity[2:] = [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in files]
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    name = re.sub(r"[^\w.-]", "-", Path(model).absolute().name)
    target = cache_folder() / "hub" / f"{name}-{digest}"
    if target.is_dir():
        return target

    require_extra("hub", "ctranslate2", "transformers", "torch", "huggingface_hub")
    folder = model if isinstance(model, Path) else _download(model)
    _check_family(folder / "config.json", model)
    if not any(folder.glob("model*.safetensors")):
        raise ModelError(
            f"{model}: there is no model.safetensors; pickled weights can run code, "
            "so save the checkpoint as safetensors first"
        )
    print(f"tureen: converting {model} for CTranslate2, once", file=sys.stderr)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".tmp-", dir=target.parent) as scratch:
        result = Path(scratch) / "model"
        try:
            _convert(folder, result, quantization, str(model))
        except Exception as error:  # three libraries, each with errors of its own
            raise ModelError(f"{model}: cannot convert it: {_first_line(error)}") from error
        try:
            result.rename(target)
        except OSError:
            if not target.is_dir():  # or else another process has just done the same
                raise
    return target


def _download(hub_id: str) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        _check_family(Path(hf_hub_download(hub_id, "config.json")), hub_id)
        return Path(snapshot_download(hub_id, allow_patterns=_FILES, ignore_patterns=["*/*"]))
    except ModelError:
        raise
    except Exception as error:  # the hub's errors, and those of its HTTP client
        raise ModelError(
            f"{hub_id}: not a folder, and not available from the hub: {_first_line(error)}"
        ) from error


def _check_family(config: Path, model: str | Path) -> None:
    family = _read_json(config).get("model_type")
    if family not in FAMILIES:
        raise ModelError(f"{model}: a {family} model; Tureen runs Marian, T5, mBART and NLLB")


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise ModelError(f"{path}: damaged: not a JSON object") from None


def _convert(folder: Path, result: Path, quantization: str, name: str) -> None:
    import transformers
    from ctranslate2.converters import TransformersConverter

    class Converter(TransformersConverter):  # type: ignore[misc]
        def load_model(self, model_class: Any, path: str, **options: Any) -> Any:
            model = model_class.from_pretrained(path, **options, use_safetensors=True)
            if model.config.model_type == "mbart":  # the converter needs these; configs omit them
                model.config.normalize_before = True
                model.config.tokenizer_class = type(tokenizer).__name__.removesuffix("Fast")
            return model

        def load_tokenizer(self, *_: Any, **__: Any) -> Any:
            if type(tokenizer).__name__.startswith("MBart"):
                tokenizer.bos_token = "<s>"  # mBART-50 has none, and CTranslate2 needs one
            return tokenizer

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    Converter(str(folder), trust_remote_code=False).convert(str(result), quantization=quantization)

    config = _read_json(folder / "config.json")
    if config["model_type"] == "marian":
        shutil.copyfile(folder / "source.spm", result / "source.spm")
    else:
        tokenizer.backend_tokenizer.save(str(result / "tokenizer.json"))
    about = {
        "name": name,
        "config": config,
        "tokenizer": type(tokenizer).__name__,
        "source_lang": getattr(tokenizer, "source_lang", None),
        "target_lang": getattr(tokenizer, "target_lang", None),
        "language_tokens": sorted(filter(_LANGUAGE_TOKEN.fullmatch, tokenizer.get_vocab())),
    }
    (result / "checkpoint.json").write_text(json.dumps(about), encoding="utf-8")


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]
