import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from rnnviz.analysis.walk.numbers import entry_sum
from rnnviz.gui.kit.formatting import exact
from rnnviz.gui.views.walk.typeset import Brackets, digits
from rnnviz.gui.views.walk.view import WalkView
from rnnviz.text.sources import PastedText

Key = Qt.Key
TINY = {"tokens": "whitespace", "hidden": 3, "bias": False, "batch": 2, "window": 8}


@pytest.fixture
def open_walk(open_lab):
    def open_(size=(1440, 900), **choices):
        source = PastedText("the cat sat down\nthe dog ran down\n" * 20)
        lab = open_lab(source, size, **TINY | choices)
        lab.inspection.set_text("the cat sat down")
        lab.settle()
        view = lab.window.show_view("walk")
        lab.settle()
        return lab, view

    return open_


def press(lab, view, *keys):
    for key in keys:
        lab.qtbot.keyClick(view.network, key)
    lab.settle()
    return lab.inspection.options.walk_stage


def blocks(view):
    return [(piece, at) for piece, at in view.sheet.placed if isinstance(piece, Brackets)]


def accounts(view):
    return {account.label: account.value for account in view.sheet.accounts}


def test_keys_and_buttons_move_the_stage(open_walk):
    lab, view = open_walk()
    assert press(lab, view, Key.Key_Left) == ("input", 0)
    assert press(lab, view, Key.Key_Right, Key.Key_PageDown) == ("state", 1)
    assert view.tally.numbers_at(0) and view.tally.numbers_at(1) is None
    assert press(lab, view, Key.Key_B, Key.Key_Left) == ("loss", 3)
    assert press(lab, view, Key.Key_End) == ("total", 3)
    lab.click(view.player.backward)
    lab.click(view.player.next)
    assert press(lab, view) == ("dV", 3)
    lab.click(view.player.stops["term_W"])
    assert press(lab, view, *[Key.Key_PageDown] * 4) == ("term_W", 0)
    assert "not a vanishing gradient" in view.hint.text()


def test_showing_it_pauses_training_and_slow_motion_runs_to_the_end(lab):
    lab.session.set_running(True)
    view = lab.window.show_view("walk")
    assert not lab.session.running
    lab.inspection.select(1)
    press(lab, view, Key.Key_B)
    view.clock.setInterval(1)
    lab.click(view.player.play)
    lab.until(lambda: not view.player.play.isChecked())
    assert press(lab, view) == ("after", 1)


def test_the_numbers_keep_up_when_training_goes_on(open_walk):
    lab, view = open_walk()
    press(lab, view, Key.Key_End)
    before = accounts(view)["sum of the terms"]
    lab.session.set_running(True)
    lab.until(lambda: accounts(view).get("sum of the terms", before) != before)
    lab.session.set_running(False)
    lab.settle()
    found = entry_sum(lab.frame.model, lab.frame.passage, 3, "W", 0, 1)
    lab.until(lambda: accounts(view).get("sum of the terms") == exact(found.total))


def test_options_set_from_outside_move_the_view(open_walk):
    lab, view = open_walk(truncate=1)
    lab.inspection.set_option("walk_entry", ("W", 2, 0))
    lab.inspection.set_option("walk_stage", ("total", 2))
    lab.settle()
    found = entry_sum(lab.frame.model, lab.frame.passage, 2, "W", 2, 0)
    assert lab.inspection.selected == 2 and view.picker.row.value() == 2
    assert accounts(view)["sum of the terms"] == exact(found.total)
    assert accounts(view)["finite difference"] == exact(found.finite_difference)
    assert accounts(view)["truncated, k ≥ 1"] == exact(found.terms[2] + found.terms[1])
    lab.inspection.select(3)
    assert press(lab, view) == ("total", 3)
    lab.inspection.set_option("walk_stage", ("term", 1))
    lab.settle()
    assert "drops" in view.hint.text()
    assert view.tally.numbers_at(1) and view.tally.numbers_at(0) is None


