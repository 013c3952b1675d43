"""The places in the corpus where the state runs most like it does over a span of the sentence."""

from functools import partial

import numpy as np

from rnnviz.analysis.maps import passages_like
from rnnviz.analysis.scan import Scan
from rnnviz.gui.kit import theme
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.token_text import LINE, Strip, TokenText, context_of
from rnnviz.gui.views.meaning.parts import inspect_around, sample_note
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.storage.tables import Table

_LISTED, _USUAL_SPAN = 30, 3


class AlikeView(MeasuredView):
    least_rest = 3.0

    def build(self) -> None:
        self.found = Measurement[tuple[Scan, Floats]]()
        self.sentence = TokenText(tr("Drag over the sentence to choose a span"))
        self.sentence.setFixedHeight(theme.px(3 * LINE + 2))
        self.sentence.dragged.connect(lambda *span: self.inspection.set_option("span", span))
        self.passages = TokenText(tr("Most alike first; double-click to inspect one"), 4)
        self.passages.opened.connect(self._inspect)
        self.add_canvas(self.sentence)
        self.add_canvas(self.passages)

    def refresh(self, frame: Frame) -> None:
        model, t, steps = frame.model, self.inspection.selected, range(len(frame.passage))
        first, last = self.inspection.options.span or (max(0, t + 1 - _USUAL_SPAN), t)
        span = steps[first : last + 1] or steps[-1:]
        work = partial(passages_like, model, frame.trace.state[span])
        self.measure(self.found, frame, model, work, (frame.passage, span))
        strip = Strip(frame.passage.inputs, np.full(len(steps), np.nan), steps)
        self.sentence.show_text(model, frame.passage, self.sentence.accessibleName(), [strip], 1)
        self.sentence.marked = span
        strips, note, scan = [], tr("Reading the corpus…"), None
        if self.found.result is not None:
            scan, likeness = self.found.result
            note = sample_note(len(scan.positions), len(scan.ids))
            for row in scan.highest(likeness, _LISTED):
                values = np.full(len(likeness), np.nan)
                values[row + 1 - len(span) : row + 1] = likeness[row]
                strips.append(context_of(model, scan, row, values, f"{likeness[row]:.3f}"))
        self.passages.show_text(model, scan, self.passages.accessibleName(), strips, 2)
        hint = tr("The number is the mean cosine between the two spans' states: 1 is the same.")
        self.set_heading(tr("Passages like this"), f"{hint} {note}")

    def table(self, frame: Frame) -> Table:
        rows = [
            (
                strip.places[at],
                strip.values[at],
                frame.model.tokenizer.join(strip.tokens[: at + 1][-12:]),
            )
            for strip in self.passages.strips
            if (at := strip.anchor) is not None
        ]
        return Table(("position", "likeness", "context"), rows)

    def _inspect(self, position: int) -> None:
        if self.found.result is not None:
            inspect_around(self.session, self.found.result[0].ids, position)
