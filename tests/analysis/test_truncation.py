from dataclasses import replace

import numpy as np
import pytest

from rnnviz.analysis import truncation as module
from rnnviz.analysis.truncation import truncation_cost
from rnnviz.model.fast.gradient import loss_and_gradient
from rnnviz.model.intervention import Intervention
from tests.helpers import CELLS, random_weights, small_model
from tests.model import reference


def costs(gradients):
    full = gradients[-1]
    lengths = np.linalg.norm(gradients, axis=1)
    cosines = np.clip(gradients @ full / lengths / lengths[-1], -1, 1)
    return np.linalg.norm(gradients - full, axis=1) / lengths[-1], np.degrees(np.arccos(cosines))


def plain_gradient(model, passage, limit):
    """Of W and U, by complex steps through the plain equations."""
    p, found = model.weights.named, []
    text = passage.input_ids, passage.target_ids, passage.scored, np.zeros((1, p["W"].shape[1]))
    for name in "WU":
        for index in np.ndindex(p[name].shape):
            nudged = p[name].astype(complex)
            nudged[index] += 1e-30j
            loss = reference.loss(model.settings.cell, p | {name: nudged}, *text, limit, p)
            found.append(loss.imag / 1e-30)
    return found


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize(("vector_size", "outputs"), [(0, "every"), (5, "last")])
def test_a_sentence_matches_the_plain_equations(cell, vector_size, outputs):
    model = small_model(0, cell=cell, hidden=2, outputs=outputs, vocab=6)
    model = replace(model, stored=random_weights(cell, 3, 6, 2, not vector_size, vector_size))
    passage = model.passage("the cat the dog")
    error, angle = costs(np.array([plain_gradient(model, passage, k) for k in range(4)]))
    cost = truncation_cost(model, passage)
    np.testing.assert_allclose(cost.error, error, atol=1e-10)
    np.testing.assert_allclose(cost.angle, angle, atol=1e-4)


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("choices", [{}, {"state": "reset"}, {"outputs": "last", "hidden": 40}])
def test_held_out_windows_match_the_gradient_that_training_would_take(cell, choices):
    model = small_model(5, cell=cell, **choices)
    batch, cost = module.held_out_batch(model), truncation_cost(model)
    assert (cost.steps, cost.windows) == batch.inputs.shape
    assert cost.steps == 8 and cost.windows > 1
    wholes = [
        loss_and_gradient(model.weights, batch, mean=True, truncate=limit).gradient.whole()
        for limit in range(8)
    ]
    error, angle = costs(np.array([np.append(g.named["W"], g.named["U"]) for g in wholes]))
    np.testing.assert_allclose(cost.error, error, atol=1e-10)
    np.testing.assert_allclose(cost.angle, angle, atol=1e-4)


def test_errors_far_below_rounding_keep_falling():
    model = small_model(0, init="orthogonal").what_if(Intervention(1e-6))
    cost = truncation_cost(model, model.passage("the cat sat on the mat and the dog ran"))
    np.testing.assert_allclose(np.diff(np.log10(cost.error[:-1])), -6, atol=1)
    assert 0 < cost.angle[-2] < 1e-40
    assert cost.error[-1] == cost.angle[-1] == 0


def test_one_token_an_overflow_and_too_much_work(monkeypatch):
    model = small_model(0, cell="relu", init="identity")
    assert truncation_cost(model, model.passage("cat")).error.tolist() == [0]
    long = model.passage("the cat " * 20)
    assert np.isnan(truncation_cost(model.what_if(Intervention(1e30)), long).error).all()
    whole = truncation_cost(model, long)
    monkeypatch.setattr(module, "_MOST_PRODUCTS", 1)
    assert truncation_cost(model, long).error.tolist() == whole.error[:16].tolist()
