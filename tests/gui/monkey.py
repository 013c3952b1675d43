"""A seeded user who does anything, in any order, while the model trains."""

import random
import time
from collections import deque

import numpy as np
from PySide6.QtCore import QCoreApplication, QEvent, QEventLoop, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QToolButton

from rnnviz.analysis.prediction import suggest
from rnnviz.analysis.trace import trace
from rnnviz.gui.files.export import ExportDialog
from rnnviz.gui.lessons.built_in import lesson_names
from rnnviz.gui.session.playback import SPEEDS
from rnnviz.gui.session.runs import open_run
from rnnviz.gui.views.registry import VIEWS
from rnnviz.gui.workspace.tabs import SCENES
from rnnviz.text.corpora.builtin import BUILT_IN
from rnnviz.text.sources import PastedText
from tests.gui import gestures
from tests.helpers import EVERY_CELL, TAGGED

ROWS = (f"{20 + 9 * np.sin(t / 3):.2f},{t % 7},{np.cos(t / 5):.2f}" for t in range(240))
TABLE = PastedText("\n".join(("heat,day,wind", *ROWS)))
SOURCES = (
    *((name, {}) for name in BUILT_IN if name != "python-docs"),  # which is large
    (PastedText(TAGGED), {"task": "tag"}),
    (TABLE, {"task": "forecast", "column": "heat"}),
    (TABLE, {"task": "forecast", "column": "heat", "inputs": "wind"}),
    (TABLE, {"task": "regress", "label": "heat", "inputs": "day,wind"}),
)
SETTINGS = {
    "cell": EVERY_CELL,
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
    "items": (1, 3, 6),
    "lag": (1, 5, 20),
    "window": (1, 8, 30),
    "init": ("uniform", "orthogonal", "chrono"),
    "inputs": (None, "wind", "day,wind", "rain"),
    "time": (None, "day"),
    "missing": (None, "0"),
    "decimal": ("auto", "point", "comma"),
    "header": ("auto", "yes", "no"),
    "task": ("next", "classify", "tag", "translate", "forecast", "regress"),
}
TEXTS = ("", "the", "the little gi", "A 1 2 ?", "<b> =1+1 &", "小女孩来到", "the dog ran. " * 30)
TEXTS += ("not bad -> positive", "abc → cba", "the dog → DET NOUN", " → ")
TEXTS += ("1 2 ? 4", "1e90 -1e90 0", "5 5 5", "1,0,0 0,-1,0", "0.5,1 0.2,1 -> 0.7")
LOOKS = {"theme": ("light", "dark"), "language": ("en", "zh"), "size": ("normal", "large")}
SMALL = {"hidden": 8, "batch": 4}  # for most runs, as a model of the usual size costs far more
GENTLE_SPEED = 10  # updates a second
SPRINT = 4  # actions, after which faster training slows down, or it would take most of the time
LONGEST_JOB = 60  # seconds of processor time, as the machine may be busy
LONGEST_WAIT = 300  # seconds, for a job that hangs without working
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
        self.done = 0
        self.sprint_ends = None
        self.latest = deque(maxlen=30)  # a line for each action
        self.session.notices.changed.connect(self._listen)

    def _listen(self):
        notice = self.session.notices.current
        if notice and any("inside rnnviz" in getattr(p, "text", "") for p in notice.parts):
            self.unexpected.append(str(notice))

    def play(self, actions, check_every=50):
        weighted = {
            self.corpus: 3, self.setting: 6, self.cell: 2, self.view: 8, self.page: 6, self.fill: 2,
            self.reset: 1, self.rewind: 4, self.branch: 2, self.type_prefix: 4, self.sentence: 3,
            self.save: 1, self.load: 1, self.resize: 1, self.point: 20, self.switch: 6,
            self.control: 16, self.train: 6, self.lesson: 0.5, self.what_if: 1,
            self.dynamics: 1,
            self.look: 0.3, self.present: 0.2, self.export_figure: 0.3, self.export_page: 0.3,
        }  # fmt: skip
        for _ in range(actions):
            weighted[self.answer] = 25 if self.window.lessons.player else 0
            weighted[self.series] = (
                6 if VIEWS["series"].suits(self.window.workspace.tabs.has) else 0
            )
            action = self.rng.choices(list(weighted), list(weighted.values()))[0]
            self.done += 1
            self.latest.append(f"{self.done} {action.__name__}, with {self.situation()}")
            if detail := action():
                self.latest[-1] += f": {detail}"
            wait(self.rng.choice((0, 0, 2, 2, 30)))
            if self.done == self.sprint_ends:
                self.session.set_speed(GENTLE_SPEED)
            self.close_dialogs()
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            if self.done % check_every == 0:
                self.check_nothing_is_stale()
            assert not self.unexpected, "\n".join(self.unexpected)

    def situation(self):
        live = self.session.live
        views = " ".join(self.window.workspace.shown.views)
        return f"{live.corpus.name}, {live.settings.cell}, update {live.update}, [{views}]"

    def close_dialogs(self):
        """Saves what is offered to be saved, in the monkey's own folder, and cancels the rest."""
        while (popup := QApplication.activePopupWidget()) is not None:
            popup.close()
        shown = [window for window in QApplication.topLevelWindows() if window.isVisible()]
        if len(shown) == 1:  # a search of all the widgets is slow
            return
        for dialog in self.window.findChildren(QDialog):
            if not dialog.isVisible():
                continue
            if isinstance(dialog, QFileDialog) and dialog.defaultSuffix():
                gestures.choose_target(dialog, self.path.with_name("saved"))
            else:
                dialog.reject()

    def pause(self):
        """Waits until nothing is left to do, which never comes while the model trains."""
        session = self.session
        work_deadline = time.process_time() + LONGEST_JOB
        deadline = time.monotonic() + LONGEST_WAIT
        quiet_polls = 0
        while quiet_polls < QUIET_POLLS:
            assert time.process_time() < work_deadline, "a job never ends"
            assert time.monotonic() < deadline, "a job has hung"
            if session.running:  # a load or a lesson that was under way may start training again
                session.set_running(False)
            wait(10)
            quiet_polls = quiet_polls + 1 if session.idle and not session.running else 0

    def check_nothing_is_stale(self):
        session = self.session
        inspection = self.session.inspection
        for sweep in session.sweeps.jobs:
            if not sweep.ended:
                session.sweeps.cancel(sweep)
        self.pause()
        frame = inspection.frame
        assert frame.snapshot.model is session.shown.model
        assert session.live.update == session.run.trainer.update
        model = frame.model
        assert model.intervention.w_scale == inspection.options.w_scale
        assert (model.intervention.patch is None) == (inspection.options.patch is None)
        np.testing.assert_array_equal(frame.trace.loss, trace(model, frame.passage).loss)
        panel = self.window.workspace.prediction
        if panel.isVisible() and panel.suggestion is not None and panel.suggestion.text:
            fresh = suggest(model, panel.field.toPlainText(), 1).prediction.probabilities
            np.testing.assert_array_equal(panel.suggestion.prediction.probabilities, fresh)
        session.set_running(True)

    def corpus(self):
        source, choices = self.rng.choice(SOURCES)
        if self.rng.random() < 0.8:
            choices = choices | SMALL
        self.session.runs.start(source, choices)
        return getattr(source, "name", source), choices

    def setting(self):
        name = self.rng.choice(list(SETTINGS))
        value = self.rng.choice(SETTINGS[name])
        self.session.runs.change(name, value)
        return name, value

    def cell(self):
        self.session.runs.change("cell", self.rng.choice(EVERY_CELL))

    def view(self):
        self.window.show_view(self.rng.choice(list(VIEWS)))

    def page(self):
        workspace = self.window.workspace
        offered = [scene for scene in SCENES.values() if scene.suits(workspace.tabs.has)]
        if not workspace.presenting:
            workspace.show_scene(self.rng.choice(offered))

    def fill(self):
        self.window.workspace.fill_buttons[self.window.view_in_use()].click()

    def present(self):
        self.window.toggle_presenting()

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

    def point(self):
        return gestures.point_at_a_picture(self.window.workspace.views.values(), self.rng)

    def control(self):
        """Not among the settings, whose lists of corpora and presets can start a download."""
        workspace = self.window.workspace
        parts = *workspace.views.values(), workspace.sentence, workspace.notice_bar
        return gestures.use_a_control((*parts, workspace.toolbar), self.rng, TEXTS)

    def export_figure(self):
        self.window.files.export_view()
        dialog = next(d for d in self.window.findChildren(ExportDialog) if d.isVisible())
        self.pause()
        suffix = self.rng.choice((".png", ".pdf", ".svg", ".csv"))
        if dialog.still_open:  # it closes if another run arrives
            dialog.buttons[suffix].click()
            for chooser in dialog.findChildren(QFileDialog):
                gestures.choose_target(chooser, self.path.with_name("figure"))
            self.pause()
        if dialog.still_open and "inside rnnviz" in dialog.problem.text():
            self.unexpected.append(dialog.problem.text())
        return suffix

    def export_page(self):
        self.window.files.saving.export_model(self.session.run, ".html", self.rng.random() < 0.5)

    def dynamics(self):
        view = self.window.show_view("dynamics")
        self.session.inspection.set_option("hold", self.rng.choice(("", "", "the", "zebra")))
        view.map.pressed.emit(self.rng.uniform(-1, 1), self.rng.uniform(-1, 1))
        view.select_next()

    def series(self):
        view = self.window.show_view("series")
        self.session.inspection.show_stretch(self.rng.randint(0, 3100))
        if self.rng.random() < 0.5:
            view.pencil.click()
            gestures.drag(view.canvas, self.rng)
        self.session.inspection.set_option("horizon", self.rng.choice((1, 24, 100)))
        if self.rng.random() < 0.3 and VIEWS["forecast"].suits(self.window.workspace.tabs.has):
            self.window.show_view("forecast").future.click()

    def switch(self):
        buttons = self.window.workspace.findChildren(QToolButton)
        if switches := [b for b in buttons if b.isVisible() and b.isCheckable()]:
            self.rng.choice(switches).click()

    def train(self):
        self.session.set_speed(self.rng.choice(SPEEDS[4:]))
        self.sprint_ends = self.done + SPRINT
        self.session.set_running(True)

    def lesson(self):
        lessons = self.window.lessons
        if lessons.player is None:
            lessons.start_named(self.rng.choice(lesson_names()))
        else:
            lessons.leave()

    def answer(self):
        """Answers the lesson's question, or does its action, or turns its page."""
        player = self.window.lessons.player
        step = f"{player.lesson.title}, step {player.index + 1}"
        if self.rng.random() < 0.6:
            player.go_on()
        else:
            parts = (player.card.page,) if self.rng.random() < 0.9 else (player.card,)
            gestures.use_a_control(parts, self.rng, TEXTS)
        return step

    def what_if(self):
        inspection = self.session.inspection
        inspection.set_option("w_scale", self.rng.choice((0.0, 1.0, 1.0, 4.0)))
        inspection.clamp(0, 1, self.rng.choice((None, None, 0.0, 0.5)))
        inspection.set_option("patch", self.rng.choice((None, None, 2)))
