"""Picks the part of a pool that is most like a guide (Wang et al. 2020).

Two cheap scores of every sentence cut the pool to a shortlist. The features then score only the
shortlist, and the sum of their standardised values ranks it.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

from tureen.corpus.fda import FeatureDecay, Features
from tureen.corpus.journal import map_resumably
from tureen.corpus.ngram_likeness import NgramLikeness
from tureen.corpus.parallel import HERE, Workers, batched, map_in_order
from tureen.corpus.spool import Spool, spooled
from tureen.corpus.words import Words, tokens
from tureen.errors import InputError, require_extra
from tureen.formats.pairs import Pair
from tureen.formats.records import Record
from tureen.formats.schema import suggestion

FEATURES = ("ngram", "fda", "transformer", "bert")
FDA_VARIANTS = ("bi", "mono", "bi-xl", "mono-xl")

Scores = NDArray[np.float64]

_SHORTLIST = 3  # times as many as are wanted
_SAMPLE = 10_000  # pool sentences that stand for text in general
_SHARD = 10_000  # the most that one run of FDA picks from; its time grows faster than its pool
_BATCH = 2_000
_BERT_BATCH = 32


@dataclass(frozen=True, kw_only=True)
class SelectSettings:
    features: tuple[str, ...] = ("ngram", "fda")
    fda: str = "bi"
    bert: str = "google-bert/bert-base-multilingual-cased"  # a hub id or a folder

    def __post_init__(self) -> None:
        if not self.features:
            raise InputError(f"name at least one of the features {', '.join(FEATURES)}")
        for name in self.features:
            if name not in FEATURES:
                raise InputError(f"there is no feature {name!r}{suggestion(name, list(FEATURES))}")
        if self.fda not in FDA_VARIANTS:
            raise InputError(f"fda must be one of {', '.join(FDA_VARIANTS)}, got {self.fda!r}")
        if "transformer" in self.features:
            require_extra("train", "torch")
        if "bert" in self.features:
            require_extra("hub", "torch", "transformers")


_DEFAULTS = SelectSettings()


def select_pairs(
    pool: Iterable[Pair],
    guide: Iterable[Pair],
    top: int,
    languages: Sequence[str],
    settings: SelectSettings = _DEFAULTS,
    workers: Workers = HERE,
) -> list[Pair]:
    """The `top` most useful pairs, or sentences of one language, the best first.

    The guide's pairs may run either way or have one side; only their text in `languages` counts.
    """
    records = select_records(map(Record, pool), guide, top, languages, settings, workers)
    return [record.pair for record in records]


def select_records(
    pool: Iterable[Record],
    guide: Iterable[Pair],
    top: int,
    languages: Sequence[str],
    settings: SelectSettings = _DEFAULTS,
    workers: Workers = HERE,
    journal: Path | None = None,
) -> list[Record]:
    """As `select_pairs`. BERT's scores are noted in the `journal`, as by `CorpusFilter.judge`."""
    if top < 1:
        raise InputError(f"top must be at least 1, got {top}")
    guides = _guide_words(guide, languages)
    whole = (r for r in pool if all(_text(r.pair, language).strip() for language in languages))
    with spooled(whole) as spool:
        if not len(spool):
            return []
        sample = spool.take(Random(0).sample(range(len(spool)), min(len(spool), _SAMPLE)))
        general = {language: _words(sample, language) for language in guides}
        cheap = _Cheap(guides, general, settings)
        places, likeness = cheap.shortlist(spool, _SHORTLIST * top, workers)
        shortlist = spool.take(places)

    def neural(score: Callable[[str], Iterable[list[float]]], sides: Iterable[str]) -> Scores:
        return np.mean([list(chain.from_iterable(score(language))) for language in sides], 0)

    def transformer(language: str) -> Iterator[list[float]]:
        from tureen.corpus.transformer_lm import TransformerLikeness

        model = TransformerLikeness(guides[language], general[language])
        return map_in_order(model, batched(_words(shortlist, language), _BATCH), workers)

    def bert(language: str) -> Iterator[list[float]]:
        from tureen.corpus.masked_lm import PseudoLikelihood

        texts = batched((_text(record.pair, language) for record in shortlist), _BERT_BATCH)
        return map_resumably(PseudoLikelihood(settings.bert), texts, workers, journal)

    features: dict[str, Callable[[], Scores]] = {
        "ngram": lambda: likeness,
        "fda": lambda: cheap.pick_ranks(shortlist, top, workers),
        "transformer": lambda: neural(transformer, guides),
        "bert": lambda: neural(bert, languages),
    }
    total = np.sum([_standardized(features[name]()) for name in sorted(set(settings.features))], 0)
    return [shortlist[index] for index in np.argsort(-total, kind="stable")[:top]]


