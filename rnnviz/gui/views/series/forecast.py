"""The forecast onward from the selected step, and how its error grows with the horizon."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QSizePolicy

from rnnviz.analysis.forecasting import (
    BAND,
    HorizonErrors,
    Onward,
    band_sentence,
    horizon_errors,
    onward,
    series_of,
)
from rnnviz.analysis.model import Model
from rnnviz.analysis.stretch import STEPS, Stretch, row_names
from rnnviz.analysis.traits import Has
from rnnviz.gui.dialogs.writing import Writing
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.choosers import choose_target
from rnnviz.gui.kit.formatting import html, plain_tip
from rnnviz.gui.kit.widgets import STRETCH, Choice, describe, label, panel, row, small_button
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.chart import Axis, Band, Chart, Line, Mark, Series
from rnnviz.gui.views.common.chart_widget import ChartWidget
from rnnviz.gui.views.common.chart_words import key_of
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.series.methods import method_line, real_line
from rnnviz.i18n import Message, tr
from rnnviz.progress import Progress, no_progress
from rnnviz.storage.kinds import CSV
from rnnviz.storage.tables import Table, forecast_table, number_cells, save_csv
from rnnviz.tasks.numbers.task import with_numbers
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.numbers.table import column_title

_HORIZONS = (6, 12, 24, 48, 100, 365, 1000)
_SIDE_BY_SIDE = 620  # the least width for that


class Tested(NamedTuple):
    """The forecast is made with these same weights, so that its band belongs to it."""

    model: Model
    horizon: int
    errors: HorizonErrors | None  # None without held-out rows

    @classmethod
    def of(cls, model: Model, horizon: int, progress: Progress = no_progress) -> "Tested":
        errors = horizon_errors(model, horizon, progress) if Has.CORPUS in model.has else None
        return cls(model, horizon, errors)

    def table(self, found: Onward) -> Table:
        unknown = np.full(self.horizon, np.nan)
        lower, upper = found.band(self.errors) if self.errors else (unknown, unknown)
        return forecast_table(found.values, found.times, lower, upper, found.baselines)


class ForecastResult(NamedTuple):
    tested: Tested
    series: Numbers
    onward: Onward
    typed: bool


class ForecastView(MeasuredView):
    hint_is_key = True

    def build(self) -> None:
        self.tested = Measurement[Tested](rest=8)
        self.outcome: ForecastResult | None = None
        self._drawn: tuple[Onward, bool] | None = None
        self.session.run_changed.connect(lambda: setattr(self, "outcome", None))
        self.horizon = Choice({n: tr("{count:,} steps", count=n) for n in _HORIZONS})
        describe(self.horizon, tr("Horizon"), tr("How many steps ahead to forecast."))
        self.horizon.activated.connect(
            lambda: self.inspection.set_option("horizon", self.horizon.currentData())
        )
        self.future = small_button(
            tr("The future"), self._go_to_end, tr("Forecast from the end of the series.")
        )
        saving = tr("Save the forecast from the end of the series as CSV, with its band.")
        self.save = small_button(tr("Save…"), self._ask_where, saving)
        if not self.figure:
            self.body.addWidget(panel(row(self.horizon, self.future, self.save, STRETCH)))
        self.ahead = ChartWidget(self, captioned=False)
        self.errors = ChartWidget(self, captioned=False)
        for chart in (self.ahead, self.errors):  # a low window must have room for the note too
            chart.plot.setMinimumHeight(theme.px(66))
        self._charts = QBoxLayout(QBoxLayout.Direction.TopToBottom)
        self._charts.addWidget(self.ahead, 3)
        self._charts.addWidget(self.errors, 2)
        self.body.addLayout(self._charts, 1)
        self.note = label(style="hint", wrap=True, rich=True)
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.body.addWidget(self.note)
        if self.narrow or self.short:
            self.leave_out(self.errors, self.note)

    def resizeEvent(self, event: QResizeEvent) -> None:
        ways = QBoxLayout.Direction
        self._charts.setDirection(ways.LeftToRight if self._wide else ways.TopToBottom)
        super().resizeEvent(event)

    @property
    def _wide(self) -> bool:
        return self.width() >= theme.px(_SIDE_BY_SIDE)

    def refresh(self, frame: Frame) -> None:
        model = frame.model
        horizon = self.inspection.options.horizon
        if self.horizon.findData(horizon) < 0:  # a lesson's
            self.horizon.addItem(tr("{count:,} steps", count=horizon), horizon)
        self.horizon.choose(horizon)
        for part in (self.future, self.save):
            part.setEnabled(Has.CORPUS in model.has)
        self.errors.setVisible(Has.CORPUS in model.has)
        self.measure(self.tested, frame, model, partial(Tested.of, model, horizon), horizon)
        if (tested := self.tested.result) is not None:
            place = self._place(frame)
            work = partial(_forecast, tested, *place)
            self.analyse((tested, place), work, self._keep, quick=True)
        if self.outcome is None:
            for chart in (self.ahead, self.errors):
                chart.show_chart(Chart(Axis(tr("steps ahead")), Axis(""), []))
            self._drawn = None
            self.note.clear()
            self.set_heading(tr("Forecast"), tr("Measuring…"))
        else:
            self._show(self.outcome)

    def _place(self, frame: Frame) -> tuple[Numbers | str, int]:
        """The series or the typed text, and the last row to read."""
        t = self.inspection.selected
        if frame.stretch is not None:
            return frame.stretch.numbers, frame.stretch.first + t
        if self.inspection.options.follow and Has.CORPUS in frame.model.has:
            stretch = Stretch.at(series_of(frame.model).whole, self.inspection.options.stretch)
            return stretch.numbers, stretch.end - 1
        to_the_end = t == len(frame.passage) - 1  # no step reads the last typed value
        return frame.model.text_of(frame.passage), -1 if to_the_end else t

    def _keep(self, outcome: ForecastResult) -> None:
        self.outcome = outcome
        self._show(outcome)

    def _show(self, outcome: ForecastResult) -> None:
        if self._drawn and self._drawn[0] is outcome.onward and self._drawn[1] == self._wide:
            return  # a drag refreshes the view several times for each new forecast
        self._drawn = (outcome.onward, self._wide)
        chart = _onward_chart(outcome)
        self.ahead.show_chart(chart)
        notes = []
        if (errors := outcome.tested.errors) is not None:
            self.errors.show_chart(_error_chart(errors))
            band = band_sentence(errors.held, errors.tested)
            self.hint.setToolTip(plain_tip(band))
            if warning := errors.warning():
                red = theme.colours.wrong
                notes.append(html("<font color='{red}'>{text}</font>", red=red, text=warning))
            if self._wide:
                notes.append(band)
        if len(outcome.series.input_names) > 1:
            notes.append(tr("Other inputs keep their last values."))
        self.note.setText(" ".join(notes))
        self.note.setVisible(bool(notes))
        title = tr("Forecast, fed back on itself")
        self.set_heading(title if self._wide else tr("Forecast"), key_of(chart))

    def table(self, frame: Frame) -> Table:
        if self.outcome is None:
            return Table(("step",), [])
        tested, _, found, _ = self.outcome
        table = tested.table(found)
        rmse = tested.errors.rmse if tested.errors else {}
        more = np.column_stack((found.real, *rmse.values()))
        rows = [(*cells, *number_cells(more[h])) for h, cells in enumerate(table.rows)]
        return Table((*table.columns, "real", *(f"rmse_{name}" for name in rmse)), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(960, 420)

    def _go_to_end(self) -> None:
        if (frame := self.inspection.frame) is not None:
            numbers = series_of(frame.model).whole
            last = numbers.table.last_known
            first = Stretch.at(numbers, last + 1 - STEPS).first
            self.inspection.show_stretch(first, step=last - first)

    def _ask_where(self) -> None:
        choose_target(self, tr("Forecast"), "forecast", ".csv", self.save_to)

    def save_to(self, path: Path) -> None:
        """The same file as `predict --horizon` writes, for the run without any what-if."""
        if (frame := self.inspection.frame) is None:
            return
        model = frame.snapshot.model
        horizon = self.inspection.options.horizon
        notices = self.session.notices

        def write(to: Path) -> None:
            found = onward(model, horizon, series=series_of(model).whole)
            save_csv(Tested.of(model, horizon).table(found), to)

        saved = Message("Saved the forecast as {name}.", name=path.name)
        writing = Writing.of_current_run(self.session, path, CSV)
        writing.start(write, lambda: notices.tell("forecast", saved), notices.report)


def _forecast(
    tested: Tested, source: Numbers | str, row: int, progress: Progress
) -> ForecastResult:
    task = with_numbers(tested.model.task)
    series = task.typed(task.split(source)) if isinstance(source, str) else source
    found = onward(tested.model, tested.horizon, min(row, len(series.table) - 1), series, progress)
    return ForecastResult(tested, series, found, isinstance(source, str))


def _onward_chart(outcome: ForecastResult) -> Chart:
    tested, numbers, found, typed = outcome
    past = numbers.table.values[max(0, found.row - max(12, tested.horizon // 2)) : found.row + 1, 0]
    ahead = np.arange(1, tested.horizon + 1)
    real = real_line(np.r_[1 - len(past) : tested.horizon + 1], np.r_[past, found.real])
    series: list[Series] = [Mark(x=0, colour="line", stroke="solid")]
    if tested.errors is not None:
        low, high = found.band(tested.errors)
        series.append(Band(tr("{share:.0%} band", share=BAND), ahead, high, low=low))
    lines: list[Line] = [method_line(name, ahead, v) for name, v in found.forecasts.items()]
    lines[0].notes = found.times or ()
    series += [*lines[1:], replace(real, name=tr("given")) if typed else real, lines[0]]
    name = tr("steps ahead")
    if not typed:
        (place,) = row_names(numbers, [found.row])
        name = tr("steps after {place}", place=place)
        if numbers.table.times is None:
            name = tr("steps after row {place}", place=place)
        if found.row < numbers.first_held_out:
            name = tr("{steps} (trained on)", steps=name)
    return Chart(Axis(name, whole=True), Axis(column_title(numbers.output_names[0][:20])), series)


def _error_chart(errors: HorizonErrors) -> Chart:
    ahead = np.arange(1, len(errors.counts) + 1)
    lines = [method_line(name, ahead, rmse) for name, rmse in errors.rmse.items()]
    x = Axis(tr("steps ahead, over the held-out rows"), whole=True)
    return Chart(x, Axis("RMSE", limits=(0, None)), lines[::-1])
