import math
import random

import pytest

from tureen.text.ngram import NgramModel


def test_a_bigram_model_gives_the_probabilities_worked_out_by_hand():
    model = NgramModel([["a", "b"], ["b"]], order=2)
    # Predecessors: a 1, b 2, end 1; discounts 0.5 and 1 leave half for 4 equally likely symbols.
    unigram_a = 0.5 / 4 + 0.5 / 4
    assert math.exp(model.logprobs(["a"])[0]) == pytest.approx(0.5 / 2 + 0.5 * unigram_a)


@pytest.mark.parametrize("order", [1, 2, 4])
@pytest.mark.parametrize("size", [0, 3, 400])
def test_every_history_gives_a_distribution(order, size):
    rng = random.Random(size)
    words = [str(number) for number in range(30)]
    weights = [1 / rank**1.5 for rank in range(1, 31)]
    sentences = [rng.choices(words, weights, k=rng.randint(0, 8)) for _ in range(size)]
    model = NgramModel(sentences, order)
    vocabulary = {word for sentence in sentences for word in sentence} | {"unseen"}
    for length in [0, 1, 2, 3, 5] * 4:
        history = rng.choices(words, weights, k=length)
        logprobs = [model.logprobs([*history, word])[-2] for word in vocabulary]
        assert sum(map(math.exp, [*logprobs, model.logprobs(history)[-1]])) == pytest.approx(1)


def test_a_word_seen_in_many_contexts_is_likelier_in_a_new_one():
    model = NgramModel([["San", "Francisco"]] * 9 + [[word, "parcel"] for word in "abc"])
    assert model.mean_logprob(["my", "parcel"]) > model.mean_logprob(["my", "Francisco"])
