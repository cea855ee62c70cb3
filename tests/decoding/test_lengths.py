import numpy as np

from tureen.decoding.lengths import fill_drafts
from tureen.decoding.protocols import Source
from tureen.formats.decoding import Decoding
from tureen.text.subwords import END, UNKNOWN

SOURCE = Source([3, 4, 5, END], np.array([0, 1, *range(10, 30)]))


class Drafter:
    """Layer n of pass p writes column 10 n + p, and is the surer the further right."""

    def __init__(self, length, layers=1):
        self.expected, self.layers, self.shown = length, layers, []

    def length(self, state):
        return self.expected

    def fill(self, state, sentences, dropout):
        self.shown.append([sentence.tolist() for sentence in sentences])
        return [[self.layer(len(s), n) for n in range(self.layers)] for s in sentences]

    def layer(self, length, number):
        logprobs = np.full((length, 22), -99, np.float32)
        logprobs[:, 1 + 10 * number + len(self.shown)] = np.arange(length) - 50
        return logprobs


def test_candidates_have_the_lengths_around_the_predicted_one_which_comes_first():
    def lengths(predicted):
        return [len(d.tokens) for d in fill_drafts(Drafter(predicted), None, SOURCE, 5, Decoding())]

    assert lengths(7) == [6, 4, 5, 7, 8]
    assert lengths(2) == [1, 2, 3]
    assert max(lengths(250)) < 20


def test_mask_predict_hides_ever_fewer_of_the_least_likely_tokens():
    drafter = Drafter(6)

    (draft,) = fill_drafts(drafter, None, SOURCE, 1, Decoding(passes=5))

    assert [shown.count(UNKNOWN) for (shown,) in drafter.shown] == [5, 4, 3, 2, 1]
    assert drafter.shown[1] == [[UNKNOWN] * 4 + [10, END]]
    assert draft.tokens == (6, 5, 4, 3, 2)


def test_candidates_can_be_the_layers_predictions_with_the_last_first():
    drafts = fill_drafts(Drafter(3, layers=2), None, SOURCE, 5, Decoding(drafts_from="layers"))

    assert [draft.tokens for draft in drafts] == [(12, 12), (2, 2)]
