"""`combine` and `tune`: one better output from several systems' outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from tureen.combination import rerank, soups
from tureen.combination.inputs import Inputs, Systems
from tureen.combination.methods import DEFAULT_METRICS, Combined, combine_line
from tureen.combination.pool import Pool
from tureen.combination.rerank import Scorer
from tureen.combination.splice import untuned_splicer
from tureen.combination.tuner import Progress, Tuner
from tureen.combination.votes import weights_by_agreement
from tureen.combination.weights import METHODS, Weights
from tureen.errors import InputError
from tureen.metrics.scores import METRICS

MAX_TUNING_LINES = 5000  # of a longer set, an even sample is used

_SAMPLE_LINES = 300  # from which untuned weights are estimated
_BATCH_LINES = 256  # pooled, and shown to a scorer, at a time
_MIN_LINES_TO_CHOOSE = 30


def combine(
    systems: Systems,
    *,
    sources: Sequence[str] | None = None,
    method: str | None = None,
    metric: str | None = None,
    weights: Weights | str | Path | None = None,
    scorers: Mapping[str, Scorer] | None = None,
    token_scorer: soups.TokenScorer | None = None,
    progress: Progress | None = None,
) -> list[Combined]:
    """Combine line-aligned outputs, given by system name or as a list.

    `method` defaults to the one in `weights`, or else to "splice". `metric` is the one that
    "mbr" maximises and that picks a confusion network's backbone. `scorers` are features for
    "rerank": each maps a list of sources and a list of hypotheses to a number for each pair.
    `token_scorer` is the model that judges "soups": it maps the same to a `Candidate` for each.
    """
    inputs = Inputs(systems, sources)
    if isinstance(weights, str | Path):
        weights = Weights.load(weights)
    method = method or (weights.method if weights else "splice")
    # Scorers may come along with weights for which `tune` tried them and chose another method.
    _check_settings(method, metric, has_scorers=bool(scorers) and weights is None)
    if token_scorer and method != "soups":
        raise InputError(f"a token scorer is for soups, not for {method}")
    weights = _completed(weights, inputs, method, metric)
    scorers = _needed_scorers(weights, inputs, scorers or {})

    results: list[Combined] = []
    for start in range(0, len(inputs), _BATCH_LINES):
        pools = [inputs.pool(i) for i in range(start, min(start + _BATCH_LINES, len(inputs)))]
        given = rerank.given_features(pools, inputs.names, scorers) if method == "rerank" else None
        for index, pool in enumerate(pools):
            results.append(combine_line(pool, weights, given[index] if given else {}, token_scorer))
        if progress:
            progress(len(results), len(inputs))
    return results


def tune(
    systems: Systems,
    references: Sequence[str],
    *,
    sources: Sequence[str] | None = None,
    language: str | None = None,
    method: str | None = None,
    metric: str | None = None,
    scorers: Mapping[str, Scorer] | None = None,
    progress: Progress | None = None,
) -> Weights:
    """Learn the weights with which `combine` comes closest to the references.

    Without a `method`, it is "splice" unless cross-validation finds "rerank" significantly better.
    """
    inputs = Inputs(systems, sources)
    inputs.check_texts("the references", references)
    _check_settings(method or "splice", metric, has_scorers=bool(scorers and method))
    indices = [index for index in inputs.sample(MAX_TUNING_LINES) if references[index].strip()]
    if not indices:
        raise InputError("there are no references to tune on")
    tuner = Tuner(inputs, indices, references, scorers or {})
    held_out: dict[str, float] = {}
    if method is None and len(indices) >= _MIN_LINES_TO_CHOOSE:
        method, held_out = tuner.choose_method(language, progress)
    weights = tuner.fit(method or "splice", range(len(indices)))
    reads_source = weights.method == "splice" or (weights.method == "rerank" and bool(scorers))
    return replace(
        weights,
        metric=metric,
        language=language,
        needs_source=reads_source and sources is not None,
        held_out=held_out,
    )


def _check_settings(method: str, metric: str | None, *, has_scorers: bool) -> None:
    if method not in METHODS:
        raise InputError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    if metric not in (None, *METRICS):
        raise InputError(f"unknown metric {metric!r}; choose from {', '.join(METRICS)}")
    if metric and method not in DEFAULT_METRICS:
        raise InputError(f"a metric is for {', '.join(DEFAULT_METRICS)}, not for {method}")
    if has_scorers and method != "rerank":
        raise InputError(f"scorers and language models are for rerank, not for {method}")


def _completed(weights: Weights | None, inputs: Inputs, method: str, metric: str | None) -> Weights:
    """The weights, with whatever was not tuned estimated from the outputs themselves."""

    @cache
    def sample() -> list[Pool]:
        return [inputs.pool(index) for index in inputs.sample(_SAMPLE_LINES)]

    if weights is None:
        found = weights_by_agreement(sample(), len(inputs.names)).tolist()
        weights = Weights(method=method, systems=dict(zip(inputs.names, found, strict=True)))
    inputs.order_like(weights.systems)
    if method == "splice" and weights.splicer is None:
        by_system = np.array(list(weights.systems.values()))
        weights = replace(weights, splicer=untuned_splicer(sample(), by_system))
    return replace(weights, method=method, metric=metric or weights.metric)


def _needed_scorers(
    weights: Weights, inputs: Inputs, scorers: Mapping[str, Scorer]
) -> Mapping[str, Scorer]:
    """The scorers that the weights use. Refuses to go on without anything they were tuned with."""
    is_tuned = {"splice": weights.splicer, "rerank": weights.features}.get(weights.method)
    if not is_tuned:
        return scorers
    if weights.needs_source and inputs.sources is None:
        raise InputError("the weights were tuned with the source text, so give it here too")
    listed = rerank.names_after(rerank.LIST_PREFIX, weights.features or ())
    if listed and (missing := sorted(listed - inputs.feature_names())):
        raise InputError(
            f"the weights were tuned on n-best lists with the scores {', '.join(missing)}, "
            "which these outputs lack"
        )
    needed = rerank.names_after(rerank.SCORER_PREFIX, weights.features or ())
    if missing := sorted(needed - scorers.keys()):
        raise InputError(
            f"the weights were tuned with the scorer {', '.join(missing)}, so give it here too"
        )
    return {name: scorer for name, scorer in scorers.items() if name in needed}
