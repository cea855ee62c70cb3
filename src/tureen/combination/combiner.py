"""`combine` and `tune`: one better output from several systems' outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tureen.combination import mbr, rerank, soups
from tureen.combination.inputs import Inputs, Systems
from tureen.combination.methods import DEFAULT_METRICS, Combined, combine_line
from tureen.combination.rerank import Scorer
from tureen.combination.splice import untuned_splicer
from tureen.combination.tuner import Progress, Tuner
from tureen.combination.votes import weights_by_agreement
from tureen.combination.weights import METHODS, Weights
from tureen.errors import InputError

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
    "rerank", and `token_scorer` is the model that judges "soups".
    """
    inputs = Inputs(systems, sources)
    if isinstance(weights, str | Path):
        weights = Weights.load(weights)
    method = method or (weights.method if weights else "splice")
    _check_settings(method, metric)
    if weights is None:
        sample = [inputs.pool(index) for index in inputs.sample(_SAMPLE_LINES)]
        found = weights_by_agreement(sample, len(inputs.names)).tolist()
        weights = Weights(method=method, systems=dict(zip(inputs.names, found, strict=True)))
    inputs.order_like(weights.systems)
    weights = replace(weights, method=method, metric=metric or weights.metric)
    scorers = _needed_scorers(weights, inputs, scorers or {})
    if method == "splice" and weights.splicer is None:
        sample = [inputs.pool(index) for index in inputs.sample(_SAMPLE_LINES)]
        votes = np.array(list(weights.systems.values()))
        weights = replace(weights, splicer=untuned_splicer(sample, votes))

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
    inputs.check_lines("the references", references)
    _check_settings(method or "splice", metric)
    indices = [index for index in inputs.sample(MAX_TUNING_LINES) if references[index].strip()]
    if not indices:
        raise InputError("there are no references to tune on")
    tuner = Tuner(
        inputs, indices, references, (scorers or {}) if method in (None, "rerank") else {}
    )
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


def _check_settings(method: str, metric: str | None) -> None:
    if method not in METHODS:
        raise InputError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    if metric not in (None, *mbr.METRICS):
        raise InputError(f"unknown metric {metric!r}; choose from {', '.join(mbr.METRICS)}")
    if metric and method not in DEFAULT_METRICS:
        raise InputError(f"a metric is for {', '.join(DEFAULT_METRICS)}, not for {method}")


def _needed_scorers(
    weights: Weights, inputs: Inputs, scorers: Mapping[str, Scorer]
) -> Mapping[str, Scorer]:
    """The scorers that the weights use. Refuses to go on without anything they were tuned with."""
    is_tuned = {"splice": weights.splicer, "rerank": weights.features}.get(weights.method)
    if not is_tuned:
        return scorers
    if weights.needs_source and inputs.sources is None:
        raise InputError("the weights were tuned with the source text, so give it here too")
    needed = [
        feature.removeprefix(rerank.SCORER_PREFIX)
        for feature in weights.features or ()
        if feature.startswith(rerank.SCORER_PREFIX)
    ]
    if missing := [name for name in needed if name not in scorers]:
        raise InputError(f"the weights were tuned with {', '.join(missing)}, so give it here too")
    return {name: scorers[name] for name in needed}
