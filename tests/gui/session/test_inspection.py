"""What stands on the screen together belongs together, and nothing hides the rest."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLineEdit, QToolTip

from rnnviz.analysis.prediction import predict
from rnnviz.errors import RnnvizError
from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.engine.worker import FLAT_OUT
from rnnviz.gui.kit.formatting import number
from rnnviz.gui.session import inspection
from rnnviz.gui.views.common.network_parts import state_top_value
from rnnviz.training import memory
from tests.helpers import small_trainer


@pytest.mark.parametrize("speed", [10, FLAT_OUT])
def test_while_training_every_number_is_of_the_frames_update(lab, speed):
    space, checks = lab.workspace, []
    lab.session.set_speed(speed)
    space.show_only(["maths", "prediction"])
    maths = space.views["maths"]
    lab.inspection.select(0)

    def compare():
        frame = lab.frame
        checks.append(
            (
                number(frame.trace.loss[lab.inspection.selected]) in maths.text.text(),
                space.toolbar.figures.values()["update"] == f"{frame.snapshot.update:,}",
                speed == FLAT_OUT  # where the prediction box leaves frames out
                or space.prediction.bars.candidates[0].probability
                == pytest.approx(predict(frame.model, "").predictions[0].probability, abs=1e-12),
            )
        )

    lab.inspection.changed.connect(compare)
    lab.session.set_running(True)
    lab.until(lambda: len(checks) > 20)
    assert np.all(checks)


def test_views_are_dimmed_until_a_new_sentence_is_worked_out(lab, monkeypatch):
    free, trace, views = threading.Event(), inspection.traces, lab.workspace.views
    monkeypatch.setattr(inspection, "traces", lambda *given: free.wait(30) and trace(*given))
    lab.inspection.set_text("a bird sang")
    lab.until(views["loss"].stale_overlay.isVisible)
    assert views["curve"].stale_overlay is None
    free.set()
    lab.settle()
    assert not views["loss"].stale_overlay.isVisible()


def test_the_scales_of_a_rewound_explosion_do_not_stay(open_lab):
    lab = open_lab(cell="relu", gain=20, lr=1e-9)
    lab.session.run.trainer.weights.chains[0].W[:] /= 20
    lab.train(8)
    lab.inspection.fit_scales()
    usual = lab.inspection.gradient_scale("s").high
    lab.session.rewind(0)
    lab.settle()
    assert lab.inspection.gradient_scale("s").high > usual + 5
    lab.session.rewind(None)
    lab.settle()
    assert lab.inspection.gradient_scale("s").high == usual


def test_one_runaway_unit_does_not_set_the_colours(open_lab):
    lab = open_lab(cell="lstm")
    lab.frame.trace.signals["c"][:, 3] = 400
    lab.inspection.set_option("signal", "c")
    assert state_top_value(lab.inspection, "c") <= 2
    assert lab.workspace.views["states"].key.layer_key()[1].startswith("≥")


def test_every_field_refuses_a_huge_paste(lab):
    for name in ("sweep", "compare"):
        lab.window.show_view(name)
    QApplication.clipboard().setText("a" * 1_000_000)
    fields = [*lab.window.findChildren(QLineEdit), lab.workspace.prediction.field]
    assert len(fields) > 10
    for field in fields:
        read = getattr(field, "text", None) or field.toPlainText
        before = read()
        lab.qtbot.keyClick(field, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
        assert read() == before and "too long" in QToolTip.text()


def test_the_memory_estimate_covers_the_views(monkeypatch):
    monkeypatch.setattr(memory, "installed_memory", lambda: 50e6)
    trainer = small_trainer()
    with pytest.raises(RnnvizError, match="GB of memory"):
        LiveRun(trainer, None, {})
