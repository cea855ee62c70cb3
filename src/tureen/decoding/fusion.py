"""Candidate Soups (Zheng et al. 2022): keep what all candidates agree on, and settle each
dispute by the scores.

The repaired fusion differs from the published one in `fusion_published` in four ways:

- It aligns whole words and numbers, by longest common subsequence.
- The ending is a dispute like any other.
- All disputes that hold digits go to one candidate, so the numbers are that candidate's.
- Disputes between which a word has moved go to one candidate, so it is not lost or doubled.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, groupby, pairwise
from operator import itemgetter
from typing import Any, Generic, TypeVar

from rapidfuzz.distance import LCSseq

from tureen.decoding import fusion_published
from tureen.errors import InputError
from tureen.formats.pieces import is_sentencepiece, spell

T = TypeVar("T", bound=Hashable)

MAX_TOKENS = 5000  # in one candidate of `fuse`

_EVEN_ODDS = math.log(0.5)
_DIGIT = re.compile(r"\d")
_LETTERS = re.compile(r"\w+")
_NUMBER_SEPARATORS = frozenset(".,:-/'") | {"@-@", "@,@", "@.@"}

_Spans = list[tuple[int, int]]  # a dispute: each candidate's start and end, in words


@dataclass(frozen=True)
class Candidate(Generic[T]):
    """A translation, with the log-probability of each token and of stopping after the last."""

    tokens: Sequence[T]
    logprobs: Sequence[float]
    eos_logprob: float = 0.0

    def __post_init__(self) -> None:
        if len(self.tokens) != len(self.logprobs):
            raise InputError(f"{len(self.tokens)} tokens but {len(self.logprobs)} logprobs")


@dataclass(frozen=True)
class Segment:
    """A stretch of a soup. `candidate` is the index of its origin, or None where all agree."""

    tokens: list[str]
    text: str
    candidate: int | None


@dataclass(frozen=True)
class Soup:
    """A fused translation. Its segments' texts add up to `text`."""

    tokens: list[str]
    text: str
    segments: list[Segment]


def fuse(candidates: Iterable[Candidate[str]], *, as_published: bool = False) -> Soup:
    """Fuse candidates whose tokens are words, `@@` pieces or SentencePiece pieces.

    `as_published` reproduces the authors' program, with its faults.
    """
    candidates = list(candidates)
    _check(candidates)
    sentencepiece = any(is_sentencepiece(candidate.tokens) for candidate in candidates)
    if as_published:
        stretches = list(fusion_published.walk([(c.tokens, c.logprobs) for c in candidates]))
    else:
        stretches = _fuse_strings(candidates, sentencepiece)
    tokens = [token for _, stretch in stretches for token in stretch]
    spelled = spell(tokens, sentencepiece=sentencepiece)
    segments: list[Segment] = []
    origins = [origin for origin, stretch in stretches for _ in stretch]
    for origin, run in groupby(zip(origins, tokens, spelled, strict=True), itemgetter(0)):
        _, run_tokens, texts = zip(*run, strict=True)
        text = "".join(texts)
        segments.append(Segment(list(run_tokens), text if segments else text.lstrip(" "), origin))
    return Soup(tokens, "".join(segment.text for segment in segments), segments)


def fuse_words(
    candidates: Sequence[Candidate[T]],
    starts_word: Callable[[T], bool],
    is_digit: Callable[[T], bool],
) -> Candidate[T]:
    """The repaired fusion for any kind of token. `is_digit` says whether a token holds a digit.

    A shared token keeps the score it has in the candidate that won the dispute before it.
    """
    drafts = [
        _Draft(c, list(map(starts_word, c.tokens)), list(map(is_digit, c.tokens)))
        for c in candidates
    ]
    tokens: list[T] = []
    logprobs: list[float] = []
    for index, start, end, _ in _fuse(drafts, lambda word: word):
        tokens += candidates[index].tokens[start:end]
        logprobs += candidates[index].logprobs[start:end]
    return Candidate(tokens, logprobs, candidates[index].eos_logprob)


