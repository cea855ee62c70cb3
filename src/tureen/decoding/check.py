"""Mends a draft wherever the autoregressive model objects to it."""

from collections.abc import Sequence

from tureen.decoding.fusion import Candidate
from tureen.decoding.tree import ROOT, Search, Tree
from tureen.text.subwords import END

_LOOKAHEAD = 4  # drafted tokens that may be skipped to meet the model's choice
_WINDOW = 10


def check(tree: Tree, draft: Sequence[int], margin: float, limit: int) -> Search[Candidate[int]]:
    """Follow the draft while its token is within `margin` nats of the model's best one.

    Elsewhere take the model's token, and find the place in the draft again. At margin 0 this is
    greedy search, but a pass settles as many tokens as the draft has right.
    """
    draft = [*draft, END]
    yield from tree.grow([(ROOT, draft[:-1])] if not tree.best else [])
    node, place = ROOT, 0
    tokens: list[int] = []
    while len(tokens) < limit:
        token, drafted, logprobs = tree.best[node], draft[place], tree.logprobs[node]
        if token != drafted and logprobs.item(token) - logprobs.item(drafted) < margin:
            token = drafted
        if token == END:
            break
        ahead = draft[place : place + _LOOKAHEAD]
        if met := token in ahead:
            place += ahead.index(token) + 1
        if (node, token) not in tree.child:
            rests = [draft[place:-1]] if met else [draft[place + 1 : -1], draft[place:-1][:4]]
            yield from tree.grow((node, [token, *rest[:_WINDOW]]) for rest in rests)
        tokens.append(token)
        node = tree.child[node, token]
    return tree.candidate(tokens)
