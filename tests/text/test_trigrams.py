from random import Random

import numpy as np
import pytest

from tureen.decoding.fluency import Fluency
from tureen.text.ngram import NgramModel
from tureen.text.subwords import END, START
from tureen.text.trigrams import STEPS_PER_NAT, Trigrams
from tureen.training.trigrams import learn_trigrams

PIECES = [*range(3, 9), 65_000]


def random_sentences(random):
    return [random.choices(PIECES[:-2] + PIECES[-1:], k=random.randrange(6)) for _ in range(40)]


@pytest.mark.parametrize("seed", range(10))
def test_a_score_is_what_two_pieces_add_under_kneser_ney(trigrams_of, seed):
    random = Random(seed)
    sentences = random_sentences(random)
    model = NgramModel([(START, START, *sentence, END) for sentence in sentences], order=3)

    trigrams = trigrams_of(sentences)

    for _ in range(100):
        pieces = *random.choices([START, *PIECES], k=2), random.choice([END, *PIECES])
        expected = model.last_logprob(pieces) - model.last_logprob(pieces[2:])
        assert trigrams.score(*pieces) == pytest.approx(expected, abs=1 / STEPS_PER_NAT)


@pytest.mark.parametrize("seed", range(10))
def test_a_shortlists_scores_at_once_differ_as_each_alone_does(trigrams_of, seed):
    random = Random(seed)
    shortlist = np.array([START, END, *sorted(random.sample(PIECES, 4))])
    fluency = Fluency(trigrams_of(random_sentences(random)), shortlist)
    history, logits = tuple(random.choices(range(2, 6), k=2)), np.zeros(6, np.float32)

    fluency.add_to(logits, *history, weight=1)

    alone = np.array([fluency.of_last((*history, token)) for token in range(END, 6)])
    assert logits[END:] - logits[END] == pytest.approx(alone - alone[0])


def test_a_teams_phrases_join_the_earlier_ones():
    earlier = learn_trigrams([[3, 4, 5], [6, 7], [8, 9]] * 3, "de", {})

    before = Trigrams(earlier, "de")
    after = Trigrams(learn_trigrams([[3, 4, 9], [10, 11], [7, 6]] * 3, "de", earlier), "de")

    assert before.score(3, 4, 9) < 0 < after.score(3, 4, 9)
    assert after.score(3, 4, 5) >= before.score(3, 4, 5) > 0


def test_no_sentences_give_no_scores(trigrams_of):
    assert trigrams_of([]).score(3, 4, 5) == 0
