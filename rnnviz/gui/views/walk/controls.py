"""The walk's player, and the choice of the entry to follow."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSpinBox, QToolButton, QWidget

from rnnviz.analysis.walk.numbers import WeightIndex
from rnnviz.analysis.walk.stages import FORWARD
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import plain_tip
from rnnviz.gui.kit.painting import text_width
from rnnviz.gui.kit.widgets import STRETCH, Choice, describe, label, row, small_button
from rnnviz.i18n import in_context, tr

# A kind of stage that has no button of its own lights that of another.
_SHARES_A_BUTTON = {
    "handover": "state",
    "cell": "state",
    "context": "scores",
    "to_scores": "to_context",
    "to_encoder": "to_context",
    "back": "top",
    "adam": "descend",
}


class WalkControls(QWidget):
    """Back, play and next, then a map of the stages that shows where the walk is."""

    moved = Signal(int)
    jumped = Signal(str, bool)  # to this kind of stage, and whether to the start of its pass

    def __init__(self) -> None:
        super().__init__()
        self.previous = small_button("◀", partial(self.moved.emit, -1))
        self.next = small_button("▶", partial(self.moved.emit, 1))
        for made, name in (
            (self.previous, tr("Previous stage (←)")),
            (self.next, tr("Next stage (→)")),
        ):
            describe(made, name, name)
            made.setAutoRepeat(True)
            made.setMinimumWidth(theme.px(30))
        self.play = small_button(
            tr("Slow motion"), lambda: None, tr("Go through the stages one by one (P).")
        )
        self.play.setCheckable(True)
        self.forward = self._link(
            tr("Forward"), "input", tr("Go to the start of the forward pass (F).")
        )
        self.backward = self._link(
            tr("Backward"), "error", tr("Go to the start of the backward pass (B).")
        )
        stops = {
            "input": (tr("input"), tr("The input")),
            "state": (tr("state"), tr("The state")),
            "scores": (tr("attend"), tr("Attention: the scores, their softmax and the context")),
            "output": (tr("guess"), tr("The prediction")),
            "loss": (tr("loss"), tr("The loss")),
            "error": (tr("error"), tr("The error at the output")),
            "dV": (tr("for V"), tr("The gradient of V")),
            "to_context": (tr("via α"), tr("The gradient's way back through attention")),
            "top": (tr("to state"), tr("The gradient at the state")),
            "term": (tr("slope"), tr("Back through the activation")),
            "term_W": (tr("for W"), tr("This step's term for W")),
            "term_U": (tr("for U"), tr("This step's term for U")),
            "term_own": (tr("for cell"), tr("This step's term for the cell's own parameters")),
            "total": (tr("sum"), tr("The total, beside a finite difference")),
            "clip": (tr(in_context("stage", "clip")), tr("Clipping the gradient")),
            "descend": (tr(in_context("stage", "update")), tr("The update of the weights")),
            "after": (tr("result"), tr("The loss before and after")),
        }
        self.stops = {kind: self._stop(kind, *texts) for kind, texts in stops.items()}
        self._kinds = set(stops)
        forward = [stop for kind, stop in self.stops.items() if kind in FORWARD]
        backward = [stop for kind, stop in self.stops.items() if kind not in FORWARD]
        self.setLayout(
            row(
                self.previous, self.play, self.next, STRETCH,
                self.forward, *forward, self.backward, *backward, gap=2,
            )
        )  # fmt: skip

    def show_stage(self, kind: str, kinds: set[str]) -> None:
        """`kinds` are all those that this walk has."""
        self._kinds = kinds
        for name, stop in self.stops.items():
            stop.setChecked(name == _SHARES_A_BUTTON.get(kind, kind))
        self._make_room()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._make_room()

    def _make_room(self) -> None:
        """Where both passes' stops do not fit, the other pass keeps only its link."""
        stops = {kind: stop for kind, stop in self.stops.items() if kind in self._kinds}
        narrow = self.width() < sum(stop.width() + 2 for stop in stops.values()) + theme.px(310)
        forward = any(stop.isChecked() for kind, stop in stops.items() if kind in FORWARD)
        for kind, stop in self.stops.items():
            in_this_pass = (kind in FORWARD) == forward
            stop.setVisible(kind in stops and (in_this_pass or not narrow))

    def _link(self, text: str, kind: str, explanation: str) -> QToolButton:
        made = small_button(text, partial(self.jumped.emit, kind, True), explanation)
        made.setObjectName("link")
        return made

    def _stop(self, kind: str, symbol: str, name: str) -> QToolButton:
        made = small_button(symbol, partial(self.jumped.emit, kind, False))
        made.setCheckable(True)
        made.setAccessibleName(name)
        made.setToolTip(plain_tip(name))
        made.setFixedWidth(round(text_width(symbol, 11)) + theme.px(12))
        return made


class EntryPicker(QWidget):
    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.matrix = Choice({"W": "W", "U": "U"})
        self.only_U = label("U")  # in its place, for a cell that has no W
        self.row = QSpinBox()
        self.column = QSpinBox()
        describe(self.matrix, tr("Matrix to follow"))
        describe(self.row, tr("Row to follow"))
        describe(self.column, tr("Column to follow"))
        self.matrix.setStyleSheet("QComboBox { padding-top: 0; padding-bottom: 0; }")
        self.matrix.activated.connect(self._announce)
        for control in (self.matrix, self.row, self.column):
            control.setFont(theme.font(11))
            control.setFixedHeight(theme.px(20))
            control.setMinimumWidth(theme.px(52))
        for box in (self.row, self.column):
            box.setKeyboardTracking(False)
            box.setAlignment(Qt.AlignmentFlag.AlignRight)
            box.valueChanged.connect(self._announce)
        self.setLayout(
            row(
                label(tr("Follow"), "hint"),
                self.matrix,
                self.only_U,
                label(tr("row"), "hint"),
                self.row,
                label(tr("column"), "hint"),
                self.column,
                gap=4,
            )
        )

    def show_entry(self, entry: WeightIndex, shape: tuple[int, ...], has_W: bool) -> None:
        self.matrix.setVisible(has_W)
        self.only_U.setVisible(not has_W)
        self.blockSignals(True)
        self.matrix.choose(entry.matrix)
        for box, value, size in zip((self.row, self.column), entry[1:], shape, strict=True):
            box.setMaximum(size - 1)
            if box.value() != value:
                box.setValue(value)
        self.blockSignals(False)

    def _announce(self) -> None:
        self.edited.emit(
            WeightIndex(self.matrix.currentData(), self.row.value(), self.column.value())
        )
