"""The batch gradient's norms over training, before clipping."""

import math

from rnnviz.analysis.traits import Has
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, html, tip
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.common.history_plot import HistoryView, nearest_row, thinned
from rnnviz.gui.views.common.plot import DASHED, SOLID, key, key_entry, log10, pen
from rnnviz.i18n import tr
from rnnviz.storage.tables import Table
from rnnviz.training.history import UPDATE_COLUMNS


class NormsView(HistoryView):
    hint_below = True

    def build(self) -> None:
        self.add_plot(tr("norm (log)"), self._describe)
        self.add_fit_button()
        self._every_line = {
            "norm_U": (tr("input weights U"), theme.colours.forward),
            "norm_W": (tr("recurrent weights W"), theme.colours.gradient),
            "norm_V": (tr("output weights V"), theme.colours.right),
            "norm": (tr("total before clipping"), theme.colours.ink),
            "clip": (tr("clip"), theme.colours.wrong),
        }
        self._lines = dict(self._every_line)

    def refresh(self, frame: Frame) -> None:
        live = self.session.live or frame.snapshot
        absent = _absent_columns(frame)
        self._lines = {name: line for name, line in self._every_line.items() if name not in absent}
        self.plot.keep_only(self._lines)
        scale = self.inspection.log_scales["norms"]
        entries = []
        for name, (text, colour) in self._lines.items():
            x, y = thinned(live.curves, name, peaks=True)
            style = DASHED if name == "clip" else SOLID
            scale.include(y)
            self.plot.line(name, x, log10(y), pen(colour, 1, style), smooth=False)
            entries.append(key_entry(text, colour, style))
        self.plot.set_log_y_range(scale)
        self.lay_out_updates(live.curves, live.update, scale.high)
        self.set_heading(tr("Gradient norms"), key([tr("of the batch's mean loss:"), *entries]))

    def table(self, frame: Frame) -> Table:
        curves = (self.session.live or frame.snapshot).curves
        names = tuple(name for name in UPDATE_COLUMNS if name not in _absent_columns(frame))
        columns = [curves.column(name).tolist() for name in names]
        rows = [
            (int(update), *values, None if math.isnan(clip) else clip)
            for update, *values, clip in zip(*columns, strict=True)
        ]
        return Table(names, rows)

    def _describe(self, update: float, height: float) -> str:
        live = self.session.live
        if live is None or (row := nearest_row(live.curves, update)) is None:
            return ""
        curves = live.curves
        values = {text: curves.column(name)[row] for name, (text, _) in self._lines.items()}
        return tip(
            tr("update {update:,}", update=int(curves.column("update")[row])),
            tr("the peak of {count} updates", count=curves.stride) if curves.stride > 1 else "",
            *(html("{n}: {v}", n=n, v=exact(v)) for n, v in values.items() if not math.isnan(v)),
            *self.marks_near(curves, update),
        )


def _absent_columns(frame: Frame) -> tuple[str, ...]:
    return () if Has.W in frame.model.has else ("norm_W",)