class _Draft:
    """A candidate cut into words. Neighbouring words with digits ("1 000") count as one."""

    __slots__ = ("candidate", "cuts", "digits", "words")

    def __init__(self, candidate: Candidate[Any], starts: list[bool], digits: list[bool]) -> None:
        tokens = tuple(candidate.tokens)
        cuts = [0, *compress(range(1, len(tokens)), starts[1:]), len(tokens)] if tokens else [0]
        if any(digits):
            numeric = [any(digits[start:end]) for start, end in pairwise(cuts)]
            apart = [not (left and right) for left, right in pairwise(numeric)]
            cuts = list(compress(cuts, [True, *apart, True]))
        self.candidate = candidate
        self.digits = digits
        self.cuts = cuts  # word i is tokens[cuts[i]:cuts[i + 1]]
        self.words = [tokens[start:end] for start, end in pairwise(cuts)]


def _fuse(
    drafts: list[_Draft], parts: Callable[[Any], Iterable[Hashable]]
) -> list[tuple[int, int, int, bool]]:
    """The output as (candidate, first token, end, shared) stretches; there is at least one.

    `parts` gives what a word can still be recognised by after it has moved.
    """
    disputes = _disputes([draft.words for draft in drafts])
    if not disputes:
        totals = [sum(d.candidate.logprobs) + d.candidate.eos_logprob for d in drafts]
        return [(totals.index(max(totals)), 0, drafts[0].cuts[-1], True)]
    winners = _settle(drafts, disputes, parts)
    stretches = [(winners[0], 0, drafts[0].cuts[disputes[0][0][0]], True)]
    for winner, spans, following in zip(winners, disputes, [*disputes[1:], None], strict=True):
        cuts = drafts[winner].cuts
        start, end = spans[winner]
        stop = cuts[following[winner][0] if following else -1]
        stretches += (winner, cuts[start], cuts[end], False), (winner, cuts[end], stop, True)
    return stretches


def _disputes(rows: list[list[Any]]) -> list[_Spans]:
    """The gaps between the words that every row shares with the first."""
    first = rows[0]
    places: list[Sequence[int]] = [range(len(first))]  # where each row has the first's words
    for row in rows[1:]:
        place = [-1] * len(first)
        for tag, start, end, other_start, other_end in LCSseq.opcodes(first, row).as_list():
            if tag == "equal":
                place[start:end] = range(other_start, other_end)
        places.append(place)
    anchors = [column for column in zip(*places, strict=True) if -1 not in column]
    anchors = [(-1,) * len(rows), *anchors, tuple(map(len, rows))]
    return [
        [(left + 1, right) for left, right in zip(before, after, strict=True)]
        for before, after in pairwise(anchors)
        if sum(after) - sum(before) > len(rows)
    ]


def _settle(
    drafts: list[_Draft], disputes: list[_Spans], parts: Callable[[Any], Iterable[Hashable]]
) -> list[int]:
    """Each dispute's winner: the best mean score of the segment and a token on each side."""
    # Without any score for stopping, a candidate that breaks off would get it for free.
    can_stop = any(draft.candidate.eos_logprob for draft in drafts)
    scores = [
        [*d.candidate.logprobs, d.candidate.eos_logprob if can_stop else _EVEN_ODDS] for d in drafts
    ]
    values, numeric = [], set()
    for index, spans in enumerate(disputes):
        row = []
        for draft, score, (start, end) in zip(drafts, scores, spans, strict=True):
            start, end = draft.cuts[start], draft.cuts[end]
            window = score[start - 1 if start else 0 : end + 1]
            row.append(sum(window) / len(window))
            if True in draft.digits[start:end]:
                numeric.add(index)
        values.append(row)
    winners = [row.index(max(row)) for row in values]
    if len(set(winners)) == 1:
        return winners

    groups = [{index} for index in range(len(disputes))]  # disputes that share one winner
    holders = _holders(drafts, disputes, parts)
    tied = numeric if len(numeric) > 1 else _moved(holders, winners, len(drafts))
    while tied:
        group = set().union(*(groups[index] for index in tied))
        totals = [sum(column) for column in zip(*(values[i] for i in sorted(group)), strict=True)]
        for index in group:
            groups[index], winners[index] = group, totals.index(max(totals))
        tied = _moved(holders, winners, len(drafts))
    return winners


