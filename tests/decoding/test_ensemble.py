import numpy as np

from tureen.decoding.ensemble import Ensemble


class Fixed:
    def __init__(self, *probabilities):
        self.logprobs = np.log(np.array([probabilities], np.float32))

    def encode(self, sources):
        return [self for _ in sources]

    def score(self, stack, states, passes):
        assert all(state is self for state in states)
        return [self.logprobs for _ in states]


def test_decoders_probabilities_are_averaged_and_only_the_first_rescorer_runs():
    ensemble = Ensemble([Fixed(0.5, 0.4, 0.1), Fixed(0.1, 0.4, 0.5)])
    states = ensemble.encode(["one", "two"])

    decoded, rescored = (ensemble.score(s, states, [None, None]) for s in ("decoder", "rescorer"))

    assert np.allclose(np.exp(decoded), [[[0.3, 0.4, 0.3]]] * 2)
    assert np.allclose(np.exp(rescored), [[[0.5, 0.4, 0.1]]] * 2)
