import random

import pytest
import sacrebleu

from tureen.metrics.pairwise import pairwise_chrf


def test_scores_equal_sacrebleus_sentence_chrf():
    rng = random.Random(0)
    for longest in [0, 2, 8, 60] * 8:
        texts = ["".join(rng.choices("aab ß您😀", k=rng.randint(0, longest))) for _ in range(4)]
        expected = [sacrebleu.sentence_chrf(h, [r]).score / 100 for h in texts for r in texts]
        assert pairwise_chrf(texts).ravel() == pytest.approx(expected)
