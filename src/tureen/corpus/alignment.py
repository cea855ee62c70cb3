"""Finds pairs that are not translations of each other, from a translation model's scores.

Each side is scored as the translation of the other. Its cost in nats is set against what the same
model's subword frequencies alone would charge, so that rare words, long sentences and another
model's subwords move both alike. Knowing a true source saves most of that cost.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tureen.corpus.address import LANGUAGES_WITH_ADDRESS, address_of
from tureen.corpus.rules import Texts, Verdict
from tureen.errors import LanguageError, ModelError
from tureen.formats.model_folder import BUNDLED, ModelFolder, is_model_folder
from tureen.text.languages import language_code
from tureen.text.normalization import plain_characters
from tureen.translation.engine import Formality, Request
from tureen.translation.own_engine import OwnEngine
from tureen.translation.settings import Settings

_SLACK = 3  # subwords added to each side's cost, since a short side proves little
_MAX_ENDING = 12.0  # nats that a side's ending may cost
_MISSING_MARK = 6.0  # nats added to that cost if only the other side has a final mark
_SHORTNESS = 12.0  # nats taken off that limit for each factor e by which the side says less
_TYPICAL_SUBWORD = 6.6  # nats, for a model that has no frequencies
_OTHER_MARKS = tuple("。？！।؟")
_MARKS = (".", "?", "!", *_OTHER_MARKS)


class _Costs(NamedTuple):
    """Of one side, in nats."""

    alone: float  # by subword frequencies, with the slack
    translated: float  # given the other side
    ending: float  # of stopping where it does, given the other side


@dataclass(frozen=True, kw_only=True)
class AlignmentCheck:
    folder: Path | None  # None is the bundled model, wherever a worker has it
    languages: tuple[str, ...]
    checksums: dict[str, int]  # of the model's files
    max_cost: float  # the share of a side's cost that may remain once the other side is known

    def __call__(self, batch: Sequence[Texts]) -> list[Verdict]:
        """A verdict on each pair. One that is too long for the model passes."""
        if not batch:
            return []
        engine = _engine(self.folder or BUNDLED, tuple(self.checksums.values()))
        plain = [(plain_characters(source), plain_characters(target)) for source, target in batch]
        room = engine.max_subwords - 1  # for a final mark
        fitting = [texts for texts in plain if max(map(engine.count_subwords, texts)) <= room]
        first, second = self.languages
        forward = _costs(engine, fitting, first, second)
        backward = _costs(engine, [(target, source) for source, target in fitting], second, first)
        verdicts = dict(zip(fitting, map(self._verdict, forward, backward), strict=True))
        return [verdicts.get(texts) for texts in plain]

    def _verdict(self, first: _Costs, second: _Costs) -> Verdict:
        if any(side.translated > self.max_cost * side.alone for side in (first, second)):
            return "misaligned: not a translation"
        for side, other in ((first, second), (second, first)):
            if side.ending + _SHORTNESS * math.log(other.alone / side.alone) > _MAX_ENDING:
                return "misaligned: a side stops early"
        return None


def alignment_check(
    model: str | None, languages: Sequence[str], max_cost: float
) -> AlignmentCheck | None:
    """The check with a model folder, or with the bundled model if that has the languages."""
    folder = BUNDLED if model is None else Path(model).expanduser()
    if not is_model_folder(folder):
        if model is None:
            return None
        raise ModelError(f"{model}: not a model folder: it has no tureen.json")
    config, codes = ModelFolder(folder).config, tuple(map(language_code, languages))
    if len(set(codes).intersection(config.languages)) < 2:
        if model is None:
            return None
        raise LanguageError(
            f"{model}: translates {' and '.join(config.languages)}, not {' and '.join(codes)}"
        )
    return AlignmentCheck(
        folder=None if model is None else folder.resolve(),
        languages=codes,
        checksums=config.checksums,
        max_cost=max_cost,
    )


def _costs(engine: OwnEngine, pairs: Sequence[Texts], source: str, target: str) -> list[_Costs]:
    """The costs of the pairs' second sides."""
    closed = list(map(_closed, pairs))
    requests = [
        Request(text=texts[0], source=source, target=target, formality=_formality(texts, target))
        for texts in closed
    ]
    translations = [translation for _, translation in closed]
    scores = engine.score(requests, translations)
    costs = []
    for (other, side), text, logprobs in zip(pairs, translations, scores, strict=True):
        subwords = max(1, len(logprobs) - 1)
        each = -engine.language_scores(text).get(target, 0.0) / subwords or _TYPICAL_SUBWORD
        lacks_mark = other.endswith(_MARKS) and not side.endswith(_MARKS)
        ending = _MISSING_MARK * lacks_mark - sum(logprobs[-2:])  # the mark and the end
        costs.append(_Costs(each * (subwords + _SLACK), -sum(logprobs), ending))
    return costs


def _closed(texts: Texts) -> Texts:
    """Both sides with the same final mark. People leave it off, which some models punish hard."""
    if any(text.endswith(_OTHER_MARKS) for text in texts):
        return texts
    mark = "?" if any(text.endswith("?") for text in texts) else "."
    return texts[0].rstrip(" .?!,;:") + mark, texts[1].rstrip(" .?!,;:") + mark


def _formality(texts: Texts, target: str) -> Formality:
    """A model that is asked for Sie would hold every du against a pair."""
    is_informal = target in LANGUAGES_WITH_ADDRESS and address_of(*texts) in ("informal", "plural")
    return "informal" if is_informal else "formal"


@lru_cache(maxsize=1)
def _engine(folder: Path, checksums: tuple[int, ...]) -> OwnEngine:
    """This process's engine; the checksums make a long-lived worker notice a new model."""
    return OwnEngine(folder, Settings())
