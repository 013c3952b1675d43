"""Plays one lesson: watches for each step's action, and fills in the card."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from rnnviz.gui.lessons.attempt import Attempt
from rnnviz.gui.lessons.card import Card, Ring
from rnnviz.gui.lessons.director import Director
from rnnviz.gui.lessons.facts import gather
from rnnviz.gui.lessons.facts.state import WindowState
from rnnviz.gui.lessons.lesson import Lesson, Step, Verdict
from rnnviz.gui.lessons.pointing import Covers, bring_out, scroll_to
from rnnviz.gui.views.common.base import View
from rnnviz.gui.workspace.shell import Shell
from rnnviz.i18n import tr
from rnnviz.progress import Progress
from rnnviz.storage.lesson_answers import Response

_LONGEST_WORDS = 10_000  # characters, which keeps the file of answers small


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
        self.attempts = {i: Attempt(step.ask) for i, step in enumerate(lesson.steps) if step.ask}
        self.own_words: dict[int, str] = {}
        self.director = Director(window, lesson, self)
        self.director.ready.connect(self._on_ready)
        self.director.stuck.connect(lambda: self.stuck.emit(self.index + 1))
        self._judged_live = False  # whether the furthest step was completed while not rewound
        self._closed = False
        self._ready = False  # whether the furthest step has been set up
        self._tried = False  # whether "Do it for me" was pressed
        self._tried_in_vain = False  # whether it was, and the step is still not complete
        self._throttle = self._session.throttle(self, 200, self._observe)
        self._session.inspection.changed.connect(self._request)
        self._session.inspection.prefix_changed.connect(self._request)
        self._session.controls_changed.connect(self._request)
        self._session.halted.connect(self._request)
        self.attach()
        self.director.begin(0)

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
        return self.index in self.attempts and self.attempts[self.index].open

    def responses(self) -> tuple[Response, ...]:
        """What the student has said, in each step that asks anything."""
        found = []
        for index, (step, facts) in enumerate(zip(self.lesson.steps, self.facts, strict=True)):
            attempt = self.attempts.get(index)
            response = attempt.response(index + 1, facts) if attempt else Response(index + 1)
            words = self.own_words.get(index, "").strip()[:_LONGEST_WORDS]
            if attempt or str(step.explain):
                found.append(replace(response, prompt=step.explain.as_text(facts), own_words=words))
        return tuple(found)

    def go_on(self) -> None:
        """Goes to the next step if it can, and otherwise does the action."""
        (self.card.next if self.card.next.isEnabled() else self.card.do).click()

    def attach(self) -> None:
        """Puts the card into the window's current workspace."""
        workspace = self._window.workspace
        self.card = Card(partial(self._turn, -1), self._do, partial(self._turn, 1), self.left.emit)
        self._ring = Ring(workspace)
        self.card.answers.given.connect(self._answer)
        self._covers = Covers(workspace)
        self.card.own_words.textChanged.connect(self._note_own_words)
        workspace.set_lesson(self.card)
        workspace.arranged.connect(self._request)
        workspace.arranged.connect(self._cover)
        if workspace.presenting:  # the keys that a presenter's remote control sends
            QShortcut(QKeySequence("PgDown"), self.card, self.go_on)
            QShortcut(QKeySequence("PgUp"), self.card, self.card.back.click)
        self.card.outdated.connect(self._show)
        self.director.show_panels(self.step)
        self._show()
        QTimer.singleShot(0, self, self._point)

    def close(self) -> None:
        self.director.close()
        self._session.analyses.cancel(self)
        self._closed = True
        self._covers.hide_only(())
        for part in (self.card, self._ring):
            part.hide()
            part.deleteLater()
        self._window.workspace.set_lesson(None)
        self.deleteLater()

    def _turn(self, by: int) -> None:
        if by > 0 and self.index == self.reached:
            self._give_up_question()
        if self.index + by == len(self.lesson.steps):
            self.finished.emit()
            return
        self._session.analyses.cancel(self)
        self.director.leave(self.index)
        self.index += by
        # Disabling Next while it has the focus would move the focus to some other control.
        if self.card.next.hasFocus() or self.card.back.hasFocus():
            self.card.setFocus()
        self.card.area.verticalScrollBar().setValue(0)
        if self.index > self.reached:
            self.reached = self.index
            self._ready = False
            self._tried = False
            self._tried_in_vain = False
            self._judged_live = False
            self.director.begin(self.index)
        else:
            self.director.revisit(self.index)
        self._show()

    def _answer(self, answer: float) -> None:
        if self.asking:
            self.attempts[self.index].answers.append(answer)
            self._show()
            self._point(take_focus=True)

    def _give_up_question(self) -> None:
        if self.index in self.attempts:
            self.attempts[self.index].given_up = True

    def _note_own_words(self) -> None:
        self.own_words[self.index] = self.card.own_words.toPlainText()

    def _do(self) -> None:
        if self.director.busy:
            return
        self._tried = True
        if self.asking:
            self._give_up_question()
        self._session.analyses.cancel(self)
        if not (self.lesson.restores and self.done[self.index]):
            self.director.do(self.index)
        self._show()

    def _on_ready(self) -> None:
        self._point(take_focus=not self._ready)
        self._ready = True
        self._show()
        self._request()

    def _request(self, *_: object) -> None:
        self._throttle.request()

    def _observe(self) -> None:
        session = self._session
        inspection = self._session.inspection
        index = self.index
        frame = inspection.frame
        shown = session.shown
        if self._closed or self.director.busy or index != self.reached or not (frame and shown):
            return
        if not session.running and (frame.snapshot.model is not shown.model or inspection.awaited):
            return  # a newer frame is coming, and this is called again when it arrives
        rewound = frame.snapshot.rewound
        if rewound and self._judged_live and self.step.verdicts:
            return  # the verdict is about what happened, so rewinding does not change it
        scene = WindowState(
            frame,
            inspection.selected,
            replace(inspection.options),
            self._window.workspace.current_name,
            "" if rewound else self.director.halt,
            rewound,
            session.running,
            session.runs.kept[-1].snapshot if session.runs.kept else None,
        )
        step = self.step
        was_done = self.done[index]
        tried = self._tried
        # The moment at which a running model is seen depends on the computer's speed.
        too_soon = self.lesson.restores and step.trains and scene.running
        counts = not (too_soon or self.director.off_course(index))

        def work(progress: Progress) -> tuple[dict[str, Any], bool]:
            facts = gather(scene, step.names)
            done = counts and step.until.holds(facts)
            if done:
                facts |= gather(scene, step.verdict_names - facts.keys())
            return facts, done

        def store(found: tuple[dict[str, Any], bool]) -> None:
            facts, done = found
            if done or not self.done[index]:  # a completed step stays complete
                self.facts[index] = facts
                self.done[index] = done
            if done and not was_done:
                self.director.note_outcome(index)
            self._settle_question(index, facts, done)
            if index == self.reached:
                self._judged_live |= done and not rewound
                self._tried_in_vain = tried and not done and not scene.running
            if done and not was_done and step.pause and index == self.reached:
                session.set_running(False)
                inspection.fit_scales()  # a passing spike would leave the views flat
            self._show()

        session.analyses.submit(self, work, store)

    def _settle_question(self, index: int, facts: dict[str, Any], done: bool) -> None:
        """Fixes what the answer is marked against. A mark, once given, stays."""
        attempt = self.attempts.get(index)
        if attempt is None or not (done or attempt.question.at_once):
            return
        if attempt.facts is None or not (attempt.answers or self.lesson.restores):
            attempt.facts = facts

    def _cover(self) -> None:
        attempt = self.attempts.get(self.index)
        hiding = attempt and attempt.hides and not self._closed
        self._covers.hide_only(self.step.hide if hiding else ())

    def _show(self) -> None:
        card = self.card
        step = self.step
        facts = self.facts[self.index]
        verdict = self.verdict
        pictures = card.illustrations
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
        question = ""
        if attempt := self.attempts.get(self.index):
            question = attempt.as_html(facts, pictures)
            known = attempt.facts or facts
            choices = [choice.text.as_html(known, pictures) for choice in attempt.question.choices]
            card.answers.offer((self.index, len(attempt.answers)), choices)
        acts = str(step.action) and not self.asking
        explains = str(step.explain) and done and not self.asking
        card.show_words(
            step.text.as_html(facts, pictures),
            question,
            step.action.as_html(facts, pictures, "✓ " if done else "") if acts else "",
            verdict.text.as_html(facts, pictures) if verdict else "",
            step.explain.as_html(facts, pictures) if explains else "",
        )
        if card.own_words.toPlainText() != self.own_words.get(self.index, ""):
            card.own_words.setPlainText(self.own_words.get(self.index, ""))
        card.answers.setVisible(self.asking)
        self._cover()
        self._enable_buttons()

    def _enable_buttons(self) -> None:
        card = self.card
        step = self.step
        done = self.done[self.index]
        had_focus = card.do.hasFocus()
        free = not (self.lesson.restores and self.director.busy)
        card.back.setEnabled(self.index > 0 and free)
        furthest = self.index == self.reached
        # Next waits for the action only if "Do it for me" can help, so that nobody gets stuck.
        may_go_on = done or self._tried_in_vain or not step.do
        card.next.setEnabled(free and (not furthest or (self._ready and may_go_on)))
        card.next.setText(tr("Finish") if self.index + 1 == len(self.done) else tr("Next"))
        if done and had_focus:
            card.next.setFocus()
        can_help = self.asking or (bool(step.do) and not done)
        card.do.setEnabled(furthest and self._ready and can_help)

    def _point(self, take_focus: bool = False) -> None:
        target = bring_out(self._window.workspace, self.step.point)
        self._ring.point_at(target)
        if target is not None:
            QTimer.singleShot(50, target, partial(scroll_to, target))
        if take_focus:
            self._focus(target)

    def _focus(self, target: QWidget | None) -> None:
        """Gives the keyboard to the open question, or else to what the step points at."""
        sentence = self._window.workspace.sentence.field
        if self.asking and not self.card.answers.choices:
            self.card.answers.field.setFocus()
        elif self.card.own_words.isVisible():
            self.card.own_words.setFocus()
        elif self.asking or target is None:
            self.card.setFocus()
        elif isinstance(target, View):
            target.focus_content()
        else:
            target.setFocus()
            if target is sentence:
                sentence.end(False)
