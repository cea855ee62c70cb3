"""K-best batch MIRA (Cherry and Foster 2012), with Moses's settings."""

from collections.abc import Sequence

import numpy as np

from tureen.combination.pool import Array

# K: a sentence's hypotheses, F: features. BLEU statistics are 4 match counts, 4 n-gram totals
# and the reference's length.
_BACKGROUND = (4.0, 3, 2, 1, 4, 3, 2, 1, 4)
_MAX_STEP = 0.01
_DECAY = 0.999
_EPOCHS = 60


def mira(features: Sequence[Array], statistics: Sequence[Array], start: Array) -> Array:
    """The weights [F] under which the top hypotheses have the best corpus BLEU.

    Each sentence has its features [K, F] and its statistics [K, 9].
    """

    def quality(weights: Array) -> float:
        tops = (b[np.argmax(h @ weights)] for h, b in zip(features, statistics, strict=True))
        return float(_bleu(sum(tops, np.array(_BACKGROUND))))

    rng = np.random.default_rng(0)
    background = np.array(_BACKGROUND)
    weights, total = start.astype(float), np.zeros(len(start))
    best, best_quality = start, quality(start)
    for epoch in range(1, _EPOCHS + 1):
        for index in rng.permutation(len(features)).tolist():
            scores = features[index] @ weights
            joined = background + statistics[index]
            gains = _bleu(joined) * joined[:, 8]
            hope, fear = (scores + gains).argmax(), (scores - gains).argmax()
            if hope != fear:
                step = features[index][hope] - features[index][fear]
                loss = gains[hope] - gains[fear] - scores[hope] + scores[fear]
                if loss > 0 and (norm := step @ step) > 0:
                    weights += min(_MAX_STEP, loss / norm) * step
                background = _DECAY * background + statistics[index][hope]
            total += weights
        average = total / (epoch * len(features))
        if (found := quality(average)) >= best_quality:  # a later average has the wider margin
            best, best_quality = average, found
    return best


def _bleu(statistics: Array) -> Array:
    precision = np.log(statistics[..., :4] / statistics[..., 4:8]).sum(-1) / 4
    return np.exp(precision + np.minimum(0, 1 - statistics[..., 8] / statistics[..., 4]))
