from collections import Counter

import numpy as np
import pytest

from rnnviz.analysis.prediction import generate, predict, suggest
from rnnviz.analysis.step import cell_values
from rnnviz.analysis.trace import trace
from rnnviz.errors import RnnvizError
from tests.helpers import small_model


@pytest.fixture(scope="module")
def model():
    return small_model(40, vocab=10)


def test_a_prediction_is_the_traces_next_step(model):
    traced = trace(model, model.passage("the dog sat"))
    prediction = predict(model, "the dog", top=100)
    assert prediction.probabilities[traced.target_ids[2]] == pytest.approx(np.exp(-traced.loss[2]))
    offered = sum(c.probability for c in prediction.predictions)
    assert offered + prediction.unknown_probability == pytest.approx(1)


def test_a_last_word_is_half_typed_only_if_it_could_become_a_known_one(model):
    assert suggest(model, "the do", 5).partial == "do"
    assert suggest(model, "the do ", 5).prediction.unknown == ("do",)
    assert suggest(model, "the zz", 5).prediction.unknown == ("zz",)


def test_sampling_follows_the_tempered_probabilities_without_unk(model):
    rng = np.random.default_rng(0)
    counts = Counter(generate(model, "the", 1, rng, 0.5)[0] for _ in range(1500))
    expected = predict(model, "the").probabilities[1:] ** 2
    seen = [counts[token] / 1500 for token in model.vocabulary.tokens[1:]]
    np.testing.assert_allclose(seen, expected / expected.sum(), atol=0.04)


def test_the_equations_numbers_give_the_state(model):
    passage = model.passage("the dog sat")
    v = cell_values(model.read(passage.input_ids).chains[0], 2, units=slice(3, 4))
    assert np.tanh(v["Ux"] + v["Ws"] + v["b"]) == pytest.approx(v["s"])


@pytest.mark.parametrize(("text", "words"), [(" ", "no tokens"), ("a " * 1300, "too long")])
def test_texts_that_cannot_be_inspected(model, text, words):
    with pytest.raises(RnnvizError, match=words):
        model.passage(text)
