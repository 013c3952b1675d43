"""Units: text coloured by one unit's values, and the contexts that drive it furthest."""

from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QSpinBox

from rnnviz.analysis.language_model import Passage
from rnnviz.analysis.units import Scan, scan_corpus
from rnnviz.errors import RnnvizError
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.widgets import describe, label, row
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.signals import SignalChoice, chosen_signal
from rnnviz.gui.views.units.contexts import ContextList
from rnnviz.gui.views.units.text import TextCanvas
from rnnviz.gui.views.units.tiles import Reading
from rnnviz.i18n import tr
from rnnviz.model.cells.base import signal_range
from rnnviz.storage.tables import Table

_LISTED = 12
_SENT_AFTER = 30  # the most tokens that follow a context into the views


class UnitsView(MeasuredView):
    least_rest = 3.0  # time enough to read the contexts

    def build(self) -> None:
        self.scan = Measurement[Scan]()
        self.reading: Reading | None = None
        # A context on its way to the views: the passage that it replaces, and the step to select.
        self._sent: tuple[Passage, int] | None = None

        self.signal = self.add_control(SignalChoice(self.inspection))
        self.add_control(label(tr("Unit"), "caption"))
        self.unit = self.add_control(QSpinBox())
        self.unit.setKeyboardTracking(False)
        self.unit.setMinimumWidth(theme.px(60))
        describe(self.unit, tr("Unit"), tr("The unit to show. Clicking the heatmap sets it too."))
        self.unit.valueChanged.connect(self.inspection.select_unit)

        self.text = TextCanvas(self.inspection)
        self.add_canvas(self.text)
        self.highest = ContextList(tr("Excite it most"), self._send)
        self.lowest = ContextList(tr("Excite it least"), self._send)
        for contexts in (self.highest, self.lowest):
            self.add_canvas(contexts, place=False)
        self.body.addLayout(row(self.highest, self.lowest, gap=14), 1)

    def refresh(self, frame: Frame) -> None:
        if self._sent is not None and self._sent[0] is not frame.passage:
            step, self._sent = self._sent[1], None
            self.inspection.select(step)
        model, signal, unit = frame.model, chosen_signal(self.inspection), self.inspection.unit
        # Under the pointer the lists wait, so that a click lands on what was aimed at.
        aiming = self.session.running and (self.highest.underMouse() or self.lowest.underMouse())
        if not aiming or self.reading is None or self.reading.signal != signal:
            inputs = (frame.snapshot.model, model.w_scale)
            self.measure(self.scan, frame, inputs, partial(scan_corpus, model, signal), signal)
        self._show_controls(frame)

        scan, old = self.scan.result, self.reading
        top = self._top(frame, signal, unit)
        self.reading = self.text.reading = Reading(frame, scan, signal, unit, top)
        stale = old is None or (old.scan, old.unit) != (scan, unit)
        for contexts, highest in ((self.highest, True), (self.lowest, False)):
            contexts.reading = self.reading
            if stale:
                contexts.positions = scan.extremes(unit, _LISTED, highest) if scan else []

        hint = tr("Reading the corpus…")
        if scan is not None:
            hint = tr(
                "A token's colour is the unit's value just after reading it. Click a context to "
                "inspect it. Scanned: {read:,} of {all:,} training tokens.",
                read=len(scan.values),
                all=len(model.corpus.train) - 1,
            )
        title = tr("Unit {unit}", unit=unit)
        self.set_heading(f"{title} &nbsp;{signal}<sub>t</sub>[{unit}]", hint)

    def table(self, frame: Frame) -> Table:
        columns, reading = ("part", "position", "token", "value", "context"), self.reading
        if reading is None:
            return Table(columns, [])
        steps = zip(frame.passage.inputs, reading.of_sentence().tolist(), strict=True)
        rows: list[tuple[object, ...]] = [("sentence", t, *s, None) for t, s in enumerate(steps)]
        parts = {
            "corpus": self.text.corpus_positions(),
            "most": self.highest.positions,
            "least": self.lowest.positions,
        }
        for part, positions in parts.items():
            for at in positions:
                context = None if part == "corpus" else reading.text_up_to(at + 1, at)
                rows.append((part, at, reading.token(at), reading.value(at), context))
        return Table(columns, rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(900, 560)

    def _top(self, frame: Frame, signal: str, unit: int) -> float:
        """The value at the red end of the colours: the signal's bound, if it has one."""
        if (bound := max(map(abs, signal_range(frame.model.cell, signal)))) < float("inf"):
            return float(bound)
        ceiling = self.inspection.ceilings[f"{signal}[{unit}]"]
        ceiling.raise_to(0.1)
        ceiling.include(frame.trace.signals[signal][:, unit])
        if self.scan.result is not None:
            ceiling.include(self.scan.result.values[:, unit])
        return ceiling.top

    def _show_controls(self, frame: Frame) -> None:
        self.signal.sync(frame)
        last, unit = frame.model.settings.hidden - 1, self.inspection.unit
        if (self.unit.maximum(), self.unit.value()) != (last, unit):  # else typing would be undone
            self.unit.blockSignals(True)
            self.unit.setMaximum(last)
            self.unit.setValue(unit)
            self.unit.blockSignals(False)

    def _send(self, position: int) -> None:
        reading = self.reading
        if reading is None or reading.scan is None:
            return
        piece = reading.scan.piece_of(position)
        # A text's last token is only predicted, so the one to be read needs another after it.
        text = reading.text_up_to(
            max(min(piece.stop, position + _SENT_AFTER), position + 2), position
        )
        try:
            self.inspection.set_text(text)
            self._sent = (
                (self.inspection.frame or reading.frame).passage,
                position - piece.start + 1,
            )
        except RnnvizError as error:
            self.session.notices.report(error)
