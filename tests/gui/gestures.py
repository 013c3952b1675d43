"""Random uses of the mouse and the keyboard, on whatever is on screen."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QGraphicsView,
    QLineEdit,
    QSlider,
    QTableView,
)

from rnnviz.gui.views.common.canvas import Canvas

LEFT = Qt.MouseButton.LeftButton
KEYS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_End)
ENTRIES = ("0", "1", "2", "3", "0.5", "-1", "nan")
CONTROLS = (QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QSlider)


def usable(parents, kinds):
    shown = [parent for parent in parents if parent.isVisible()]
    found = (w for parent in shown for kind in kinds for w in parent.findChildren(kind))
    return [w for w in found if w.isVisible() and w.isEnabled()]


def somewhere(widget, rng):
    return QPoint(rng.randint(1, max(1, widget.width())), rng.randint(1, max(1, widget.height())))


def click(widget, rng):
    point = somewhere(widget, rng)
    QTest.mouseMove(widget, point)
    QTest.mouseClick(widget, LEFT, pos=point)
    QTest.keyClick(widget, rng.choice(KEYS))


def double_click(widget, rng):
    point = somewhere(widget, rng)
    QTest.mouseDClick(widget, LEFT, pos=point)
    QTest.mouseRelease(widget, LEFT, pos=point)


def drag(widget, rng):
    QTest.mousePress(widget, LEFT, pos=somewhere(widget, rng))
    QTest.mouseMove(widget, somewhere(widget, rng))
    end = somewhere(widget, rng) + QPoint(rng.randint(-60, 60), 0)  # perhaps outside it
    QTest.mouseMove(widget, end)
    QTest.mouseRelease(widget, LEFT, pos=end)


def scroll(widget, rng):
    point = QPointF(somewhere(widget, rng))
    turn = QPoint(0, rng.choice((-360, -120, 120, 360)))
    held = rng.choice((Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ControlModifier))
    state = Qt.MouseButton.NoButton, held, Qt.ScrollPhase.NoScrollPhase, False
    event = QWheelEvent(point, widget.mapToGlobal(point), QPoint(), turn, *state)
    QApplication.sendEvent(widget, event)


def point_at_a_picture(parents, rng):
    """Returns what it did."""
    pictures = usable(parents, (Canvas, QGraphicsView, QTableView))
    if not pictures:
        return None
    picture = rng.choice(pictures)
    gesture = rng.choice((click, click, click, drag, drag, double_click, scroll))
    gesture(picture if isinstance(picture, Canvas) else picture.viewport(), rng)
    return gesture.__name__, type(picture).__name__


def use_a_control(parents, rng, texts):
    """Returns which it used."""
    controls = usable(parents, CONTROLS)
    if not controls:
        return None
    control = rng.choice(controls)
    name = control.accessibleName() or type(control).__name__
    if isinstance(control, QAbstractButton):
        control.click()
    elif isinstance(control, QAbstractSpinBox):
        control.stepBy(rng.choice((-10, -1, 1, 10)))
    elif isinstance(control, QSlider):
        control.setValue(rng.randint(control.minimum(), control.maximum()))
    elif isinstance(control, QComboBox):
        for _ in range(rng.randint(1, 3)):
            QTest.keyClick(control, rng.choice((Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_End)))
    else:
        text = rng.choice(rng.choice((texts, ENTRIES)))
        control.selectAll()
        control.insert(text)
        QTest.keyClick(control, Qt.Key.Key_Return)
        return name, text[:40]
    return name


def choose_target(dialog, path):
    """Answers a dialog that asks for a file to write, without its question about replacing."""
    dialog.setDirectory(str(path.parent))
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    QDialog.accept(dialog)
