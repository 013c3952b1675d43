"""Shows the score at the end of a lesson, and saves the answers to hand in."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt

from rnnviz.gui.dialogs.working import WorkingDialog
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.choosers import choose_target
from rnnviz.gui.kit.fields import LineField
from rnnviz.gui.kit.formatting import html
from rnnviz.gui.kit.widgets import button, column, describe, label, row, scrolling
from rnnviz.gui.lessons.illustrations import Illustrations
from rnnviz.gui.lessons.lesson import Lesson
from rnnviz.gui.workspace.shell import Shell
from rnnviz.i18n import tr
from rnnviz.storage.lesson_answers import ANSWERS, RIGHT, AnswerSheet, Response, save_sheet


class ScoreDialog(WorkingDialog):
    def __init__(self, window: Shell, lesson: Lesson, sheet: AnswerSheet) -> None:
        title = str(lesson.title)
        super().__init__(window, window.session, title)
        self._preferences = window.preferences
        self._sheet = sheet
        score = tr(
            "Your score is {score} of {count}, with {first} right at the first try.",
            score=sheet.score,
            count=sheet.out_of,
            first=sheet.count("first try"),
        )
        self.heading = label(score if sheet.out_of else title, "title", wrap=True)
        self.responses = label(wrap=True, rich=True)
        texts = (words for step in lesson.steps for words in step.texts)
        self._formulas = {latex for words in texts for latex in words.formulas}
        self._illustrations = Illustrations(self)
        self._illustrations.typesetter.arrived.connect(self._show_responses)
        self._show_responses()
        self.responses.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.student = LineField()
        self.student.setText(self._preferences.get("student", ""))
        describe(self.student, tr("Your name"))
        self.save = button(tr("Save the answers to hand in…"), self._ask_where_to_save)
        name = row(label(tr("Your name")), self.student)
        self.cancel.setText(tr("Close"))
        self.lay_out(column(self.heading, scrolling(self.responses), name, gap=8), self.save)
        self.fit(600, 420)
        self.student.setFocus()

    def _show_responses(self) -> None:
        """The sheet spells formulas out in LaTeX, so the lesson's own are typeset again."""
        lines = "".join(map(_lines, self._sheet.responses))
        for latex in self._formulas:
            if (spelt := html("${latex}$", latex=latex)) in lines:
                lines = lines.replace(spelt, self._illustrations.formula(latex, inline=True))
        self.responses.setText(f"<table cellspacing='4'>{lines}</table>")

    def _ask_where_to_save(self) -> None:
        stem = f"{self._sheet.lesson} {self.student.text()}".strip()
        choose_target(self, self.windowTitle(), stem, ".json", self.save_to)

    def save_to(self, path: Path) -> None:
        student = self.student.text().strip()
        self._preferences.set(student=student)
        self.write(path, ANSWERS, partial(save_sheet, replace(self._sheet, student=student)))


def _lines(response: Response) -> str:
    lines = ""
    if response.mark:
        said = tr("You said: {answer}", answer=" → ".join(response.answers) or "–")
        if response.mark in RIGHT:
            lines += _line("✓", "right", response.question, said)
        else:
            truth = tr("The run says: {answer}", answer=response.truth or "–")
            lines += _line("✗", "wrong", response.question, f"{said}\n{truth}")
    if response.prompt:
        lines += _line("✎", "muted", response.prompt, response.own_words or "–")
    return lines


def _line(sign: str, colour: str, asked: str, said: str) -> str:
    return html(
        "<tr><td style='color:{colour}'><b>{sign}</b></td><td style='white-space:pre-wrap'>"
        "{asked}<br><span style='color:{muted}'>{said}</span></td></tr>",
        colour=theme.colour(colour).name(),
        muted=theme.colours.muted,
        sign=sign,
        asked=asked,
        said=said,
    )
