"""The one-screen RNN that a reader starts from gives the product's own numbers."""

import ast
from pathlib import Path

import numpy as np
import pytest

from rnnviz.model import textbook
from rnnviz.model.batch import Batch
from rnnviz.model.bptt import add_gradient, each_loss
from rnnviz.model.fast.gradient import loss_and_gradient
from rnnviz.model.network import read
from rnnviz.model.output import prediction, read_out
from rnnviz.model.weights import Weights
from rnnviz.training.optimizers import Sgd
from tests.helpers import random_weights

X = [1, 4, 2, 4, 6, 0]
Y = [4, 2, 4, 6, 0, 3]
BATCH = Batch(np.array(X)[:, None], np.array(Y)[:, None])


@pytest.fixture
def weights():
    return random_weights("tanh", bias=False)


def matrices(weights):
    return [weights.named[name].copy() for name in "UWV"]


def test_it_fits_a_screen_and_needs_only_numpy():
    source = Path(textbook.__file__).read_text(encoding="utf-8")
    imports = [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Import | ast.ImportFrom)]
    assert [ast.unparse(node) for node in imports] == ["import numpy as np"]
    assert len(source.splitlines()) <= 90


def test_the_forward_pass(weights):
    s, o = textbook.forward(*matrices(weights), X)
    features = read(weights, BATCH).features[:, 0]
    np.testing.assert_allclose(s[:-1], features, atol=1e-14)
    np.testing.assert_allclose(o, prediction(weights, features), atol=1e-14)


@pytest.mark.parametrize("t", range(len(X)))
def test_the_chain_rule_for_one_loss(weights, t):
    record = read(weights, BATCH)
    at_features = read_out(weights, record.features[:, 0], np.array(Y)).gradient
    gradients = each_loss(record, np.array([t]), at_features[t : t + 1])
    expected = add_gradient(record, gradients, Weights.zeros(weights.architecture, float))
    found = textbook.chain_rule(*matrices(weights), X, Y, t)
    np.testing.assert_allclose(found, expected.named["W"], atol=1e-13)
    assert found.any() == (t > 0)


def test_the_sweep_and_the_update(weights):
    ours = matrices(weights)
    loss, gradient, _ = loss_and_gradient(weights, BATCH, mean=False)
    assert textbook.loss(*ours, X, Y) == pytest.approx(loss, rel=1e-13)
    for found, expected in zip(textbook.bptt(*ours, X, Y), matrices(gradient.whole()), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-13)

    textbook.sgd_step(*ours, X, Y, rate=0.1)
    Sgd(weights, train_table=True).apply(gradient, 0.1, scale=1, weight_decay=0)
    for found, expected in zip(ours, matrices(weights), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-13)
