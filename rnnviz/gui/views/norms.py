"""The batch gradient's norms over training, before clipping."""

import math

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
        self._lines = {
            "norm_U": (tr("input weights U"), theme.colours.blue),
            "norm_W": (tr("recurrent weights W"), theme.colours.orange),
            "norm_V": (tr("output weights V"), theme.colours.green),
            "norm": (tr("total before clipping"), theme.colours.ink),
            "clip": (tr("clip"), theme.colours.red),
        }

    def refresh(self, frame: Frame) -> None:
        live = self.session.live or frame.snapshot
        scale, entries = self.inspection.log_scales["norms"], []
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
        rows = (self.session.live or frame.snapshot).curves.updates.tolist()
        tidy = [(int(r[0]), *r[1:-1], None if math.isnan(r[-1]) else r[-1]) for r in rows]
        return Table(UPDATE_COLUMNS, tidy)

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
