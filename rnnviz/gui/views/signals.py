"""Which of a cell's values the views of units show: the state, the cell, or a gate."""

from rnnviz.gui import theme
from rnnviz.gui.inspection import Frame, Inspection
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


def chosen_signal(inspection: Inspection) -> str:
    signal: str = inspection.options.get("signal", "s")
    return signal if inspection.frame and signal in inspection.frame.trace.signals else "s"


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
