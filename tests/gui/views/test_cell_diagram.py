from itertools import combinations

import pytest

from rnnviz.gui.kit.formatting import exact
from rnnviz.gui.views.network.cell_diagram import CellCanvas
from rnnviz.gui.views.network.cell_geometry import ROOMY, Geometry, is_boxed
from rnnviz.gui.views.network.cell_layout import layout_of
from rnnviz.model.cells import registry
from rnnviz.model.cells.diagram import diagram_of
from tests.helpers import EVERY_CELL
from tests.model.own_cells import OWN_CELLS, load


@pytest.mark.parametrize("cell", [*EVERY_CELL, *OWN_CELLS])
def test_no_part_touches_another_and_no_wire_runs_through_one(qapp, cell):
    diagram = diagram_of(registry.CELLS[load(cell)], with_V=True)
    geometry = Geometry(layout_of(diagram), ROOMY, lambda part: 20)
    assert geometry.boxes.keys() == set(diagram.parts)
    assert not any(a.intersects(b) for a, b in combinations(geometry.boxes.values(), 2))
    arrive = {line.stretch.wires[0] for line in geometry.forward if line.arrowhead}
    assert arrive == set(diagram.wires)
    for line in geometry.forward:
        points = [line.path.pointAtPercent(share / 20) for share in range(1, 20)]
        for box in geometry.boxes.values():
            assert not any(map(box.adjusted(1, 1, -1, -1).contains, points))


def middles(canvas):
    """Of the boxes, by their symbols. The new state comes after the previous one, and wins."""
    geometry, transform = canvas.fitted()
    parts = [part for part in geometry.layout.diagram.parts if is_boxed(part)]
    return {part.symbol: transform.map(geometry.square(part).center()) for part in parts}


@pytest.mark.parametrize("cell", ["tanh", "lstm", "gru"])
def test_the_opened_cell_shows_both_passes_and_a_click_picks_a_unit(open_lab, cell):
    lab = open_lab(size=(1280, 650), cell=cell, hidden=9)
    lab.inspection.select(3)
    view = lab.show("network")
    lab.click(view.form.buttons["inside"])
    lab.settle()
    canvas = view.findChild(CellCanvas)
    before = canvas.grab().toImage()
    lab.click(canvas, middles(canvas)["s"])
    assert lab.inspection.unit == 4 and canvas.grab().toImage() != before
    lab.train(2)  # the numbers must follow the weights
    for name, signal in lab.frame.trace.signals.items():
        assert exact(signal[3, 4]) in canvas.describe(middles(canvas)[name])

    lab.click(view.inside.passes.buttons["backward"])
    lab.settle()
    view.inside.steps_back.stepBy(2)
    lab.settle()
    assert exact(lab.frame.trace.grad_state[3, 1]) in canvas.describe(middles(canvas)["s"])

    small = CellCanvas(lab.inspection)
    small.show_cell(canvas.cell)
    small.resize(296, 175)  # what a figure as wide as a paper's column leaves it
    geometry, transform = small.fitted()
    assert transform.m11() == transform.m22() >= 10 / geometry.style.font
