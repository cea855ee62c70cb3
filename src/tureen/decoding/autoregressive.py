"""Greedy and beam search with the autoregressive model alone."""

import numpy as np

from tureen.decoding.fusion import Candidate
from tureen.decoding.tree import ROOT, Search, Tree
from tureen.text.subwords import END


def greedy(tree: Tree, limit: int) -> Search[Candidate[int]]:
    yield from tree.grow([])
    node = ROOT
    tokens: list[int] = []
    while (token := tree.best[node]) != END and len(tokens) < limit:
        yield from tree.grow([(node, [token])])
        tokens.append(token)
        node = tree.child[node, token]
    return tree.candidate(tokens)


def beam(tree: Tree, limit: int, width: int, penalty: float = 1.0) -> Search[list[Candidate[int]]]:
    """Up to `width` translations, ranked by log-probability over length to the power `penalty`."""

    def value(candidate: Candidate[int]) -> float:
        return mean_logprob(candidate) * (len(candidate.tokens) + 1) ** (1 - penalty)

    yield from tree.grow([])
    live: list[tuple[int, list[int], float]] = [(ROOT, [], 0.0)]  # node, tokens, log-probability
    ended: list[Candidate[int]] = []
    for _ in range(limit):
        totals = np.stack([tree.logprobs[node] + total for node, _, total in live]).ravel()
        # Twice the width, as each live prefix may end here.
        top = np.argpartition(-totals, min(2 * width, len(totals) - 1))[: 2 * width]
        steps: list[tuple[int, list[int], float]] = []
        for rank, place in enumerate(sorted(top.tolist(), key=lambda n: (-totals[n], n))):
            row, token = divmod(place, len(totals) // len(live))
            node, tokens, _ = live[row]
            if token == END and rank < width:
                ended.append(tree.candidate(tokens))
            elif token != END and len(steps) < width and totals[place] > -np.inf:
                steps.append((node, [*tokens, token], totals.item(place)))
        ended = sorted(ended, key=value, reverse=True)[:width]
        if not steps or (len(ended) == width and _value(steps[0], penalty) <= value(ended[0])):
            return ended
        yield from tree.grow((node, tokens[-1:]) for node, tokens, _ in steps)
        live = [(tree.child[node, tokens[-1]], tokens, total) for node, tokens, total in steps]
    return ended or [tree.candidate(live[0][1])]


def mean_logprob(candidate: Candidate[int]) -> float:
    """Over the tokens and the ending."""
    return (sum(candidate.logprobs) + candidate.eos_logprob) / (len(candidate.tokens) + 1)


def _value(prefix: tuple[int, list[int], float], penalty: float) -> float:
    return prefix[2] / len(prefix[1]) ** penalty
