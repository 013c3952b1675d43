import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QTextDocumentFragment, QWheelEvent
from PySide6.QtWidgets import QApplication

from rnnviz.gui.kit.formatting import exact
from rnnviz.text.sources import PastedText
from tests.helpers import CELLS, TEXT

FIRST_SCREEN = ("network", "states", "loss", "gradient", "triangle", "maths", "curve", "norms")


def plain(markup):
    return QTextDocumentFragment.fromHtml(markup).toPlainText()


def at_step(canvas, t, share=0.5):
    return canvas.cell(t, canvas.height() * share, 0).center()


def picture(widget):
    return widget.grab().toImage()


def step_canvases(lab):
    views = lab.workspace.views
    return [views["network"].unrolled, *(views[n].canvas for n in ("states", "loss", "gradient"))]


def test_a_click_in_any_view_and_the_arrow_keys_select_a_step_everywhere(lab):
    for t, canvas in enumerate(step_canvases(lab)):
        lab.click(canvas, at_step(canvas, t))
        assert lab.inspection.selected == t
    triangle = lab.window.show_view("triangle").canvas
    lab.settle()
    lab.click(triangle, triangle.cell(5, 2).center())
    lab.qtbot.keyClick(triangle, Qt.Key.Key_Left)
    lab.settle()
    assert lab.inspection.selected == 4
    assert plain(lab.workspace.views["gradient"].title.text()).startswith("Gradient of E4")
    assert plain(lab.window.show_view("maths").title.text()) == "The maths at t = 4"


def test_the_columns_line_up(lab):
    lefts = {c.mapTo(lab.window, at_step(c, 3)).x() for c in step_canvases(lab)}
    assert len(lefts) == 1


def test_hover_gives_exact_values_and_is_shared(lab):
    lab.inspection.select(5)
    network, states, loss, gradient = step_canvases(lab)
    trace = lab.frame.trace
    lab.qtbot.mouseMove(loss, at_step(loss, 2).toPoint())
    assert lab.inspection.hovered == 2
    assert exact(trace.loss[2]) in loss.describe(at_step(loss, 2))
    assert exact(trace.grad_state[5, 2]) in gradient.describe(at_step(gradient, 2))
    assert exact(trace.state[2, 7]) in states.describe(at_step(states, 2, 0.99))
    assert exact(trace.guess_probability[2]) in network.describe(at_step(network, 2, 0.15))


def test_hovering_an_arrow_lights_every_copy(lab):
    network = lab.workspace.views["network"].unrolled
    rows, before = network.rows(), picture(network)
    x = network.state_box(1, rows).center().x()
    lab.qtbot.mouseMove(network, QPoint(int(x), int(rows.input_top - 6)))
    assert network.lit == "U"
    beside_another_wire = int(network.state_box(5, rows).center().x()) + 3
    far = QPoint(beside_another_wire, int(rows.input_top - 6))
    assert picture(network).pixel(far) != before.pixel(far)


def test_the_network_folds_and_unfolds(lab):
    view = lab.workspace.views["network"]
    lab.click(view.form.buttons["folded"])
    lab.until(lambda: not view.unrolled.isVisible())
    assert view.title.text() == "The network, folded"
    lab.click(view.form.buttons["unrolled"])
    lab.until(lambda: view.unrolled.isVisible() and view.unrolled.folding == 0)


def test_truncated_terms_are_marked_and_the_zero_term_is_explained(open_lab):
    lab = open_lab(truncate=2)
    lab.inspection.select(5)
    view = lab.workspace.views["gradient"]
    assert [row[-1] for row in view.table(lab.frame).rows] == [1, 1, 1, 0, 0, 0]
    assert "K is 2" in view.canvas.describe(at_step(view.canvas, 2))
    assert "drops" not in view.canvas.describe(at_step(view.canvas, 3))
    lab.click(view.term.buttons["W"])
    assert "not vanishing" in view.canvas.describe(at_step(view.canvas, 0))
    assert view.table(lab.frame).rows[4][3] == lab.frame.trace.grad_W[5, 4]


@pytest.mark.parametrize("cell", CELLS)
def test_every_view_moves_with_the_weights(open_lab, cell):
    lab = open_lab(cell=cell)
    before = {name: picture(lab.workspace.show_view(name)) for name in FIRST_SCREEN}
    lab.train(30)
    for name in FIRST_SCREEN:
        view = lab.workspace.show_view(name)
        lab.settle()
        assert picture(view) != before[name], name
        assert view.table(lab.frame).rows
    assert f"{lab.frame.trace.state[lab.inspection.selected, 0]:.2f}".replace("-", "−") in plain(
        lab.show("maths").text.text()
    )


