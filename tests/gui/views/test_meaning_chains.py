"""The pages of the Meaning tab, in each direction and in the decoder."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from rnnviz.gui.kit.formatting import shown
from rnnviz.text.sources import PastedText
from tests.helpers import TAGGED
from tests.model import own_cells

PAGES = ("map", "dynamics", "words", "units", "finder", "alike", "pair", "silence")


@pytest.mark.parametrize(
    ("source", "choices"),
    [
        ("dates", {"bidirectional": True, "cell": "mingru"}),
        ("reviews", {"bidirectional": True, "cell": "decay"}),
        (PastedText(TAGGED), {"task": "tag", "cell": "table", "layers": 2}),
    ],
)
def test_every_page_works_in_every_chain(open_lab, source, choices):
    own_cells.load(choices["cell"])
    lab = open_lab(source, hidden=4, **choices)
    lab.session.notices.dismiss("reading")
    for chain in range(len(lab.frame.model.chains)):
        lab.inspection.set_option("layer", chain)
        for name in PAGES:
            view = lab.show(name)
            view.grab()
            assert view.table(lab.frame).rows, (chain, name)
            assert not lab.notice, (chain, name)

        view = lab.show("units")
        tile = next(tile for tile in view.highest.tiles if tile.at == tile.strip.anchor)
        view.highest.opened.emit(tile.place)
        lab.settle()
        t = lab.inspection.selected
        assert lab.frame.passage.inputs[t] == tile.strip.tokens[tile.at]
        assert lab.frame.trace.state[t, 0] == pytest.approx(tile.strip.values[tile.at])


def test_a_decoders_states_stand_under_the_answer(open_lab):
    lab = open_lab("dates", hidden=4, bidirectional=True)
    passage = lab.frame.passage
    view = lab.show("map")
    assert view.chart.map.labels[: view.chart.map.large] == [
        *map(shown, passage.inputs[passage.source :])
    ]
    lab.inspection.clamp(2, 1, 0.0)
    lab.settle()
    assert "unit 1 in the decoder" in lab.notice


def test_the_heatmap_is_sorted_in_any_chain_and_is_blank_where_there_is_none(open_lab):
    lab = open_lab("dates", hidden=4, bidirectional=True)
    lab.inspection.set_option("layer", 1)
    view = lab.show("states")
    lab.click(view.sort.buttons[True])
    lab.settle()
    assert sorted(lab.inspection.unit_order) == [0, 1, 2, 3]
    source = lab.frame.passage.source
    assert len(view.table(lab.frame).rows) == source
    assert not view.canvas.describe(QPointF(view.canvas.axis.left(source) + 2, 2))


def test_a_cell_without_W_has_none_to_scale_or_to_show(open_lab):
    own_cells.load("mingru")
    lab = open_lab(cell="mingru")
    lab.inspection.set_option("w_scale", 2.0)
    lab.settle()
    assert not lab.frame.model.intervention and not lab.inspection.options.what_ifs()
    np.testing.assert_array_equal(lab.frame.gradients("W"), lab.frame.trace.grad_state)
    assert lab.inspection.gradient_scale("W") is lab.inspection.gradient_scale("s")
