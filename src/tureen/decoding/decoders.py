"""The six decoders, on any back end."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from tureen.decoding.autoregressive import beam, greedy, mean_logprob
from tureen.decoding.check import check
from tureen.decoding.ctc import find_drafts, token_logprobs
from tureen.decoding.driver import drive
from tureen.decoding.fluency import Fluency
from tureen.decoding.fusion import Candidate, fuse_words
from tureen.decoding.fusion_published import walk
from tureen.decoding.guesses import Hints
from tureen.decoding.lengths import fill_drafts
from tureen.decoding.protocols import Backend, Logprobs, Source, length_limit
from tureen.decoding.tree import ROOT, Search, Tree
from tureen.formats.decoding import Decoding

DRAFTING = ("single", "npd", "soups", "checked")


@dataclass(frozen=True)
class Decoded:
    """In token ids."""

    translations: list[Candidate[int]]  # the best first; only `beam` gives more than one
    finished: bool
    drafts: list[Candidate[int]]  # those that were scored
    passes: int  # of an autoregressive stack
    scored_tokens: int  # in all passes


class _Drafts(NamedTuple):
    """One sentence's drafts in shortlist columns, the best first."""

    tokens: list[Sequence[int]]
    logprob: float  # of the first
    self_scored: Callable[[int], Candidate[int]]  # the nth, with the drafter's own scores
    hints: Callable[[], Hints]


@dataclass(frozen=True, kw_only=True)
class Decoder:
    backend: Backend
    settings: Decoding
    scorer: str  # the stack that scores candidates for `npd` and `soups`
    fills: bool  # its drafter predicts a length, in place of CTC's frames
    starts_word: Callable[[int], bool]
    is_digit: Callable[[int], bool]

    def decode(self, sources: Sequence[Source]) -> list[Decoded]:
        def start(rows: slice, states: list[Any]) -> Iterable[Search[Decoded]]:
            return map(self._search, sources[rows], self._drafts(sources[rows], states))

        return drive(self.backend, sources, start)

    def score(
        self, sources: Sequence[Source], targets: Sequence[Sequence[int]]
    ) -> list[Candidate[int]]:
        """Given translations with the decoder's scores. Their tokens join the shortlists."""
        sources = [
            replace(source, shortlist=np.union1d(source.shortlist, np.array(target, np.int64)))
            for source, target in zip(sources, targets, strict=True)
        ]
        return drive(
            self.backend, sources, lambda rows, _: map(_scored, sources[rows], targets[rows])
        )

    def _drafts(self, sources: Sequence[Source], states: list[Any]) -> list[_Drafts | None]:
        settings = self.settings
        if settings.decoder not in DRAFTING:
            return [None] * len(sources)
        count = 1 if settings.decoder == "single" else settings.candidates
        if self.fills:
            return [
                _of_lengths(fill_drafts(self.backend, state, source, count, settings), source)
                for state, source in zip(states, sources, strict=True)
            ]
        return [
            _of_frames(frames, source, count, settings)
            for frames, source in zip(self.backend.draft(states), sources, strict=True)
        ]

    def _search(self, source: Source, drafts: _Drafts | None) -> Search[Decoded]:
        settings, limit = self.settings, length_limit(len(source.tokens))
        tree = Tree(self._scorer, source.shortlist, source.avoided)
        ids = source.shortlist.item
        scored: list[Candidate[int]] = []
        if drafts:
            best, scored = yield from self._from_drafts(tree, drafts, ids, limit)
            found = [best]
        elif settings.decoder == "beam":
            found = yield from beam(tree, limit, settings.candidates, settings.length_penalty)
        else:
            found = [(yield from greedy(tree, limit))]
        found, scored = ([_in_ids(each, ids) for each in group] for group in (found, scored))
        return Decoded(found, len(found[0].tokens) < limit, scored, tree.passes, len(tree.best))

    @property
    def _scorer(self) -> str:
        return self.scorer if self.settings.decoder in ("npd", "soups") else "decoder"

    def _from_drafts(
        self, tree: Tree, drafts: _Drafts, ids: Callable[[int], int], limit: int
    ) -> Search[tuple[Candidate[int], list[Candidate[int]]]]:
        name, margin = self.settings.decoder, self.settings.margin
        trusted = margin > 0 and drafts.logprob > math.log(self.settings.trust or 1e-300)
        if trusted if name == "checked" else len(drafts.tokens) == 1:
            return drafts.self_scored(0), []

        if self._scorer == "drafter":
            scored = list(map(drafts.self_scored, range(len(drafts.tokens))))
        else:
            yield from tree.grow((ROOT, tokens) for tokens in drafts.tokens)
            scored = list(map(tree.candidate, drafts.tokens))
        if name == "npd" or len(scored) == 1:
            best = max(scored, key=mean_logprob)
        elif self.settings.as_published:
            best = _fused_as_published(scored)
        else:
            best = fuse_words(
                scored, lambda c: self.starts_word(ids(c)), lambda c: self.is_digit(ids(c))
            )
        if name == "checked":
            best = yield from check(tree, best.tokens, margin, limit, drafts.hints())
        return best, scored


def _fluency(source: Source) -> Fluency | None:
    return Fluency(source.trigrams, source.shortlist) if source.trigrams else None


def _of_frames(frames: Logprobs, source: Source, count: int, settings: Decoding) -> _Drafts:
    fluency = _fluency(source)
    found = find_drafts(frames, count, settings.spread, fluency, settings.fluency)
    return _Drafts(
        [draft.tokens for draft in found],
        found[0].logprob,
        lambda n: Candidate(found[n].tokens, token_logprobs(frames, found[n].tokens)),
        lambda: Hints(frames.max(axis=0), fluency),
    )


def _of_lengths(found: list[Candidate[int]], source: Source) -> _Drafts:
    tokens = [draft.tokens for draft in found]
    expected = np.full(len(source.shortlist), -np.inf, np.float32)
    expected[[token for draft in tokens for token in draft]] = 0
    hints = Hints(expected, _fluency(source))
    return _Drafts(tokens, sum(found[0].logprobs), found.__getitem__, lambda: hints)


def _fused_as_published(drafts: list[Candidate[int]]) -> Candidate[int]:
    """It keeps no scores, so each token gets its best one in any draft."""
    pairs = (pair for draft in drafts for pair in zip(draft.tokens, draft.logprobs, strict=True))
    best = dict(sorted(pairs))
    stretches = walk([(draft.tokens, draft.logprobs) for draft in drafts])
    tokens = [token for _, stretch in stretches for token in stretch]
    return Candidate(tokens, [best[token] for token in tokens])


def _scored(source: Source, target: Sequence[int]) -> Search[Candidate[int]]:
    tree = Tree("decoder", source.shortlist)
    columns = source.shortlist.searchsorted(target).tolist()
    yield from tree.grow([(ROOT, columns)])
    return _in_ids(tree.candidate(columns), source.shortlist.item)


def _in_ids(candidate: Candidate[int], ids: Callable[[int], int]) -> Candidate[int]:
    return Candidate(list(map(ids, candidate.tokens)), candidate.logprobs, candidate.eos_logprob)
