"""The tuned form equals the plain one, which is what the views show."""

import numpy as np
import pytest

from rnnviz.model.arrays import as_rows
from rnnviz.model.bptt import backpropagate
from rnnviz.model.fast import delta, kernel
from rnnviz.model.fast import network as fast
from rnnviz.model.fast.gradient import loss_and_gradient
from rnnviz.model.network import read
from rnnviz.model.output import read_out
from rnnviz.model.weights import Weights
from tests.helpers import CELLS, EVERY_CELL, random_weights
from tests.model.own_cells import OWN_CELLS, load
from tests.model.test_gradients import random_batch

SHAPES = [{}, {"bias": False}, {"vector_size": 3}, {"layers": 2}]
SHAPES += [{"layers": 3, "vector_size": 4, "tied": True}]


def assert_equal_to_plain(weights, truncate, outputs):
    batch, scored = random_batch(weights, 1, steps=6, size=3, outputs=outputs)
    record = read(weights, batch)
    gradient = Weights.zeros(weights.architecture, float)
    output = read_out(
        weights, as_rows(record.features), batch.targets.ravel(), scored.ravel(), gradient
    )
    backpropagate(record, output.gradient.reshape(record.features.shape), gradient, truncate)
    tuned = loss_and_gradient(weights, batch, mean=False, truncate=truncate)
    assert tuned.loss == pytest.approx(output.loss.sum(), rel=1e-12)
    np.testing.assert_allclose(tuned.final_state, record.final_state(), atol=1e-12)
    for name, values in tuned.gradient.whole().named.items():
        np.testing.assert_allclose(values, gradient.named[name], atol=1e-11, err_msg=name)


@pytest.mark.parametrize("cell", [*EVERY_CELL, *OWN_CELLS])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_the_tuned_form_equals_the_plain_one(cell, shape):
    weights = random_weights(load(cell), **shape)
    for truncate, outputs in [(None, "every"), (None, "last"), (0, "every"), (2, "ragged")]:
        assert_equal_to_plain(weights, truncate, outputs)


@pytest.mark.parametrize("cell", CELLS)
def test_a_tuned_form_is_optional(cell, monkeypatch):
    monkeypatch.setattr(fast, "KERNELS", {})
    for truncate in (None, 2):
        assert_equal_to_plain(random_weights(cell), truncate, "every")


@pytest.mark.parametrize("cell", ["lru", "delta"])
@pytest.mark.parametrize("steps", [1, 2, 4])
def test_taking_a_window_in_several_runs_changes_nothing(cell, steps, monkeypatch):
    monkeypatch.setattr(delta, "_CHUNK", steps)
    monkeypatch.setattr(kernel, "_CACHED_VALUES", steps * 3 * 4)
    assert_equal_to_plain(random_weights(cell, layers=2), None, "ragged")
