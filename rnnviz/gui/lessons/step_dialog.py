"""Asks for a step's words, and adds the screen to a lesson file."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QPlainTextEdit

from rnnviz.gui.dialogs.working import WorkingDialog
from rnnviz.gui.kit.choosers import choose_target
from rnnviz.gui.kit.fields import LineField
from rnnviz.gui.kit.widgets import button, column, describe, label, row
from rnnviz.gui.lessons.capture import Added, Screen, add_step
from rnnviz.gui.workspace.shell import Shell
from rnnviz.i18n import tr


class StepDialog(WorkingDialog):
    def __init__(self, window: Shell, last: Added | None, added: Callable[[Added], object]) -> None:
        screen = Screen.of(window)
        super().__init__(window, window.session, tr("Add this screen as a step"))
        self._screen = screen
        self._last = last
        self._added = added
        self.path = last.path if last else None
        self.file = label(last.path.name if last else tr("Not chosen yet"), wrap=True)
        self.title = LineField()
        describe(self.title, tr("Title"))
        self.text = QPlainTextEdit(tabChangesFocus=True)
        self.text.setPlaceholderText(tr("What the card says. You can use Markdown and $formulas$."))
        describe(self.text, tr("Text"))
        self.save_run = QCheckBox(tr("Save the run beside the lesson, so that nobody waits for it"))
        self.save_run.setChecked(screen.training is None or screen.runs[0][1].update > 0)
        self.save_run.setEnabled(screen.training is not None)
        note = tr("A saved run holds the text that it was trained on.")
        self.add = button(tr("Add the step"), self._add)
        choose = button(tr("Choose…"), lambda: self._ask_for_file(self.use_file))
        choose.setAutoDefault(False)
        file_row = row(label(tr("Lesson"), "caption"), self.file, choose)
        file_row.setStretch(1, 1)
        title_row = row(label(tr("Title"), "caption"), self.title)
        parts = file_row, title_row, self.text, self.save_run, label(note, "caption", wrap=True)
        self.lay_out(column(*parts, gap=8), self.add)
        self.fit(560, 380)
        self.title.setFocus()

    def use_file(self, path: Path) -> None:
        self.path = path
        self.file.setText(path.name)

    def _ask_for_file(self, chosen: Callable[[Path], object]) -> None:
        title = tr("Choose a new lesson file, or one to add to")
        choose_target(self, title, "talk", ".toml", chosen, replaces=False)

    def _add_to(self, path: Path) -> None:
        self.use_file(path)
        self._add()

    def _add(self) -> None:
        path = self.path
        if path is None:
            self._ask_for_file(self._add_to)
            return
        words = {"title": self.title.text().strip(), "text": self.text.toPlainText().strip()}
        arguments = path, self._screen, words, self.save_run.isChecked(), self._last
        results: list[Added] = []

        def done() -> None:
            self._added(results[0])
            if self.still_open:
                self.accept()

        def failed(error: Exception) -> None:
            self.refuse(error)
            if self.still_open:
                self.add.setEnabled(True)

        self.add.setEnabled(False)
        self.session.writer.write(lambda: results.append(add_step(*arguments)), done, failed)
