"""What it costs to pass a whole text through one state, and how attention goes round that."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSize

from rnnviz.analysis.bottleneck import gradient_at_inputs
from rnnviz.analysis.mistakes import held_out_results
from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.gui.kit.formatting import html, shown
from rnnviz.gui.kit.widgets import small_button
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.session.kept import compared, keep_copy
from rnnviz.gui.views.common.measured import MeasuredView, Measurement, captioned
from rnnviz.gui.views.common.plot import DASHED, SOLID, Plot, key, key_entry, log10, pen
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.progress import Progress
from rnnviz.storage.tables import Table

Lines = dict[tuple[int, bool], Floats]  # by run, and whether attention's own path is cut


def _by_length(models: list[Model], progress: Progress) -> list[tuple[Floats, Floats]]:
    return [held_out_results(model, progress).by_length() for model in models]


def _gradients(models: list[Model], frame: Frame, t: int, progress: Progress) -> Lines:
    """Every run reads the same source and answer."""
    lines = {}
    text = frame.model.text_of(frame.passage)
    for index, model in enumerate(models):
        passage = model.passage(text) if index else frame.passage
        if passage.inputs != frame.passage.inputs:
            continue
        progress(0)
        lines[index, False] = gradient_at_inputs(model, passage, t)
        if Has.ATTENTION in model.has:
            lines[index, True] = gradient_at_inputs(model, passage, t, through_attention=False)
    return lines


class BottleneckView(MeasuredView):
    least_rest = 1.0

    def build(self) -> None:
        self.lengths = Measurement[list[tuple[Floats, Floats]]]()
        self.lines = Measurement[Lines]()
        explanation = tr("Keep a copy of this run, then switch Attention and train again.")
        keep = small_button(tr("Keep this run"), partial(keep_copy, self.session), explanation)
        self.add_control(keep)
        self.add_fit_button()
        self.accuracy = Plot(
            tr("length of the input, in tokens"), tr("wholly right (%)"), self.figure
        )
        self.gradient = Plot(tr("input token k"), tr("norm (log)"), self.figure)
        self.captions = self.add_charts({self.accuracy: 1, self.gradient: 1})
        self.session.runs.kept_changed.connect(self.request_refresh)
        self._names: list[str] = []

    def refresh(self, frame: Frame) -> None:
        runs = [run for run in compared(self.session)[1:] if Has.DECODER in run.snapshot.model.has]
        kept = [run.snapshot.model for run in runs]
        passage = frame.passage
        t = max(self.inspection.selected, passage.source)
        real = frame.snapshot.model
        self.measure(self.lengths, frame, real, partial(_by_length, [real, *kept]), (*kept,))
        work = partial(_gradients, [frame.model, *kept], frame, t)
        self.measure(self.lines, frame, frame.model, work, (passage, t, *kept))

        colours = [self.session.runs.colour_of(run) for run in (*compared(self.session)[:1], *runs)]
        self._names = [
            tr("with attention") if Has.ATTENTION in model.has else tr("without attention")
            for model in (real, *kept)
        ]
        lengths = self.lengths.result or []
        lines = self.lines.result or {}
        self.accuracy.keep_only(range(len(lengths)))
        for index, (x, share) in enumerate(lengths):
            self.accuracy.line(index, x, 100 * share, pen(colours[index], 2.5))
        self.accuracy.set_x_range(0, max([2, *(x.max() for x, _ in lengths)]))
        self.accuracy.set_y_range(-2, 102)

        scale = self.inspection.log_scales["bottleneck"]
        entries = [
            key_entry(name, colour) for name, colour in zip(self._names, colours, strict=True)
        ]
        self.gradient.keep_only(lines)
        for (index, cut), values in lines.items():
            scale.include(values, patient=self.session.running)
            stroke = pen(colours[index], 2, DASHED if cut else SOLID)
            self.gradient.line((index, cut), np.arange(len(values)), log10(values), stroke)
        self.gradient.set_log_y_range(scale)
        self.gradient.item.setXRange(-0.5, passage.source - 0.5, padding=0)
        tokens = [(k, shown(token)[:6]) for k, token in enumerate(passage.inputs[: passage.source])]
        room = self.gradient.width() // (8 + 7 * max(len(text) for _, text in tokens))
        self.gradient.set_ticks("bottom", tokens[:: 1 + len(tokens) // max(1, room - 2)])

        dashed = [
            key_entry(tr("by the chain alone"), colours[i], DASHED) for i, cut in lines if cut
        ]
        title = html(tr("The gradient from writing “{y}”"), y=shown(passage.targets[t])[:20])
        self.captions[0].setText(captioned(tr("Held-out accuracy against length"), key(entries)))
        self.captions[1].setText(captioned(title, key([*entries, *dashed])))
        hint = tr(
            "Without attention, all that the decoder learns of the input passes through one state. "
            "To see both, keep this run, switch Attention, and train again."
        )
        self.set_heading(tr("The bottleneck"), hint)

    def table(self, frame: Frame) -> Table:
        rows: list[tuple[object, ...]] = []
        for name, points in zip(self._names, self.lengths.result or (), strict=False):
            rows += [(name, "wholly right", *point) for point in zip(*points, strict=True)]
        for (index, cut), values in (self.lines.result or {}).items():
            quantity = "gradient by the chain alone" if cut else "gradient"
            rows += [(self._names[index], quantity, *point) for point in enumerate(values)]
        return Table(("run", "quantity", "x", "value"), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(960, 440)
