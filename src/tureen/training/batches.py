"""The data mix. Each batch follows from the seed and its step alone, so a run resumes exactly."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from random import Random
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from tureen.corpus.address import address_of
from tureen.corpus.noise import Noise
from tureen.errors import InputError
from tureen.formats.pairs import Pair
from tureen.nn.network import padded
from tureen.text.subwords import END, START, UNKNOWN, Subwords

_POOL = 16  # batches that are drawn together and sorted by length, to save padding
_COMMON = 1500  # pieces that are always in the softmax; subword models list the commonest first
_CLASS_MULTIPLE = 64
_NEEDLESS_INFORMAL_TAG = 0.1  # teaches that the tag changes nothing where nobody is addressed

Example = tuple[list[int], list[int], list[int]]  # source, target, context


class Batch(NamedTuple):
    """B: sentences, S: source tokens, T: target tokens, N: classes of the softmax."""

    source: Tensor  # [B, S]
    target: Tensor  # [B, T], each with its END
    classes: Tensor  # [N], token ids in rising order
    correction: Tensor  # [N], added to the logits: a sampled class stands for those left out
    labels: Tensor  # [B, T], the target as indices into `classes`
    context: Tensor  # [B, any], the earlier turns; only END where there are none

    @property
    def tokens(self) -> int:
        return int((self.target != START).sum())

    def parts(self, count: int) -> list["Batch"]:
        """The rows dealt into `count` batches with the same softmax; fewer if rows run out."""
        rows = [slice(first, None, count) for first in range(min(count, len(self.source)))]
        return list(map(self._only, rows))

    def compacted(self, worth: int) -> list["Batch"]:
        """Split by length, again and again, while a split saves `worth` tokens of padding."""
        lengths = torch.stack([(side != START).sum(1) for side in (self.source, self.target)])
        count = len(self.source)
        saving, halves = worth - 1, None
        for order in lengths.argsort(stable=True) if count > 1 else ():
            ordered, sizes = lengths[:, order], torch.arange(1, count + 1)
            before = ordered.cummax(1).values.sum(0) * sizes  # the tokens of the first rows
            after = (ordered.flip(1).cummax(1).values.sum(0) * sizes).flip(0)
            most, cut = (before[-1] - before[:-1] - after[1:]).max(0)
            if most > saving:
                saving, halves = int(most), order.tensor_split([int(cut) + 1])
        if halves is None:
            return [self]
        return [part for rows in halves for part in self._only(rows).compacted(worth)]

    def _only(self, rows: slice | Tensor) -> "Batch":
        source, target, context = (
            side[rows, : int((side[rows] != START).sum(1).max())]
            for side in (self.source, self.target, self.context)
        )
        labels = self.labels[rows, : target.shape[1]]
        return self._replace(source=source, target=target, labels=labels, context=context)


@dataclass(frozen=True)
class Share:
    pairs: Sequence[Pair]
    weight: float
    both_ways: bool


@dataclass(frozen=True, kw_only=True)
class Mix(Dataset[list[Batch]]):
    shares: Sequence[Share]
    subwords: Subwords
    noise: Noise
    batch_tokens: int  # target tokens in a batch, on average
    max_subwords: int
    softmax_sample: float  # the share of the other pieces that joins each softmax
    seed: int

    def batches(self, first_step: int = 0, workers: int = 0) -> Iterator[Batch]:
        """Without end."""
        pools = range(first_step // _POOL, sys.maxsize)
        loader = DataLoader(
            self,
            batch_size=None,
            sampler=pools,
            collate_fn=_as_arrays,
            num_workers=workers,
            multiprocessing_context="fork" if workers else None,
            generator=torch.Generator(),  # leaves the seed that dropout uses alone
        )
        for pool, batches in zip(pools, loader, strict=True):
            for arrays in batches[max(0, first_step - pool * _POOL) :]:
                yield Batch(*map(torch.from_numpy, arrays))

    def __getitem__(self, pool: int) -> list[Batch]:
        random = Random(f"{self.seed}/{pool}")
        examples = self._draw(random, pool * self._pool_size)
        examples.sort(key=lambda example: (len(example[0]) // 2, len(example[1])))
        ends = np.cumsum([len(target) for _, target, _ in examples])
        cuts = np.searchsorted(ends, ends[-1] * np.arange(1, _POOL) / _POOL)
        cuts = np.clip(cuts, np.arange(1, _POOL), len(examples) - np.arange(_POOL - 1, 0, -1))
        cuts = np.maximum.accumulate(cuts - np.arange(_POOL - 1)) + np.arange(_POOL - 1)
        groups = [examples[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
        random.shuffle(groups)
        return [self._collate(group, random) for group in groups]

    @cached_property
    def _orders(self) -> list[np.ndarray]:
        random = np.random.default_rng(Random(self.seed).getrandbits(64))
        return [random.permutation(len(share.pairs)) for share in self.shares]

    @cached_property
    def _pool_size(self) -> int:
        """About how many sentences a pool has."""
        return len(self._draw(Random(self.seed), 0))

    def _draw(self, random: Random, earlier: int) -> list[Example]:
        """Each share is read in a shuffled order, from about where `earlier` sentences left it.

        Drawing at random would miss a third of a corpus in the time of one pass.
        """
        weights = list(accumulate(share.weight for share in self.shares))
        places = [round(earlier * share.weight / weights[-1]) for share in self.shares]
        examples: list[Example] = []
        tokens = failures = 0
        while tokens < _POOL * self.batch_tokens or len(examples) < _POOL:
            (index,) = random.choices(range(len(weights)), cum_weights=weights)
            share, order = self.shares[index], self._orders[index]
            pair = share.pairs[order[places[index] % len(order)]]
            places[index] += 1
            if share.both_ways and random.random() < 0.5:
                pair = pair.reversed()
            if example := self._encode(pair, random):
                examples.append(example)
                tokens += len(example[1])
            elif (failures := failures + 1) > 1000 * (len(examples) + 1):
                raise InputError("no usable pairs: all are too long, or the subwords lack them")
        return examples

    def _encode(self, pair: Pair, random: Random) -> Example | None:
        informal = False
        if pair.target_language == "de":
            address = address_of(pair.source, pair.target)
            if address == "plural":
                return None
            needless = address == "none" and random.random() < _NEEDLESS_INFORMAL_TAG
            informal = address == "informal" or needless
        texts = self.noise.apply(pair.source, pair.target, random, self.subwords.sentinels)
        source = self.subwords.encode_source(texts[0], pair.target_language, informal=informal)
        target = [*self.subwords.encode_target(texts[1]), END]
        fits = max(len(source), len(target)) <= self.max_subwords
        context = self.subwords.encode_context(pair.source_context, self.max_subwords)
        return (source, target, context) if fits and UNKNOWN not in target else None

    def _collate(self, examples: list[Example], random: Random) -> Batch:
        source, target, context = (padded(list(side)) for side in zip(*examples, strict=True))
        certain = np.arange(len(self.subwords)) < _COMMON
        certain[target.numpy()] = certain[START] = True
        others = np.random.default_rng(random.getrandbits(64)).permutation(np.flatnonzero(~certain))
        count = round(len(others) * self.softmax_sample)
        sample = others[: count + -(count + int(certain.sum())) % _CLASS_MULTIPLE]
        classes = np.sort(np.concatenate([np.flatnonzero(certain), sample]))
        correction = ~certain[classes] * np.log(max(len(others), 1) / max(len(sample), 1))
        labels = np.searchsorted(classes, target.numpy())
        return Batch(
            source,
            target,
            torch.from_numpy(classes),
            torch.from_numpy(correction).float(),
            torch.from_numpy(labels),
            context,
        )


def _as_arrays(batches: list[Batch]) -> list[list[Any]]:
    """From a worker, each tensor would take shared memory and an open file; both run out."""
    return [[tensor.numpy() for tensor in batch] for batch in batches]
