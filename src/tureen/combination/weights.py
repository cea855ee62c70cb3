"""What `tune` learns, and the JSON file that keeps it."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from tureen.combination.pool import ORDERS
from tureen.combination.predictor import Predictor, Record, feature_count
from tureen.combination.splice import Splicer
from tureen.errors import InputError
from tureen.formats.files import open_output, read_text
from tureen.metrics.scores import METRICS

METHODS = ("splice", "mbr", "confusion", "conmbr", "rerank", "soups")

_FORMAT = "tureen-weights"
_VERSION = 1  # also fixes how words are cut, and the order of the predictor's features


@dataclass(frozen=True, kw_only=True)
class Weights:
    """`held_out` has the cross-validated BLEU of what `tune` chose between, if it had to choose."""

    method: str
    systems: dict[str, float]
    metric: str | None = None
    language: str | None = None
    needs_source: bool = False
    held_out: dict[str, float] = field(default_factory=dict)
    features: dict[str, float] | None = None  # for rerank
    splicer: Splicer | None = field(default=None, repr=False)

    def save(self, path: str | Path) -> None:
        with open_output(Path(path)) as output:
            self.write(output)

    def write(self, output: TextIO) -> None:
        fields = {"format": _FORMAT, "version": _VERSION, **vars(self)}
        output.write(json.dumps(fields, default=vars, ensure_ascii=False) + "\n")

    @classmethod
    def load(cls, path: str | Path) -> "Weights":
        text = read_text(Path(path))
        try:
            fields = json.loads(text)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict) or fields.pop("format", None) != _FORMAT:
            raise InputError(f"{path}: not a complete weights file; `tureen tune` writes one")
        if (version := fields.pop("version", None)) != _VERSION:
            raise InputError(
                f"{path}: has format version {version!r}, and this Tureen reads version "
                f"{_VERSION}; upgrade Tureen, or tune again"
            )
        try:
            return cls(**_checked(fields))
        except KeyError as error:
            raise InputError(f"{path}: the weights are damaged ({error} is missing)") from None
        except (AttributeError, OverflowError, TypeError, ValueError) as error:
            raise InputError(f"{path}: the weights are damaged ({error})") from None


def _checked(fields: dict[str, Any]) -> dict[str, Any]:
    if fields["method"] not in METHODS or fields.get("metric") not in (None, *METRICS):
        raise ValueError("unknown method or metric")
    systems = {name: _number(weight) for name, weight in fields["systems"].items()}
    if min(systems.values()) < 0:
        raise ValueError("a system's weight is negative")
    checked = {**fields, "systems": systems}
    if fields.get("features") is not None:
        checked["features"] = {name: _number(value) for name, value in fields["features"].items()}
    if (splicer := fields.get("splicer")) is not None:
        predictor = splicer["predictor"]
        checked["splicer"] = Splicer(
            _numbers(splicer["rewards"], len(ORDERS)),
            _numbers(splicer["costs"], len(ORDERS)),
            _number(splicer["word_bonus"]),
            Predictor(
                _numbers(predictor["coefficients"], feature_count(len(systems))),
                _record(predictor["phrases"]),
                _record(predictor["shapes"]),
            ),
        )
    return checked


def _number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(f"{value} is not a finite number")
    return value


def _numbers(values: list[Any], size: int) -> list[float]:
    if len(values) != size:
        raise ValueError(f"expected {size} numbers, found {len(values)}")
    return [_number(value) for value in values]


def _record(record: dict[str, Any]) -> Record:
    return {key: (abs(_number(seen)), _number(luck)) for key, (seen, luck) in record.items()}
