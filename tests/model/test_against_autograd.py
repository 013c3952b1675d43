"""Vectors in, squared error out, and cells of every declared shape, against PyTorch's autograd."""

import numpy as np
import pytest

from rnnviz.model.batch import Batch
from rnnviz.model.bptt import backpropagate
from rnnviz.model.fast.gradient import loss_and_gradient
from rnnviz.model.heads import SQUARED_ERROR
from rnnviz.model.network import read
from rnnviz.model.output import read_out
from rnnviz.model.weights import Weights
from tests.helpers import CELLS, random_weights
from tests.model.own_cells import load
from tests.model.torch_cells import STEPS, chain

torch = pytest.importorskip("torch")
T, B, D, H, C = 5, 3, 2, 4, 3
LENGTHS = np.array([5, 2, 4])
SHAPES = [{}, {"layers": 2, "bias": False}, {"layers": 2, "bidirectional": True}]


def decay(p, x):
    s, states = torch.zeros(H).double(), []
    for a in x @ p("U").T + p("b_s"):
        s = p("nu").sigmoid() * s + (a + p("W") @ s).tanh()
        states.append(s)
    return torch.stack(states)


def table(p, x):
    S, last_key, states = torch.zeros(H, H).double(), torch.zeros(H).double(), []
    for q, k, v in (x @ p("U").T + p("b_s")).reshape(-1, 3, H):
        S = 0.9 * S + torch.outer(v, last_key)
        last_key = k.tanh()
        states.append((S @ q).tanh())
    return torch.stack(states)


def built_in(cell):
    def run(p, x):
        kind = {"lstm": torch.nn.LSTM, "gru": torch.nn.GRU}.get(cell, torch.nn.RNN)
        options = {"nonlinearity": cell} if kind is torch.nn.RNN else {}
        zeros = torch.zeros(len(p("U"))).double()
        arrays = {
            "weight_ih_l0": p("U"),
            "weight_hh_l0": p("W"),
            "bias_ih_l0": zeros + p("b_s"),
            "bias_hh_l0": torch.cat((zeros[H:], zeros[:H] + p("b_n"))),
        }
        return torch.func.functional_call(kind(x.shape[1], H, **options).double(), arrays, x)[0]

    return run


ORACLES = {"decay": decay, "table": table} | {cell: built_in(cell) for cell in CELLS}
ORACLES |= {cell: lambda p, x, cell=cell: chain(cell, p, x)[0] for cell in STEPS}


def oracle(cell, weights, batch):
    """One sequence at a time, so that there is no padding to get wrong."""
    named = {name: torch.tensor(v, requires_grad=True) for name, v in weights.named.items()}
    shape, total = weights.architecture, 0
    for b, length in enumerate(LENGTHS):
        x = torch.tensor(batch.inputs[:length, b])
        for layer in range(shape.layers):
            end = f"_l{layer}" if layer else ""
            ways = [ORACLES[cell](lambda name, end=end: named.get(name + end, 0), x)]
            if shape.bidirectional:
                end += "_reverse"
                turned = ORACLES[cell](lambda name, end=end: named.get(name + end, 0), x.flip(0))
                ways.append(turned.flip(0))
            x = torch.cat(ways, 1)
        z = x @ named["V"].T + named.get("b_o", 0)
        y = torch.tensor(batch.targets[:length, b])
        total += torch.nn.functional.mse_loss(z, y, reduction="sum") / 2
    total.backward()
    return total.item(), {name: values.grad.numpy() for name, values in named.items()}


@pytest.mark.parametrize("cell", ORACLES)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_both_forms_give_autograds_loss_and_gradient(cell, shape):
    weights = random_weights(
        load(cell), vocab=0, hidden=H, vector_size=D, answers=C, head=SQUARED_ERROR, **shape
    )
    rng = np.random.default_rng(1)
    scored = np.arange(T)[:, None] < LENGTHS
    batch = Batch(rng.normal(size=(T, B, D)), rng.normal(size=(T, B, C)), scored, lengths=LENGTHS)
    loss, expected = oracle(cell, weights, batch)

    record, plain = read(weights, batch), Weights.zeros(weights.architecture, float)
    readout = read_out(weights, record.features[scored], batch.targets[scored], into=plain)
    at_features = np.zeros_like(record.features)
    at_features[scored] = readout.gradient
    backpropagate(record, at_features, plain)
    tuned = loss_and_gradient(weights, batch, mean=False)

    assert [readout.loss.sum(), tuned.loss] == pytest.approx([loss, loss], rel=1e-12)
    assert any(name.startswith("W") for name in expected) == (cell in (*CELLS, "decay"))
    for found in (plain, tuned.gradient.whole()):
        for name, values in expected.items():
            np.testing.assert_allclose(found.named[name], values, atol=1e-10, err_msg=name)
