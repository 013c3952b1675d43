"""The base of views whose numbers are slow to compute: it paces their jobs."""

import time
from collections.abc import Callable, Hashable
from typing import Any, ClassVar, Generic, TypeVar

from PySide6.QtGui import QResizeEvent

from rnnviz.errors import RnnvizError
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import html
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.base import View
from rnnviz.i18n import tr
from rnnviz.progress import Progress

_T = TypeVar("_T")


class Measurement(Generic[_T]):
    """A job's latest result, which stays on show while newer weights are being measured."""

    def __init__(self, rest: float = 5) -> None:
        """While training, the job waits `rest` times as long as it last took."""
        self.rest = rest
        self.result: _T | None = None
        self.question: Hashable = None
        self.update = 0  # of the weights that gave the result
        self.due = 0.0
        self.problem = ""  # why there is no result, if the user can mend that


class MeasuredView(View):
    interval = 250
    hint_below = True
    least_rest: ClassVar[float] = 0.4  # seconds
    # Whether a rewind leaves the old result on show, so that it can glide to the new one.
    stays_on_rewind: ClassVar[bool] = False

    def __init__(self, session: Session, figure: bool = False) -> None:
        self._measurements: list[Measurement[Any]] = []
        super().__init__(session, figure)
        session.run_changed.connect(self._forget_results)

    def measure(
        self,
        into: Measurement[_T],
        frame: Frame,
        inputs: Hashable,
        work: Callable[[Progress], _T],
        question: Hashable = None,
        hold: bool = False,
    ) -> None:
        """A new `question` clears the result at once; new `inputs` replace it in their turn.

        With `hold`, training replaces no result, so that a click lands on what was aimed at.
        """
        if into not in self._measurements:
            self._measurements.append(into)
        snapshot = frame.snapshot
        moment = snapshot.update if snapshot.rewound and not self.stays_on_rewind else None
        question = (
            snapshot.corpus,
            frame.model.architecture,
            frame.model.chain,
            moment,
            question,
        )
        if question != into.question:
            into.question = question
            into.result = None
            into.due = 0.0
            into.problem = ""
        waiting = time.monotonic() < into.due or (hold and into.result is not None)
        if self.session.running and waiting:
            return

        def timed(progress: Progress) -> tuple[_T | None, float, str]:
            began = time.monotonic()
            try:
                return work(progress), time.monotonic() - began, ""
            except RnnvizError as error:
                if self.figure:
                    raise
                return None, time.monotonic() - began, str(error)

        def done(outcome: tuple[_T | None, float, str]) -> None:
            if into.question == question and (shown := self.inspection.frame) is not None:
                into.result, seconds, into.problem = outcome
                into.update = snapshot.update
                into.due = time.monotonic() + max(self.least_rest, into.rest * seconds)
                self.refresh(shown)

        if self.analyse((question, inputs), timed, done, key=into) and self.session.running:
            into.due = float("inf")  # until this one is done

    def set_heading(self, title: str, hint: str, dated: bool = True) -> None:
        """With `dated`, the title says so if the first measurement is of older weights."""
        frame = self.inspection.frame
        if dated and frame is not None and self._measurements:
            first = self._measurements[0]
            if first.result is not None and first.update != frame.snapshot.update:
                then = tr("measured at update {update:,}", update=first.update)
                title += f" &nbsp;<span style='font-weight:normal'>({then})</span>"
        if problem := next((m.problem for m in self._measurements if m.problem), ""):
            hint = html("<font color='{red}'>{text}</font>", red=theme.colours.wrong, text=problem)
        super().set_heading(title, hint)

    def forget_analyses(self) -> None:
        super().forget_analyses()
        for measurement in self._measurements:
            measurement.due = 0.0

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.request_refresh()

    def _forget_results(self) -> None:
        for measurement in self._measurements:
            measurement.result = None
