from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent

from rnnviz.gui.views.common.canvas import Canvas


def test_a_drag_that_moves_the_canvas_from_under_the_pointer_shows_no_tip(qtbot):
    canvas = Canvas()
    qtbot.addWidget(canvas)
    described = []
    canvas.describe = described.append
    canvas.pressed = lambda point: canvas.leaveEvent(QEvent(QEvent.Type.Leave))
    point = QPointF(5, 5)
    held = Qt.MouseButton.NoButton, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    canvas.mouseMoveEvent(QMouseEvent(QEvent.Type.MouseMove, point, point, *held))
    assert canvas.pointer is None and not described
