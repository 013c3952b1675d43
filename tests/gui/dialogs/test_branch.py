import pytest
from PySide6.QtCore import QPointF, Qt

from rnnviz.analysis.prediction import predict
from rnnviz.gui.dialogs.branch import BranchDialog
from rnnviz.gui.session.kept import keep_copy
from rnnviz.gui.session.runs import MOST_KEPT
from tests.gui.conftest import SMALL
from tests.helpers import same_weights, small_trainer


def drag(lab, *updates):
    plot = lab.workspace.views["curve"].chart.plot
    viewport = plot.widget.viewport()
    left = Qt.MouseButton.LeftButton
    middle = plot.item.vb.viewRect().center().y()
    points = [
        plot.widget.mapFromScene(plot.item.vb.mapViewToScene(QPointF(u, middle))) for u in updates
    ]
    lab.qtbot.mousePress(viewport, left, pos=points[0])
    for point in points[1:]:
        lab.qtbot.mouseMove(viewport, point)
    lab.qtbot.mouseRelease(viewport, left, pos=points[-1])
    lab.settle()


def open_dialog(lab):
    lab.window.branch()
    lab.settle()
    return next(d for d in lab.window.findChildren(BranchDialog) if d.isVisible())


def branch(lab, dialog):
    """Returns the new run, paused where it began."""
    lab.session.set_speed(1)
    old = lab.session.run
    lab.click(dialog.go)
    lab.until(lambda: lab.session.run is not old)
    lab.train(0)
    return lab.session.run


def test_dragging_the_curve_rewinds_the_views_and_the_predictions(lab):
    lab.train(40)
    drag(lab, 31, 22, 11)
    then = small_trainer(10, **SMALL)
    assert lab.frame.snapshot.update == 10
    assert same_weights(lab.frame.model.stored, then.weights)
    lab.inspection.set_option("prefix", "the")
    expected = predict(lab.frame.model, "the").predictions[0]
    lab.until(lambda: lab.workspace.prediction.suggestion.prediction.predictions[0] == expected)
    assert "update 10 of 40" in lab.notice
    drag(lab, 20, 90)
    assert lab.frame.snapshot.update == 40
    assert not lab.notice


@pytest.mark.parametrize("choices", [{}, {"cell": "lstm", "state": "reset", "optimizer": "sgd"}])
def test_a_branch_with_nothing_changed_reaches_the_same_weights(open_lab, choices):
    lab = open_lab(**choices)
    lab.train(40)
    old = lab.session.run
    drag(lab, 15)
    dialog = open_dialog(lab)
    assert dialog.moment.currentData() == 15
    assert "Nothing is changed" in dialog.effect.text()
    new = branch(lab, dialog)
    lab.train(40 - new.snapshot.update)
    assert same_weights(new.snapshot.model.stored, old.snapshot.model.stored)
    assert set(new.snapshot.curves.evaluations) >= set(old.snapshot.curves.evaluations)
    assert lab.session.runs.kept == [old]


def test_a_branch_from_the_present_takes_the_value_and_the_name(lab):
    lab.train(13)
    old = lab.session.run
    dialog = open_dialog(lab)
    lab.type(dialog.editor, "fast", enter=True)
    assert dialog.isVisible()
    assert "Learning rate must be a number" in dialog.problem.text()
    lab.type(dialog.name, "<b>bold")
    lab.type(dialog.editor, "0.05")
    new = branch(lab, dialog)
    assert new.name == "<b>bold"
    assert new.snapshot.curves.marks == ((13, "lr", 0.05),)
    assert (old.snapshot.update, old.snapshot.settings.lr) == (13, 0.005)
    assert "bold" in lab.notice
    assert old.name[:4] in lab.workspace.views["curve"].hint.text()


def test_another_optimizer_brings_its_own_rate(lab):
    lab.train(6)
    dialog = open_dialog(lab)
    lab.qtbot.keyClick(dialog.setting, Qt.Key.Key_Home)
    lab.qtbot.keyClick(dialog.editor, Qt.Key.Key_Down)
    assert "Learning rate: 0.005 → 0.5" in dialog.effect.text()
    settings = branch(lab, dialog).snapshot.settings
    assert (settings.optimizer, settings.lr) == ("sgd", 0.5)


def test_cancelling_lets_training_go_on(lab):
    lab.session.set_running(True)
    dialog = open_dialog(lab)
    assert not lab.session.running
    lab.qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    assert lab.session.running
    assert not lab.session.runs.kept


def test_it_says_at_once_when_no_more_runs_can_be_kept(lab):
    for _ in range(MOST_KEPT + 1):
        keep_copy(lab.session)
    lab.settle()
    assert len({run.name for run in lab.session.runs.kept}) == MOST_KEPT
    lab.session.notices.dismiss("error")
    lab.window.branch()
    assert "Remove one" in lab.notice
