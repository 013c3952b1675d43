"""Find the unit: every unit and gate ranked by a property, and the best ones on the text."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QScrollBar

from rnnviz.analysis.chain_text import ChainText
from rnnviz.analysis.ranking import ChainUnitScore, Findings, rank_units
from rnnviz.analysis.scan import Scan, scan
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import signed
from rnnviz.gui.kit.widgets import column, describe, row
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.ranked_bars import Bar, RankedBars
from rnnviz.gui.views.common.token_text import TokenText, strip_of
from rnnviz.gui.views.meaning.parts import PropertyChoice, RoleChoice, sentences, unit_name
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.storage.tables import Table

_LISTED = 12
_PAGE = 600  # tokens
_STRETCHES_TO_MARK = 8


def _key(low: str, high: str) -> str:
    """The tokens' colours from end to end, as rich text."""
    pixels = signed(np.linspace(-1, 1, 7), 1).tolist()
    scale = "".join(f"<font color='{QColor(pixel).name()}'>█</font>" for pixel in pixels)
    return f"&nbsp;{low}&nbsp;{scale}&nbsp;{high}&nbsp;"


class FinderView(MeasuredView):
    hint_is_key = True
    least_rest = 2.0

    def build(self) -> None:
        self.findings = Measurement[Findings]()
        self.unmarked = Measurement[Scan]()
        self.role = self.add_control(RoleChoice(self.inspection))
        self.wanted = self.add_control(PropertyChoice(self.inspection))
        self.ranking = RankedBars(tr("Best units"))
        self._first = 0  # the rank of the first unit that is shown on the text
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
        if self.narrow:
            self.leave_out(*self.texts)
        else:
            self.ranking.setFixedWidth(theme.px(270))

    def refresh(self, frame: Frame) -> None:
        model = frame.model
        wanted = self.inspection.options.looked_for
        self.role.sync(model, directions=False)
        inputs = (frame.snapshot.model, model.intervention)
        self.measure(self.findings, frame, inputs, partial(rank_units, model, wanted), wanted)
        found = self.findings.result
        self.ranking.bars = ()
        if found is None:
            self._show_plain_text(frame)
        else:
            self._show_findings(frame, found)
        for text in self.texts[1:]:
            text.setVisible(found is not None)
        self.ranking.heading = (
            tr("AUC: 0.5 is chance, and 1 is perfect") if wanted.yes_or_no else tr("correlation")
        )
        if self.narrow:  # without the texts, nothing else says what was looked for
            self.ranking.heading = f"{self.wanted.kind.currentText()} · {self.ranking.heading}"
        hint = tr("Measuring…") if found is None else self._hint(frame, found)
        self.set_heading(tr("Find the unit"), hint)

    def table(self, frame: Frame) -> Table:
        rows: list[tuple[object, ...]] = []
        if found := self.findings.result:
            rows = [(None, "read-out", None, found.ranking.probe)]
            rows += [tuple(vars(unit).values()) for unit in found.ranking.units]
        return Table(("layer", "signal", "unit", "score"), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(1000, 520)

    def _hint(self, frame: Frame, found: Findings) -> str:
        shape = frame.model.architecture
        parts = [tr("Scored on {count:,} held-out tokens.", count=found.scored)]
        if not self.narrow:
            parts += self._key_of_texts()
        if found.scan.text.of_answers:
            parts.append(tr("The decoder reads the true answers."))
        elif shape.bidirectional:
            parts.append(tr("A backward unit has read the tokens after its own."))
        if shape.cell.state_shapes(shape.hidden):
            parts.append(tr("The read-out leaves out the part of the state that is a matrix."))
        parts.append(tr("A unit that tells it need not cause anything: silencing is the test."))
        return sentences(*parts)

    def _key_of_texts(self) -> list[str]:
        if self.inspection.options.looked_for.yes_or_no:
            return [_key(tr("no"), tr("yes")), tr("Underlined: where the property holds.")]
        return [_key(tr("early in the line"), tr("late in the line"))]

    def _show_plain_text(self, frame: Frame) -> None:
        """For the user to mark spans on."""
        work = partial(scan, ChainText(frame.model, held_out=True), np.arange(_STRETCHES_TO_MARK))
        self.measure(self.unmarked, frame, None, work)
        for text in self.texts:
            text.show_text(frame.model, None, "", [], 1)
        if (read := self.unmarked.result) is not None:
            marked = replace(self.inspection.options.looked_for, kind="marked")
            truth = marked.over(read.text)[read.positions]
            blank = np.full(len(truth), np.nan)
            self._show_text(frame, 0, read, tr("Held-out text"), blank, truth)

    def _show_findings(self, frame: Frame, found: Findings) -> None:
        def name(unit: ChainUnitScore) -> str:
            return unit_name(frame.model, unit.chain, unit.unit, unit.signal)

        yes_or_no = self.inspection.options.looked_for.yes_or_no
        units = found.units[:_LISTED]
        probe = found.ranking.probe or 0
        chance = 0.5 if yes_or_no else 0
        scores = [
            (tr("whole state"), probe, "muted"),
            *((name(u), u.score, "forward") for u in units),
        ]
        self.ranking.bars = [
            Bar(text, (score - chance) / (1 - chance), f"{score:.3f}", colour)
            for text, score, colour in scores
        ]
        first = min(self._first, max(0, len(units) - 2))
        self.ranking.lit = range(first + 1, first + 3)
        shown = [(tr("A linear read-out of the whole state"), found.read_out)]
        for unit in units[first : first + 2]:
            shown.append((name(unit), found.scan.chains[unit.chain][unit.signal][:, unit.unit]))
        underlined = found.truth if yes_or_no else np.zeros_like(found.truth)
        for index, (heading, values) in enumerate(shown):
            centred = values - (values.max() + values.min()) / 2
            if (found.truth - found.truth.mean()) @ centred < 0:
                centred = -centred
                heading = tr("{name}, negated", name=heading)
            values = centred / (np.abs(centred).max() or 1)
            self._show_text(frame, index, found.scan, heading, values, underlined)

    def _show_text(
        self, frame: Frame, index: int, read: Scan, heading: str, values: Floats, truth: Floats
    ) -> None:
        self.scroll_bar.setMaximum(max(0, len(values) - 20))
        rows = range(self.scroll_bar.value(), len(values))[:_PAGE]
        strip = strip_of(read, rows, values)._replace(underlined=truth[rows])
        key = (read, rows, self.inspection.options.looked_for)
        self.texts[index].show_text(frame.model, key, heading, [strip], 1)

    def _choose(self, index: int) -> None:
        if index and (found := self.findings.result) is not None:
            self._first = index - 1
            unit = found.units[self._first]
            self.inspection.set_option("layer", unit.chain)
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
