"""The numbers on a cell's wires, against the record and its walk back."""

import numpy as np
import pytest

from rnnviz.analysis.cell_flow import backward_flow, forward_flow
from rnnviz.analysis.model import Model
from rnnviz.analysis.trace import read_passage
from rnnviz.analysis.track import Track
from rnnviz.model.bptt import each_loss
from rnnviz.model.cells.diagram import diagram_of
from rnnviz.model.cells.packing import input_names, split_state
from rnnviz.model.intervention import Clamp, Intervention
from tests.analysis.walk.test_every_network import TEXTS, WIRINGS
from tests.helpers import EVERY_CELL, small_model, small_trainer
from tests.model.own_cells import OWN_CELLS, load


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-14)


def check_every_step(model, passage):
    record, readout = read_passage(model, passage)
    loss = len(passage) - 1
    walked = each_loss(record, np.array([loss - record.first_output]), readout.gradient[loss:])
    cell = model.cell
    diagram = diagram_of(cell, with_V=True)
    for index, gradient in enumerate(walked):
        track = Track(model.architecture, passage, index)
        for k, step in enumerate(track.columns):
            flow = backward_flow(diagram, record, track, step, loss)
            earlier = split_state(cell, gradient.earlier[:, k, 0])
            for before in diagram.of_kind("before"):
                close(flow.parts[before], getattr(earlier, before.symbol))
            names = input_names(cell)
            deltas = dict(zip(names, np.split(gradient.delta[k, 0], len(names)), strict=True))
            for block in diagram.of_kind("block"):
                for wire in diagram.into(block):
                    close(flow.wires[wire], deltas[block.block])
    assert all(gradient.delta.any() for gradient in walked)


@pytest.mark.parametrize("cell", [*EVERY_CELL, *OWN_CELLS])
def test_the_wires_carry_what_the_walk_back_finds(cell):
    model = small_model(3, cell=load(cell), layers=2)
    check_every_step(model, model.passage("the cat sat on the"))


@pytest.mark.parametrize("wiring", WIRINGS)
def test_in_every_wiring(wiring):
    task, choices = WIRINGS[wiring]
    trainer = small_trainer(3, TEXTS[task], task=task, tokens="whitespace", cell="lstm", **choices)
    model = Model.of(trainer.state())
    text = "cat dog → dog cat" if task == "translate" else "dog cat fish"
    check_every_step(model, model.passage(text))


def test_no_gradient_passes_a_held_unit():
    model = small_model(3, cell="lstm").what_if(Intervention(1.0, (Clamp(0, 2, 0.5),)))
    check_every_step(model, model.passage("the cat sat on"))


def test_the_rails_add_up_to_a_and_the_lstm_road_is_scaled_only_by_f():
    model = small_model(3, cell="lstm", bias=False)
    passage = model.passage("the cat sat on the")
    record = model.record_of(passage)
    (chain,) = record.chains
    diagram = diagram_of(model.cell, with_V=True)
    values = forward_flow(diagram, chain, 2)
    for block in diagram.of_kind("block"):
        a = np.split(chain.a[2, 0], 4)["ifgo".index(block.symbol)]
        close(sum(values.wires[wire] for wire in diagram.into(block)), a)
        close(values.parts[block], chain.signals[block.symbol][2, 0])

    track = Track.of(model, passage)
    flow = backward_flow(diagram, record, track, 2, 4)
    (road,) = diagram.out_of(diagram.state("before", "c"))
    close(flow.wires[road], chain.signals["f"][2, 0] * flow.parts[road.target])
    to_V = diagram.into(*diagram.of_kind("V"))[0]
    assert not flow.wires[to_V].any()
    last = backward_flow(diagram, record, track, 4, 4)
    close(last.wires[to_V], last.parts[diagram.state("after", "s")])
