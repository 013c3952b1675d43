"""Units: text coloured by one unit's values, and the contexts that drive it furthest."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QScrollBar, QSpinBox

from rnnviz.analysis.chain_text import ChainText
from rnnviz.analysis.scan import STRETCH, Scan, sample, scan
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import number
from rnnviz.gui.kit.widgets import describe, label, row
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.network_parts import state_top_value
from rnnviz.gui.views.common.signals import SignalChoice, SignalKey, chosen_signal
from rnnviz.gui.views.common.token_text import LINE, Strip, TokenText, context_of, strip_of
from rnnviz.gui.views.meaning.parts import inspect_around, sample_note, sentences, what_it_has_read
from rnnviz.i18n import Message, tr
from rnnviz.storage.tables import Table

_LISTED = 12
_SEARCHED = 30_000  # tokens
_PAGE_STRETCHES = 5
_LEAD_IN = 12  # tokens shown before a context that was clicked, or before the selected step


class UnitsView(MeasuredView):
    least_rest = 3.0  # time enough to read the contexts

    def build(self) -> None:
        self.scan = Measurement[Scan]()
        self.page = Measurement[Scan]()
        key = SignalKey(self.inspection)
        self.add_canvas(key, place=False)
        self.controls.addWidget(key)
        self.signal = self.add_control(SignalChoice(self.inspection))
        self.add_control(label(tr("Unit"), "caption"))
        self.unit = self.add_control(QSpinBox())
        self.unit.setKeyboardTracking(False)
        self.unit.setMinimumWidth(theme.px(60))
        describe(self.unit, tr("Unit"), tr("The unit to show. Clicking the heatmap sets it too."))
        self.unit.valueChanged.connect(self.inspection.select_unit)

        self.sentence = TokenText(tr("Inspected text"), 1)
        self.text = TokenText(tr("Corpus"), 3)
        self.highest = TokenText(tr("Excite it most"), 3)
        self.lowest = TokenText(tr("Excite it least"), 3)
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
        model = frame.model
        signal = chosen_signal(self.inspection)
        unit = self.inspection.unit
        text = ChainText(model)
        inputs = (frame.snapshot.model, model.intervention)
        last_place = len(text) - 2  # the last position may be a boundary that is never read
        place = min(self.inspection.options.corpus_place, last_place)
        stretches = place // STRETCH + np.arange(_PAGE_STRETCHES)
        hold = self.highest.underMouse() or self.lowest.underMouse()
        read_page = partial(scan, text, stretches)
        self.measure(self.page, frame, inputs, read_page, stretches[0], hold=hold)
        self.measure(self.scan, frame, inputs, partial(sample, text, _SEARCHED), hold=hold)
        self._show_controls(frame, place, last_place)
        top = state_top_value(self.inspection, signal)
        key = (signal, unit)
        self._show_sentence(frame, signal, top)

        page = self.page.result
        strips = []
        if page is not None:
            rows = range(np.searchsorted(page.positions, place), len(page.positions))
            strips = [strip_of(page, rows, page.chains[model.chain][signal][:, unit])]
        if text.of_answers:
            heading = tr("The corpus's true answers, from token {place:,}", place=place)
        else:
            heading = tr("The corpus from token {place:,}, read as training reads it", place=place)
        self.text.show_text(model, (page, key), heading, strips, top)

        found = self.scan.result
        for contexts, sign in ((self.highest, 1), (self.lowest, -1)):
            strips = []
            if found is not None:
                values = found.chains[model.chain][signal][:, unit]
                best = found.highest(sign * values, _LISTED)
                strips = [context_of(found, at, values, number(values[at], 4)) for at in best]
            contexts.show_text(model, (found, key), contexts.accessibleName(), strips, top)
        hint = tr(
            "A token's colour is the unit's value just after reading it. Click a context to see "
            "it in the corpus; double-click to inspect it."
        )
        note = sample_note(found) if found else tr("Reading the corpus…")
        title = tr("Unit {unit}", unit=unit)
        self.set_heading(
            f"{title} &nbsp;{signal}<sub>t</sub>[{unit}]",
            sentences(hint, what_it_has_read(model), note),
        )

    def table(self, frame: Frame) -> Table:
        parts = {
            "sentence": self.sentence,
            "corpus": self.text,
            "most": self.highest,
            "least": self.lowest,
        }
        rows = []
        for part, canvas in parts.items():
            for tile in canvas.tiles:
                _, strip, at = tile
                context = None
                if at == strip.anchor and frame.model.chains[frame.model.chain].role == "reverse":
                    context = frame.model.tokenizer.join(strip.tokens[at:][:_LEAD_IN])
                elif at == strip.anchor:
                    context = frame.model.tokenizer.join(strip.tokens[: at + 1][-_LEAD_IN:])
                if strip.anchor in (None, at):
                    rows.append((part, tile.place, strip.tokens[at], strip.values[at], context))
        return Table(("part", "position", "token", "value", "context"), rows)

    def omissions(self) -> list[Message]:
        frame = self.inspection.frame
        shown = [tile.place for tile in self.sentence.tiles]
        if frame is None or not shown or len(shown) == len(frame.chain_steps):
            return []
        notice = Message(
            "The sentence has one line in this figure, which holds only steps {first} to {last}.",
            first=shown[0],
            last=shown[-1],
        )
        return [notice]

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(900, 560)

    def _show_sentence(self, frame: Frame, signal: str, top: float) -> None:
        """The inspected chain's steps, from a little before the selected one."""
        selected = self.inspection.selected
        unit = self.inspection.unit
        steps = frame.chain_steps
        if selected in steps:
            skipped = max(0, steps.index(selected) - _LEAD_IN) // _LEAD_IN * _LEAD_IN
            steps = steps[skipped:]
        tokens = frame.passage.inputs[steps.start : steps.stop]
        strip = Strip(tokens, frame.trace.signals[signal][steps, unit], steps)
        headings = {
            "forward": tr("The sentence, read from a zero state"),
            "reverse": tr("The sentence, read from right to left"),
            "decoder": tr("The answer, read on from the encoder's last state"),
        }
        heading = headings[frame.model.chains[frame.model.chain].role]
        self.sentence.show_text(frame.model, (frame, signal, unit, steps), heading, [strip], top)
        self.sentence.marked = range(selected, selected + 1) if self.notes else range(0)

    def _show_controls(self, frame: Frame, place: int, last_place: int) -> None:
        self.signal.sync(frame)
        wanted: dict[QSpinBox | QScrollBar, tuple[int, int]] = {
            self.unit: (frame.model.settings.hidden - 1, self.inspection.unit),
            self.scroll_bar: (last_place, place),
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
            inspect_around(self.session, self.scan.result.text, position)
