"""Which of a cell's values a view shows (the state, the cell, or a gate), and its colour key."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from rnnviz.gui import theme
from rnnviz.gui.colour_maps import DIVERGING, draw_key
from rnnviz.gui.inspection import Frame, Inspection
from rnnviz.gui.views.canvas import FrameCanvas
from rnnviz.gui.views.network_parts import state_top_value
from rnnviz.gui.widgets import Choice, describe
from rnnviz.i18n import tr, translatable

SIGNALS = {
    "s": translatable("Hidden state"),
    "c": translatable("Cell state"),
    "i": translatable("Input gate"),
    "f": translatable("Forget gate"),
    "g": translatable("Candidate"),
    "o": translatable("Output gate"),
    "r": translatable("Reset gate"),
    "z": translatable("Update gate"),
    "n": translatable("Candidate"),
}
_GATES = ("i", "f", "o", "r", "z")


def chosen_signal(inspection: Inspection) -> str:
    signal: str = inspection.options.get("signal", "s")
    return signal if inspection.frame and signal in inspection.frame.trace.signals else "s"


def key_ends(frame: Frame, signal: str, top: float) -> tuple[str, str]:
    never_negative = signal in _GATES or frame.model.settings.cell == "relu"
    if np.abs(frame.trace.signals[signal]).max() > top:
        return "0" if never_negative else f"≤−{top:g}", f"≥{top:g}"
    return ("0", f"{top:g}") if never_negative else (f"−{top:g}", f"+{top:g}")


def draw_signal_key(painter: QPainter, box: QRectF, low: str, high: str) -> None:
    draw_key(painter, box, DIVERGING, low, high, (0.5 if low == "0" else 0, 1))


class ColourKey(FrameCanvas):
    def __init__(self, inspection: Inspection, signal: str | None = None) -> None:
        """Without `signal`, it is for the chosen one."""
        super().__init__(inspection)
        self._signal, self._ends = signal, ("", "")
        self.setFixedSize(theme.px(124), theme.px(16))

    def layer_key(self) -> tuple[str, str]:
        signal = self._signal or chosen_signal(self.inspection)
        return key_ends(self.frame, signal, state_top_value(self.inspection, signal))

    def redraw(self) -> None:
        if self.layer_key() != self._ends:  # it rarely does, and every repaint costs training
            self.update()

    def draw_layer(self, painter: QPainter) -> None:
        self._ends = self.layer_key()
        draw_signal_key(painter, QRectF(self.rect()), *self._ends)


class SignalChoice(Choice):
    """Hides itself for a plain RNN, which has only its state."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        self._shown: tuple[str, ...] = ()
        self.setStyleSheet(f"font-size: {theme.px(11)}px; padding: 0px 5px;")
        self.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        describe(self, tr("Values to show"), tr("The state, the cell or one of the gates."))
        self.activated.connect(lambda: inspection.set_option("signal", self.currentData()))

    def sync(self, frame: Frame) -> None:
        chosen = chosen_signal(self._inspection)
        if self._shown != (chosen, *frame.trace.signals):
            self._shown = (chosen, *frame.trace.signals)
            self.clear()
            for name in frame.trace.signals:
                self.addItem(f"{name}: {tr(SIGNALS[name])}", name)
            self.choose(chosen)
            self.setVisible(self.count() > 1)
