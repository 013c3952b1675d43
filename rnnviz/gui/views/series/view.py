"""The first row over a table of numbers: where in it we are, and what the network makes of it."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QSizePolicy

from rnnviz.analysis.stretch import Standing
from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import html, number
from rnnviz.gui.kit.widgets import label, small_button
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.chart import Axis, Bars, Points, counting_axis
from rnnviz.gui.views.common.chart_words import key_entry
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.time_axis import StepView
from rnnviz.gui.views.series.lanes import LanesCanvas, lanes_of
from rnnviz.gui.views.series.methods import method_line, real_line
from rnnviz.gui.views.series.overview import Overview
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.storage.tables import Table
from rnnviz.text.numbers.written import write_steps


class SeriesView(StepView, MeasuredView):
    interval = 0
    hint_below = False
    hint_is_key = True

    def build(self) -> None:
        self.standing = Measurement[Standing](rest=10)
        changes = tr(
            "Subtract the last value from each line. What is left is all that was foreseen."
        )
        self.changes = self.add_switch("changes", {True: (tr("Changes"), changes)})
        drawing = tr("Draw a series with the mouse, from left to right, and see how it goes on.")
        self.pencil = self.add_control(small_button(tr("Draw"), self._follow_pencil, drawing))
        self.pencil.setCheckable(True)
        self.overview = Overview(self.inspection)
        self.add_canvas(self.overview)
        self.canvas = LanesCanvas(self.inspection, self.time_axis())
        self.canvas.drawn.connect(self._inspect_drawn)
        self.add_canvas(self.canvas)
        self.body.setStretchFactor(self.canvas, 5)
        self.verdict = label(style="hint", wrap=True, rich=True)
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.verdict.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.verdict.setMinimumHeight(theme.px(31))
        self.body.addWidget(self.verdict)
        if self.short:
            self.leave_out(self.overview)

    def refresh(self, frame: Frame) -> None:
        model = frame.model
        if (numbers := model.corpus.numbers) is None:
            return
        self.changes.setVisible(numbers.ahead)
        self.pencil.setVisible(numbers.ahead)
        if self.canvas.drawing and not numbers.ahead:
            self.pencil.click()
        self.overview.setVisible(Has.CORPUS in model.has)
        self.verdict.setVisible(Has.CORPUS in model.has)
        if Has.CORPUS in model.has:
            self.overview.show_numbers(numbers.whole)
            self.measure(self.standing, frame, model, partial(Standing.of, model))
            self.verdict.setText(self._verdict(frame))
        lanes = self.canvas.lanes()
        self.canvas.setMinimumHeight(theme.px(max(84, 15 + 19 * len(lanes))))
        of_the_data = frame.stretch is not None or self.inspection.options.follow
        real = real_line() if of_the_data else replace(real_line(), name=tr("given"))
        key: list[Points] = [real, method_line("network")]
        if numbers.ahead:
            title = tr("One step ahead")
            key.append(replace(method_line("naive"), name=tr("naive: the last value")))
        else:
            title = tr("Inputs and outputs")
            key.append(Bars(tr("input"), (), (), "muted"))
        text = " &nbsp;".join(map(key_entry, key))
        if left_out := len(lanes_of(frame, False)) - len(lanes):
            text += " &nbsp;" + tr("columns not drawn: {count}", count=left_out)
        self.set_heading(title, text, dated=False)

    def focus_content(self) -> None:
        self.canvas.setFocus()

    def _verdict(self, frame: Frame) -> str:
        if (standing := self.standing.result) is None:
            return tr("Measuring…")
        heading = tr("Held-out error (RMSE):")
        if self.standing.update != frame.snapshot.update:
            heading = tr("Held-out error (RMSE) at update {update:,}:", update=self.standing.update)
        least = min(standing.rmse.values())
        scores = [
            ("<b>{} {}</b>" if rmse == least else "{} {}").format(tr(name), number(rmse))
            for name, rmse in standing.rmse.items()
        ]
        sentence = standing.warning or tr("The network beats each of the simpler methods.")
        colour = theme.colours.wrong if standing.warning else theme.colours.right
        if not np.isfinite(standing.rmse["network"]):
            sentence = tr("The network's outputs overflow.")
            colour = theme.colours.wrong
        coloured = html("<font color='{colour}'>{text}</font>", colour=colour, text=sentence)
        return f"{heading} {' · '.join(scores)}<br>{coloured}"

    def own_axes(self, frame: Frame) -> dict[str, Axis]:
        return {"x": counting_axis(range(len(frame.passage))), "y": Axis("")}

    def figure_size(self, frame: Frame) -> QSize:
        self.canvas.y_limits = self.y_limits or (None, None)
        if self.x_limits:
            self.time_axis().show_steps(self.x_limits)
        return QSize(900, 420)

    def table(self, frame: Frame) -> Table:
        rows = []
        places = frame.stretch.target_names if frame.stretch else [None] * len(frame.passage)
        for lane in lanes_of(frame, changes=False):
            for t, place in enumerate(places):
                parts = (lane.real, lane.network, lane.naive)
                values = [None if v is None or np.isnan(v[t]) else float(v[t]) for v in parts]
                rows.append((t, place, lane.name, *values))
        return Table(("t", "place", "column", "real", "network", "naive"), rows)

    def _follow_pencil(self) -> None:
        self.canvas.drawing = self.pencil.isChecked()
        if self.canvas.drawing:  # or the line would come back in another shape than it was drawn
            self.inspection.set_option("changes", False)
        shape = Qt.CursorShape.CrossCursor if self.canvas.drawing else Qt.CursorShape.ArrowCursor
        self.canvas.setCursor(shape)
        self.canvas.update()

    def _inspect_drawn(self, values: Floats) -> None:
        """Any further inputs count as gaps."""
        numbers = self.canvas.frame.model.corpus.numbers
        assert numbers is not None
        table = np.full((len(values), len(numbers.input_names)), np.nan)
        table[:, 0] = values
        self.pencil.click()
        try:
            self.inspection.set_text(" ".join(write_steps(table)))
        except RnnvizError as error:
            self.session.notices.report(error)
