"""The t × k tables and influence, against complex-step derivatives of the plain equations."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from rnnviz.analysis import gradient_tables
from rnnviz.analysis.influence import input_gradient
from rnnviz.analysis.trace import text_gradient, trace
from rnnviz.model import output
from rnnviz.text.tokens.vocabulary import Vocabulary
from tests.helpers import CELLS, random_weights, small_model
from tests.model import reference

TINY = 1e-30


def slopes(function, at):
    """The gradient of `function` at the array `at`."""
    nudges = 1j * TINY * np.eye(at.size).reshape(-1, *at.shape)
    return np.array([function(at + nudge).imag / TINY for nudge in nudges])


@pytest.fixture(params=[(cell, size) for cell in CELLS for size in (0, 2)], ids=str)
def model(request):
    model, (cell, size) = small_model(0, vocab=6), request.param
    return replace(model, stored=random_weights(cell, 3, 6, 3, vector_size=size))


def last_logits(model, ids, k, name):
    """z at the last step, as a function of the copy of one matrix that step k uses."""

    def logits(matrix):
        p, state = model.weights.named, (np.zeros(3), np.zeros(3))
        for step, token in enumerate(ids):
            used = p | {name: matrix} if step == k else p
            state = reference.step(model.architecture.cell.name, used, token, state)
        return p["V"] @ state[0] + p["b_o"]

    return logits


def test_each_steps_term_of_the_gradient(model):
    passage = model.passage("the cat sat the")
    found = trace(model, passage)
    for name, table in {"U": found.grad_U, "W": found.grad_W}.items():
        for t, k in zip(*np.tril_indices(len(passage)), strict=True):
            z = last_logits(model, passage.input_ids[: t + 1], k, name)

            def loss(matrix, z=z, y=passage.target_ids[t]):
                return np.log(np.exp(z(matrix)).sum()) - z(matrix)[y]

            expected = np.linalg.norm(slopes(loss, model.weights.named[name]))
            assert table[t, k] == pytest.approx(expected, rel=1e-9, abs=1e-14)


def test_influence_is_the_slope_of_the_logit_by_each_input(model):
    ids, p = np.array([1, 2, 3, 4]), model.weights.named
    expected = []
    for k in range(len(ids)):
        # U (x + dx) = U x + U dx, so nudging x is nudging step k's bias by U dx.
        z = last_logits(model, ids, k, "b_s")
        by_bias = slopes(lambda bias, z=z: z(bias)[5], p["b_s"])
        expected.append(np.linalg.norm(by_bias @ p["U"]))
    found = input_gradient(model.read(ids), 3, 5)
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-14)


def test_a_large_vocabulary_is_read_in_pieces(monkeypatch):
    model = small_model(0)
    tokens = (*model.vocabulary.tokens, *map(str, range(20_000)))
    corpus = replace(model.corpus, vocabulary=Vocabulary(tokens))
    model = replace(model, corpus=corpus, stored=random_weights("tanh", 0, len(tokens), 2))
    passage = model.passage("the cat sat " * 40)
    whole = trace(model, passage).grad_W, text_gradient(model, passage).dense
    monkeypatch.setattr(output, "LOGITS_AT_ONCE", 3 * len(tokens))
    tracemalloc.start()
    pieces = trace(model, passage).grad_W, text_gradient(model, passage).dense
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * len(passage) * len(tokens) / 4
    for found, expected in zip(pieces, whole, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(("few", "values"), [(0, 1 << 22), (99, 1)], ids=["distance", "pieces"])
def test_a_long_texts_tables_are_those_of_a_short_one(few, values, monkeypatch):
    model = small_model(5, cell="lstm", layers=2).with_layer(0)
    passage = model.passage("the dog ran to the park, and the cat sat on the mat")
    expected = vars(trace(model, passage))
    monkeypatch.setattr(gradient_tables, "_FEW_LOSSES", few)
    monkeypatch.setattr(gradient_tables, "_VALUES_AT_ONCE", values)
    for name in ("grad_state", "grad_cell", "grad_W", "grad_U"):
        np.testing.assert_allclose(getattr(trace(model, passage), name), expected[name], 1e-10)
