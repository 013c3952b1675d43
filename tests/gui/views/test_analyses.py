import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QAbstractButton

from rnnviz.analysis.flow import gradient_flow
from rnnviz.analysis.matrices import strongest
from rnnviz.analysis.trace import text_gradient
from rnnviz.analysis.truncation import truncation_cost
from rnnviz.gui.views.loading import view_class
from rnnviz.gui.views.registry import VIEWS
from tests.helpers import CELLS

NAMES = ("vanishing", "truncation", "units", "weights")
Key = Qt.Key


def show(lab, name):
    view = lab.workspace.show_view(name)
    lab.settle()
    return view


def press(lab, widget, key):
    lab.qtbot.keyClick(widget, key)
    lab.settle()


def click(lab, widget, point=None):
    lab.click(widget, point)
    lab.settle()


def test_the_slider_scales_w_and_keeps_the_real_curve(lab):
    lab.train(12)
    view = show(lab, "vanishing")
    real = gradient_flow(lab.frame.model).by_distance
    np.testing.assert_array_equal(view.flow.by_distance, real)
    click(lab, view.choice.buttons["training"])
    assert list(view.chart.chart.series[0].x) == [0, 5, 10, 12]
    click(lab, view.choice.buttons["eigenvalues"])
    real_parts = view.chart.chart.series[1].xs
    press(lab, view.slider, Key.Key_End)
    assert lab.frame.model.w_scale == 4
    np.testing.assert_allclose(view.chart.chart.series[1].xs, 4 * real_parts)
    click(lab, view.choice.buttons["distance"])
    np.testing.assert_array_equal(view.flow.state, gradient_flow(lab.frame.model).state)
    (grey,) = (line for line in view.chart.chart.series if line.name == "real W")
    np.testing.assert_array_equal(grey.y, real)
    lab.take_offer("real network")
    lab.settle()
    assert view.factor_label.text() == "what if W × 1.00"
    assert "real W" not in [line.name for line in view.chart.chart.series]


def test_dragging_the_slider_snaps_to_one(lab):
    slider = show(lab, "vanishing").slider
    at = [QPoint(8 + (slider.width() - 16) * n // 80, slider.height() // 2) for n in range(81)]
    lab.qtbot.mousePress(slider, Qt.MouseButton.LeftButton, pos=at[20])
    lab.qtbot.mouseMove(slider, at[40])
    assert lab.inspection.options.w_scale == pytest.approx(2, abs=0.11)
    lab.qtbot.mouseMove(slider, at[22])
    lab.qtbot.mouseRelease(slider, Qt.MouseButton.LeftButton, pos=at[22])
    assert (lab.inspection.options.w_scale, slider.value()) == (1, 20)


def test_truncation_marks_the_runs_limit_and_switches_to_the_sentence(open_lab):
    lab = open_lab(truncate=2)
    view = show(lab, "truncation")
    assert f"Error {100 * truncation_cost(lab.frame.model).error[2]:.3g}" in view.verdict.text()
    assert len(view.table(lab.frame).rows) == 2 * 12
    click(lab, view.source.buttons["sentence"])
    errors = truncation_cost(lab.frame.model, lab.frame.passage).error
    rows = view.table(lab.frame).rows
    assert [y for _, _, y, quantity in rows if quantity == "relative_error"] == errors.tolist()


def test_a_large_matrix_is_pooled_honestly_and_zooms_to_exact_entries(open_lab):
    lab = open_lab(cell="lstm", hidden=200, truncate=1)
    view = show(lab, "weights")
    canvas, W = view.canvas, lab.frame.model.weights.chains[0].W
    assert "largest in magnitude of 2 × 1" in view.hint.text() and "K = 1" in view.hint.text()
    assert len(view.table(lab.frame).rows) == 2 * 400
    assert (
        W[canvas.entry_at(canvas.panel(0).topLeft() + QPointF(0.1, 0.1))] == canvas.cells(0)[0, 0]
    )

    middle = canvas.panel(1).center().toPoint()
    lab.qtbot.mouseDClick(canvas, Qt.MouseButton.LeftButton, pos=middle)
    lab.settle()
    down, across = canvas.window_on(canvas.pair)
    assert 400 in down and 100 in across
    press(lab, canvas, Key.Key_Down)
    gradient = text_gradient(lab.frame.model, lab.frame.passage, 1).chains[0].W
    expected = gradient[down.start + 1 : down.stop + 1, across.start : across.stop]
    np.testing.assert_array_equal(canvas.cells(1), expected)
    click(lab, view.matrix.buttons["U"])
    assert view.table(lab.frame).columns[2:5] == lab.frame.model.vocabulary.tokens[:3]


@pytest.mark.parametrize("order", "CF")
def test_the_strongest_entry_keeps_its_sign(order):
    matrix = np.array([[1, -5, 2], [3, 4, 0], [0, 7, -1]], float, order=order)
    assert strongest(matrix, (2, 2)).tolist() == [[-5, 2], [7, -1]]
    assert strongest(matrix, (1, 3)).tolist() == [[-5], [4], [7]]


@pytest.mark.parametrize("cell", CELLS)
def test_every_view_survives_a_new_cell_one_token_and_extreme_factors(open_lab, cell):
    lab = open_lab(hidden=2, size=(1280, 720))
    views = [show(lab, name) for name in NAMES]
    lab.set("cell", cell)
    lab.settle()
    for factor, text in ((0.0, "cat"), (1e200, "the cat sat on the mat")):
        lab.inspection.set_option("w_scale", factor)
        lab.inspection.set_text(text)
        for name, view in zip(NAMES, views, strict=True):
            show(lab, name).grab()
            assert view.table(lab.frame).rows
            assert "…" not in view.hint.text()
            assert lab.notice.startswith("What if") or "overflow" in lab.notice


@pytest.mark.parametrize("name", NAMES)
def test_a_figure_has_a_table_and_no_controls(lab, name):
    figure = view_class(name)(lab.session, figure=True)
    figure.resize(figure.figure_size(lab.frame))
    figure.show()
    lab.settle()
    table = figure.table(lab.frame)
    assert not [c for c in figure.findChildren(QAbstractButton) if c.isVisible()]
    figure.hide()
    figure.deleteLater()
    assert len(table.rows) > 10
    assert {len(row) for row in table.rows} == {len(table.columns)}


def test_the_views_follow_training_and_catch_up_on_a_pause(lab):
    view = show(lab, "vanishing")
    first = view.flow
    lab.run_flat_out()
    lab.until(lambda: view.flow is not first)
    lab.session.set_running(False)
    lab.settle()
    np.testing.assert_array_equal(view.flow.state, gradient_flow(lab.frame.model).state)


def test_no_view_warns_of_a_state_that_overflows_on_the_held_out_text(open_lab):
    lab = open_lab("stories", cell="relu", hidden=16, init="identity", gain=1000)
    for option in ("sort", "memory"):
        lab.inspection.set_option(option, True)
    for name in ("states", *VIEWS):
        lab.show(name)
        lab.window.grab()
        assert "inside rnnviz" not in lab.notice, name
    assert sorted(lab.inspection.unit_order) == list(range(16))