class _Cheap:
    """The features that need no PyTorch."""

    def __init__(
        self,
        guides: dict[str, list[Words]],
        general: dict[str, list[Words]],
        settings: SelectSettings,
    ) -> None:
        self._languages = list(guides)
        has_ngram = set(settings.features) != {"fda"}
        self._likeness = [NgramLikeness(guides[n], general[n]) for n in guides if has_ngram]
        self._fda_languages = self._languages[: 1 if settings.fda.startswith("mono") else 2]
        if "fda" not in settings.features:
            self._fda_languages = []
        sides = [Features(guides[name], general[name]) for name in self._fda_languages]
        self._fda = FeatureDecay(sides, enlarge=settings.fda.endswith("xl"))

    def shortlist(self, spool: Spool, size: int, workers: Workers) -> tuple[list[int], Scores]:
        """The places of the most promising records, the best first, and their n-gram scores."""
        texts = ([_text(record.pair, name) for name in self._languages] for record in spool)
        batches = map_in_order(self._scores, batched(texts, _BATCH), workers)
        likeness, worth = np.concatenate(list(batches)).T
        places = np.argsort(-_standardized(likeness) - _standardized(worth), kind="stable")[:size]
        return places.tolist(), likeness[places]

    def pick_ranks(self, shortlist: Sequence[Record], top: int, workers: Workers) -> Scores:
        """Minus the share of the shortlist that FDA picks before each record.

        A long shortlist is dealt into shards of equal promise, as in parallel FDA.
        """
        count = math.ceil(len(shortlist) / _SHARD)
        shards = (
            [[_text(r.pair, name) for name in self._fda_languages] for r in shortlist[start::count]]
            for start in range(count)
        )
        share = min(1.0, top / len(shortlist))
        results = map_in_order(partial(_picks, self._fda, share), shards, workers)
        ranks = np.full(len(shortlist), -share)
        for start, picks in enumerate(results):
            shard = ranks[start::count]
            shard[picks] = -np.arange(len(picks)) / len(shard)
        return ranks

    def _scores(self, batch: Sequence[Sequence[str]]) -> Scores:
        scores = np.empty((len(batch), 2))
        for row, texts in zip(scores, batch, strict=True):
            sides = list(map(tokens, texts))
            row[0] = sum(score(words) for score, words in zip(self._likeness, sides, strict=False))
            row[1] = sum(f.worth(words) for f, words in zip(self._fda.sides, sides, strict=False))
        return scores


def _picks(fda: FeatureDecay, share: float, shard: Sequence[Sequence[str]]) -> list[int]:
    return fda.picks([list(map(tokens, texts)) for texts in shard], math.ceil(share * len(shard)))


def _guide_words(guide: Iterable[Pair], languages: Sequence[str]) -> dict[str, list[Words]]:
    found: dict[str, list[Words]] = {language: [] for language in languages}
    for pair in guide:
        for language, sentences in found.items():
            if words := tokens(_text(pair, language)):
                sentences.append(words)
    if not any(found.values()):
        raise InputError(f"the in-domain corpus has no text in {' or '.join(languages)}")
    return {language: sentences for language, sentences in found.items() if sentences}


def _text(pair: Pair, language: str) -> str:
    if pair.source_language == language:
        return pair.source
    return pair.target if pair.target_language == language else ""


def _words(records: Sequence[Record], language: str) -> list[Words]:
    return [tokens(_text(record.pair, language)) for record in records]


def _standardized(values: Scores) -> Scores:
    spread = values.std()
    return (values - values.mean()) / spread if spread > 1e-9 else np.zeros_like(values)