@pytest.mark.parametrize(("hidden", "tokens"), [(2, 3), (1024, 3), (2, 200)])
def test_short_and_long_texts_zoom_and_scroll(open_lab, hidden, tokens):
    lab = open_lab(hidden=hidden, size=(1280, 720))
    lab.inspection.set_text(" ".join(["cat"] * tokens))
    lab.settle()
    timeline = lab.workspace.timeline
    axis, canvas = timeline.axis, step_canvases(lab)[2]
    assert lab.window.size().toTuple() == (1280, 720)
    assert axis.column >= 36
    assert lab.inspection.selected in axis.visible
    assert timeline.scroll_bar.isVisible() == (tokens == 200)
    lab.qtbot.keyClick(canvas, Qt.Key.Key_Home)
    assert 0 in axis.visible
    point, wheel = QPointF(200, 10), QPoint(0, -120 * 20)
    modifier, phase = Qt.KeyboardModifier.ControlModifier, Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(
        point, point, QPoint(), wheel, Qt.MouseButton.NoButton, modifier, phase, False
    )
    QApplication.sendEvent(canvas, event)
    assert len(axis.visible) == tokens
    assert not picture(timeline).isNull()


def test_scales_hold_still_until_fit_is_pressed(lab):
    low = lab.inspection.gradient_scale("s").low
    lab.inspection.set_option("w_scale", 0.01)
    lab.settle()
    widened = lab.inspection.gradient_scale("s").low
    assert widened < low
    lab.inspection.set_option("w_scale", 0.95)
    lab.settle()
    assert lab.inspection.gradient_scale("s").low == widened
    lab.click(lab.workspace.views["gradient"].fit)
    assert lab.inspection.gradient_scale("s").low == low


def test_editing_the_sentence_and_following_training(lab):
    bar = lab.workspace.sentence
    lab.type(bar.field, "a Zebra sang")
    lab.settle()
    assert lab.frame.trace.inputs == ("<s>", "a", "zebra")
    lab.train(3)
    lab.click(bar.follow, QPointF(6, bar.follow.height() / 2))
    lab.settle()
    batch = lab.session.live.batch
    assert list(lab.frame.trace.input_ids) == list(batch.inputs[:, 0])
    lab.click(bar.follow, QPointF(6, bar.follow.height() / 2))
    assert bar.field.text() == "a Zebra sang"


def test_markup_in_tokens_stays_text(open_lab):
    lab = open_lab(PastedText("<b>x <i> &amp; =1+1\n" * 30), tokens="whitespace", hidden=4)
    lab.inspection.set_text("<b>x <i> &amp;")
    lab.settle()
    lab.inspection.select(1)
    lab.settle()
    loss = lab.workspace.views["loss"].canvas
    assert "<b>x" in plain(loss.describe(at_step(loss, 1)))
    assert "ô1[<i>]" in plain(lab.window.show_view("maths").text.text())


def test_only_the_last_step_has_an_output_when_asked(open_lab):
    lab = open_lab(outputs="last")
    last = len(lab.frame.passage) - 1
    assert lab.inspection.selected == last
    assert [row[0] for row in lab.workspace.views["loss"].table(lab.frame).rows] == [last]


def test_gates_can_be_chosen_and_a_sorted_order_holds_still(open_lab):
    lab = open_lab(cell="lstm")
    view = lab.workspace.views["states"]
    lab.qtbot.keyClicks(view.signal, "f")
    lab.inspection.set_option("sort", True)
    lab.settle()
    order = list(view.canvas.units())
    assert sorted(order) == list(range(8)) != order
    lab.train(20)
    assert list(view.canvas.units()) == order
    values = np.array([row[2:] for row in view.table(lab.frame).rows])
    np.testing.assert_array_equal(values, lab.frame.trace.signals["f"][:, order])


def test_baselines_appear_on_the_curve(lab):
    lab.inspection.set_option("baselines", True)
    lab.settle()
    view = lab.workspace.views["curve"]
    assert view.baselines["trigram"] < view.baselines["unigram"] < view.baselines["uniform"]
    assert f"{view.baselines['trigram']:.2f}" in view.hint.text()


def test_an_overflowing_state_is_drawn_without_trouble(open_lab):
    lab = open_lab(PastedText(TEXT), cell="relu", init="identity", gain=1000, hidden=4, window=2)
    lab.inspection.set_text("the cat " * 70)
    lab.settle()
    assert not np.isfinite(lab.frame.trace.loss).all()
    assert not picture(lab.window).isNull()
