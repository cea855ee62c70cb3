"""Decides which pairs of a corpus to keep."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tureen.corpus.alignment import AlignmentCheck, alignment_check
from tureen.corpus.duplicates import SeenHashes
from tureen.corpus.journal import map_resumably
from tureen.corpus.parallel import HERE, Workers, batched, copies, map_in_order
from tureen.corpus.rules import Rules, Texts, Verdict, normalized
from tureen.errors import InputError
from tureen.formats.pairs import Pair
from tureen.formats.schema import require_positive, suggestion

FILTERS = ("invalid", "length", "edit-distance", "language", "duplicate", "misaligned")  # in order

_RULES_BATCH = 2_000
_MODEL_BATCH = 200


@dataclass(frozen=True, kw_only=True)
class FilterSettings:
    skip: tuple[str, ...] = ()  # names from FILTERS
    max_words: int = 100
    max_ratio: float = 2.5  # of the two sides' word counts, each plus one
    normalize: bool = False  # judge and give back the normalised texts
    model: str | None = None  # a model folder; by default the bundled one, if it covers the pair
    max_cost: float = 0.5  # of a translation under that model, as a share of its cost alone

    def __post_init__(self) -> None:
        require_positive(self, "max_words", "max_cost")
        if not self.max_ratio >= 1:
            raise InputError(f"max_ratio must be at least 1, got {self.max_ratio}")
        for name in self.skip:
            if name not in FILTERS:
                raise InputError(f"there is no filter {name!r}{suggestion(name, list(FILTERS))}")


_DEFAULTS = FilterSettings()


class Judged(NamedTuple):
    pair: Pair
    reason: Verdict  # None for a good pair; else a name from FILTERS, a colon and the cause


class CorpusFilter:
    """The filters for two languages. A pair may run in either direction."""

    def __init__(
        self,
        languages: Sequence[str],
        settings: FilterSettings = _DEFAULTS,
        workers: Workers = HERE,
    ) -> None:
        self._settings, self._workers = settings, workers
        self._rules = Rules(
            languages=tuple(languages),
            skip=settings.skip,
            max_words=settings.max_words,
            max_ratio=settings.max_ratio,
        )
        self._alignment: AlignmentCheck | None = None
        if "misaligned" not in settings.skip:
            self._alignment = alignment_check(settings.model, languages, settings.max_cost)
        self.removed: Counter[str] = Counter()  # by filter, so far

    @property
    def checks_alignment(self) -> bool:
        return self._alignment is not None

    def keep(self, pairs: Iterable[Pair], journal: Path | None = None) -> Iterator[Pair]:
        """The good pairs, in order."""
        return (pair for pair, reason in self.judge(pairs, journal) if reason is None)

    def judge(self, pairs: Iterable[Pair], journal: Path | None = None) -> Iterator[Judged]:
        """Every pair, in order, with the first reason against it.

        The model's verdicts, which take nearly all of the time, are noted in the `journal` file,
        and a later call takes them from there. The caller deletes it.
        """
        if self._settings.normalize:
            pairs = (Pair(*p[:2], *map(normalized, p[2:])) for p in pairs)
        judged = self._by_rules(pairs)
        if self._alignment:
            judged = self._by_model(judged, self._alignment, journal)
        for item in judged:
            if item.reason:
                self.removed[item.reason.partition(":")[0]] += 1
            yield item

    def _texts(self, pair: Pair) -> Texts:
        is_forward = pair.source_language == self._rules.languages[0]
        return (pair.source, pair.target) if is_forward else (pair.target, pair.source)

    def _by_rules(self, pairs: Iterable[Pair]) -> Iterator[Judged]:
        waiting, batches = copies(batched(pairs, _RULES_BATCH))
        work = (list(map(self._texts, batch)) for batch in batches)
        seen = SeenHashes()
        for verdicts, hashes in map_in_order(self._rules, work, self._workers):
            if "duplicate" not in self._settings.skip:
                # Only a pair that passed may stand for its duplicates.
                passed = np.flatnonzero([verdict is None for verdict in verdicts])
                for index in passed[~seen.add(np.frombuffer(hashes, np.uint64)[passed])].tolist():
                    verdicts[index] = "duplicate: an earlier pair is the same"
            yield from map(Judged, next(waiting), verdicts)

    def _by_model(
        self, judged: Iterator[Judged], check: AlignmentCheck, journal: Path | None
    ) -> Iterator[Judged]:
        waiting, batches = copies(batched(judged, _MODEL_BATCH))
        work = ([self._texts(pair) for pair, reason in batch if not reason] for batch in batches)
        for verdicts in map_resumably(check, work, self._workers, journal):
            unused = iter(verdicts)
            for pair, reason in next(waiting):
                yield Judged(pair, reason or next(unused))
