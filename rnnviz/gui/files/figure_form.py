"""The choices for a figure: its size, steps, signal, title and axes, and the names of its runs."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLayout, QSpinBox, QWidget

from rnnviz.errors import RnnvizError
from rnnviz.gui.files.figures import LARGEST, LONGEST_TITLE, SMALLEST, Figure, Labelling, Limits
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.fields import LineField
from rnnviz.gui.kit.widgets import STRETCH, Choice, column, describe, label, row
from rnnviz.gui.session.kept import LONGEST_NAME, compared
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.signals import chosen_signal, signal_label
from rnnviz.gui.views.registry import OF_SEVERAL_RUNS
from rnnviz.i18n import tr

_LONGEST_NUMBER = 24


class FigureForm(QWidget):
    """A control shows only where it applies. Call `restore` when the figures are done."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        inspection = session.inspection
        self._inspection = inspection
        options = inspection.options
        self._signal_before = options.signal
        self._names_before = [(run, run.name) for run in compared(session)]
        last = len(inspection.frame.passage) - 1 if inspection.frame else 0
        options.figure_steps = None  # the last range may have been for another text
        self.sized = QCheckBox(tr("Size"))
        self.notes = QCheckBox(tr("Help text and selection"))
        describe(self.sized, tr("Size"), tr("In pixels, or in points for a PDF."))
        describe(self.notes, self.notes.text())
        self.sized.setChecked(options.figure_size is not None)
        self.notes.setChecked(options.figure_notes)
        width, height = options.figure_size or (900, 520)
        self.across = self._spin_box(tr("Width"), SMALLEST, LARGEST, width)
        self.down = self._spin_box(tr("Height"), SMALLEST, LARGEST, height)
        self.first = self._spin_box(tr("First step"), 0, last, 0)
        self.last = self._spin_box(tr("Last step"), 0, last, last)
        size = row(self.sized, self.across, label("×"), self.down)
        steps = row(label(tr("Steps")), self.first, label("–"), self.last)
        self.title = self._field(tr("Title"), LONGEST_TITLE)
        self.x_limits = self._limit_fields(tr("Left end"), tr("Right end"))
        self.y_limits = self._limit_fields(tr("Bottom end"), tr("Top end"))
        across = row(label(tr("x axis")), self.x_limits[0], label("–"), self.x_limits[1])
        up = row(label(tr("y axis")), self.y_limits[0], label("–"), self.y_limits[1])
        self._axes = {"x": _group(across), "y": _group(up)}
        self.signal = self._signal_choice()
        self.names = [self._field(tr("Name of the run"), LONGEST_NAME) for _ in self._names_before]
        for field, (_, name) in zip(self.names, self._names_before, strict=True):
            field.setPlaceholderText(name)
        self._runs = _group(row(label(tr("Names of the runs")), *self.names))
        title = row(label(tr("Title")), self.title)
        naming = row(title, self.signal, *self._axes.values(), gap=24)
        naming.setStretch(0, 1)
        self.setLayout(
            column(
                row(size, steps, self.notes, STRETCH, gap=24),
                naming,
                self._runs,
                gap=8,
            )
        )
        for part in (self.signal, *self._axes.values(), self._runs):
            part.hide()
        for box in (self.sized, self.notes):
            box.toggled.connect(self._apply)

    def labelling(self) -> Labelling:
        title = self.title.text().strip() or None
        return Labelling(title, _limits(self.x_limits), _limits(self.y_limits))

    def clear_labelling(self) -> None:
        """One view's title and limits would not suit another."""
        for field in (self.title, *self.x_limits, *self.y_limits):
            field.clear()

    def restore(self) -> None:
        """Gives the window back its own signal and its runs' own names."""
        for run, name in self._names_before:
            run.name = name
        self._inspection.set_option("signal", self._signal_before)

    def show_figure(self, figure: Figure) -> None:
        for box, value in ((self.across, figure.page.width()), (self.down, figure.page.height())):
            box.setEnabled(self.sized.isChecked())
            if not self.sized.isChecked():
                box.blockSignals(True)
                box.setValue(value)
                box.blockSignals(False)
        for box in (self.first, self.last):
            box.setEnabled(figure.has_steps)
        self.title.setPlaceholderText(figure.view.accessibleName())
        self.signal.setVisible(figure.has_signal and self.signal.count() > 1)
        for name, group in self._axes.items():
            group.setVisible(name in figure.axes)
        self._runs.setVisible(figure.name in OF_SEVERAL_RUNS and len(self.names) > 1)

    def _signal_choice(self) -> Choice:
        choice = Choice()
        if frame := self._inspection.frame:
            for name in frame.trace.signals:
                choice.addItem(f"{name}: {signal_label(frame, name)}", name)
        choice.choose(chosen_signal(self._inspection))
        describe(choice, tr("Values to show"), tr("The state, the cell or one of the gates."))
        choice.currentIndexChanged.connect(self._apply)
        return choice

    def _field(self, name: str, limit: int) -> LineField:
        field = LineField(limit)
        describe(field, name)
        field.textEdited.connect(self._apply)
        return field

    def _limit_fields(self, low: str, high: str) -> list[LineField]:
        fields = [self._field(name, _LONGEST_NUMBER) for name in (low, high)]
        for field in fields:
            field.setPlaceholderText(tr("auto"))
            field.setFixedWidth(theme.px(60))
        return fields

    def _spin_box(self, name: str, least: int, most: int, value: int) -> QSpinBox:
        box = QSpinBox(minimum=least, maximum=most, value=value)
        box.setKeyboardTracking(False)
        describe(box, name)
        box.valueChanged.connect(self._apply)
        return box

    def _apply(self) -> None:
        options = self._inspection.options
        first, last = sorted((self.first.value(), self.last.value()))
        size = self.across.value(), self.down.value()
        options.figure_size = size if self.sized.isChecked() else None
        options.figure_steps = None if last - first == self.last.maximum() else (first, last)
        options.figure_notes = self.notes.isChecked()
        for field, (run, name) in zip(self.names, self._names_before, strict=True):
            run.name = field.text().strip() or name
        self._inspection.set_option("signal", self.signal.currentData() or self._signal_before)
        self.changed.emit()


def _group(layout: QLayout) -> QWidget:
    """Controls that are shown or hidden together."""
    group = QWidget()
    group.setLayout(layout)
    return group


def _limits(fields: list[LineField]) -> Limits | None:
    low, high = (field.text().strip().replace("−", "-") for field in fields)
    if not (low or high):
        return None
    try:
        return float(low), float(high)
    except ValueError:
        raise RnnvizError(
            "Give both ends of the axis as numbers, such as 0.5 or 1e-6, or leave both empty."
        ) from None
