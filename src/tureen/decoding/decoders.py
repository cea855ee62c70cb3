"""The six decoders, and the driver that runs them for many sentences on any back end."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from tureen.decoding.autoregressive import beam, greedy, mean_logprob
from tureen.decoding.check import check
from tureen.decoding.ctc import find_drafts, token_logprobs
from tureen.decoding.fusion import Candidate, fuse_words
from tureen.decoding.protocols import Backend, Logprobs, Pass, Source, length_limit
from tureen.decoding.tree import ROOT, Search, Tree
from tureen.formats.model_folder import Decoding

T = TypeVar("T")

DRAFTING = ("single", "npd", "soups", "checked")


@dataclass(frozen=True)
class Decoded:
    """In token ids."""

    translations: list[Candidate[int]]  # the best first; only `beam` gives more than one
    finished: bool
    drafts: list[Candidate[int]]  # those that were scored
    passes: int  # of an autoregressive stack
    scored_tokens: int  # in all passes


@dataclass(frozen=True, kw_only=True)
class Decoder:
    backend: Backend
    settings: Decoding
    rescorer: str  # the stack that scores candidates for `npd` and `soups`
    starts_word: Callable[[int], bool]
    is_digit: Callable[[int], bool]

    def decode(self, sources: Sequence[Source]) -> list[Decoded]:
        states = self.backend.encode(sources)
        frames: Sequence[Logprobs | None] = [None] * len(sources)
        if self.settings.decoder in DRAFTING:
            frames = self.backend.draft(states)
        searches = [self._search(*sentence) for sentence in zip(sources, frames, strict=True)]
        return _drive(self.backend, states, searches)

    def score(
        self, sources: Sequence[Source], targets: Sequence[Sequence[int]]
    ) -> list[Candidate[int]]:
        """Given translations with the decoder's scores. Their tokens join the shortlists."""
        sources = [
            Source(source.tokens, np.union1d(source.shortlist, np.array(target, np.int64)))
            for source, target in zip(sources, targets, strict=True)
        ]
        searches = [_scored(*sentence) for sentence in zip(sources, targets, strict=True)]
        return _drive(self.backend, self.backend.encode(sources), searches)

    def _search(self, source: Source, frames: Logprobs | None) -> Search[Decoded]:
        name, limit = self.settings.decoder, length_limit(len(source.tokens))
        tree = Tree(self.rescorer if name in ("npd", "soups") else "decoder", source.shortlist)
        ids = source.shortlist.item
        drafts: list[Candidate[int]] = []
        if frames is not None:
            best, drafts = yield from self._from_drafts(tree, frames, ids, limit)
            found = [best]
        elif name == "beam":
            found = yield from beam(tree, limit, self.settings.candidates)
        else:
            found = [(yield from greedy(tree, limit))]
        found, drafts = ([_in_ids(each, ids) for each in group] for group in (found, drafts))
        return Decoded(found, len(found[0].tokens) < limit, drafts, tree.passes, len(tree.best))

    def _from_drafts(
        self, tree: Tree, frames: Logprobs, ids: Callable[[int], int], limit: int
    ) -> Search[tuple[Candidate[int], list[Candidate[int]]]]:
        name, margin = self.settings.decoder, self.settings.margin
        count = 1 if name == "single" else self.settings.candidates
        drafts = find_drafts(frames, count, self.settings.spread)
        first = drafts[0]
        trusted = margin > 0 and first.logprob > math.log(self.settings.trust or 1e-300)
        if trusted if name == "checked" else len(drafts) == 1:
            return Candidate(first.tokens, token_logprobs(frames, first.tokens)), []

        yield from tree.grow((ROOT, draft.tokens) for draft in drafts)
        scored = [tree.candidate(draft.tokens) for draft in drafts]
        if name == "npd" or len(scored) == 1:
            best = max(scored, key=mean_logprob)
        else:
            best = fuse_words(
                scored, lambda c: self.starts_word(ids(c)), lambda c: self.is_digit(ids(c))
            )
        if name == "checked":
            best = yield from check(tree, best.tokens, margin, limit)
        return best, scored


def _scored(source: Source, target: Sequence[int]) -> Search[Candidate[int]]:
    tree = Tree("decoder", source.shortlist)
    columns = source.shortlist.searchsorted(target).tolist()
    yield from tree.grow([(ROOT, columns)])
    return _in_ids(tree.candidate(columns), source.shortlist.item)


def _in_ids(candidate: Candidate[int], ids: Callable[[int], int]) -> Candidate[int]:
    return Candidate(list(map(ids, candidate.tokens)), candidate.logprobs, candidate.eos_logprob)


def _drive(backend: Backend, states: list[Any], searches: list[Search[T]]) -> list[T]:
    """Run all searches in step, so that their passes go through the network together."""
    results: dict[int, T] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(searches)))
    while answers:
        wanted: dict[str, dict[int, Pass]] = defaultdict(dict)
        for index, answer in answers.items():
            try:
                stack, request = searches[index].send(answer)
                wanted[stack][index] = request
            except StopIteration as stop:
                results[index] = stop.value
        answers = {}
        for stack, passes in wanted.items():
            logprobs = backend.score(stack, [states[n] for n in passes], list(passes.values()))
            answers.update(zip(passes, logprobs, strict=True))
    return [results[index] for index in range(len(searches))]
