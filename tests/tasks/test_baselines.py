import math
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnviz.progress import no_progress
from rnnviz.tasks.baselines import Trigram, baseline_losses, naive_bayes_accuracy
from rnnviz.tasks.classify import Classify
from rnnviz.text.corpus import TextOptions
from rnnviz.text.sources import PastedText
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


def labelled(classes, examples, words, vocab):
    """Each class prefers a few words, and the classes differ in size."""
    rng, rows = np.random.default_rng(0), ["text,label"]
    for label in (rng.random(examples) ** 1.5 * classes).astype(int):
        text = (label * words // classes + rng.geometric(3 / words, rng.integers(3, 9))) % words
        rows.append(f"{' '.join(f'w{word}' for word in text)},c{label}")
    options = TextOptions("whitespace", vocab, task="classify")
    return Classify.read(PastedText("\n".join(rows)), options, no_progress, ())


def test_naive_bayes_agrees_with_counting_by_hand():
    corpus = labelled(classes=6, examples=900, words=200, vocab=170)
    train, valid = (
        [([t for t in part.texts[i] if t > S], part.answers[i][0]) for i in range(len(part))]
        for part in corpus.examples
    )
    sizes = Counter(label for _, label in train)
    counts = {c: Counter(t for text, label in train if label == c for t in text) for c in sizes}

    def guess(text):
        def joint(c):
            return sizes[c] * math.prod(
                (counts[c][t] + 1) / (counts[c].total() + 170) for t in text
            )

        return max(sizes, key=joint)

    expected = np.mean([guess(text) == label for text, label in valid])
    assert 0.3 < expected < 0.9 and naive_bayes_accuracy(corpus) == expected


def test_naive_bayes_keeps_no_table_of_tokens_by_classes():
    corpus = labelled(classes=1000, examples=3000, words=4000, vocab=4000)
    tracemalloc.start()
    naive_bayes_accuracy(corpus)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(corpus.vocabulary) * len(corpus.outputs)  # an eighth of such a table
