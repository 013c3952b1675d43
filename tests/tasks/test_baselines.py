import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnviz.tasks.baselines import Trigram, baseline_losses
from tests.helpers import small_trainer

S, A, B = 1, 2, 3


def test_a_small_case_worked_on_paper():
    """The text is <s> a b a b <s>, C = 4, and the discount is 3/4.

    Trigrams: (S S a) (S a b) (a b a) (b a b) (a b S), once each.
    Distinct left neighbours: (S a) 1, (a b) 2, (b a) 1, (b S) 1; and for a 2, b 1, S 1.
    P1(a) = (2 - 3/4)/4 + (3/4)(3/4)(1/4) = 29/64, and P1(b) = 13/64.
    P2(a|b) = (1 - 3/4)/2 + (3/4)(2/2) P1(a) = 119/256
    P3(a|a b) = (1 - 3/4)/2 + (3/4)(2/2) P2(a|b) = 485/1024
    P3(b|a b) = (3/4)(3/4) P1(b) = 117/1024
    """
    model = Trigram(np.array([S, A, B, A, B, S]), 4)
    after_a_b = model.distribution(np.array([S, A, B]))
    assert after_a_b[A] == pytest.approx(485 / 1024)
    assert after_a_b[B] == pytest.approx(117 / 1024)
    assert model.distribution(np.array([S, B, B]))[A] == pytest.approx(119 / 256)
    assert model.distribution(np.array([S, 0]))[A] == pytest.approx(29 / 64)
    assert model.loss(np.array([S, A, B, A]), np.array([3])) == pytest.approx(-math.log(485 / 1024))


@given(
    st.lists(st.integers(0, 5), min_size=1, max_size=60), st.lists(st.integers(0, 6), max_size=3)
)
def test_every_distribution_sums_to_one(text, prefix):
    probabilities = Trigram(np.array([S, *text]), 7).distribution(np.array([S, *prefix]))
    assert probabilities.sum() == pytest.approx(1)
    assert probabilities.min() > 0


def test_the_unigram_is_the_held_out_cross_entropy_of_the_frequencies():
    trainer = small_trainer()
    train, valid = trainer.corpus.train[1:].tolist(), trainer.corpus.valid[1:].tolist()
    expected = -np.mean([math.log(train.count(token) / len(train)) for token in valid])
    losses = baseline_losses(trainer.corpus, trainer.settings)
    assert losses["unigram"] == pytest.approx(expected, abs=0.005)
