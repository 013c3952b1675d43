"""Checks the gradient of the inspected text: against finite differences, or the user's own."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from rnnviz.analysis.check.answers import required_gradients
from rnnviz.analysis.check.gradient_check import (
    TOLERANCE,
    MatrixCheck,
    check_gradient,
    compare_with,
)
from rnnviz.analysis.trace import text_gradient
from rnnviz.gui.dialogs.working import WorkingDialog
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.choosers import choose_file, choose_target
from rnnviz.gui.kit.formatting import html, number
from rnnviz.gui.kit.widgets import STRETCH, button, column, label, row, scrolling
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.session import Session
from rnnviz.i18n import tr
from rnnviz.progress import Progress
from rnnviz.storage.gradients import save_gradients
from rnnviz.storage.kinds import NPZ

_LONGEST_QUOTE = 80


def open_check_dialog(parent: QWidget, session: Session) -> None:
    """Pauses the run first, as a user's own gradient is right for only one set of weights."""
    session.when_paused(parent, lambda frame: CheckDialog(parent, session, frame).open())


class CheckDialog(WorkingDialog):
    def __init__(self, parent: QWidget, session: Session, frame: Frame) -> None:
        super().__init__(parent, session, tr("Check the gradient"))
        self._frame = frame
        self.heading = label(style="title", wrap=True)
        self.results = label(wrap=True, rich=True)
        self.results.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.results.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.sheet = button(
            tr("Save a sheet…"),
            partial(self._ask_where_to_save, False),
            tr("The weights and the text's ids as .npz, without the gradients."),
        )
        self.save = button(tr("Save it with the answers…"), partial(self._ask_where_to_save, True))
        self.compare = button(tr("Compare my own .npz…"), self._ask_what_to_compare)
        for each in (self.sheet, self.save, self.compare):
            each.setAutoDefault(False)
        close = button(tr("Close"), self.reject)
        advice = tr(
            "To check your own BPTT, save a sheet, work out {names} from its weights for "
            "this text, store those with numpy.savez, and compare.",
            names=", ".join(required_gradients(frame.model.architecture)),
        )
        body = column(
            self.heading,
            label(_subject(frame), "caption", wrap=True),
            scrolling(self.results),
            label(advice, "caption", wrap=True),
            row(self.sheet, self.save, self.compare, STRETCH),
            gap=8,
        )
        self.lay_out(body, close)
        self.cancel.hide()
        self.resize(theme.px(600), theme.px(410))
        close.setFocus()
        self._check(
            tr("BPTT against finite differences"),
            partial(check_gradient, frame.model, frame.passage),
            tr("They agree: every relative error is at most {limit}.", limit=number(TOLERANCE, 1)),
        )

    def _compare_file(self, path: Path) -> None:
        self._check(
            tr("{file} against BPTT", file=path.name),
            partial(compare_with, self._frame.model, self._frame.passage, path),
            tr("Your gradient is right."),
        )

    def _save_file(self, answers: bool, path: Path) -> None:
        self.problem.hide()
        self.write(path, NPZ, partial(_save, self._frame, answers))

    def _check(
        self, heading: str, work: Callable[[Progress], tuple[MatrixCheck, ...]], praise: str
    ) -> None:
        self.heading.setText(heading)
        self.results.clear()
        self.start_work(tr("Checking…"), work, partial(self._show, praise))

    def _show(self, praise: str, checks: tuple[MatrixCheck, ...]) -> None:
        if wrong := ", ".join(f"d{check.name}" for check in checks if not check.passed):
            colour = "wrong"
            verdict = tr("These do not agree: {names}.", names=wrong)
        else:
            notes = {str(check.note) for check in checks if check.note}
            colour = "right"
            verdict = " ".join((praise, *notes))
        tint = theme.colour(colour).name()
        lead = html("<p style='color:{tint}'><b>{text}</b></p>", tint=tint, text=verdict)
        self.results.setText(lead + _table(checks))

    def _ask_what_to_compare(self) -> None:
        kind = tr("NumPy arrays (*.npz)")
        choose_file(self, tr("Compare my own gradient"), self._compare_file, kind)

    def _ask_where_to_save(self, answers: bool) -> None:
        stem = "answers" if answers else "sheet"
        save = partial(self._save_file, answers)
        choose_target(self, self.windowTitle(), stem, ".npz", save)


def _subject(frame: Frame) -> str:
    text = frame.model.text_of(frame.passage).replace("\n", "↵")
    return tr(
        "The untruncated gradient of the summed loss E for “{text}”, at update {update:,}.",
        text=text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…",
        update=frame.snapshot.update,
    )


def _table(checks: tuple[MatrixCheck, ...]) -> str:
    def line(colour: str, *cells: str) -> str:
        style = (
            f"color:{theme.colour(colour).name()}; padding:2px 22px 2px 0; vertical-align:middle"
        )
        markup = (html("<td style='{style}'>{text}</td>", style=style, text=c) for c in cells)
        return f"<tr>{''.join(markup)}</tr>"

    lines = [line("muted", tr("gradient"), tr("relative error"), tr("verdict"))]
    for check in checks:
        error = number(check.relative_error, 2) if math.isfinite(check.relative_error) else "–"
        verdict = tr("✓ agrees") if check.passed else f"✗ {check.note or tr('differs')}"
        lines.append(line("ink" if check.passed else "wrong", f"d{check.name}", error, verdict))
    return f"<table>{''.join(lines)}</table>"


def _save(frame: Frame, answers: bool, path: Path) -> None:
    """The arrays that `rnnviz trace --npz` writes."""
    model = frame.model
    passage = frame.passage
    gradients = text_gradient(model, passage).named if answers else {}
    save_gradients(path, passage.arrays(), passage.scored, model.weights.named, gradients)
