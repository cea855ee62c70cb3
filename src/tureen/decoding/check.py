"""Mends a draft wherever the autoregressive model objects to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from tureen.decoding.fusion import Candidate
from tureen.decoding.tree import ROOT, Search, Tree
from tureen.text.subwords import END, START

_LOOKAHEAD = 4  # drafted tokens that may be skipped to meet the model's choice
_WINDOW = 8  # tokens that are guessed after a mend; a pass costs about as much as 20 of them
_SIDE_WINDOW = 3  # the same, for the less likely way to go on


def check(tree: Tree, draft: Sequence[int], margin: float, limit: int) -> Search[Candidate[int]]:
    """Follow the draft while its token is within `margin` nats of the model's best one.

    Elsewhere take the model's token, and find the place in the draft again. At margin 0 this is
    greedy search, but a pass settles as many tokens as were guessed right.
    """
    if not tree.best:
        yield from tree.grow([(ROOT, draft)])
    guide = _Guide(tree, [*draft, END], margin)
    node, place = ROOT, 0
    tokens = [START]
    while len(tokens) <= limit:
        token, after = guide.step(node, place)
        if token == END:
            break
        tokens.append(token)
        if (node, token) not in tree.child:
            guesses = [guide.guess(tokens, after, _WINDOW)]
            if after == place:  # a token that the draft lacks: is it an extra one, or a better one?
                guesses = [guesses[0][: _SIDE_WINDOW + 1], guide.guess(tokens, place + 1, _WINDOW)]
            yield from tree.grow((node, guess) for guess in guesses)
        node, place = tree.child[node, token], after
    return tree.candidate(tokens[1:])


@dataclass(frozen=True)
class _Guide:
    tree: Tree
    draft: list[int]  # with its END
    margin: float

    def step(self, node: int, place: int) -> tuple[int, int]:
        """The token to write after a node, and the next place in the draft."""
        token, drafted = self.tree.best[node], self.draft[place]
        if token != drafted:
            logprobs = self.tree.logprobs[node]
            if logprobs.item(token) - logprobs.item(drafted) < self.margin:
                token = drafted
        ahead = self.draft[place : place + _LOOKAHEAD]
        return token, place + ahead.index(token) + 1 if token in ahead else place

    def guess(self, tokens: list[int], place: int, count: int) -> list[int]:
        """The last of `tokens`, and up to `count` that may follow it.

        The model will mostly say after two tokens what it said after them before, in whichever
        candidate. So later objections are mended in the same pass as this one.
        """
        guess = tokens[-2:]
        while len(guess) < count + 2:
            place = min(place, len(self.draft) - 1)
            node = self.tree.ending.get((guess[-2], guess[-1]))
            token, after = (self.draft[place], place) if node is None else self.step(node, place)
            place = max(after, place + 1)  # a new token most often replaces the drafted one
            if token == END:
                break
            guess.append(token)
        return guess[1:]
