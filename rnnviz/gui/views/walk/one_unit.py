"""The step-through's other half: one unit's equations at the selected step."""

from PySide6.QtWidgets import QWidget

from rnnviz.gui.kit.widgets import column, label
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.unit_box import UnitBox
from rnnviz.gui.views.network.unrolled import UnrolledCanvas
from rnnviz.gui.views.walk.maths import MathsView
from rnnviz.gui.views.walk.scaling import ScaledAxis, ScaledDiagram
from rnnviz.i18n import tr


class OneUnit(QWidget):
    """The network, in which to choose the step, above the equations."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        inspection = session.inspection
        axis = ScaledAxis(inspection, self)
        self.network = UnrolledCanvas(inspection, axis)
        self._diagram = ScaledDiagram(axis, self.network)
        self.maths = MathsView(session)
        self.unit = UnitBox(inspection)
        self.maths.add_control(label(tr("Unit"), "hint"))
        self.maths.add_control(self.unit)
        layout = column(self._diagram, self.maths)
        layout.setStretch(0, 1)
        layout.setStretch(1, 2)
        self.setLayout(layout)

    def refresh(self, frame: Frame) -> None:
        self._diagram.fit()
        self.unit.refresh(frame)
