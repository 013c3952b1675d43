import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnviz.model.arrays import norms
from rnnviz.model.batch import Batch
from rnnviz.model.fast.dropout import Dropout
from rnnviz.model.fast.gradient import loss_and_gradient
from rnnviz.model.heads import SOFTMAX
from tests.helpers import CELLS, random_weights
from tests.model import reference


def random_batch(weights, seed, steps=5, size=2, outputs="every"):
    rng = np.random.default_rng(seed)
    inputs, targets = rng.integers(0, weights.architecture.vocab, (2, steps, size))
    scored = np.ones((steps, size), bool)
    if outputs == "last":
        scored[:-1] = False
    elif outputs == "ragged":
        scored[steps // 2 + 1 :, 0] = False
    start = rng.normal(0, 0.5, weights.architecture.zero_state(size, float).shape)
    return Batch(inputs, targets, None if outputs == "every" else scored, start), scored


def reference_loss(weights, named, batch, scored, truncate=None):
    columns = zip(
        batch.inputs.T, batch.targets.T, scored.T, batch.start.swapaxes(0, 1), strict=True
    )
    cell = weights.architecture.cell.name
    return sum(reference.loss(cell, named, *c, truncate, weights.named) for c in columns)


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize(
    "shape",
    [{}, {"bias": False}, {"vector_size": 2}, {"layers": 2, "vector_size": 3, "tied": True}],
    ids=str,
)
def test_every_entry_of_every_gradient_matches_finite_differences(cell, shape):
    weights = random_weights(cell, vocab=5, hidden=3, **shape)
    batch, _ = random_batch(weights, 1)

    def run():
        dropout = Dropout(np.random.default_rng(5), 0.25, 0.25)
        return loss_and_gradient(weights, batch, mean=True, dropout=dropout)

    gradient = run().gradient.whole()
    for name, array in weights.named.items():
        measured = np.zeros(array.shape)
        for at in np.ndindex(array.shape):
            kept = array[at]
            array[at] = kept + 1e-6
            above = run().loss
            array[at] = kept - 1e-6
            measured[at] = (above - run().loss) / 2e-6
            array[at] = kept
        np.testing.assert_allclose(gradient.named[name], measured, atol=1e-8, err_msg=name)


@given(
    cell=st.sampled_from(CELLS),
    seed=st.integers(0, 999),
    steps=st.integers(1, 6),
    truncate=st.none() | st.integers(0, 6),
    outputs=st.sampled_from(["every", "last", "ragged"]),
    bias=st.booleans(),
    vector_size=st.sampled_from([0, 3]),
)
def test_loss_and_truncated_gradient_match_the_plain_reference(
    cell, seed, steps, truncate, outputs, bias, vector_size
):
    weights = random_weights(cell, seed, bias=bias, vector_size=vector_size)
    batch, scored = random_batch(weights, seed, steps, outputs=outputs)
    loss, gradient, _ = loss_and_gradient(weights, batch, mean=False, truncate=truncate)
    assert loss == pytest.approx(reference_loss(weights, weights.named, batch, scored))

    rng = np.random.default_rng(seed)
    for name, array in weights.named.items():
        # A complex step gives the derivative along a direction with no rounding error.
        direction = rng.normal(size=array.shape)
        moved = weights.named | {name: array + 1e-20j * direction}
        slope = np.imag(reference_loss(weights, moved, batch, scored, truncate)) / 1e-20
        assert np.vdot(gradient.whole().named[name], direction) == pytest.approx(slope, abs=1e-9)


def test_huge_logits_still_give_the_right_loss():
    weights = random_weights("tanh")
    weights.V *= 5000
    batch, _ = random_batch(weights, 0)
    with np.errstate(over="ignore"):
        loss, gradient, _ = loss_and_gradient(weights, batch, mean=False)
        weights.b_o[:] -= 1e6  # softmax ignores a shift
        shifted = loss_and_gradient(weights, batch, mean=False).loss
    assert loss > 1000
    assert shifted == pytest.approx(loss)
    assert np.isfinite(gradient.values.dense).all()


def test_a_confident_prediction_keeps_its_tiny_loss_and_gradient():
    loss, errors = SOFTMAX.loss_and_error(np.array([[80.0, 0.0]]), np.array([0]))
    np.testing.assert_allclose(loss, np.exp(-80))
    np.testing.assert_allclose(errors, [[-np.exp(-80), np.exp(-80)]])


def test_norms_survive_where_squares_underflow():
    np.testing.assert_allclose(norms(np.array([[3e-200, 4e-200], [0, 0]])), [5e-200, 0])
