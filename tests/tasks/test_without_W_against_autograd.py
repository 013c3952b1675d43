"""The cells without W, in every task and wiring, on padded batches, against autograd."""

import numpy as np
import pytest

from rnnviz.analysis.model import Model
from rnnviz.analysis.trace import text_gradient
from rnnviz.tasks.passage import Passage
from tests.helpers import CELLS_WITHOUT_W, small_trainer
from tests.model.torch_cells import chain, torch
from tests.tasks.test_against_autograd import SHAPES, prepared, tuned


def features_of(model, named, batch, b):
    """What the head reads at each step of one sequence, alone and unpadded."""
    shape = model.architecture

    def run(end, x, start=None):
        return chain(model.cell.name, lambda name: named[name + end], x, start)

    def read(ids, table, size):
        return named.get(table, torch.eye(size).double())[ids.tolist()]

    length = None if batch.lengths is None else batch.lengths[b]
    x = read(batch.inputs[:length, b], "vectors", shape.vocab)
    layers = ["", "_l1"][: shape.layers]
    starts = []
    for layer in layers:
        ways = [run(layer, x)]
        if shape.bidirectional:
            states, last = run(f"{layer}_reverse", x.flip(0))
            in_its_own_order = shape.one_verdict and layer == layers[-1]
            ways.append((states if in_its_own_order else states.flip(0), last))
        x = torch.cat([states for states, _ in ways], 1)
        starts.append([sum(parts) for parts in zip(*(last for _, last in ways), strict=True)])
    if not shape.decoder:
        return x
    h = sum(states for states, _ in ways)
    x = read(batch.decoder_inputs[:, b], "vectors_decoder", shape.outputs)
    for layer, start in zip(layers, starts, strict=True):
        x, _ = run(f"{layer}_decoder", x, start)
    return torch.cat((x, (x @ h.T).softmax(1) @ h), 1) if shape.attention else x


def by_autograd(model, batch):
    named = {name: torch.tensor(v, requires_grad=True) for name, v in model.stored.named.items()}
    total = 0
    for b, scored in enumerate(batch.scored.T):
        z = features_of(model, named, batch, b)[np.flatnonzero(scored)] @ named["V"].T
        y = torch.tensor(batch.targets[scored, b]).long()
        total += torch.nn.functional.cross_entropy(z + named["b_o"], y, reduction="sum")
    total.backward()
    return total.item(), {name: values.grad.numpy() for name, values in named.items()}


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=1e-9, atol=1e-10, err_msg=name)


@pytest.mark.parametrize("cell", CELLS_WITHOUT_W)
@pytest.mark.parametrize(("task", "shape"), SHAPES)
def test_both_forms_in_a_task_with_answers(task, shape, cell):
    model, kind, examples, rows = prepared(task, cell, shape)
    batch = kind.batch(examples, rows)
    loss, expected = by_autograd(model, batch)
    found_loss, found = tuned(model, batch)
    assert found_loss == pytest.approx(loss, rel=1e-9)
    assert_same(found, expected)
    alone = kind.batch(examples, rows[:1])
    plain = text_gradient(model, Passage.of(alone, model.corpus))
    assert_same(plain.named, by_autograd(model, alone)[1])


@pytest.mark.parametrize("cell", CELLS_WITHOUT_W)
def test_the_next_token(cell):
    trainer = small_trainer(3, cell=cell, layers=2, dtype="float64", outputs="last")
    batch, _ = trainer.batches.draw(trainer.rng, trainer.architecture.zero_state(4, float))
    model = Model.of(trainer.state())
    assert_same(tuned(model, batch)[1], by_autograd(model, batch)[1])
