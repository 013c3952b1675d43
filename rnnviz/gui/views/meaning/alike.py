"""The places in the corpus where the state runs most like it does over a span of the sentence."""

from functools import partial

import numpy as np

from rnnviz.analysis.maps import passages_like
from rnnviz.analysis.scan import Scan
from rnnviz.gui.kit import theme
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.token_text import LINE, Strip, TokenText, context_of
from rnnviz.gui.views.meaning.parts import inspect_around, sample_note, sentences, what_it_has_read
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.storage.tables import Table

_LISTED = 30
_USUAL_SPAN = 3
_CONTEXT = 12  # tokens, in the table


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
        model = frame.model
        steps = frame.chain_steps
        span = self._span(frame)
        work = partial(passages_like, model, frame.trace.state[span])
        self.measure(self.found, frame, model, work, (frame.passage, span))
        tokens = frame.passage.inputs[steps.start : steps.stop]
        strip = Strip(tokens, np.full(len(steps), np.nan), steps)
        heading = tr("The chosen span") if self.figure else self.sentence.accessibleName()
        self.sentence.show_text(model, (frame.passage, steps), heading, [strip], 1)
        self.sentence.marked = span
        strips = []
        note = tr("Reading the corpus…")
        scan = None
        if self.found.result is not None:
            scan, likeness = self.found.result
            note = sample_note(scan)
            for row in scan.highest(likeness, _LISTED, len(span)):
                values = np.full(len(likeness), np.nan)
                values[row + 1 - len(span) : row + 1] = likeness[row]
                strips.append(context_of(scan, row, values, f"{likeness[row]:.3f}"))
        heading = tr("Most alike first") if self.figure else self.passages.accessibleName()
        self.passages.show_text(model, scan, heading, strips, 2)
        hint = tr("The number is the mean cosine between the two spans' states: 1 is the same.")
        self.set_heading(tr("Passages like this"), sentences(hint, what_it_has_read(model), note))

    def table(self, frame: Frame) -> Table:
        rows = []
        for strip in self.passages.strips:
            if (at := strip.anchor) is not None:
                context = frame.model.tokenizer.join(strip.tokens[: at + 1][-_CONTEXT:])
                rows.append((strip.places[at], strip.values[at], context))
        return Table(("position", "likeness", "context"), rows)

    def _span(self, frame: Frame) -> range:
        """The chosen steps, or else a few up to the selected one. All are the inspected chain's."""
        steps = frame.chain_steps
        t = self.inspection.selected if self.inspection.selected in steps else steps[-1]
        first, last = self.inspection.options.span or (t + 1 - _USUAL_SPAN, t)
        return range(max(first, steps.start), min(last + 1, steps.stop)) or steps[-1:]

    def _inspect(self, position: int) -> None:
        if self.found.result is not None:
            scan, _ = self.found.result
            inspect_around(self.session, scan.text, position)