def _holders(
    drafts: list[_Draft], disputes: list[_Spans], parts: Callable[[Any], Iterable[Hashable]]
) -> list[list[tuple[int, int]]]:
    """For each word or part that is in several disputes, its (dispute, candidate) places."""
    places: dict[Hashable, list[tuple[int, int]]] = {}
    for index, spans in enumerate(disputes):
        for c, (start, end) in enumerate(spans):
            for word in drafts[c].words[start:end]:
                for key in (word, *parts(word)):
                    places.setdefault(key, []).append((index, c))
    return [held for held in places.values() if held[0][0] != held[-1][0]]


def _moved(holders: list[list[tuple[int, int]]], winners: list[int], size: int) -> set[int]:
    """The disputes of a word that the winners have more or less often than any candidate."""
    for held in holders:
        counts = [0] * size
        chosen = 0
        for index, candidate in held:
            counts[candidate] += 1
            chosen += winners[index] == candidate
        if not min(counts) <= chosen <= max(counts):
            return {index for index, _ in held}
    return set()


def _check(candidates: list[Candidate[str]]) -> None:
    if not candidates:
        raise InputError("there are no candidates to fuse")
    for number, candidate in enumerate(candidates, 1):
        if len(candidate.tokens) > MAX_TOKENS:
            raise InputError(f"candidate {number} has more than {MAX_TOKENS} tokens")
        if not all(score < math.inf for score in (*candidate.logprobs, candidate.eos_logprob)):
            raise InputError(f"candidate {number} has a score that is not a log-probability")


def _fuse_strings(
    candidates: list[Candidate[str]], sentencepiece: bool
) -> list[tuple[int | None, list[str]]]:
    def draft(candidate: Candidate[str]) -> _Draft:
        spelled = spell(candidate.tokens, sentencepiece=sentencepiece)
        digits = [bool(_DIGIT.search(text)) for text in spelled]
        for i in range(1, len(spelled) - 1):  # a tokenised number: "7 : 30"
            if digits[i - 1] and digits[i + 1] and spelled[i].strip() in _NUMBER_SEPARATORS:
                digits[i] = True
        return _Draft(candidate, [text.startswith(" ") for text in spelled], digits)

    def parts(word: tuple[str, ...]) -> list[str]:
        return _LETTERS.findall("".join(spell(word, sentencepiece=sentencepiece)).casefold())

    drafts = [draft(c) for c in _without_stutters([draft(c) for c in candidates])]
    return [
        (None if shared else index, list(drafts[index].candidate.tokens[start:end]))
        for index, start, end, shared in _fuse(drafts, parts)
    ]


def _without_stutters(drafts: list[_Draft]) -> Iterable[Candidate[str]]:
    """Drop a repeated word that most candidates do not repeat and whose own model doubts it.

    The copy that stays gets the mean score of both, so a stutter still counts against it.
    """
    repeats = Counter(w for d in drafts for w in {a for a, b in pairwise(d.words) if a == b})
    counts = [Counter(draft.words) for draft in drafts]
    for draft, own in zip(drafts, counts, strict=True):
        tokens: list[str] = []
        logprobs: list[float] = []
        for i, word in enumerate(draft.words):
            scores = draft.candidate.logprobs[draft.cuts[i] : draft.cuts[i + 1]]
            earlier = logprobs[-len(word) :]
            if (
                i > 0
                and word == draft.words[i - 1]
                and 2 * repeats[word] <= len(drafts)
                and own[word] > min(count[word] for count in counts)
                and min(*scores, *earlier) < _EVEN_ODDS
            ):
                own[word] -= 1
                logprobs[-len(word) :] = [(a + b) / 2 for a, b in zip(earlier, scores, strict=True)]
            else:
                tokens += word
                logprobs += scores
        yield Candidate(tokens, logprobs, draft.candidate.eos_logprob)
