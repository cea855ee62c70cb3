"""Candidate Soups across systems, scored by one model or by the systems' own agreement."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from tureen.combination import mbr
from tureen.combination.pool import Array, Pick, Pool
from tureen.decoding.fusion import Candidate, fuse_words
from tureen.errors import InputError
from tureen.formats.pieces import is_sentencepiece, spell

# (sources, hypotheses) to each hypothesis in the model's own tokens, with their log-probabilities.
TokenScorer = Callable[[Sequence[str], Sequence[str]], Sequence[Candidate[str]]]

_CANDIDATES = 5  # anchors must be in all candidates, so each further one leaves fewer


@dataclass(frozen=True)
class _Word:
    code: str
    pick: Pick = field(compare=False)


def fuse_systems(pool: Pool, votes: Array, scorer: TokenScorer | None) -> list[Pick]:
    """Fuse the most central distinct entries."""
    central: dict[str, int] = {}
    for index in np.argsort(-mbr.expected_bleu(pool, votes), kind="stable").tolist():
        central.setdefault(pool.entries[index].code, index)
    indices = list(central.values())[:_CANDIDATES]
    if len(indices) == 1:
        return pool.whole(indices[0])
    scored = _token_scores(pool, indices, scorer)
    if scored is None:
        scores = [_by_agreement(pool, votes, index) for index in indices]
    else:
        scores = [_by_model(pool, *pair) for pair in zip(indices, scored, strict=True)]
    candidates = [
        Candidate(
            [_Word(code, (index, i)) for i, code in enumerate(pool.entries[index].code)],
            logprobs[:-1],
            logprobs[-1],
        )
        for index, logprobs in zip(indices, scores, strict=True)
    ]
    soup = fuse_words(
        candidates, lambda _: True, lambda word: any(map(str.isdigit, pool.words[word.code]))
    )
    return [*(word.pick for word in soup.tokens), pool.whole(indices[0])[-1]]


def _token_scores(
    pool: Pool, indices: list[int], scorer: TokenScorer | None
) -> Sequence[Candidate[str]] | None:
    """From the scorer, or else from the lists if all of them have such scores."""
    hypotheses = [pool.entries[index].hypothesis for index in indices]
    if scorer is None:
        if any(entry.hypothesis.logprobs is None for entry in pool.entries):
            return None
        return [Candidate(h.tokens, h.logprobs or (), h.eos_logprob) for h in hypotheses]
    scored = scorer([pool.source] * len(hypotheses), [h.text for h in hypotheses])
    if len(scored) != len(hypotheses) or not all(isinstance(s, Candidate) for s in scored):
        raise InputError("the token scorer must give one Candidate for each hypothesis")
    return scored


def _by_agreement(pool: Pool, votes: Array, index: int) -> list[float]:
    """For each word, the log of the vote for it after the word before; then for the ending."""
    columns, table = pool.ngrams
    code = pool.entries[index].code
    support = votes @ table
    shares = [support[columns[code[max(0, i - 1) : i + 1], 0]] for i in range(len(code))]
    ending = votes @ [entry.code[-1:] == code[-1:] for entry in pool.entries]
    return [math.log(share) for share in (*shares, ending)]


def _by_model(pool: Pool, index: int, scored: Candidate[str]) -> list[float]:
    """Spread the scores of a model's tokens over the entry's words, by their letters."""
    spelled = spell(scored.tokens, sentencepiece=is_sentencepiece(scored.tokens))
    sizes = np.array([1, *(len(text.strip()) for text in spelled)])
    letters = (np.cumsum(sizes) - 1)[sizes > 0]  # a bare space counts with the token after it
    totals = np.cumsum([0.0, *scored.logprobs])[sizes > 0]
    ends = np.cumsum([0, *(len(pool.words[code]) for code in pool.entries[index].code)])
    at_ends = np.interp(ends * letters[-1] / max(ends[-1], 1), letters, totals)
    return [*np.diff(at_ends).tolist(), scored.eos_logprob]
