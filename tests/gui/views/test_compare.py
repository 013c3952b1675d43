import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QFileDialog, QLineEdit

from rnnviz.analysis.flow import gradient_flow
from rnnviz.analysis.prediction import predict
from rnnviz.gui.files.figures import Figure
from rnnviz.gui.session.kept import add_from_file
from rnnviz.storage.run_file import save_run
from tests.helpers import same_weights, small_trainer


def press(lab, control):
    lab.click(control)
    lab.settle()


@pytest.fixture
def view(lab):
    """A tanh run of 20 updates, kept, and a current GRU of 10."""
    lab.train(20)
    view = lab.window.show_view("compare")
    assert "Keep this run" in view.advice.text()
    press(lab, view.keep)
    lab.session.runs.discard_requested.disconnect()
    lab.session.runs.discard_requested.connect(lambda why, proceed: pytest.fail("lost"))
    lab.set("cell", "gru")
    lab.settle()
    lab.train(10)
    return view


def test_a_kept_copy_is_frozen_and_overlaid(lab, view):
    (kept,) = lab.session.runs.kept
    assert kept.has_unsaved_work
    assert same_weights(kept.snapshot.model.stored, small_trainer(20, window=12).weights)
    assert [line.name.text() for line in view.runs.rows] == [lab.session.run.name, "tanh @20"]
    for run in (kept, lab.session.run):
        expected = gradient_flow(run.snapshot.model).by_distance
        np.testing.assert_array_equal(view.overlays.gradients[run], expected)
    assert "tanh" in view.overlays.loss.describe(10, 0)
    assert not view.problem.isVisible()
    press(lab, view.switch.buttons["settings"])
    assert view.table(lab.frame).rows == [("cell", "gru", "tanh")]


def test_the_text_page_follows_the_selected_step_and_then_the_prefix(lab, view):
    press(lab, view.switch.buttons["text"])
    (kept,) = lab.session.runs.kept
    np.testing.assert_allclose(view.bands.scores[lab.session.run].loss, lab.frame.trace.loss)
    lab.click(view.bands, QPointF(30, 60))
    lab.settle()
    assert lab.inspection.selected == view.bands.scores[kept].step == 0
    lab.type(lab.workspace.prediction.field, "the dog ")
    lab.until(lambda: view.bands.prefix == "the dog ")
    assert view.bands.scores[kept].guesses == predict(kept.snapshot.model, "the dog", 5).predictions


def test_renaming_and_making_current(lab, view):
    first, (kept,) = lab.session.run, lab.session.runs.kept
    lab.type(view.runs.rows[1].name, "<i>plain", enter=True)
    assert "&lt;i&gt;plain" in view.overlays.loss.describe(10, 0)
    press(lab, view.runs.rows[1].choose)
    assert (lab.session.run, lab.session.runs.kept) == (kept, [first])
    lab.train(5)
    assert same_weights(lab.frame.model.stored, small_trainer(25, window=12).weights)


def test_removing_unsaved_work_can_be_undone_in_turn(lab, view):
    press(lab, view.keep)
    kept = list(lab.session.runs.kept)
    assert not lab.session.run.has_unsaved_work
    for _ in kept:
        press(lab, view.runs.rows[-1].remove)
    assert lab.session.run.has_unsaved_work
    for _ in kept:
        lab.take_offer("Undo")
        lab.settle()
    assert lab.session.runs.kept == kept


def test_a_run_from_a_file_with_other_tokens(lab, tmp_path):
    save_run(small_trainer(5, tokens="char").state(), path := tmp_path / "letters.rnnviz")
    view = lab.window.show_view("compare")
    lab.click(view.add)
    dialog = view.findChild(QFileDialog)
    dialog.findChild(QLineEdit).setText(str(path))
    dialog.accept()
    lab.settle()
    assert view.runs.rows[1].name.text() == "letters"
    assert "different tokens" in view.problem.text()
    press(lab, view.runs.rows[1].remove)
    assert not lab.notice
    assert not view.problem.isVisible()
    path.write_bytes(path.read_bytes()[:200])
    add_from_file(lab.session, path)
    lab.settle()
    assert "letters.rnnviz" in lab.notice
    assert not lab.session.runs.kept


def test_every_page_exports(lab, view, tmp_path):
    for page in view.switch.buttons:
        lab.inspection.set_option("compare", page)
        figure = Figure(lab.session, "compare")
        with lab.qtbot.waitSignal(figure.ready, timeout=60_000):
            pass
        for suffix in (".csv", ".svg", ".png"):
            figure.capture(suffix)(tmp_path / f"{page}{suffix}")
        figure.close_for_good()
        assert "tanh @20" in (tmp_path / f"{page}.csv").read_text(encoding="utf-8-sig")
        assert "tanh @20" in (tmp_path / f"{page}.svg").read_text(encoding="utf-8")
