"""Guesses how a sentence goes on after a mend, so that one pass settles several tokens.

The weights are a logistic regression's, fitted on dev chats. They change how many passes a
sentence takes, and never which tokens the decoder prefers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tureen.decoding.fluency import Fluency
from tureen.decoding.protocols import Logprobs
from tureen.decoding.tree import Tree
from tureen.text.subwords import END, START

_LOOKAHEAD = 4  # drafted tokens that may be skipped to meet another token
_WORTH_SCORING = 0.1  # the least chance of a guess; a pass costs as much as about ten tokens
_MAX_LENGTH = 24
_FLOOR = -9.0  # below this, one log-probability says no more than another

_EXPECTED = 0.58
_DRAFTED = (2.3, 1.9, 1.35)  # the draft's next tokens
_WRITTEN = -1.2
_SAID_AGAIN = 3.1  # the decoder's choice, where the last two tokens came before
# The decoder's scores and the trigrams', by how many of the last tokens came before.
_DECODER = (0.0, 0.31, 0.22)
_TRIGRAMS = (0.69, 0.69, 0.38)


@dataclass(frozen=True)
class Hints:
    expected: Logprobs  # [N], how sure the drafter is that each token comes somewhere
    fluency: Fluency | None = None


def place_after(draft: Sequence[int], place: int, token: int) -> int:
    """Where the draft goes on once a token is written, which may be one that it lacks."""
    ahead = draft[place : place + _LOOKAHEAD]
    return place + ahead.index(token) + 1 if token in ahead else place


class Guesser:
    def __init__(self, tree: Tree, draft: Sequence[int], hints: Hints) -> None:
        """`draft` has its END."""
        self._tree, self._draft, self._fluency = tree, draft, hints.fluency
        self._prior = np.maximum(hints.expected, _FLOOR) * np.float32(_EXPECTED)
        self._prior[END] = 0

    def branches(self, tokens: list[int], place: int) -> Iterator[list[int]]:
        """The last of `tokens`, with each sequel that is likely enough."""
        prior = self._prior.copy()
        prior[tokens] += _WRITTEN
        waiting = [(tokens[-2:], place, 1.0)]
        while waiting:
            guess, place, chance = waiting.pop()
            odds = self._odds(prior.copy(), guess, place)
            unit = chance / float(odds.sum())
            sequels = [
                ([*guess, token], place_after(self._draft, place, token), odds.item(token) * unit)
                for token in (odds > _WORTH_SCORING / unit).nonzero()[0].tolist()
                if token != END and len(guess) < _MAX_LENGTH
            ]
            waiting += sequels
            if not sequels:
                yield guess[1:]

    def _odds(self, logits: Logprobs, guess: list[int], place: int) -> Logprobs:
        """Of each token after a guess."""
        tree, (first, second) = self._tree, guess[-2:]
        known = 0
        if (node := tree.ending.get((first, second))) is not None:
            known = 2
            logits[tree.best[node]] += _SAID_AGAIN
        elif (node := tree.ending.get((second,))) is not None:
            known = 1
        if node is not None:
            logits += np.maximum(tree.logprobs[node], _FLOOR) * _DECODER[known]
        if self._fluency:
            self._fluency.add_to(logits, first, second, _TRIGRAMS[known])
        for token, weight in zip(self._draft[place:], _DRAFTED, strict=False):
            logits[token] += weight
        for token in guess[2:]:
            logits[token] += _WRITTEN
        logits[START] = -np.inf
        return np.exp(logits, out=logits)
