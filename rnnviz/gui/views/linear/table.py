"""Memory as a table: the matrix being written and read, and where each answer came from."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSize

from rnnviz.analysis.lookup import Sources, answers_near, sources, table_step
from rnnviz.gui.kit.formatting import percent, shown
from rnnviz.gui.kit.widgets import row
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.chart import Axis, Bars, Chart, Heatmap, Mark
from rnnviz.gui.views.common.chart_widget import ChartWidget
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.linear.table_canvas import TableCanvas
from rnnviz.i18n import tr
from rnnviz.storage.tables import Table


class TableView(MeasuredView):
    least_rest = 0.2

    def build(self) -> None:
        self.sources = Measurement[Sources]()
        self.canvas = TableCanvas(self.inspection)
        self.add_canvas(self.canvas, place=False)
        self.one_answer = ChartWidget(self)
        self.every_answer = ChartWidget(self)
        self.one_answer.pressed.connect(lambda x, y: self._select(round(x)))
        self.every_answer.pressed.connect(self._select_row)
        charts = row(self.one_answer, self.every_answer)
        charts.setStretch(0, 3)
        charts.setStretch(1, 2)
        self.body.addWidget(self.canvas, 5)
        self.body.addLayout(charts, 5)
        if self.narrow:
            self.leave_out(self.every_answer)

    def refresh(self, frame: Frame) -> None:
        t = frame.own_step(self.inspection.selected)
        steps = answers_near(frame.chain, t)
        work = partial(sources, frame.chain, steps)
        self.measure(self.sources, frame, frame.chain, work, (frame.passage, steps))
        tokens = [shown(frame.passage.inputs[k]) for k in frame.chain_steps]
        self.one_answer.show_chart(self._one_answer(frame, tokens, t))
        self.every_answer.show_chart(self._every_answer(tokens, steps, t))
        hint = tr(
            "Each step adds a value under a key, and then looks up a query. The answer is a sum "
            "of what the steps so far wrote. Click a step below, or press → and ←."
        )
        self.set_heading(tr("Memory as a table"), hint)

    def table(self, frame: Frame) -> Table:
        steps = frame.chain_steps
        t = frame.own_step(self.inspection.selected)
        rows: list[tuple[object, ...]] = []
        if (found := self.sources.result) is not None:
            for (i, k), share in np.ndenumerate(found.shares):
                rows.append(("share", steps[found.steps[i]], steps[k], None, float(share)))
        for name, values in vars(table_step(frame.chain, t)).items():
            for index, value in np.ndenumerate(values):
                rows.append((name, steps[t], *(*index, None)[:2], float(value)))
        return Table(("quantity", "step", "i", "j", "value"), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(1100, 700)

    def _one_answer(self, frame: Frame, tokens: list[str], t: int) -> Chart:
        bars = []
        note = tr("Measuring…")
        if (found := self.sources.result) is not None:
            shares = found.shares[found.steps.index(t)]
            from_start = found.from_start[found.steps.index(t)]
            note = tr("The matrix gives no answer at this step.")
            if np.isfinite(shares).all():
                bars = [
                    Bars(tr("share"), range(len(tokens)), 100 * shares, "matters", in_key=False)
                ]
                k = int(shares.argmax())
                note = tr(
                    "The largest share, {share}, was written at step {k}, on reading “{x}”.",
                    share=percent(shares[k]),
                    k=frame.chain_steps[k],
                    x=tokens[k][:20],
                )
                if from_start:
                    earlier = tr("{share} was there from the start.", share=percent(from_start))
                    note = f"{note} {earlier}"
        title = tr(
            "Where the answer at step {t}, “{x}”, came from",
            t=frame.chain_steps[t],
            x=tokens[t][:20],
        )
        x = Axis(tr("the step that wrote"), labels=tokens)
        y = Axis(tr("share of the answer"), "%")
        return Chart(x, y, [Mark(x=t, colour="selected"), *bars], title=title, note=note)

    def _every_answer(self, tokens: list[str], steps: range, t: int) -> Chart:
        series: list[Heatmap | Mark] = []
        if (found := self.sources.result) is not None:
            wrote = np.arange(len(tokens), dtype=float)
            read = np.arange(len(steps), dtype=float)
            shares = 100 * found.shares.T
            series.append(Heatmap(tr("share, %"), wrote, read, shares, limits=(0, 100), gold=True))
        series += [
            Mark(y=steps.index(t) + edge, colour="selected", stroke="solid") for edge in (-0.5, 0.5)
        ]
        x = Axis(tr("the step that wrote"), labels=tokens)
        y = Axis(tr("the step that reads"), labels=[tokens[k] for k in steps], downward=True)
        note = tr("Like attention, but with no softmax: a share can be negative.")
        return Chart(x, y, series, title=tr("Every answer"), note=note)

    def _select_row(self, x: float, y: float) -> None:
        if (found := self.sources.result) is not None and 0 <= round(y) < len(found.steps):
            self._select(found.steps[round(y)])

    def _select(self, t: int) -> None:
        frame = self.inspection.frame
        if frame is not None and 0 <= t < len(frame.chain_steps):
            self.inspection.select(frame.chain_steps[t])
