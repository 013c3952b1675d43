"""Which of a cell's values a view shows (the state, the cell, or a gate), and its colour key."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import DIVERGING, draw_key
from rnnviz.gui.kit.widgets import Choice, describe
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.canvas import FrameCanvas
from rnnviz.gui.views.common.network_parts import state_top_value
from rnnviz.i18n import tr
from rnnviz.model.cells.base import signal_range


def signal_label(frame: Frame, signal: str) -> str:
    """Plain text."""
    usual = {"s": tr("Hidden state"), "c": tr("Cell state")}.get(signal, tr("Signal"))
    declared = frame.model.cell.signals.get(signal)
    return tr(declared[0]) if declared else usual


def chosen_signal(inspection: Inspection) -> str:
    signal: str = inspection.options.signal
    return signal if inspection.frame and signal in inspection.frame.trace.signals else "s"


def key_ends(frame: Frame, signal: str, top: float) -> tuple[str, str]:
    never_negative = signal_range(frame.model.cell, signal)[0] >= 0
    if np.abs(frame.trace.signals[signal]).max() > top:
        low = "0" if never_negative else f"≤−{top:g}"
        return low, f"≥{top:g}"
    return ("0", f"{top:g}") if never_negative else (f"−{top:g}", f"+{top:g}")


def draw_signal_key(painter: QPainter, box: QRectF, low: str, high: str) -> None:
    draw_key(painter, box, DIVERGING, low, high, (0.5 if low == "0" else 0, 1))


class SignalKey(FrameCanvas):
    def __init__(self, inspection: Inspection, signal: str | None = None) -> None:
        """Without `signal`, it is for the chosen one."""
        super().__init__(inspection)
        self._signal = signal
        self._ends = ("", "")
        self.setFixedSize(theme.px(114), theme.px(16))

    def layer_key(self) -> tuple[str, str]:
        signal = self._signal or chosen_signal(self.inspection)
        return key_ends(self.frame, signal, state_top_value(self.inspection, signal))

    def redraw(self) -> None:
        if self.layer_key() != self._ends:  # they rarely change, and a repaint slows training
            self.update()

    def draw_layer(self, painter: QPainter) -> None:
        self._ends = self.layer_key()
        draw_signal_key(painter, QRectF(self.rect()), *self._ends)


class SignalChoice(Choice):
    """Hides itself for a plain RNN, which has only its state."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        self._shown: tuple[object, ...] = ()
        self.setStyleSheet(f"font-size: {theme.px(11)}px; padding: 0 0 0 4px;")
        self.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        describe(self, tr("Values to show"), tr("The state, the cell or one of the gates."))
        self.activated.connect(lambda: inspection.set_option("signal", self.currentData()))

    def sync(self, frame: Frame) -> None:
        chosen = chosen_signal(self._inspection)
        if self._shown != (chosen, frame.model.cell):
            self._shown = (chosen, frame.model.cell)
            self.clear()
            for name in frame.trace.signals:
                self.addItem(f"{name}: {signal_label(frame, name)}", name)
            self.choose(chosen)
            self.setVisible(self.count() > 1)
