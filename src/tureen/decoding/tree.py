"""All that a scorer has seen for one sentence, as a tree of prefixes.

A token attends only to its ancestors, so candidates, repairs and beams all share one cache that
only grows, and no prefix is computed twice. Tokens here are columns of the sentence's shortlist.
"""

from collections.abc import Generator, Iterable, Sequence
from typing import TypeVar

import numpy as np

from tureen.decoding.fusion import Candidate
from tureen.decoding.protocols import Ids, Logprobs, Pass
from tureen.text.subwords import END, START

T = TypeVar("T")
# A search pauses for each pass that it needs, so that one driver can batch many sentences.
Search = Generator[tuple[str, Pass], Logprobs, T]

ABOVE_ROOT = -1
ROOT = 0  # the node of START, whose scores are those of the first token


class Tree:
    def __init__(self, stack: str, shortlist: Ids, avoided: Sequence[int] = ()) -> None:
        """`avoided` has token ids, not columns."""
        self._stack = stack
        self._shortlist = shortlist
        self._never = np.flatnonzero(np.isin(shortlist, [START, *avoided])) if avoided else START
        self._paths: list[list[int]] = []  # each node's ancestors and itself
        self._tokens: dict[int, int] = {ABOVE_ROOT: START}
        self.ending: dict[tuple[int, ...], int] = {}  # the latest node to end in one token, or two
        self.child: dict[tuple[int, int], int] = {}  # by parent and token
        self.logprobs: list[Logprobs] = []  # of the token after each node
        self.best: list[int] = []  # the likeliest of those
        self.passes = 0

    def grow(self, branches: Iterable[tuple[int, Sequence[int]]]) -> Search[None]:
        """Score, in one pass, what is new in some branches: each a node and tokens to follow it."""
        known = len(self._paths)
        new: list[int] = []
        for node, tokens in [(ABOVE_ROOT, [START]), *branches]:
            for token in tokens:
                if (node, token) not in self.child:
                    added = self.child[node, token] = len(self._paths)
                    self._tokens[added] = token
                    self.ending[self._tokens[node], token] = self.ending[token,] = added
                    above = [] if node == ABOVE_ROOT else self._paths[node]
                    self._paths.append([*above, added])
                    new.append(token)
                node = self.child[node, token]
        if new:
            self.passes += 1
            logprobs = yield self._stack, Pass(self._shortlist[new], self._distances(known))
            logprobs[:, self._never] = -np.inf
            self.logprobs.extend(logprobs)
            self.best += logprobs.argmax(axis=1).tolist()

    def candidate(self, tokens: Sequence[int]) -> Candidate[int]:
        """A branch that has grown from the root, with its scores."""
        node, logprobs = ROOT, []
        for token in tokens:
            logprobs.append(self.logprobs[node].item(token))
            node = self.child[node, token]
        return Candidate(tokens, logprobs, self.logprobs[node].item(END))

    def _distances(self, known: int) -> Ids:
        size = len(self._paths)
        distances = np.full((size - known, size), -1)
        countdown = np.arange(size - 1, -1, -1)
        for row, path in zip(distances, self._paths[known:], strict=True):
            row[path] = countdown[size - len(path) :]
        return distances
