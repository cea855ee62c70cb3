"""What the corpus readers take and give."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tureen.errors import InputError
from tureen.formats.pairs import Pair

_TAG = re.compile(r"([a-z]{2})(?:[-_][a-z0-9]{2,4})*")


class Record(NamedTuple):
    """A pair with its texts as the file has them."""

    pair: Pair
    row: str = ""  # the row or line that it came from, if that holds more than the pair
    speaker: str = ""


@dataclass(frozen=True)
class Corpus:
    records: Iterator[Record]
    row_format: str = ""  # "tsv", "csv" or "jsonl" if the records have rows
    heading: str = ""  # what stood above those rows


class BrokenRowError(InputError):
    """A row that cannot be read, in a file whose other rows can."""


def _tag_code(label: str) -> str | None:
    tag = _TAG.fullmatch(label.strip().lower())
    return tag[1] if tag else None


def _stop(error: BrokenRowError, row: str) -> None:
    raise error


def _by_role(speaker: str, pairs: Sequence[Pair], languages: Sequence[str]) -> bool:
    """BConTrasT's convention: the customer writes the second language."""
    return speaker != "customer"


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What is wanted from a corpus, and how its languages are told."""

    languages: Sequence[str]  # one, or a source and a target
    columns: Sequence[int] = ()  # the table's column for each language, from 1
    needs_targets: bool = True  # False lets text through that has no translation
    on_broken: Callable[[BrokenRowError, str], None] = _stop  # also gets the row
    # The code of a label such as `en-US`; None if it names no language.
    code_of: Callable[[str], str | None] = _tag_code
    # Whether the sources of a speaker's unlabelled pairs are in the first of the languages.
    writes_first: Callable[[str, Sequence[Pair], Sequence[str]], bool] = _by_role

    @property
    def wants_pairs(self) -> bool:
        return self.needs_targets and len(self.languages) == 2

    def language(self, label: str) -> str:
        """The wanted language that a label stands for; else the label's own code."""
        tag = label.strip().lower().replace("_", "-")
        for language in self.languages:
            if language.lower().replace("_", "-") == tag:
                return language
        code = self.code_of(label) or tag
        return next((name for name in self.languages if self.code_of(name) == code), code)

    def labelled(self, source: str, target: str, texts: tuple[str, str], place: str) -> Pair:
        """A pair whose file names its languages, which have to be the wanted ones."""
        pair = Pair(self.language(source), self.language(target), *texts)
        if self.wants_pairs and set(pair[:2]) != set(self.languages):
            raise BrokenRowError(
                f"{place}: {pair.direction[:40]} is not {' and '.join(self.languages)}"
            )
        return pair

    def unlabelled(self, source: str, target: str) -> Pair:
        """A pair in the order of the wanted languages; with one language, on either side."""
        if self.wants_pairs:
            return Pair(self.languages[0], self.languages[1], source, target)
        return Pair("", "", source, target)

    def side_by_side(self, texts: dict[str, str]) -> Pair:
        """The pair among texts that are keyed by their language labels."""
        found = {self.language(label): text for label, text in reversed(texts.items())}
        found |= {name: texts[name.lower()] for name in self.languages if name.lower() in texts}
        source, target = (*self.languages, "")[:2]
        return Pair(source, target, found.get(source, ""), found.get(target, ""))
