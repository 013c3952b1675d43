"""The Lessons menu. It sets the user's own run aside while a lesson plays."""

import math
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QToolButton

from rnnviz.errors import RnnvizError
from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.kit.choosers import choose_file
from rnnviz.gui.kit.commands import Command, MenuItem
from rnnviz.gui.kit.widgets import small_button
from rnnviz.gui.lessons.built_in import lesson_files
from rnnviz.gui.lessons.lesson import Lesson
from rnnviz.gui.lessons.lesson_file import read_lesson, read_title
from rnnviz.gui.lessons.teaching import Teaching
from rnnviz.gui.session.options import ViewOptions
from rnnviz.gui.session.playback import WATCHING_SPEED
from rnnviz.gui.workspace.shell import Shell
from rnnviz.i18n import Message, tr
from rnnviz.storage.lesson_answers import AnswerSheet
from rnnviz.text.corpora import catalogue

if TYPE_CHECKING:
    from rnnviz.gui.lessons.player import Player


@dataclass(frozen=True)
class _SetAside:
    run: LiveRun
    kept: list[LiveRun]
    running: bool
    rewound_to: int | None
    speed: float
    options: ViewOptions
    arrangement: dict[str, Any]


class Lessons(QObject):
    menu_changed = Signal()

    def __init__(self, window: Shell) -> None:
        super().__init__(window)
        self._window = window
        self._session = window.session
        self.player: Player | None = None
        self.invitation: QToolButton | None = None
        self._aside: _SetAside | None = None
        self._playing: Path | None = None
        self._finished: tuple[Lesson, AnswerSheet] | None = None  # the last one, with its answers
        self.teaching = Teaching(window, self._start_or_report)

    def commands(self) -> list[MenuItem]:
        finished = self._window.preferences.get("lessons_finished", list[str]())
        course = []
        for number, (name, path) in enumerate(lesson_files().items(), 1):
            tick = "\t✓" if name in finished else ""
            text = f"&{number}  {read_title(path)}{tick}"
            course.append(Command(text, partial(self._start_or_report, path)))
        score = [Command(tr("My last &score…"), self.show_score)] if self._finished else []
        return [
            *course,
            None,
            Command(tr("&Open a lesson file…"), self._choose_file),
            Command(tr("&Next step"), self._next_step, ("F8",)),
            Command(tr("&Back a step"), self._step_back, ("F7",)),
            Command(tr("&Leave the lesson"), self.leave),
            *score,
            None,
            *self.teaching.commands(),
        ]

    def start_named(self, name: str) -> None:
        """`name` is a built-in lesson's name or number, or the path of a lesson file."""
        files = lesson_files()
        by_number = {str(number): path for number, path in enumerate(files.values(), 1)}
        path = (files | by_number).get(name, Path(name))
        if not path.is_file():
            raise RnnvizError(
                "There is no lesson called {name}. Give a lesson file, or one of: {names}.",
                name=name,
                names=", ".join(files),
            )
        self.start(path)

    def start(self, path: Path) -> None:
        lesson = read_lesson(path)
        requests = _permission_requests(lesson)
        if not requests:
            self.play(lesson, path)
            return
        box = QMessageBox(self._window)
        box.setWindowTitle(tr("Lesson"))
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText("\n\n".join(requests))
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        allow = box.addButton(tr("&Allow"), QMessageBox.ButtonRole.AcceptRole)
        box.setDefaultButton(box.addButton(tr("Cancel"), QMessageBox.ButtonRole.RejectRole))
        allow.clicked.connect(lambda: self.play(lesson, path))
        box.open()

    def play(self, lesson: Lesson, path: Path) -> None:
        from rnnviz.gui.lessons.player import Player

        session = self._session
        self.leave()
        if session.run is None:
            return
        self._aside = _SetAside(
            session.run,
            session.runs.kept,
            session.running,
            session.rewound.update if session.rewound else None,
            session.speed,
            replace(session.inspection.options),
            self._window.workspace.arrangement(),
        )
        session.runs.set_aside = [session.run, *session.runs.kept]
        session.set_running(False)
        session.set_speed(WATCHING_SPEED)
        session.runs.replace_kept([])
        session.notices.dismiss("lesson")
        self._rearrange(ViewOptions(), {})
        self._window.preferences.set(lessons_offered=True)
        if self.invitation is not None:
            self.invitation.hide()
        self.player = Player(self._window, lesson)
        self._playing = path
        self.player.left.connect(self.leave)
        self.player.finished.connect(self.finish)
        self.player.stuck.connect(self.give_up)

    def leave(self) -> None:
        """Brings the user's own run back."""
        aside = self._aside
        session = self._session
        if aside is None or self.player is None:
            return
        self.player.close()
        self.player = self._aside = None
        session.runs.set_aside = []
        session.runs.cancel_loading()
        # Text that the user opened during the lesson is their work too.
        unsaved = [
            run
            for run in (*session.runs.kept, session.run)
            if run and run is not aside.run and run.has_unsaved_work
        ]
        session.runs.replace_kept([*aside.kept, *unsaved])
        session.speed = aside.speed
        session.adopt(aside.run, aside.running)
        session.rewind(aside.rewound_to)
        self._rearrange(aside.options, aside.arrangement)

    def give_up(self, number: int) -> None:
        """Leaves a lesson whose step was refused or cancelled, and says why."""
        notice = self._session.notices.current
        cause = notice.parts if notice and notice.topic == "error" else ()
        self.leave()
        stopped = Message(
            "The lesson stopped, as step {number} could not be set up.", number=number
        )
        self._session.notices.tell("lesson", stopped, *cause, kind="error" if cause else "info")

    def finish(self) -> None:
        played = self._playing
        assert self.player is not None and played is not None
        lesson = self.player.lesson
        responses = self.player.responses()
        self.leave()
        paths = list(lesson_files().values())
        if played in paths:
            finished = self._window.preferences.get("lessons_finished", list[str]())
            if played.stem not in finished:
                self._window.preferences.set(lessons_finished=[*finished, played.stem])
        if played in paths[:-1]:
            following = paths[paths.index(played) + 1]
            offer = (
                Message("Next: {title}", title=read_title(following)),
                partial(self._start_or_report, following),
            )
            done = Message("Lesson finished. This is your own run again.")
            self._session.notices.tell("lesson", done, offers=(offer,))
        if responses:
            self._finished = lesson, AnswerSheet(played.stem, "", responses)
            if not self._window.presenting:
                self.show_score()
        self.menu_changed.emit()

    def show_score(self) -> None:
        from rnnviz.gui.lessons.score_dialog import ScoreDialog

        if self._finished is not None:
            ScoreDialog(self._window, *self._finished).open()

    def on_built(self) -> None:
        """Called when the window has a new workspace and menu bar."""
        self.invitation = None
        if self.player is not None:
            self.player.attach()
        elif not self._window.preferences.get("lessons_offered", False):
            first = next(iter(lesson_files().values()))
            self.invitation = small_button(
                tr("New? Take the first lesson"), partial(self._start_or_report, first)
            )
            self.invitation.setObjectName("invitation")
            self._window.workspace.tabs.corner.addWidget(self.invitation)

    def _rearrange(self, options: ViewOptions, arrangement: dict[str, Any]) -> None:
        for name, value in options.values().items():
            self._session.inspection.set_option(name, value)
        self._window.workspace.arrange(arrangement)

    def _start_or_report(self, path: Path) -> None:
        try:
            self.start(path)
        except RnnvizError as error:
            self._session.notices.report(error)

    def _next_step(self) -> None:
        if self.player is not None:
            self.player.go_on()

    def _step_back(self) -> None:
        if self.player is not None:
            self.player.card.back.click()

    def _choose_file(self) -> None:
        choose_file(
            self._window, tr("Open a lesson"), self._start_or_report, tr("Lessons (*.toml)")
        )


def _permission_requests(lesson: Lesson) -> list[str]:
    """A paragraph for each kind of thing that the lesson needs the user's permission for."""
    requests = []
    if lesson.outside:
        heading = tr("This lesson wants to read files outside its own folder:")
        requests.append("\n".join((heading, *map(str, lesson.outside))))
    if lesson.downloads:
        heading = tr("This lesson wants to download text from the internet:")
        requests.append("\n".join((heading, *map(_download_line, lesson.downloads))))
    return requests


def _download_line(name: str) -> str:
    parts = catalogue.missing(name)
    return tr(
        "{name}: {size:,} kB from {hosts}",
        name=name,
        size=math.ceil(sum(part.size for part in parts) / 1000),
        hosts=", ".join(sorted({urlsplit(part.url).netloc for part in parts})),
    )
