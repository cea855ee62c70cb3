"""Fits a method to references, and cross-validates to choose between methods."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product

from tureen.combination import rerank
from tureen.combination.inputs import Inputs
from tureen.combination.methods import combine_line
from tureen.combination.predictor import Evidence
from tureen.combination.rerank import Scorer
from tureen.combination.splice import tuned_splicer
from tureen.combination.votes import weights_by_references
from tureen.combination.weights import Weights
from tureen.metrics.scores import bleu, score

_FOLDS = 3
_SIGNIFICANCE = 0.05

Progress = Callable[[int, int], object]  # called with the steps done, and the steps in all


class Tuner:
    """The tuning lines, pooled once, so that any part of them can be fitted."""

    def __init__(
        self,
        inputs: Inputs,
        indices: list[int],
        references: Sequence[str],
        scorers: Mapping[str, Scorer],
    ) -> None:
        self.names = inputs.names
        self.pools = [inputs.pool(index) for index in indices]
        self.references = [references[index] for index in indices]
        self.firsts = [[found[0].text for found in inputs.lists(index)] for index in indices]
        self.evidence = [Evidence(pool) for pool in self.pools]
        self.given = rerank.given_features(self.pools, self.names, scorers)

    def fit(self, method: str, part: Iterable[int]) -> Weights:
        part = list(part)
        pools, references = [self.pools[i] for i in part], [self.references[i] for i in part]
        votes = weights_by_references(pools, references)
        weights = Weights(method=method, systems=dict(zip(self.names, votes.tolist(), strict=True)))
        if method == "splice":
            lines = [self.evidence[i] for i in part]
            return replace(weights, splicer=tuned_splicer(lines, references, votes))
        if method == "rerank":
            features = [self.given[i] | rerank.pool_features(self.pools[i], votes) for i in part]
            return replace(weights, features=rerank.tune_weights(pools, features, references))
        return weights

    def choose_method(
        self, language: str | None, progress: Progress | None
    ) -> tuple[str, dict[str, float]]:
        """The method, and the BLEU of lines combined by weights that were fitted without them."""
        size = len(self.pools)
        outputs = {"splice": [""] * size, "rerank": [""] * size}
        rounds = list(product(outputs, range(_FOLDS)))
        for done, (method, fold) in enumerate(rounds, 1):
            weights = self.fit(method, (i for i in range(size) if i % _FOLDS != fold))
            for i in range(fold, size, _FOLDS):
                outputs[method][i] = combine_line(self.pools[i], weights, self.given[i]).text
            if progress:
                progress(done, len(rounds) + 1)  # the fit to all lines is still to come
        results = score([*outputs.values()], [self.references], metrics=["bleu"], language=language)
        spliced, reranked = (result["bleu"] for result in results)
        singles = zip(*self.firsts, strict=True)
        held_out = {
            "best system": max(bleu(one, self.references, language=language) for one in singles),
            "splice": spliced.value,
            "rerank": reranked.value,
        }
        is_better = reranked.value > spliced.value and (reranked.p_value or 1) < _SIGNIFICANCE
        return "rerank" if is_better else "splice", held_out
