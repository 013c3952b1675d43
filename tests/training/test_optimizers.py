import numpy as np
import pytest

from rnnviz.model.fast.gradient import Gradient
from rnnviz.model.weights import Weights
from rnnviz.training.optimizers import Adam, Boosts, Sgd
from tests.helpers import random_weights

ROWS = np.array([1, 4, 5])


def gradient_for(weights, seed, rows=ROWS):
    rng = np.random.default_rng(seed)
    table, dense = rng.normal(size=weights.table[rows].shape), rng.normal(size=weights.dense.shape)
    return Gradient(rows, Weights(weights.architecture, table, dense))


def test_sgd_decays_the_matrices_but_not_the_biases():
    weights = random_weights("gru", vocab=300, hidden=70)  # more than one chunk
    before, gradient = weights.frozen_copy(), gradient_for(weights, 0)
    whole = gradient.whole()
    Sgd(weights, True).apply(gradient, rate=0.1, scale=0.5, weight_decay=0.3)
    for name, array in weights.named.items():
        kept = 1 if name.startswith("b_") else 0.97
        np.testing.assert_allclose(array, kept * before.named[name] - 0.05 * whole.named[name])


def test_adam_follows_the_plain_formula_and_leaves_unread_rows_alone():
    weights = random_weights("lstm")
    optimizer, expected = Adam(weights, True), weights.frozen_copy()
    w = np.concatenate((expected.dense, expected.table.ravel()))
    m, v = np.zeros_like(w), np.zeros_like(w)
    for count in range(1, 71):
        gradient = gradient_for(weights, count, ROWS[: 1 + count % 3])
        whole = gradient.whole()
        g = 0.5 * np.concatenate((whole.dense, whole.table.ravel()))
        optimizer.apply(gradient, 0.01, 0.5, 0)
        read = g != 0
        m[read] = 0.9 * m[read] + 0.1 * g[read]
        v[read] = 0.999 * v[read] + 0.001 * g[read] ** 2
        w -= read * 0.01 * m / (1 - 0.9**count) / (np.sqrt(v / (1 - 0.999**count)) + 1e-8)
    np.testing.assert_allclose(np.concatenate((weights.dense, weights.table.ravel())), w)
    np.testing.assert_array_equal(weights.table[0], expected.table[0])


def test_adam_with_decay_matches_pytorchs_adamw():
    torch = pytest.importorskip("torch")
    weights = random_weights("tanh", bias=False)
    theirs = [torch.tensor(array, requires_grad=True) for array in (weights.table, weights.dense)]
    peer, optimizer = torch.optim.AdamW(theirs, 0.02, weight_decay=0.4), Adam(weights, True)
    for seed in range(20):
        gradient = gradient_for(weights, seed, np.arange(len(weights.table)))
        theirs[0].grad = torch.tensor(gradient.values.table)
        theirs[1].grad = torch.tensor(gradient.values.dense)
        peer.step()
        optimizer.apply(gradient, 0.02, 1, 0.4)
    np.testing.assert_allclose(weights.table, theirs[0].detach())
    np.testing.assert_allclose(weights.dense, theirs[1].detach())


def test_frozen_vectors_neither_learn_nor_decay():
    weights = random_weights("tanh", vector_size=3)
    before = weights.frozen_copy()
    Adam(weights, False).apply(gradient_for(weights, 0), 0.1, 1, 0.5)
    np.testing.assert_array_equal(weights.table, before.table)
    assert (weights.chains[0].U != before.chains[0].U).all()


def test_weights_and_moments_that_only_shrink_never_turn_denormal():
    weights = Weights.zeros(random_weights("relu").architecture, np.float32)
    optimizer = Adam(weights, True)
    stores = (weights.dense, optimizer.memory[0].dense)
    weights.dense[:], optimizer.memory[0].dense[:] = 1e-20, 1e-20
    for _ in range(500):
        zero = Weights(weights.architecture, weights.table[:0], np.zeros_like(weights.dense))
        optimizer.apply(Gradient(ROWS[:0], zero), 0.1, 1, 1)
        for array in stores:
            assert ((array == 0) | (abs(array) >= np.finfo(np.float32).tiny)).all()


@pytest.mark.parametrize(("kind", "factors"), [(Adam, (3, 7)), (Sgd, (1, 1))])
def test_boosts_scale_adams_steps_alone(kind, factors):
    start, plain, boosted = (random_weights("tanh") for _ in range(3))
    kind(plain, True).apply(gradient_for(plain, 0), 0.1, 1, 0)
    kind(boosted, True).apply(gradient_for(plain, 0), 0.1, 1, 0, Boosts(3, 7))
    for name, values in start.named.items():
        factor = dict(zip(("U", "b_o"), factors, strict=True)).get(name, 1)
        moved = factor * (plain.named[name] - values)
        np.testing.assert_allclose(boosted.named[name] - values, moved, atol=1e-12)
