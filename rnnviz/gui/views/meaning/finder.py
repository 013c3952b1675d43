"""Find the unit: every unit and gate ranked by a property, and the best ones on the text."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QScrollBar

from rnnviz.analysis.ranking import Findings, UnitScore, rank_units
from rnnviz.analysis.scan import Scan, scan
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.widgets import column, describe, row
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.ranked_bars import Bar, RankedBars
from rnnviz.gui.views.common.token_text import TokenText, strip_of
from rnnviz.gui.views.meaning.parts import PropertyChoice, unit_name
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.storage.tables import Table

_LISTED, _PAGE = 40, 600


class FinderView(MeasuredView):
    hint_is_key = True
    least_rest = 2.0

    def build(self) -> None:
        self.findings, self.unmarked = Measurement[Findings](), Measurement[Scan]()
        self.wanted = self.add_control(PropertyChoice(self.inspection))
        self.ranking, self._first = RankedBars(tr("Best units")), 0
        self.ranking.setFixedWidth(theme.px(270))
        self.ranking.chosen.connect(self._choose)
        self.texts = [TokenText(tr("Held-out text")) for _ in range(3)]
        self.scroll_bar = QScrollBar(Qt.Orientation.Vertical)
        self.scroll_bar.setSingleStep(20)
        self.scroll_bar.setPageStep(100)
        describe(self.scroll_bar, tr("Scroll through the text"))
        self.scroll_bar.valueChanged.connect(self._refresh)
        for canvas in (self.ranking, *self.texts):
            self.add_canvas(canvas, place=False)
        for text in self.texts:
            text.dragged.connect(self._mark)
        self.body.addLayout(row(self.ranking, column(*self.texts), self.scroll_bar, gap=10), 1)
        if self.figure:
            self.scroll_bar.hide()

    def refresh(self, frame: Frame) -> None:
        model, wanted = frame.model, self.inspection.options.looked_for
        inputs = (frame.snapshot.model, model.intervention)
        self.measure(self.findings, frame, inputs, partial(rank_units, model, wanted), wanted)
        found, hint = self.findings.result, tr("Measuring…")
        self.ranking.bars = ()
        if found is not None:
            self._show_findings(frame, found)
            hint = tr("Scored on {count:,} held-out tokens.", count=found.scored) + " "
            if wanted.yes_or_no:
                hint += tr("Underlined: where the property holds. Red says yes, and blue no.")
            else:
                hint += tr("Red says late in the line, and blue early.")
            hint += " " + tr("A unit that tells it need not cause anything: silencing is the test.")
        else:  # the plain text, to mark spans on
            ids = model.corpus.valid
            stretches = np.arange(min(8, len(ids) // 256 + 1))
            self.measure(self.unmarked, frame, None, partial(scan, model, ids, stretches))
            read = self.unmarked.result
            for text in self.texts:
                text.show_text(model, None, "", [], 1)
            if read is not None:
                truth = replace(wanted, kind="marked").over(model, ids)[read.positions]
                blank = np.full(len(truth), np.nan)
                self._show_text(frame, 0, read, tr("Held-out text"), blank, truth)
        for text in self.texts[1:]:
            text.setVisible(found is not None)
        self.ranking.heading = (
            tr("AUC: 0.5 is chance, and 1 is perfect") if wanted.yes_or_no else tr("correlation")
        )
        self.set_heading(tr("Find the unit"), hint)

    def table(self, frame: Frame) -> Table:
        rows: list[tuple[object, ...]] = []
        if found := self.findings.result:
            rows = [(None, "read-out", None, found.ranking.probe)]
            rows += [tuple(vars(unit).values()) for unit in found.ranking.units]
        return Table(("layer", "signal", "unit", "score"), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(1000, 520)

    def _show_findings(self, frame: Frame, found: Findings) -> None:
        def name(unit: UnitScore) -> str:
            return unit_name(frame.model, unit.layer, unit.unit, unit.signal)

        yes_or_no = self.inspection.options.looked_for.yes_or_no
        units, probe, chance = (
            found.ranking.units[:_LISTED],
            found.ranking.probe or 0,
            yes_or_no / 2,
        )
        scores = [(tr("whole state"), probe, "green"), *((name(u), u.score, "blue") for u in units)]
        self.ranking.bars = [
            Bar(text, (score - chance) / (1 - chance), f"{score:.3f}", colour)
            for text, score, colour in scores
        ]
        first = min(self._first, max(0, len(units) - 2))
        self.ranking.lit = range(first + 1, first + 3)
        shown = [(tr("A linear read-out of the whole state"), found.read_out)]
        shown += [
            (name(u), found.scan.layers[u.layer][u.signal][:, u.unit]) for u in units[first:][:2]
        ]
        for index, (heading, values) in enumerate(shown):
            centred = values - (values.max() + values.min()) / 2
            if (found.truth - found.truth.mean()) @ centred < 0:
                centred, heading = -centred, tr("{name}, negated", name=heading)
            values = centred / (np.abs(centred).max() or 1)
            self._show_text(frame, index, found.scan, heading, values, found.truth * yes_or_no)

    def _show_text(
        self, frame: Frame, index: int, read: Scan, heading: str, values: Floats, truth: Floats
    ) -> None:
        self.scroll_bar.setMaximum(max(0, len(values) - 20))
        rows = range(self.scroll_bar.value(), len(values))[:_PAGE]
        strip = strip_of(frame.model, read, rows, values)._replace(underlined=truth[rows])
        key = (read, rows, self.inspection.options.looked_for)
        self.texts[index].show_text(frame.model, key, heading, [strip], 1)

    def _choose(self, index: int) -> None:
        if index and (found := self.findings.result) is not None:
            unit, self._first = found.ranking.units[index - 1], index - 1
            self.inspection.set_option("layer", unit.layer)
            self.inspection.set_option("signal", unit.signal)
            self.inspection.select_unit(unit.unit)
            self._refresh()

    def _mark(self, first: int, last: int) -> None:
        """A drag marks a span, and one over a marked span clears that."""
        for text in self.texts:
            text.marked = range(0)
        wanted = self.inspection.options.looked_for
        if wanted.kind == "marked":
            apart = tuple((a, b) for a, b in wanted.spans if b < first or last < a)
            spans = (*apart, (first, last)) if apart == wanted.spans else apart
            self.inspection.set_option("looked_for", replace(wanted, spans=spans))
