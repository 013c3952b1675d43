"""What it costs to pass a whole text through one state, and how attention goes round that."""

from dataclasses import replace
from functools import partial

import numpy as np

from rnnviz.analysis.bottleneck import gradient_at_inputs
from rnnviz.analysis.mistakes import held_out_results
from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.gui.kit.formatting import shown
from rnnviz.gui.kit.widgets import row, small_button
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.kept import compared, keep_copy
from rnnviz.gui.views.common.chart import (
    Axis,
    Chart,
    Line,
)
from rnnviz.gui.views.common.chart_widget import ChartWidget
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.progress import Progress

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
        self.accuracy = ChartWidget(self)
        self.gradient = ChartWidget(self)
        self.body.addLayout(row(self.accuracy, self.gradient), 1)
        self.session.runs.kept_changed.connect(self.request_refresh)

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
        names = [
            tr("with attention") if Has.ATTENTION in model.has else tr("without attention")
            for model in (real, *kept)
        ]
        accuracies = [
            Line(names[run], lengths, 100 * shares, colours[run], dots="all")
            for run, (lengths, shares) in enumerate(self.lengths.result or [])
        ]
        length = Axis(tr("length of the input, in tokens"), whole=True)
        right = Axis(tr("wholly right"), "%", limits=(0, 100), column="wholly right")
        title = tr("Held-out accuracy against length")
        note = ""
        if accuracies and not any(line.ys.any() for line in accuracies):
            note = tr("No answer is wholly right yet. Train the network further.")
        self.accuracy.show_chart(Chart(length, right, accuracies, title=title, note=note))

        gradients = []
        for (run, cut), sizes in (self.lines.result or {}).items():
            line = Line(names[run], np.arange(len(sizes)), sizes, colours[run])
            if cut:
                line = replace(line, name=tr("by the chain alone"), stroke="dashed")
            gradients.append(line)
        tokens = [shown(token) for token in passage.inputs[: passage.source]]
        token = Axis(tr("input token k"), labels=tokens)
        norm = Axis(tr("norm"), log=True, held="bottleneck", column="gradient")
        title = tr("The gradient from writing “{y}”", y=shown(passage.targets[t])[:20])
        self.gradient.show_chart(Chart(token, norm, gradients, title=title))
        hint = tr(
            "Without attention, all that the decoder learns of the input passes through one state. "
            "To see both, keep this run, switch Attention, and train again."
        )
        self.set_heading(tr("The bottleneck"), hint)
