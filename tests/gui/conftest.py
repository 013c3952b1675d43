"""A real window, driven by real key and mouse events."""

import gc
import threading

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QPointF, Qt
from PySide6.QtWidgets import QApplication

from rnnviz.gui.app.application import Application
from rnnviz.gui.app.launch import Launch
from rnnviz.gui.engine.worker import FLAT_OUT
from rnnviz.gui.views.registry import VIEWS
from rnnviz.text.sources import PastedText
from tests.helpers import TEXT

SMALL = {"hidden": 8, "batch": 4, "window": 12}


class Lab:
    def __init__(self, qtbot, launch, size):
        self.qtbot = qtbot
        self.application = Application(launch)
        self.session = self.application.session
        self.window = self.application.window
        self.inspection = self.session.inspection
        self.window.setWindowState(Qt.WindowState.WindowNoState)
        self.window.resize(*size)
        self.window.show()
        self.window.activateWindow()
        self.until(lambda: self.inspection.frame is not None)

    @property
    def workspace(self):
        return self.window.workspace

    @property
    def frame(self):
        return self.inspection.frame

    @property
    def offered(self):
        return [name for name, spec in VIEWS.items() if spec.suits(self.frame.model.has)]

    @property
    def notice(self):
        return str(self.workspace.notice_bar.notice or "")

    def until(self, condition, seconds=60):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=seconds * 1000)

    def settle(self):
        """Waits until a paused window has nothing left to do."""
        for _ in range(3):
            self.until(lambda: self.session.idle)
            QCoreApplication.processEvents()

    def train(self, updates):
        for _ in range(updates):
            self.session.worker.post(self.session.worker.update_once)
        self.session.set_running(False)
        self.settle()

    def change_look(self, screen=None, **choices):
        old = self.workspace
        self.window.set_look(**choices)
        self.until(lambda: self.workspace is not old)
        if screen:
            self.window.resize(*screen)
        self.settle()

    def show(self, name):
        view = self.window.show_view(name)
        self.settle()
        return view

    def run_flat_out(self):
        self.session.set_speed(FLAT_OUT)
        self.session.set_running(True)

    def click(self, widget, point=None):
        point = widget.rect().center() if point is None else QPointF(point).toPoint()
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=point)

    def type(self, field, text, enter=False):
        field.setFocus()
        field.selectAll()
        self.qtbot.keyClick(field, Qt.Key.Key_Delete)
        self.qtbot.keyClicks(field, text)
        if enter:
            self.qtbot.keyClick(field, Qt.Key.Key_Return)

    def set(self, name, value):
        """Changes a setting through its own control."""
        editor = self.workspace.settings.editor(name)
        if hasattr(editor, "choose"):
            editor.choose(value)
            editor.activated.emit(editor.currentIndex())
        else:
            self.type(editor, str(value), enter=True)

    def take_offer(self, text):
        self.click(next(b for b in self.workspace.notice_bar.offers if text in b.text()))

    def close(self):
        self.window.close_without_asking()
        self.window.files.wait_for_saves()
        self.window.files.autosave.release()
        assert self.session.close(30)
        self.window.deleteLater()
        self.session.deleteLater()


@pytest.fixture
def open_lab(qtbot):
    """Opens a window, paused on a small model unless told otherwise. Checks that nothing leaks."""
    labs = []

    def open_(source=None, size=(1440, 900), launch=None, **choices):
        if source is None:
            source = PastedText(TEXT)
            choices = SMALL | choices
        options = {"paused": True, "language": "en"} | (launch or {})
        lab = Lab(qtbot, Launch(source, choices, **options), size)
        labs.append(lab)
        if options["paused"]:
            lab.settle()
        return lab

    gc.disable()  # as in the app: a worker must never collect Qt objects
    yield open_
    for lab in labs:
        lab.close()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.enable()
    gc.collect()
    assert not [t for t in threading.enumerate() if t.name.startswith("rnnviz")]
    assert not [
        w
        for w in QApplication.topLevelWidgets()
        if w.isVisible() and w.objectName() != "qtooltip_label"
    ]


@pytest.fixture
def lab(open_lab):
    return open_lab()
