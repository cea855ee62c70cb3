"""Reads a recipe, and checks it before any work starts. docs/building.md describes the format."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from tureen.errors import InputError
from tureen.formats import schema
from tureen.formats.files import read_text
from tureen.recipes.comparison import Compare
from tureen.recipes.corpus_stages import Filter, HoldOut, Read, Select, Toy
from tureen.recipes.evaluation import Evaluate
from tureen.recipes.model_stages import Blend, Export, Fresh, Pretrained, Train
from tureen.recipes.synthetic_stages import Translate, Vary
from tureen.recipes.workspace import HELD_OUT, Stage

FORMAT = 1
KINDS: dict[str, type[Stage]] = {
    "read": Read,
    "toy": Toy,
    "filter": Filter,
    "select": Select,
    "fresh": Fresh,
    "pretrained": Pretrained,
    "vary": Vary,
    "translate": Translate,
    "train": Train,
    "blend": Blend,
    "export": Export,
    "evaluate": Evaluate,
    "compare": Compare,
}

_Table = dict[str, object]


@dataclass(frozen=True, kw_only=True)
class _Heading:
    format: int
    languages: tuple[str, ...]
    held_out: tuple[str, ...] = ()  # evaluation sets, whose sentences training never sees

    def __post_init__(self) -> None:
        if len(self.languages) != 2 or self.languages[0] == self.languages[1]:
            raise InputError("languages must name two languages")


@dataclass(frozen=True)
class Recipe:
    path: Path
    languages: tuple[str, ...]
    stages: dict[str, Stage]  # in the order in which they run


def read_recipe(path: Path) -> Recipe:
    try:
        settings = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    if isinstance(version := settings.get("format"), int) and version > FORMAT:
        raise InputError(f"{path}: format {version} needs a later version of Tureen")
    tables = settings.pop("stage", None)
    if not isinstance(tables, dict):
        raise InputError(f"{path}: has no stages; each is a table such as [stage.chats]")
    heading = schema.parse(_Heading, settings, str(path))
    stages: dict[str, Stage] = {HELD_OUT: HoldOut(name=HELD_OUT, files=heading.held_out)}
    complete: dict[str, _Table] = {}
    for name, table in tables.items():
        place = f"{path}: stage.{name}"
        if name in stages or not re.fullmatch(r"[\w-]+", name):
            raise InputError(f"{place}: a name has letters, digits, - or _, and is not {HELD_OUT}")
        complete[name] = _completed(table, complete, place)
        stage = _stage(name, complete[name], place)
        _check_needs(stage, stages, place)
        if (language := getattr(stage, "language", None)) not in (None, *heading.languages):
            raise InputError(f"{place}: {language!r} is not one of the recipe's languages")
        stages[name] = stage
    return Recipe(path, heading.languages, stages)


def _completed(table: object, earlier: dict[str, _Table], place: str) -> _Table:
    """With the keys that it leaves to the stage it is `based_on`."""
    if isinstance(table, dict) and "based_on" in table:
        if (base := str(table.pop("based_on"))) not in earlier:
            hint = schema.suggestion(base, list(earlier))
            raise InputError(f"{place}: based_on: there is no earlier stage {base!r}{hint}")
        return earlier[base] | table
    if not isinstance(table, dict) or "kind" not in table:
        raise InputError(f"{place}: 'kind' is missing")
    return table


def _stage(name: str, table: _Table, place: str) -> Stage:
    table = dict(table)
    kind = str(table.pop("kind"))
    if kind not in KINDS:
        raise InputError(f"{place}: unknown kind {kind!r}{schema.suggestion(kind, list(KINDS))}")
    return schema.parse(KINDS[kind], table | {"name": name}, place)


def _check_needs(stage: Stage, earlier: dict[str, Stage], place: str) -> None:
    for name, product in stage.needs().items():
        fitting = [other.name for other in earlier.values() if other.makes == product]
        if name not in fitting:
            hint = schema.suggestion(name, fitting)
            raise InputError(f"{place}: no earlier stage {name!r} makes a {product}{hint}")
