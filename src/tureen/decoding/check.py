"""Mends a draft wherever the autoregressive model objects to it."""

from collections.abc import Sequence

from tureen.decoding.fusion import Candidate
from tureen.decoding.guesses import Guesser, Hints, place_after
from tureen.decoding.tree import ROOT, Search, Tree
from tureen.text.subwords import END, START


def check(
    tree: Tree, draft: Sequence[int], margin: float, limit: int, hints: Hints
) -> Search[Candidate[int]]:
    """Follow the draft while its token is within `margin` nats of the model's best one.

    Elsewhere take the model's token, and find the place in the draft again. At margin 0 this is
    greedy search, but a pass settles as many tokens as were guessed right.
    """
    if not tree.best:
        yield from tree.grow([(ROOT, draft)])
    draft = [*draft, END]
    guesser: Guesser | None = None
    node, place = ROOT, 0
    tokens = [START]
    while len(tokens) <= limit:
        token, drafted, logprobs = tree.best[node], draft[place], tree.logprobs[node]
        if logprobs.item(token) - logprobs.item(drafted) < margin:
            token = drafted
        if token == END:
            break
        tokens.append(token)
        place = place_after(draft, place, token)
        if (node, token) not in tree.child:
            guesser = guesser or Guesser(tree, draft, hints)
            yield from tree.grow((node, guess) for guess in guesser.branches(tokens, place))
        node = tree.child[node, token]
    return tree.candidate(tokens[1:])
