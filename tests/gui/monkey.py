"""A seeded user who does anything, in any order, while the model trains."""

import random
import time

import numpy as np
from PySide6.QtCore import QCoreApplication, QEvent, QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolButton

from rnnviz.analysis.prediction import suggest
from rnnviz.analysis.trace import trace
from rnnviz.gui.lessons.built_in import lesson_names
from rnnviz.gui.session.playback import SPEEDS
from rnnviz.gui.session.runs import open_run
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.gui.views.registry import VIEWS
from rnnviz.text.sources import PastedText
from tests.helpers import TAGGED

SOURCES = (
    "stories",
    "stories-zh",
    "agreement",
    "recall",
    "reviews",
    "reviews-zh",
    "grammar",
    "reverse",
    "dates",
    "waves",
    "random-walk",
    "flip-flop",
    "adding",
)
SETTINGS = {
    "cell": ("tanh", "relu", "lstm", "gru", "mingru", "mingru-signed", "lru", "delta"),
    "hidden": (2, 3, 16, 64, 0),
    "lr": (0.001, 0.02, 50, "x"),
    "truncate": (None, 0, 4),
    "clip": (None, 0.5, 5),
    "optimizer": ("sgd", "adam"),
    "tokens": ("word", "char"),
    "outputs": ("every", "last"),
    "state": ("carry", "reset"),
    "bias": (True, False),
    "batch": (1, 16),
    "layers": (1, 1, 2, 3),
    "embedding": (None, 5),
    "bidirectional": (True, True, False),
    "attention": (True, False),
    "scaling": ("auto", "changes", "levels", "none"),
    "task": ("next", "classify", "tag", "translate", "forecast", "regress"),
}
TEXTS = ("", "the", "the little gi", "A 1 2 ?", "<b> =1+1 &", "小女孩来到", "the dog ran. " * 30)
TEXTS += ("not bad -> positive", "abc → cba", "the dog → DET NOUN", " → ")
TEXTS += ("1 2 ? 4", "1e90 -1e90 0", "5 5 5", "1,0,0 0,-1,0", "0.5,1 0.2,1 -> 0.7")
KEYS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_End)
LOOKS = {"theme": ("light", "dark"), "language": ("en", "zh"), "size": ("normal", "large")}
LONGEST_JOB = 60  # seconds
QUIET_POLLS = 12  # in a row, which outlasts the timers that put work off


