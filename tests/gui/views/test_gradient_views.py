"""The views of gradients and weights follow from the network's wiring and its cell."""

import re
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QAbstractButton, QLabel

from rnnviz.analysis.flow import gradient_flow
from rnnviz.analysis.trace import text_gradient
from rnnviz.gui.views.vanishing.charts import factor_chart
from rnnviz.gui.views.vanishing.words import fall
from rnnviz.text.sources import PastedText
from tests.helpers import TAGGED
from tests.model.own_cells import load

NAMES = ("gradient", "triangle", "vanishing", "truncation", "weights", "update", "norms", "surface")


def words_in(lab, view):
    widgets = view.findChildren(QLabel) + view.findChildren(QAbstractButton)
    texts = [widget.text() for widget in widgets if widget.isVisible()]
    table = view.table(lab.frame)
    return " ".join([*texts, *table.columns, *{str(row[0]) for row in table.rows}])


@pytest.mark.parametrize("cell", ["mingru", "table"])
def test_no_view_names_a_W_that_is_not_there(open_lab, cell):
    load(cell)
    lab = open_lab()
    lab.inspection.set_option("term", "W")
    for name in NAMES[2:-1]:
        assert re.search(r"\bW\b|_W", words_in(lab, lab.show(name))), name
    lab.set("cell", cell)
    lab.settle()
    lab.train(3)
    for name in NAMES:
        view = lab.show(name)
        view.grab()
        assert not re.search(r"\bW\b|_W|w_scale|spectral", words_in(lab, view)), name
    assert not lab.show("vanishing").slider.isVisible()
    assert lab.show("gradient").term.buttons[lab.frame.carried_term].isChecked()
    assert [n for n, moved in lab.show("update").matrices.items() if moved.isVisible()] == [*"UV"]
    assert "inside rnnviz" not in lab.notice


def test_a_cells_own_parameter_is_shown_with_its_gradient_and_its_change(open_lab):
    lab = open_lab(cell=load("decay"), layers=2)
    view = lab.show("weights")
    lab.click(view.matrix.buttons["nu"])
    lab.settle()
    gradient = text_gradient(lab.frame.model, lab.frame.passage).named["nu_l1"]
    np.testing.assert_array_equal(view.canvas.cells(1)[:, 0], gradient)
    before = lab.frame.model.matrix("nu")
    lab.train(1)
    moved = lab.show("update").change.result.moved["nu"]
    np.testing.assert_allclose(moved[:, 0], lab.frame.model.matrix("nu") - before)


def test_each_chain_of_a_translator_says_what_its_distance_is(open_lab):
    lab = open_lab("dates", hidden=6, bidirectional=True, truncate=3)
    labels = ("from the text's end", "from the text's start", "t − k")
    for index, label in enumerate(labels):
        lab.inspection.set_option("layer", index)
        view = lab.show("vanishing")
        in_encoder = index < 2
        np.testing.assert_array_equal(view.flow.state, gradient_flow(lab.frame.model).state)
        assert label in view.chart.chart.x.name
        assert ("Attention adds" in factor_chart(lab.frame.model, view.flow).note) == in_encoder
        assert ("reach" in view.chart.caption.text()) != in_encoder
    view = lab.show("truncation")
    assert "K&nbsp;=&nbsp;3" in view.verdict.text() and "even K = 0" in view.hint.text()


def test_a_tagger_has_no_window_and_its_backward_chain_counts_forward(open_lab):
    lab = open_lab(PastedText(TAGGED), task="tag", hidden=4, bidirectional=True)
    lab.inspection.set_option("layer", 1)
    assert "k − t" in lab.show("vanishing").chart.chart.x.name
    assert "to the right" in lab.show("triangle").hint.text()
    text = words_in(lab, lab.show("truncation"))
    assert "does not truncate" in text and "window" not in text


def test_vanishing_opens_on_a_linear_chart_and_states_the_fall(lab):
    view = lab.show("vanishing")
    model = lab.frame.model
    assert view.chart.spans[1][0] == 0 and not view.chart.chart.y.log
    assert view.fall.text() == fall(model, view.flow)
    lab.click(view.scale.buttons["log"])
    assert view.chart.chart.y.log

    halving = replace(view.flow, by_distance=3 * 0.5 ** np.arange(10))
    assert fall(model, halving) == "At distance 9, the gradient is 510 times smaller."
    doubling = replace(view.flow, by_distance=np.append(2.0 ** np.arange(12), np.inf))
    assert fall(model, doubling) == (
        "At distance 10, the gradient is 1,000 times larger. "
        "At distance 12, the gradient overflows."
    )
    assert factor_chart(model, replace(view.flow, w_factor=view.flow.w_factor + 5000)).y.log
