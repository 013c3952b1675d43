import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit

from rnnviz.gui.dialogs.check import CheckDialog
from rnnviz.gui.kit.preferences import Preferences


@pytest.fixture
def dialog(lab):
    lab.click(lab.window.show_view("walk").check)
    lab.settle()
    found = lab.window.findChild(CheckDialog)
    yield found
    lab.qtbot.keyClick(found, Qt.Key.Key_Escape)


def choose(lab, dialog, button, path):
    Preferences().set(folder=str(path.parent))  # or Qt would offer an earlier test's files
    lab.click(button)
    chooser = next(c for c in dialog.findChildren(QFileDialog) if c.isVisible())
    field = chooser.findChild(QLineEdit, "fileNameEdit")
    field.setText(str(path))
    lab.qtbot.keyClick(field, Qt.Key.Key_Return)
    lab.settle()


def test_bptt_agrees_for_every_matrix(lab, dialog):
    text = dialog.results.text()
    assert "They agree" in text and text.count("✓") == len(lab.frame.model.weights.named)


def test_saved_gradients_pass_and_a_slip_is_named(lab, dialog, tmp_path):
    choose(lab, dialog, dialog.save, tmp_path / "numbers.npz")
    with np.load(tmp_path / "numbers.npz") as file:
        saved = dict(file)
    assert np.array_equal(saved["W"], lab.frame.model.weights.chains[0].W)
    choose(lab, dialog, dialog.compare, tmp_path / "numbers.npz")
    assert "Your gradient is right" in dialog.results.text()
    np.savez(tmp_path / "mine.npz", dU=saved["dU"], dW=saved["dW"].T, dV=saved["dV"])
    choose(lab, dialog, dialog.compare, tmp_path / "mine.npz")
    assert "do not agree: dW." in dialog.results.text()
    assert "transpose" in dialog.results.text().lower()


def test_a_bad_file_is_explained_in_the_dialog(lab, dialog, tmp_path):
    path = tmp_path / "mine.npz"
    path.write_bytes(b"not arrays")
    choose(lab, dialog, dialog.compare, path)
    assert "mine.npz" in dialog.problem.text() and dialog.problem.isVisible()
    assert not dialog.results.text()


def test_opened_in_mid_training_it_checks_the_weights_that_the_run_pauses_with(lab, tmp_path):
    lab.run_flat_out()
    lab.until(lambda: lab.frame.snapshot.update > 20)
    lab.window.check_gradient()
    lab.settle()
    dialog = lab.window.findChild(CheckDialog)
    choose(lab, dialog, dialog.save, tmp_path / "paused.npz")
    dialog.reject()
    with np.load(tmp_path / "paused.npz") as saved:
        assert np.array_equal(saved["W"], lab.session.run.trainer.weights.chains[0].W)
