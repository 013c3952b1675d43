"""Plays one lesson: stages each step, watches for its action, and fills in its numbers."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication, QScrollArea, QWidget

from rnnviz.gui.engine.worker import Stop
from rnnviz.gui.kit.formatting import number
from rnnviz.gui.lessons.card import Card, Ring
from rnnviz.gui.lessons.expressions import as_html
from rnnviz.gui.lessons.facts import Scene, gather
from rnnviz.gui.lessons.lesson import Lesson, Setup, Step, Verdict
from rnnviz.gui.lessons.staging import Staging
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.registry import VIEWS
from rnnviz.gui.workspace.shell import Shell
from rnnviz.i18n import tr
from rnnviz.progress import Progress
from rnnviz.training.divergence import DivergedError
from rnnviz.training.period import Length
from rnnviz.training.settings import SPECS


class Player(QObject):
    left = Signal()
    finished = Signal()
    stuck = Signal(int)  # the number of a step that could not be set up

    card: Card

    def __init__(self, window: Shell, lesson: Lesson) -> None:
        super().__init__(window)
        self._window = window
        self._session = window.session
        self.lesson = lesson
        self.index = 0  # the step on show
        self.reached = 0  # the furthest step so far; earlier ones can only be read again
        self.facts: list[dict[str, Any]] = [{} for _ in lesson.steps]
        self.done = [False] * len(lesson.steps)
        self.answers: dict[int, float] = {}
        self._judged_live = False  # whether the furthest step was completed while not rewound
        self._staging: Staging | None = None
        self._halt = ""  # why training last stopped by itself
        self._closed = False
        self._ready = False  # whether the furthest step has been set up
        self._tried = False  # whether "Do it for me" was pressed
        self._tried_in_vain = False  # whether it was, and the step is still not complete
        self._watchdog = QTimer(self, interval=250)
        self._watchdog.timeout.connect(self._check_staging)
        self._throttle = self._session.throttle(self, 200, self._observe)
        self._session.inspection.changed.connect(self._request)
        self._session.inspection.prefix_changed.connect(self._request)
        self._session.controls_changed.connect(self._on_controls)
        self._session.halted.connect(self._on_halt)
        self._session.run_changed.connect(self._on_new_run)
        self.attach()
        self._stage(self.step.setup)

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.index]

    @property
    def verdict(self) -> Verdict | None:
        facts = self.facts[self.index]
        if not self.done[self.index] or self.asking or not self.step.verdict_names <= facts.keys():
            return None
        return next((v for v in self.step.verdicts if v.when.holds(facts)), None)

    @property
    def asking(self) -> bool:
        """Whether the step's question is still open. “Do it for me” skips it."""
        passed = self.index < self.reached or self._tried
        return self.step.ask is not None and self.index not in self.answers and not passed

    def attach(self) -> None:
        """Puts the card into the window's current workspace."""
        workspace = self._window.workspace
        self.card = Card(partial(self._turn, -1), self._do, partial(self._turn, 1), self.left.emit)
        self._ring = Ring(workspace)
        self.card.answers.given.connect(self._answer)
        workspace.set_lesson(self.card)
        workspace.arranged.connect(self._request)
        self._show_panels()
        self._show()
        QTimer.singleShot(0, self, self._point)

    def close(self) -> None:
        if self._staging is not None:
            self._staging.abandoned = True
        self._session.analyses.cancel(self)
        self._watchdog.stop()
        self._staging = None
        self._closed = True
        for part in (self.card, self._ring):
            part.hide()
            part.deleteLater()
        self._window.workspace.set_lesson(None)
        self.deleteLater()

    def _turn(self, by: int) -> None:
        if self.index + by == len(self.lesson.steps):
            self.finished.emit()
            return
        self.index += by
        # Disabling Next while it has the focus would move the focus to some other control.
        if self.card.next.hasFocus():
            self.card.setFocus()
        self.card.area.verticalScrollBar().setValue(0)
        self._show_panels()
        if self.index > self.reached:
            self.reached = self.index
            self._ready = False
            self._tried = False
            self._tried_in_vain = False
            self._judged_live = False
            if "prediction" not in (self.step.point, *self.step.show):
                # What an earlier step had typed would stand in for this step's sentence.
                self._session.inspection.set_option("prefix", "")
            self._stage(self.step.setup)
        else:
            self._point()
            self._request()
        self._show()

    def _show_panels(self) -> None:
        if self.step.show:
            self._window.workspace.show_only(self.step.show)
        else:
            self._window.workspace.end_show_only()

    def _answer(self, answer: float) -> None:
        self.answers[self.index] = answer
        self._show()
        self._point(take_focus=True)

    def _question(self) -> str:
        """The question, then the user's answer, and the right one once the step is done."""
        ask = self.step.ask
        facts = self.facts[self.index]
        answer = self.answers.get(self.index)
        if ask is None:
            return ""
        choices = [as_html(str(choice.text), facts) for choice in ask.choices]
        self.card.answers.offer(self.index, choices)
        lines = [str(ask.text)]
        if answer is not None:
            said = str(ask.choices[int(answer)].text) if choices else f"{answer:g}"
            lines.append(tr("You said: {answer}", answer=said))
        if self.done[self.index] and not self.asking:
            truth = ask.number.value(facts) if ask.number else None
            right = [str(choice.text) for choice in ask.choices if choice.when.holds(facts)]
            if truth is not None:
                right.append(number(truth) if isinstance(truth, float) else str(truth))
            found = tr("The run says: {answer}", answer=right[0] if right else tr("none of these"))
            if answer is not None:
                mark = tr("✓ Right.") if ask.is_right(answer, facts) else tr("✗ Not so.")
                found = f"{mark} {found}"
            lines.append(f"**{found}**")
        return as_html("\n\n".join(lines), facts)

    def _do(self) -> None:
        self._tried = True
        self._stage(self.step.do)

    def _stage(self, setup: Setup) -> None:
        def staged() -> None:
            self._staging = None
            self._watchdog.stop()
            self._point(take_focus=not self._ready)
            self._ready = True
            self._show()
            self._request()

        if self._staging is not None:
            self._staging.abandoned = True
        self._session.analyses.cancel(self)
        self._staging = Staging(self._window, setup, str(self.lesson.title), staged)
        self._watchdog.start()
        self._staging.start()

    def _check_staging(self) -> None:
        """If the session is idle and the step is still not set up, then setting it up failed."""
        if self._staging and self._session.idle and not QApplication.activeModalWidget():
            self.stuck.emit(self.reached + 1)

    def _request(self) -> None:
        self._throttle.request()

    def _on_controls(self) -> None:
        if self._session.running:
            self._halt = ""
        self._request()

    def _on_new_run(self) -> None:
        self._halt = ""
        run = self._session.run
        updates = self.lesson.steps[self.reached].setup.get("updates")
        if self._closed or self._staging or not (updates and run and run.disposable):
            return
        if run.snapshot.update == 0:  # after Reset or a new model, training still ends on time
            self._session.ask(partial(run.end_after, Length(steps=updates)))

    def _on_halt(self, why: Stop | Exception) -> None:
        if isinstance(why, DivergedError):
            self._halt = "diverged"
        elif why is Stop.OVERFITTING:
            self._halt = "overfitting"
        else:
            self._halt = ""
        self._request()

    def _observe(self) -> None:
        session = self._session
        inspection = self._session.inspection
        index = self.index
        frame = inspection.frame
        shown = session.shown
        if self._closed or self._staging or index != self.reached or frame is None or shown is None:
            return
        if not session.running and (frame.snapshot.model is not shown.model or inspection.awaited):
            return  # a newer frame is coming, and this is called again when it arrives
        rewound = frame.snapshot.rewound
        if rewound and self._judged_live and self.step.verdicts:
            return  # the verdict is about what happened, so rewinding does not change it
        scene = Scene(
            frame,
            inspection.selected,
            replace(inspection.options),
            self._window.workspace.current_name,
            "" if rewound else self._halt,
            rewound,
            session.running,
            session.runs.kept[-1].snapshot if session.runs.kept else None,
        )
        step = self.step
        was_done = self.done[index]
        tried = self._tried

        def work(progress: Progress) -> tuple[dict[str, Any], bool]:
            facts = gather(scene, step.names)
            done = step.until.holds(facts)
            if done:
                facts |= gather(scene, step.verdict_names - facts.keys())
            return facts, done

        def store(found: tuple[dict[str, Any], bool]) -> None:
            facts, done = found
            if done or not self.done[index]:  # a completed step stays complete
                self.facts[index] = facts
                self.done[index] = done
            if index == self.reached:
                self._judged_live |= done and not rewound
                self._tried_in_vain = tried and not done and not scene.running
            if done and not was_done and step.pause and index == self.reached:
                session.set_running(False)
                inspection.fit_scales()  # a passing spike would leave the views flat
            self._show()

        session.analyses.submit(self, work, store)

    def _show(self) -> None:
        card = self.card
        step = self.step
        facts = self.facts[self.index]
        verdict = self.verdict
        count = len(self.lesson.steps)
        done = self.done[self.index]
        place = tr(
            "{title}, step {number} of {count}",
            title=self.lesson.title,
            number=self.index + 1,
            count=count,
        )
        card.place.setText(place)
        card.title.setText(str(step.title))
        action = str(step.action)
        if action:
            action = as_html(f"✓ {action}" if done else action, facts)
        card.show_words(
            as_html(str(step.text), facts),
            self._question(),
            "" if self.asking else action,
            as_html(str(verdict.text), facts) if verdict else "",
        )
        card.answers.setVisible(self.asking)
        had_focus = card.do.hasFocus()
        card.back.setEnabled(self.index > 0)
        furthest = self.index == self.reached
        # Next waits for the action only if "Do it for me" can help, so that nobody gets stuck.
        may_go_on = done or self._tried_in_vain or not step.do
        card.next.setEnabled(not furthest or (self._ready and may_go_on))
        card.next.setText(tr("Finish") if self.index + 1 == count else tr("Next"))
        if done and had_focus:
            card.next.setFocus()
        can_help = self.asking or (bool(step.do) and not done)
        card.do.setEnabled(furthest and self._ready and can_help)

    def _point(self, take_focus: bool = False) -> None:
        workspace = self._window.workspace
        name = self.step.point
        target: QWidget | None = None
        if name in SPECS:
            workspace.show_settings()
            target = workspace.settings.editor(name)
        elif name in VIEWS:
            target = workspace.show_view(name)
        elif name == "sentence":
            workspace.show_sentence_field()
            target = workspace.sentence.field
        elif name == "train":
            target = workspace.toolbar.train
        self._ring.point_at(target)
        if target is not None:
            QTimer.singleShot(50, target, partial(_scroll_to, target))
        if take_focus:
            self._focus(target)

    def _focus(self, target: QWidget | None) -> None:
        """Gives the keyboard to the open question, or else to what the step points at."""
        sentence = self._window.workspace.sentence.field
        if self.asking and not self.card.answers.choices:
            self.card.answers.field.setFocus()
        elif self.asking or target is None:
            self.card.setFocus()
        elif isinstance(target, View):
            target.focus_content()
        else:
            target.setFocus()
            if target is sentence:
                sentence.end(False)


def _scroll_to(target: QWidget) -> None:
    outer = target.parentWidget()
    while outer is not None:
        if isinstance(outer, QScrollArea):
            outer.ensureWidgetVisible(target, 0, 20)
        outer = outer.parentWidget()