def wait(milliseconds):
    """In an event loop, which lets the other threads run."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


class Monkey:
    def __init__(self, window, folder, seed):
        self.window = window
        self.session = window.session
        self.rng = random.Random(seed)
        self.path = folder / "monkey.rnnviz"
        self.session.runs.discard_requested.disconnect()
        self.session.runs.discard_requested.connect(lambda why, proceed: proceed())
        self.unexpected = []
        self.session.notices.changed.connect(self._listen)

    def _listen(self):
        notice = self.session.notices.current
        if notice and any("inside rnnviz" in getattr(p, "text", "") for p in notice.parts):
            self.unexpected.append(str(notice))

    def play(self, actions, check_every=50):
        weighted = {
            self.corpus: 2, self.setting: 6, self.view: 8, self.fill: 2, self.look: 1,
            self.reset: 1, self.rewind: 4, self.branch: 2, self.type_prefix: 6, self.sentence: 3,
            self.save: 2, self.load: 1, self.resize: 2, self.click: 8, self.switch: 6,
            self.train: 10, self.lesson: 1, self.what_if: 1, self.dynamics: 1,
            self.series: 3,
        }  # fmt: skip
        for done in range(1, actions + 1):
            self.rng.choices(list(weighted), list(weighted.values()))[0]()
            wait(self.rng.choice((0, 2, 30)))
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            assert not self.unexpected, (done, self.unexpected)
            if done % check_every == 0:
                self.check_nothing_is_stale()

    def pause(self):
        """Waits until nothing is left to do, which never comes while the model trains."""
        session = self.session
        deadline = time.monotonic() + LONGEST_JOB
        quiet_polls = 0
        while quiet_polls < QUIET_POLLS:
            assert time.monotonic() < deadline, "a job has hung"
            if session.running:  # a load or a lesson that was under way may start training again
                session.set_running(False)
            wait(10)
            quiet_polls = quiet_polls + 1 if session.idle and not session.running else 0

    def check_nothing_is_stale(self):
        session = self.session
        inspection = self.session.inspection
        self.pause()
        frame = inspection.frame
        assert frame.snapshot.model is session.shown.model
        assert session.live.update == session.run.trainer.update
        model = frame.model
        assert model.intervention.w_scale == inspection.options.w_scale
        assert (model.intervention.patch is None) == (
            inspection.options.patch is None or not model.architecture.is_stack
        )
        np.testing.assert_array_equal(frame.trace.loss, trace(model, frame.passage).loss)
        panel = self.window.workspace.prediction
        if panel.isVisible() and panel.suggestion is not None and panel.suggestion.text:
            fresh = suggest(model, panel.field.toPlainText(), 1).prediction.probabilities
            np.testing.assert_array_equal(panel.suggestion.prediction.probabilities, fresh)
        session.set_running(True)

    def corpus(self):
        if self.rng.random() < 0.12:
            self.session.runs.start(PastedText(TAGGED), {"task": "tag"})
        else:
            self.session.runs.start(self.rng.choice(SOURCES))

    def setting(self):
        name = self.rng.choice(list(SETTINGS))
        self.session.runs.change(name, self.rng.choice(SETTINGS[name]))

    def view(self):
        self.window.show_view(self.rng.choice(list(VIEWS)))

    def fill(self):
        self.window.workspace.fill_buttons[self.window.view_in_use()].click()

    def look(self):
        name = self.rng.choice(list(LOOKS))
        self.window.set_look(**{name: self.rng.choice(LOOKS[name])})

    def reset(self):
        self.window.workspace.toolbar.reset.click()

    def rewind(self):
        self.session.rewind(self.rng.uniform(0, self.session.live.update))

    def branch(self):
        if len(self.session.runs.kept) > 3:
            self.session.runs.drop(self.session.runs.kept[0])
        self.session.runs.branch(self.rng.choice(self.session.live.checkpoints), {"lr": 0.002})

    def type_prefix(self):
        panel = self.window.show_view("prediction")
        if not VIEWS["prediction"].suits(self.window.workspace.tabs.has):
            return
        panel.field.setPlainText(self.rng.choice(TEXTS))
        QTest.keyClicks(panel.field, self.rng.choice(("", " t", "\t")))
        self.rng.choice((panel.onward, panel.trigram.buttons[True])).click()

    def sentence(self):
        field = self.window.workspace.sentence.field
        field.selectAll()
        field.insert(self.rng.choice(TEXTS))

    def save(self):
        self.window.files.save_to(self.path)

    def load(self):
        if self.path.exists():
            self.session.runs.load(lambda progress: open_run(self.path, progress))

    def resize(self):
        self.window.resize(self.rng.randint(1100, 1440), self.rng.randint(640, 900))

    def click(self):
        canvases = [c for c in self.window.workspace.findChildren(Canvas) if c.isVisible()]
        canvas = self.rng.choice([c for c in canvases if not c.size().isEmpty()])
        point = QPoint(self.rng.randint(1, canvas.width()), self.rng.randint(1, canvas.height()))
        QTest.mouseMove(canvas, point)
        QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=point)
        QTest.keyClick(canvas, self.rng.choice(KEYS))

    def dynamics(self):
        view = self.window.show_view("dynamics")
        self.session.inspection.set_option("hold", self.rng.choice(("", "", "the", "zebra")))
        view.map.pressed.emit(self.rng.uniform(-1, 1), self.rng.uniform(-1, 1))
        view.select_next()

    def series(self):
        if not VIEWS["forecast"].suits(self.window.workspace.tabs.has):
            return
        view = self.window.show_view("series")
        self.session.inspection.show_stretch(self.rng.randint(0, 3100))
        if self.rng.random() < 0.5:
            view.pencil.click()
            size = view.canvas.size()
            for act in (QTest.mousePress, QTest.mousePress, QTest.mouseRelease):
                at = QPoint(self.rng.randint(1, size.width()), self.rng.randint(1, size.height()))
                act(view.canvas, Qt.MouseButton.LeftButton, pos=at)
        self.session.inspection.set_option("horizon", self.rng.choice((1, 24, 100)))
        if self.rng.random() < 0.3:
            self.window.show_view("forecast").future.click()

    def switch(self):
        buttons = self.window.workspace.findChildren(QToolButton)
        self.rng.choice([b for b in buttons if b.isVisible() and b.isCheckable()]).click()

    def train(self):
        self.session.set_speed(self.rng.choice(SPEEDS[4:]))
        self.session.set_running(True)

    def lesson(self):
        lessons = self.window.lessons
        if lessons.player is None:
            lessons.start_named(self.rng.choice(lesson_names()))
        else:
            self.rng.choice((lessons.player.card.do.click, lessons.leave, lessons.leave))()

    def what_if(self):
        inspection = self.session.inspection
        inspection.set_option("w_scale", self.rng.choice((0.0, 1.0, 1.0, 4.0)))
        inspection.clamp(0, 1, self.rng.choice((None, None, 0.0, 0.5)))
        inspection.set_option("patch", self.rng.choice((None, None, 2)))
