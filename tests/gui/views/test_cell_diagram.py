from itertools import combinations

import pytest

from rnnviz.gui.kit.formatting import exact
from rnnviz.gui.views.network.cell_diagram import CellCanvas
from tests.helpers import CELLS


@pytest.mark.parametrize("cell", CELLS)
def test_the_opened_cell_shows_every_signal_and_a_click_picks_a_unit(open_lab, cell):
    lab = open_lab(size=(1280, 700), cell=cell, hidden=9)
    view = lab.window.show_view("network")
    lab.click(view.form.buttons["inside"])
    lab.settle()
    canvas = view.findChild(CellCanvas)
    boxes = {name: canvas.node_box(node.place) for name, node in canvas.diagram().nodes.items()}
    assert all(canvas.rect().toRectF().contains(box) for box in boxes.values())
    assert not any(a.intersects(b) for a, b in combinations(boxes.values(), 2))

    before = canvas.grab().toImage()
    lab.click(canvas, canvas.glyph_box(boxes["s"]).center())
    assert lab.inspection.unit == 4 and canvas.grab().toImage() != before
    for name, signal in lab.frame.trace.signals.items():
        assert exact(signal[lab.inspection.selected, 4]) in canvas.describe(boxes[name].center())
