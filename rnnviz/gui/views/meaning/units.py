"""Units: text coloured by one unit's values, and the contexts that drive it furthest."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QScrollBar, QSpinBox

from rnnviz.analysis.scan import STRETCH, Scan, sample, scan
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import number
from rnnviz.gui.kit.widgets import describe, label, row
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.network_parts import state_top_value
from rnnviz.gui.views.common.signals import ColourKey, SignalChoice, chosen_signal
from rnnviz.gui.views.common.token_text import LINE, Strip, TokenText, context_of, strip_of
from rnnviz.gui.views.meaning.parts import inspect_around, sample_note
from rnnviz.i18n import tr
from rnnviz.storage.tables import Table

_LISTED, _SEARCHED, _PAGE_STRETCHES = 12, 30_000, 5
_LEAD_IN = 12  # tokens shown before a context that was clicked, or before the selected step


class UnitsView(MeasuredView):
    least_rest = 3.0  # time enough to read the contexts

    def build(self) -> None:
        self.scan, self.page = Measurement[Scan](), Measurement[Scan]()
        self.add_canvas(key := ColourKey(self.inspection), place=False)
        self.controls.addWidget(key)
        self.signal = self.add_control(SignalChoice(self.inspection))
        self.add_control(label(tr("Unit"), "caption"))
        self.unit = self.add_control(QSpinBox())
        self.unit.setKeyboardTracking(False)
        self.unit.setMinimumWidth(theme.px(60))
        describe(self.unit, tr("Unit"), tr("The unit to show. Clicking the heatmap sets it too."))
        self.unit.valueChanged.connect(self.inspection.select_unit)

        self.sentence, self.text = TokenText(tr("Inspected text"), 1), TokenText(tr("Corpus"), 3)
        self.highest, self.lowest = (
            TokenText(name, 3) for name in (tr("Excite it most"), tr("Excite it least"))
        )
        self.sentence.setFixedHeight(theme.px(2 * LINE + 2))
        self.sentence.chosen.connect(self.inspection.select)
        self.scroll_bar = QScrollBar(Qt.Orientation.Vertical)
        self.scroll_bar.setSingleStep(20)
        self.scroll_bar.setPageStep(200)
        describe(self.scroll_bar, tr("Scroll through the corpus"))
        self.scroll_bar.valueChanged.connect(partial(self.inspection.set_option, "corpus_place"))
        for canvas in (self.sentence, self.text, self.highest, self.lowest):
            self.add_canvas(canvas, place=False)
        for canvas in (self.text, self.highest, self.lowest):
            canvas.opened.connect(self._inspect)
        for contexts in (self.highest, self.lowest):
            contexts.chosen.connect(self._go_to)
        self.body.addWidget(self.sentence)
        self.body.addLayout(row(self.text, self.scroll_bar), 1)
        self.body.addLayout(row(self.highest, self.lowest, gap=14), 1)
        if self.figure:
            self.scroll_bar.hide()

    def refresh(self, frame: Frame) -> None:
        model, signal, unit = frame.model, chosen_signal(self.inspection), self.inspection.unit
        ids, inputs = model.corpus.train, (frame.snapshot.model, model.intervention)
        place = min(self.inspection.options.corpus_place, len(ids) - 1)
        stretches = np.arange(place // STRETCH, -(-len(ids) // STRETCH))[:_PAGE_STRETCHES]
        hold = self.highest.underMouse() or self.lowest.underMouse()
        read_page = partial(scan, model, ids, stretches)
        self.measure(self.page, frame, inputs, read_page, stretches[0], hold=hold)
        self.measure(self.scan, frame, inputs, partial(sample, model, ids, _SEARCHED), hold=hold)
        self._show_controls(frame, place)
        top, key = state_top_value(self.inspection, signal), (signal, unit)

        first = max(0, self.inspection.selected - _LEAD_IN) // _LEAD_IN * _LEAD_IN
        values = frame.trace.signals[signal][first:, unit]
        strip = Strip(frame.passage.inputs[first:], values, range(first, len(frame.passage)))
        heading = tr("The sentence, read from a zero state")
        self.sentence.show_text(model, (frame, key, first), heading, [strip], top)
        self.sentence.marked = range(
            self.inspection.selected, self.inspection.selected + self.notes
        )

        page, strips = self.page.result, []
        if page is not None:
            rows = range(place - page.positions[0], len(page.positions))
            strips = [strip_of(model, page, rows, page.layers[model.chain][signal][:, unit])]
        heading = tr("The corpus from token {place:,}, read as training reads it", place=place)
        self.text.show_text(model, (page, key), heading, strips, top)

        found = self.scan.result
        for contexts, sign in ((self.highest, 1), (self.lowest, -1)):
            strips = []
            if found is not None:
                values = found.layers[model.chain][signal][:, unit]
                best = found.highest(sign * values, _LISTED)
                strips = [context_of(model, found, r, values, number(values[r], 4)) for r in best]
            contexts.show_text(model, (found, key), contexts.accessibleName(), strips, top)
        hint = tr(
            "A token's colour is the unit's value just after reading it. Click a context to see "
            "it in the corpus; double-click to inspect it."
        )
        note = sample_note(len(found.positions), len(ids)) if found else tr("Reading the corpus…")
        title = tr("Unit {unit}", unit=unit)
        self.set_heading(f"{title} &nbsp;{signal}<sub>t</sub>[{unit}]", f"{hint} {note}")

    def table(self, frame: Frame) -> Table:
        parts = {
            "sentence": self.sentence,
            "corpus": self.text,
            "most": self.highest,
            "least": self.lowest,
        }
        join = frame.model.tokenizer.join
        rows = [
            (
                part,
                tile.place,
                tile.strip.tokens[tile.at],
                tile.strip.values[tile.at],
                join(tile.strip.tokens[: tile.at + 1][-_LEAD_IN:]) if tile.strip.lead else None,
            )
            for part, canvas in parts.items()
            for tile in canvas.tiles
            if tile.strip.anchor in (None, tile.at)
        ]
        return Table(("part", "position", "token", "value", "context"), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(900, 560)

    def _show_controls(self, frame: Frame, place: int) -> None:
        self.signal.sync(frame)
        wanted: dict[QSpinBox | QScrollBar, tuple[int, int]] = {
            self.unit: (frame.model.settings.hidden - 1, self.inspection.unit),
            self.scroll_bar: (len(frame.model.corpus.train) - 1, place),
        }
        for control, (last, value) in wanted.items():
            if (control.maximum(), control.value()) != (last, value):  # else typing would be undone
                control.blockSignals(True)
                control.setMaximum(last)
                control.setValue(value)
                control.blockSignals(False)

    def _go_to(self, position: int) -> None:
        self.text.marked = range(position, position + 1)
        self.inspection.set_option("corpus_place", max(0, position - _LEAD_IN))

    def _inspect(self, position: int) -> None:
        if self.scan.result is not None:
            inspect_around(self.session, self.scan.result.ids, position)
