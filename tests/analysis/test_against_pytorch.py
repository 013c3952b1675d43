"""PyTorch's own cells and autograd as the oracle."""

from dataclasses import replace

import numpy as np
import pytest

from rnnviz.analysis.influence import input_gradient
from rnnviz.analysis.trace import text_gradient, trace
from tests.helpers import CELLS, random_weights, small_model

torch = pytest.importorskip("torch")
SENTENCE = "the dog sat under the tree and slept"


def close(ours, theirs):
    theirs = theirs.detach().numpy() if torch.is_tensor(theirs) else theirs
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-13)


class Oracle:
    """Each step has its own copy of the weights, so autograd gives each step's term apart."""

    def __init__(self, weights, passage):
        p = {name: torch.tensor(np.array(array)) for name, array in weights.named.items()}
        kind, H = weights.architecture.cell.name, weights.architecture.hidden
        self.V, self.b_o = p["V"].requires_grad_(), p["b_o"].requires_grad_()
        table = p.get("vectors", torch.eye(len(p["V"]), dtype=torch.float64))
        self.cells, self.x, self.s, self.c, self.z = [], [], [], [], []
        s = c = torch.zeros(H, dtype=torch.float64)
        for token in passage.input_ids:
            options = {"nonlinearity": kind} if kind in ("tanh", "relu") else {}
            module = {"lstm": torch.nn.LSTMCell, "gru": torch.nn.GRUCell}.get(
                kind, torch.nn.RNNCell
            )
            cell = module(p["U"].shape[1], H, dtype=torch.float64, **options)
            inner = torch.zeros_like(p["b_s"])
            inner[-H:] = p.get("b_n", 0)
            cell.load_state_dict(
                {"weight_ih": p["U"], "weight_hh": p["W"], "bias_ih": p["b_s"], "bias_hh": inner}
            )
            x = table[token].clone().requires_grad_()
            if kind == "lstm":
                s, c = cell(x[None], (s.view(1, H), c.view(1, H)))
            else:
                s = cell(x, s)
            self.cells.append(cell)
            self.x.append(x)
            self.s.append(s)
            self.c.append(c)
            self.z.append(self.V @ s.view(H) + self.b_o)
        self.losses = [
            -z.log_softmax(0)[y] * float(scored)
            for z, y, scored in zip(self.z, passage.target_ids, passage.scored, strict=True)
        ]

    @staticmethod
    def grad(of, by):
        return torch.autograd.grad(of, by, retain_graph=True)[0]


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize(("outputs", "vector_size"), [("every", 0), ("last", 0), ("every", 3)])
def test_trace_and_gradients(cell, outputs, vector_size):
    model = small_model(0, outputs=outputs)
    weights = random_weights(cell, 3, len(model.vocabulary), 5, vector_size=vector_size)
    model = replace(model, stored=weights)
    passage = model.passage(SENTENCE)
    ours, oracle, T = trace(model, passage), Oracle(weights, passage), len(passage)
    close(ours.state, torch.stack(oracle.s).view(T, -1))
    close(ours.loss, torch.stack(oracle.losses))

    pairs = [(t, k) for t in range(T) for k in range(t + 1)]
    names = {"U": "weight_ih", "W": "weight_hh", "b_s": "bias_ih"}
    terms = {
        name: {(t, k): oracle.grad(oracle.losses[t], getattr(oracle.cells[k], n)) for t, k in pairs}
        for name, n in names.items()
    }
    for t, k in pairs:
        close(ours.grad_state[t, k], oracle.grad(oracle.losses[t], oracle.s[k]).norm())
        close(ours.grad_W[t, k], terms["W"][t, k].norm())
        close(ours.grad_U[t, k], terms["U"][t, k].norm())
        if cell == "lstm":
            close(ours.grad_cell[t, k], oracle.grad(oracle.losses[t], oracle.c[k]).norm())
    assert not np.triu(ours.grad_state, 1).any()

    for truncate in (None, 0, 3):
        gradient = text_gradient(model, passage, truncate)
        kept = [(t, k) for t, k in pairs if truncate is None or t - k <= truncate]
        for name in names:
            close(gradient.named[name], sum(terms[name][pair] for pair in kept))
        close(gradient.V, oracle.grad(sum(oracle.losses), oracle.V))
        close(gradient.b_o, oracle.grad(sum(oracle.losses), oracle.b_o))

    expected = [oracle.grad(oracle.z[5][4], x).norm() for x in oracle.x[:6]]
    close(input_gradient(model.read(passage.input_ids), 5, 4), torch.stack(expected))
