"""The step-through's other half: one unit's equations at the selected step."""

from PySide6.QtWidgets import QSpinBox, QWidget

from rnnviz.gui.kit.widgets import column, describe, label
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.network.unrolled import UnrolledCanvas
from rnnviz.gui.views.walk.maths import MathsView
from rnnviz.gui.views.walk.scaling import Diagram, ScaledAxis
from rnnviz.i18n import tr


class OneUnit(QWidget):
    """The network, in which to choose the step, above the equations."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._inspection = inspection = session.inspection
        axis = ScaledAxis(inspection, self)
        self.network = UnrolledCanvas(inspection, axis)
        self._diagram = Diagram(axis, self.network)
        self.maths = MathsView(session)
        self.unit = QSpinBox()
        self.unit.setKeyboardTracking(False)
        self.unit.valueChanged.connect(inspection.select_unit)
        describe(self.unit, tr("Unit"))
        self.maths.add_control(label(tr("Unit"), "hint"))
        self.maths.add_control(self.unit)
        layout = column(self._diagram, self.maths)
        layout.setStretch(0, 1)
        layout.setStretch(1, 2)
        self.setLayout(layout)

    def refresh(self, frame: Frame) -> None:
        self._diagram.fit()
        self.unit.blockSignals(True)
        self.unit.setMaximum(frame.model.architecture.hidden - 1)
        if self.unit.value() != self._inspection.unit:
            self.unit.setValue(self._inspection.unit)
        self.unit.blockSignals(False)
