"""A box that shows and sets the selected unit."""

from PySide6.QtWidgets import QSpinBox

from rnnviz.gui.kit.widgets import describe
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.inspection import Inspection
from rnnviz.i18n import tr


class UnitBox(QSpinBox):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        self.setKeyboardTracking(False)
        self.valueChanged.connect(inspection.select_unit)
        describe(self, tr("Unit"))

    def refresh(self, frame: Frame) -> None:
        self.blockSignals(True)
        self.setMaximum(frame.model.architecture.hidden - 1)
        if self.value() != self._inspection.unit:
            self.setValue(self._inspection.unit)
        self.blockSignals(False)