def test_an_entry_is_chosen_by_a_click_or_by_the_controls(open_walk):
    lab, view = open_walk()
    press(lab, view, Key.Key_End)
    matrix, at = blocks(view)[0]
    point = matrix.cell_box(matrix.frame(at), 1, 2).center()
    lab.click(view.sheet, point)
    lab.settle()
    assert lab.inspection.options.walk_entry == ("W", 1, 2)
    assert exact(view.tally.found.total) in view.sheet.describe(point)
    lab.qtbot.keyClick(view.picker.row, Key.Key_Up)
    lab.qtbot.keyClick(view.picker.matrix, Key.Key_Down)
    assert lab.inspection.options.walk_entry == ("U", 2, lab.frame.passage.input_ids[3])


def test_a_click_on_the_network_goes_to_that_step(open_walk):
    lab, view = open_walk()
    lab.click(view.network, view.network.state_box(2, view.network.rows()).center())
    assert press(lab, view) == ("state", 2)
    press(lab, view, Key.Key_B)
    lab.click(view.tally, view.tally.cell(1, 0, 20).center())
    assert press(lab, view) == ("term", 1)


@pytest.mark.parametrize("cell", ["tanh", "lstm", "gru"])
def test_every_stage_fits_a_small_window_and_a_tiny_rnn_is_whole(open_walk, cell):
    lab, view = open_walk((1280, 700), cell=cell)
    lab.workspace.splitters["across"].setSizes([304, 632, 316])
    lab.inspection.select(1)
    stage = press(lab, view, *[Key.Key_PageDown] * 3)
    while True:
        assert not view.grab().isNull() and blocks(view)
        for piece, at in view.sheet.placed:
            corners = at - QPointF(0, piece.above), at + QPointF(piece.width, piece.below)
            assert all(map(view.sheet.rect().toRectF().contains, corners)), stage
        assert cell != "tanh" or not any(piece.note for piece, _ in blocks(view)), stage
        if stage.kind == "total":
            break
        stage = press(lab, view, Key.Key_Right)


def test_overflowed_numbers_are_drawn_and_named(open_walk):
    lab, view = open_walk(cell="relu", init="identity", bias=True)
    lab.inspection.set_option("w_scale", 1e200)
    for key in (Key.Key_PageDown, Key.Key_B, *[Key.Key_Right] * 6, Key.Key_End):
        press(lab, view, key)
        assert not view.grab().isNull() and blocks(view)
    assert "The numbers have overflowed." in accounts(view)


def test_a_figure_shows_the_total_and_changes_nothing(lab):
    view = WalkView(lab.session, figure=True)
    view.resize(view.figure_size(lab.frame))
    view.show()
    lab.settle()
    rows = {row[0]: row[-1] for row in view.table(lab.frame).rows}
    view.hide()
    view.deleteLater()
    assert rows["W sum of terms"] == pytest.approx(rows["W finite difference"], abs=1e-8)
    assert lab.inspection.options.walk_stage is None


def test_pointing_at_a_factor_or_at_its_part_of_the_network_lights_both(open_walk):
    lab, view = open_walk()
    assert view.rule.isHidden()
    press(lab, view, Key.Key_B)
    lab.until(lambda: view.rule.grab() and view.rule.factor_boxes())
    unlit = view.network.grab().toImage()
    for name, box in view.rule.factor_boxes().items():
        view.rule.pointed(box.center())
        assert view.network.lit_factor == name and view.network.grab().toImage() != unlit
    for name, shapes in view.network.factors().items():
        view.network.pointed(shapes.areas()[-1].center())
        assert view.rule.lit == name
    view.network.pointed(None)
    assert view.rule.lit is None


def test_one_unit_shows_the_selected_units_numbers(open_walk):
    lab, view = open_walk()
    lab.click(view.one_unit_button)
    lab.inspection.select(1)
    lab.qtbot.keyClick(view.one_unit.network, Key.Key_Down)
    lab.settle()
    assert view.one_unit.unit.value() == 1 and not view.sheet.isVisible()
    assert dict(view.table(lab.frame).rows)["s_1[1]"] == pytest.approx(lab.frame.trace.state[1, 1])


def test_digits_line_up_and_share_a_power_of_ten():
    assert digits(np.array([[0.5, -0.25, 0]])) == ([["0.500", "−0.250", "0"]], 0)
    assert digits(np.array([[2e-30], [np.nan]])) == ([["2.000"], ["NaN"]], -30)
