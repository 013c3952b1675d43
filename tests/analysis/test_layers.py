"""Stacked layers and embeddings, against PyTorch's own cells and autograd."""

import numpy as np
import pytest

import rnnviz
from rnnviz.analysis.check.gradient_check import check_gradient
from rnnviz.analysis.flow import gradient_flow
from rnnviz.analysis.trace import text_gradient, trace
from rnnviz.analysis.truncation import truncation_cost
from rnnviz.model.architecture import in_layer
from tests.helpers import CELLS, TAGGED, TEXT, small_model

SENTENCE = "the dog sat under the tree"
SHAPES = [{"layers": 2}, {"layers": 2, "tie": True}, {"layers": 3, "embedding": 3}]
SHAPES += [{"layers": 3, "embedding": 4, "tie": True}]


def autograd_pass(torch, run, trace):
    """The losses, and by (layer, step) the state and a cell with its own copy of the weights."""
    p = {name: torch.tensor(array).requires_grad_() for name, array in run.weights().items()}
    kind, H, nn = run.settings["cell"], run.settings["hidden"], torch.nn
    table = p["V"] if run.settings["tie"] else p.get("vectors", torch.eye(len(p["V"])).double())
    xs, steps = list(table[trace.input_ids][:, None]), {}
    for layer in range(run.settings["layers"]):
        U, W, b_s, b_n = (p.get(in_layer(name, layer)) for name in ("U", "W", "b_s", "b_n"))
        inner = torch.zeros_like(b_s) if b_n is None else nn.functional.pad(b_n, (2 * H, 0))
        s = c = torch.zeros(1, H).double()
        for k, x in enumerate(xs):
            module = {"lstm": nn.LSTMCell, "gru": nn.GRUCell}.get(kind)
            cell = module(U.shape[1], H) if module else nn.RNNCell(U.shape[1], H, True, kind)
            own = {"weight_ih": U + 0, "weight_hh": W + 0, "bias_ih": b_s, "bias_hh": inner}
            state = torch.func.functional_call(cell, own, (x, (s, c) if kind == "lstm" else s))
            s, c = state if kind == "lstm" else (state, None)
            xs[k] = s
            steps[layer, k] = {"state": s, "cell": c, "U": own["weight_ih"], "W": own["weight_hh"]}
    z = torch.cat(xs) @ p["V"].T + p["b_o"]
    return p, -z.log_softmax(1)[range(len(xs)), trace.target_ids], steps


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_every_layers_states_and_tables_agree_with_autograd(cell, shape):
    torch = pytest.importorskip("torch")
    run = rnnviz.train(text=TEXT, steps=5, cell=cell, hidden=4, dtype="float64", **shape)
    traces = [run.trace(SENTENCE, layer=layer) for layer in range(shape["layers"])]
    p, losses, steps = autograd_pass(torch, run, traces[0])

    def close(ours, theirs):
        np.testing.assert_allclose(ours, theirs.detach().squeeze(), rtol=1e-6, atol=1e-13)

    close(traces[0].loss, losses)
    for (layer, k), step in steps.items():
        close(traces[layer].state[k], step["state"])
        wanted = {name: value for name, value in step.items() if value is not None}
        for t in range(k, len(losses)):
            grads = torch.autograd.grad(losses[t], list(wanted.values()), retain_graph=True)
            for name, grad in zip(wanted, grads, strict=True):
                close(getattr(traces[layer], f"grad_{name}")[t, k], grad.norm())
    losses.sum().backward()
    for name, gradient in run.gradients(SENTENCE).items():
        close(gradient, p[name].grad)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_a_stack_starts_at_ln_c_passes_the_check_and_goes_on_after_saving(shape, tmp_path):
    choices = {"text": TEXT, "cell": "gru", "hidden": 4, "truncate": 3, **shape}
    fresh = rnnviz.train(steps=0, **choices)
    assert fresh.summary.valid_loss == pytest.approx(np.log(len(fresh.vocabulary)), abs=0.15)
    rnnviz.train(steps=4, **choices).save(tmp_path / "a")
    resumed = rnnviz.load(tmp_path / "a").train(steps=4)
    assert resumed.valid_loss == rnnviz.train(steps=8, **choices).summary.valid_loss
    model = small_model(5, cell="relu", hidden=4, **shape)
    assert all(check.passed for check in check_gradient(model, model.passage(SENTENCE)))


def test_truncations_cost_and_the_flow_cover_every_layer():
    model = small_model(10, cell="lstm", layers=2)
    passage = model.passage(SENTENCE)

    def joined(limit):
        layers = text_gradient(model, passage, limit).chains
        return np.concatenate([m.ravel() for layer in layers for m in (layer.U, layer.W)])

    errors = [np.linalg.norm(joined(limit) - joined(None)) for limit in range(len(passage))]
    cost = truncation_cost(model, passage)
    np.testing.assert_allclose(cost.error, errors / np.linalg.norm(joined(None)), atol=1e-12)
    below = gradient_flow(model.with_layer(0)).by_distance
    np.testing.assert_array_equal(gradient_flow(model).by_layer[0], below)


@pytest.mark.parametrize(
    ("choices", "cause"),
    [({"tie": True, "embedding": 5}, "D = 5 and H = 64"), ({"tie": True, "vectors": "v"}, "tied")],
)
def test_what_cannot_be_tied_is_refused(choices, cause):
    with pytest.raises(rnnviz.RnnvizError, match=cause):
        rnnviz.train(text=TEXT, steps=0, **choices)


def test_a_two_way_layer_has_one_trace_whichever_of_its_chains_is_inspected():
    model = small_model(0, text=TAGGED, task="tag", bidirectional=True, layers=2)
    passage = model.passage(model.corpus.sentence)
    for forward in (0, 2):
        one = trace(model.with_chain(forward), passage)
        other = trace(model.with_chain(forward + 1), passage)
        np.testing.assert_array_equal(one.state, other.state)
