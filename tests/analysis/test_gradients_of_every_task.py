"""The flow and the cost of truncation, for every task and chain, against PyTorch's autograd."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from rnnviz.analysis.flow import gradient_flow
from rnnviz.analysis.gradient_samples import single_losses
from rnnviz.analysis.model import Model
from rnnviz.analysis.truncation import held_out_batch, truncation_cost
from rnnviz.analysis.update import mix
from tests.helpers import small_model, small_trainer
from tests.model.own_cells import load

torch = pytest.importorskip("torch")
H = 3
rng = np.random.default_rng(0)
WORDS = [rng.choice(list("abcdef"), rng.integers(2, 6)).tolist() for _ in range(80)]
TEXTS = {
    "classify": "text,label\n" + "\n".join(f"{' '.join(w)},{'xy'[w[0] < 'd']}" for w in WORDS),
    "translate": "from,to\n" + "\n".join(f"{' '.join(w)},{' '.join(w[:0:-1])}" for w in WORDS),
    "tag": "\n".join("".join(f"{x}\t{'PQ'[x < w[0]]}\n" for x in w) for w in WORDS),
}
SHAPES = [
    ("classify", {}),
    ("classify", {"bidirectional": True, "layers": 2}),
    ("tag", {"layers": 2}),
    ("tag", {"bidirectional": True, "layers": 2}),
    ("translate", {"attention": False}),
    ("translate", {"bidirectional": True, "layers": 2}),
]


def trained(task, cell, shape):
    choices = {"hidden": H, "dtype": "float64", "tokens": "whitespace", "input_range": 1} | shape
    return Model.of(small_trainer(2, TEXTS[task], task=task, cell=load(cell), **choices).state())


class Oracle:
    """Reads one sequence at a time, so that there is no padding to get wrong."""

    def __init__(self, model):
        self.settings = model.settings
        self.p = {n: torch.tensor(v, requires_grad=True) for n, v in model.stored.named.items()}

    def step(self, end, x, s):
        p = self.p
        a = (p["U" + end][:, x] if isinstance(x, int) else p["U" + end] @ x) + p["b_s" + end]
        if self.settings.cell == "mingru":
            return (1 - a[:H].sigmoid()) * s + a[:H].sigmoid() * a[H:]
        h = (a + p["W" + end] @ s).tanh()
        return h + p["nu" + end].sigmoid() * s if self.settings.cell == "decay" else h

    def states(self, batch, b, earlier=None):
        """By chain. With `earlier`, each step takes the state before it from that reading."""
        found = {}
        source = found if earlier is None else earlier
        ways = ["", "_reverse"] if self.settings.bidirectional else [""]
        layers = ["", "_l1"][: self.settings.layers]

        def run(end, xs, s):
            found[end] = [None] * len(xs)
            for k in range(len(xs))[:: -1 if "reverse" in end else 1]:
                found[end][k] = self.step(end, xs[k], s)
                s = source[end][k]
            return found[end]

        xs = batch.inputs[: batch.lengths[b], b].tolist()
        for layer in layers:
            both = [run(layer + way, xs, torch.zeros(H).double()) for way in ways]
            xs = [torch.cat(pair) for pair in zip(*both, strict=True)]
        if batch.decoder_inputs is not None:
            xs = batch.decoder_inputs[:, b].tolist()
            for layer in layers:
                start = sum(source[layer + way][0 if way else -1] for way in ways)
                xs = run(layer + "_decoder", xs, start)
        return found

    def loss(self, states, t, y, cut_attention=False):
        top = "_l1" if self.settings.layers == 2 else ""
        ways = [states[end] for end in (top, top + "_reverse") if end in states]
        if self.settings.task == "tag":
            features = [way[t] for way in ways]
        elif self.settings.task == "classify":
            features = [ways[0][-1], *(way[0] for way in ways[1:])]
        else:
            features = [states[top + "_decoder"][t]]
            if self.settings.attention:
                h = sum(torch.stack(way) for way in ways)
                h = h.detach() if cut_attention else h
                features.append((h @ features[0]).softmax(0) @ h)
        self.features = torch.cat(features)
        return -(self.p["V"] @ self.features + self.p["b_o"]).log_softmax(0)[y]


def mean_norms(oracle, batch, end, cut_attention=False):
    task = oracle.settings.task
    sizes = defaultdict(list)
    began = defaultdict(list)
    for t, b in zip(*np.nonzero(batch.scored), strict=True):
        states = oracle.states(batch, b)
        loss = oracle.loss(states, t, batch.targets[t, b], cut_attention)
        (from_V,) = torch.autograd.grad(loss, oracle.features, retain_graph=True)
        grads = torch.autograd.grad(loss, states[end], materialize_grads=True)
        if task == "tag" or "decoder" in end:
            way_back = grads[t:] if "reverse" in end else grads[t::-1]
        else:
            way_back = grads if "reverse" in end else grads[::-1]
        for distance, grad in enumerate(way_back):
            sizes[distance].append(grad.norm().item())
            began[distance].append(from_V.norm().item())
    return [np.mean(sizes[d]) * np.mean(began[0]) / np.mean(began[d]) for d in sizes]


@pytest.mark.parametrize("cell", ["tanh", "mingru"])
@pytest.mark.parametrize(("task", "shape"), SHAPES, ids=str)
def test_the_flow_in_every_chain(task, shape, cell):
    model = trained(task, cell, shape)
    batch, _ = single_losses(model, lambda steps: 64)
    assert (batch.scored.sum(axis=0) == 1).all() and len(set(batch.lengths)) > 1
    oracle = Oracle(model)
    for index, chain in enumerate(model.chains):
        flow = gradient_flow(model.with_chain(index))
        count = len(flow.state)
        assert count > 1
        np.testing.assert_allclose(flow.state, mean_norms(oracle, batch, chain.name(""))[:count])
        np.testing.assert_array_equal(flow.by_layer[chain.layer], flow.by_distance)
        if model.architecture.attention and chain.role != "decoder":
            alone = mean_norms(oracle, batch, chain.name(""), cut_attention=True)
            np.testing.assert_allclose(flow.without_attention, alone[:count])
        else:
            assert flow.without_attention is None


@pytest.mark.parametrize("cell", ["mingru", "decay"])
@pytest.mark.parametrize(("task", "shape"), SHAPES, ids=str)
def test_the_cost_of_truncation(task, shape, cell):
    model = trained(task, cell, shape).with_chain(0)
    batch = held_out_batch(model)
    cost = truncation_cost(model)
    oracle = Oracle(model)
    names = [name for name in oracle.p if not name.startswith(("V", "b_"))]

    # Reading number K lets the gradient go K steps back, as each reading builds on the last.
    with torch.no_grad():
        readings = [oracle.states(batch, b) for b in range(cost.windows)]
    gradients = []
    for _ in range(cost.longest_path + 3):
        readings = [oracle.states(batch, b, earlier) for b, earlier in enumerate(readings)]
        places = zip(*np.nonzero(batch.scored), strict=True)
        loss = sum(oracle.loss(readings[b], t, batch.targets[t, b]) for t, b in places)
        weights = [oracle.p[name] for name in names]
        found = torch.autograd.grad(loss, weights, retain_graph=True, materialize_grads=True)
        gradients.append(dict(zip(names, found, strict=True)))

    def errors(chosen):
        joined = np.array([np.concatenate([g[n].ravel() for n in chosen]) for g in gradients])
        return np.linalg.norm(joined - joined[-1], axis=1)[:-2] / np.linalg.norm(joined[-1])

    np.testing.assert_allclose(cost.error, errors(names), atol=1e-12)
    np.testing.assert_allclose(cost.chain_error, errors({"U", "W", "nu"} & {*names}), atol=1e-12)
    assert cost.error[-1] == 0 < cost.error[-2]


def test_the_factor_leaves_out_what_joins_from_above_and_from_attention():
    model = trained("translate", "mingru", {"bidirectional": True, "layers": 2})
    weights = mix((1, model.stored))  # a copy that can be changed
    for chain in weights.chains:
        chain.U[:H] = 0
        chain.b_s[:H] = np.log(3)  # so z is 0.75
    for index in range(len(model.chains)):
        flow = gradient_flow(replace(model, stored=weights, inspected=index))
        np.testing.assert_allclose(flow.step_factor[:-1], 0.25)
        assert flow.slopes.mean == pytest.approx(0.25) and flow.w_factor is None


def test_a_state_of_several_parts_has_a_curve_for_all_that_is_not_s():
    flow = gradient_flow(small_model(3, cell=load("table")))
    assert not flow.state[1:].any() and flow.cell.all()
    np.testing.assert_allclose(flow.by_distance[1:], flow.cell[1:])
