"""Cells whose memory is linear: the scan, what is kept, and where an answer came from."""

from dataclasses import replace

import numpy as np
import pytest

from rnnviz.analysis.keeping import fixed_factors, kept_shares
from rnnviz.analysis.lookup import sources, table_step
from rnnviz.analysis.parallel_scan import parallel_scan, piece_of
from rnnviz.model.batch import Batch
from rnnviz.model.cells import registry
from rnnviz.model.cells.linear import has_fixed_factor, linear_part, table_form
from rnnviz.model.cells.mingru import MinGru
from rnnviz.model.intervention import Clamp, Intervention
from rnnviz.model.network import read
from rnnviz.model.weights import Weights
from tests.helpers import CELLS, CELLS_WITHOUT_W, random_weights, small_model

TEXT = "The cat sat on the mat. The dog ran to the park, and the cat ran home. A bird sang."


def chain_of(model):
    return model.record_of(model.passage(TEXT)).chains[model.chain]


def test_the_form_follows_from_the_equations():
    cells = {name: registry.CELLS[name] for name in (*CELLS, *CELLS_WITHOUT_W)}
    parts = {name: linear_part(cell) for name, cell in cells.items() if linear_part(cell)}
    assert parts == {"mingru": "s", "mingru-signed": "s", "lru": "h", "delta": "S"}
    assert [name for name, cell in cells.items() if has_fixed_factor(cell)] == ["lru"]
    assert [name for name, cell in cells.items() if table_form(cell)] == ["delta"]


@pytest.mark.parametrize(
    ("equation", "part"),
    [
        ("s = -s_before / (1 + z) + a_n", "s"),
        ("s = tanh(z * s_before + a_n)", None),
        ("s = z * s_before * s_before + a_n", None),
        ("s = a_n / s_before", None),
        ("s = z * a_n", None),
    ],
)
def test_only_a_linear_equation_allows_a_scan(equation, part):
    kind = type("Own", (MinGru,), {"equations": ("z = sigmoid(a_z)", equation)})
    assert linear_part(kind()) == part


@pytest.mark.parametrize("clamps", [(), (Clamp(1, 5, 0.3),)])
@pytest.mark.parametrize("cell", CELLS_WITHOUT_W)
def test_the_scan_finds_the_states_of_the_loop(cell, clamps):
    model = small_model(3, cell=cell, layers=2).what_if(Intervention(clamps=clamps))
    chain = chain_of(model)
    for t, unit in ((0, 1), (17, 5)):
        scan = parallel_scan(chain, piece_of(chain, t), unit)
        assert 2**scan.rounds == len(scan.steps) >= 8
        assert t in scan.steps
        assert np.abs(scan.loop).max() > 1e-3
        np.testing.assert_allclose(scan.b[-1], scan.loop, atol=1e-12)
        A, b, _ = scan.as_numbers()
        if not clamps:  # a pair that is half held is no complex number
            assert (A is None) == (cell == "delta")
        if A is not None:  # the sum that the view writes out
            np.testing.assert_allclose(b[1, 3], A[0, 3] * b[0, 2] + b[0, 3])


def test_a_backward_chain_is_scanned_from_the_right():
    weights = random_weights("mingru", answers=3, bidirectional=True)
    ids = np.arange(6)[:, None]
    chain = read(weights, Batch(ids, 0 * ids)).chains[1]
    scan = parallel_scan(chain, piece_of(chain, 2), 0)
    np.testing.assert_allclose(scan.b[-1, ::-1, 0], chain.s[:, 0, 0])


def test_an_answer_is_the_sum_of_what_each_step_wrote():
    chain = chain_of(small_model(5, cell="delta"))
    T = len(chain.a)
    found = sources(chain, range(T))
    q, k, beta, s = (chain.signals[name][:, 0] for name in ("q", "k", "beta", "s"))
    v = np.split(chain.a[:, 0], 4, axis=1)[2]
    pieces = np.zeros((T, 8, 8))  # what is left of each step's writing
    for t in range(1, T):
        pieces -= (beta[t] * (pieces @ k[t - 1]))[..., None] * k[t - 1]
        pieces[t] = np.outer(beta[t] * v[t], k[t - 1])
        terms = pieces @ q[t]
        np.testing.assert_allclose(terms.sum(axis=0), s[t], atol=1e-12)
        np.testing.assert_allclose(found.shares[t], terms @ s[t] / (s[t] @ s[t]), atol=1e-9)
        np.testing.assert_allclose(table_step(chain, t).answer, s[t], atol=1e-12)
    np.testing.assert_allclose(found.shares[1:].sum(axis=1), 1)
    assert np.isnan(found.shares[0]).all()  # nothing has been written yet


def test_the_lru_keeps_the_powers_of_its_lambdas():
    model = small_model(3, cell="lru")
    own = model.weights.named
    lambdas = np.exp(-np.exp(own["nu"]) + 1j * np.exp(own["theta"]))
    both = np.sort_complex(np.concatenate((lambdas, lambdas.conj())))
    np.testing.assert_allclose(np.sort_complex(fixed_factors(chain_of(model))), both)
    np.testing.assert_allclose(kept_shares(model)[7], np.tile(np.abs(lambdas), 2) ** 7)


def test_a_gate_that_is_half_open_keeps_a_half_at_each_step():
    model = small_model(0, cell="mingru")
    model = replace(model, stored=Weights.zeros(model.architecture, np.float64))
    np.testing.assert_allclose(kept_shares(model)[:, 3][:6], 0.5 ** np.arange(6))
