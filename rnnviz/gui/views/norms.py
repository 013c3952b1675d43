"""The batch gradient's norms over training, before clipping."""

import math

from rnnviz.analysis.traits import Has
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.chart import (
    Axis,
    Chart,
    Line,
    Series,
    Stroke,
)
from rnnviz.gui.views.common.chart_words import key_of
from rnnviz.gui.views.common.history_plot import HistoryView, thinned, thinning_notes
from rnnviz.i18n import tr, translatable
from rnnviz.storage.tables import Table
from rnnviz.training.history import UPDATE_COLUMNS

_LINES: dict[str, tuple[str, str, Stroke]] = {  # by the history's column
    "norm_U": (translatable("input weights U"), "U", "solid"),
    "norm_W": (translatable("recurrent weights W"), "W", "solid"),
    "norm_V": (translatable("output weights V"), "V", "solid"),
    "norm": (translatable("total before clipping"), "gradient", "solid"),
    "clip": (translatable("clip"), "muted", "dashed"),
}


class NormsView(HistoryView):
    def build(self) -> None:
        super().build()
        self.add_fit_button()

    def refresh(self, frame: Frame) -> None:
        live = self.session.live or frame.snapshot
        notes = thinning_notes(live.curves, peaks=True)
        series: list[Series] = []
        for column, (name, colour, stroke) in _LINES.items():
            if column not in _absent_columns(frame):
                x, y = thinned(live.curves, column, peaks=True)
                series.append(Line(tr(name), x, y, colour, width=1, stroke=stroke, notes=notes))
        norm = Axis(tr("norm"), log=True, held="norms")
        chart = Chart(self.x_axis(live.update), norm, series + self.marks(live.curves))
        self.chart.show_chart(chart)
        hint = tr("of the batch's mean loss:") + " " + key_of(chart)
        if not live.update:
            hint = tr("Press Train to see the size of each update's gradient.")
        self.set_heading(tr("Gradient norms"), hint)

    def table(self, frame: Frame) -> Table:
        curves = (self.session.live or frame.snapshot).curves
        names = tuple(name for name in UPDATE_COLUMNS if name not in _absent_columns(frame))
        columns = [curves.column(name).tolist() for name in names]
        rows = [
            (int(update), *values, None if math.isnan(clip) else clip)
            for update, *values, clip in zip(*columns, strict=True)
        ]
        return Table(names, rows)


def _absent_columns(frame: Frame) -> tuple[str, ...]:
    return () if Has.W in frame.model.has else ("norm_W",)
