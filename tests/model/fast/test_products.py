import numpy as np
import pytest

from rnnviz.model.batch import Batch
from rnnviz.model.fast.gradient import loss_and_gradient
from rnnviz.model.fast.products import band_height, product, product_for, sum_by_token
from rnnviz.model.fast.scratch import Scratch
from tests.helpers import CELLS, random_weights
from tests.model import reference


def banded():
    scratch = Scratch(float)
    scratch.in_bands = True
    return scratch


@pytest.mark.parametrize("rows", [48, 61])
@pytest.mark.parametrize("order", "CF")
def test_bands_give_the_ordinary_product(rows, order):
    rng, scratch = np.random.default_rng(0), banded()
    left, stack = rng.normal(size=(rows, 200)), rng.normal(size=(2, 200, 300))
    right = np.asarray(stack[0], order=order)
    assert band_height(rows, right.size, scratch) == 12
    out = product(left, right, np.empty((rows, 300), order=order), scratch)
    np.testing.assert_allclose(out, left @ right, atol=1e-12)
    out = product_for(rows, stack, scratch)(left, stack, np.empty((2, rows, 300)))
    np.testing.assert_allclose(out, left @ stack, atol=1e-12)


@pytest.mark.parametrize(("count", "vocab"), [(10, 400), (60, 40), (1500, 400), (3000, 5)])
def test_sums_by_token(count, vocab):
    rng = np.random.default_rng(0)
    ids, values = rng.integers(0, vocab, count), rng.normal(size=(count, 300))
    rows, sums = sum_by_token(ids, values, vocab, banded())
    expected = np.zeros((vocab, 300))
    np.add.at(expected, ids, values)
    assert sorted(rows) == sorted(set(ids))
    np.testing.assert_allclose(sums, expected[rows], atol=1e-11)


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize(("vocab", "hidden", "size"), [(600, 24, 60), (9, 200, 54)])
def test_batches_large_enough_for_every_fast_path_match_the_reference(cell, vocab, hidden, size):
    weights, rng = random_weights(cell, 0, vocab, hidden), np.random.default_rng(1)
    weights.dense *= hidden**-0.5
    x, y = rng.integers(0, vocab, (2, 3, size))
    loss, gradient, _ = loss_and_gradient(weights, Batch(x, y), mean=False, scratch=banded())

    directions = {name: rng.normal(size=array.shape) for name, array in weights.named.items()}
    moved = {name: array + 1e-20j * directions[name] for name, array in weights.named.items()}
    expected = sum(
        reference.loss(cell, moved, x[:, b], y[:, b], [1, 1, 1], np.zeros((1, hidden)))
        for b in range(size)
    )
    slope = sum(np.vdot(part, directions[name]) for name, part in gradient.whole().named.items())
    assert loss == pytest.approx(expected.real, rel=1e-10)
    assert slope == pytest.approx(expected.imag / 1e-20, rel=1e-8)
