"""The choices for a figure: its size, its steps, and whether it has notes."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from rnnviz.gui.files.figures import LARGEST, SMALLEST, Figure
from rnnviz.gui.kit.widgets import STRETCH, describe, label, row
from rnnviz.gui.session.inspection import Inspection
from rnnviz.i18n import tr


class FigureForm(QWidget):
    changed = Signal()

    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._options = options = inspection.options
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
        self.setLayout(row(size, steps, self.notes, STRETCH, gap=24))
        for box in (self.sized, self.notes):
            box.toggled.connect(self._apply)

    def show_figure(self, figure: Figure) -> None:
        for box, value in ((self.across, figure.page.width()), (self.down, figure.page.height())):
            box.setEnabled(self.sized.isChecked())
            if not self.sized.isChecked():
                box.blockSignals(True)
                box.setValue(value)
                box.blockSignals(False)
        for box in (self.first, self.last):
            box.setEnabled(figure.has_steps)

    def _spin_box(self, name: str, least: int, most: int, value: int) -> QSpinBox:
        box = QSpinBox(minimum=least, maximum=most, value=value)
        box.setKeyboardTracking(False)
        describe(box, name)
        box.valueChanged.connect(self._apply)
        return box

    def _apply(self) -> None:
        options = self._options
        first, last = sorted((self.first.value(), self.last.value()))
        size = self.across.value(), self.down.value()
        options.figure_size = size if self.sized.isChecked() else None
        options.figure_steps = None if last - first == self.last.maximum() else (first, last)
        options.figure_notes = self.notes.isChecked()
        self.changed.emit()
