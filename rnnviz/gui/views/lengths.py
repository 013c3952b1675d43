"""Beyond its training length: each run's score against the length of the examples."""

from functools import partial

import numpy as np

from rnnviz.analysis.lengths import EXAMPLES, lengths_to_try, score_at, state_size, trial_of
from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.kit.widgets import label, row, small_button
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.kept import compared, keep_copy
from rnnviz.gui.views.common.chart import Axis, Band, Bars, Chart, Line, Mark, Series
from rnnviz.gui.views.common.chart_widget import ChartWidget
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.compare.runs import RunList
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.progress import Progress
from rnnviz.storage.tables import Table

_WORST = 3  # times the loss of chance


def _scores(models: list[Model], lengths: list[int], progress: Progress) -> Floats:
    return np.array([[score_at(model, n, progress) for n in lengths] for model in models])


def _same_task(model: Model, other: Model) -> bool:
    return Has.LENGTHS in model.has and model.corpus.name == other.corpus.name


class LengthsView(MeasuredView):
    least_rest = 1.0
    dims_when_stale = False  # it shows neither the sentence nor any what-if

    def build(self) -> None:
        self.scores = Measurement[Floats]()
        explanation = tr("Pause and keep a frozen copy, to compare with whatever you try next.")
        keep = small_button(tr("Keep this run"), partial(keep_copy, self.session), explanation)
        self.add_control(keep)
        self.runs = RunList(self.session, self.figure, brief=self.narrow)
        self.problem = label("", "problem", True)
        self.by_length = ChartWidget(self)
        self.sizes = ChartWidget(self)
        charts = row(self.by_length, self.sizes)
        charts.setStretch(0, 5)
        charts.setStretch(1, 2)
        self.body.addWidget(self.runs)
        self.body.addWidget(self.problem)
        self.body.addLayout(charts, 1)
        if self.narrow:
            self.leave_out(self.sizes)
        self.session.runs.kept_changed.connect(self.request_refresh)

    def refresh(self, frame: Frame) -> None:
        real = frame.snapshot.model
        current, *kept = compared(self.session)
        runs = [current, *(run for run in kept if _same_task(run.snapshot.model, real))]
        models = [real, *(run.snapshot.model for run in runs[1:])]
        lengths = lengths_to_try([trial_of(model) for model in models])
        work = partial(_scores, models, lengths)
        self.measure(self.scores, frame, real, work, (*models[1:], *lengths))

        self.runs.show_runs(runs)
        self.problem.setText(tr("Kept runs of other tasks are left out."))
        self.problem.setVisible(len(runs) <= len(kept))
        self.by_length.show_chart(self._by_length(runs, models, lengths))
        self.sizes.show_chart(self._sizes(runs, models))
        hint = tr(
            "Each point is scored on {count} new examples. A model that has learnt the rule stays "
            "right on longer ones, for as long as its state has room.",
            count=EXAMPLES,
        )
        self.set_heading(tr("Beyond its training length"), hint)

    def _by_length(self, runs: list[LiveRun], models: list[Model], lengths: list[int]) -> Chart:
        trial = trial_of(models[0])
        scores = self.scores.result
        if trial.measure == "accuracy":
            factor = 100
            note = ""
            y = Axis(tr(trial.scored), "%", limits=(0, 100))
        else:  # a loss that explodes may leave by the top, or it would flatten the rest
            factor = 1
            note = tr("Lower is better.")
            y = Axis(tr(trial.scored), limits=(0, _WORST * trial.chance))
        ends = [trial.trained[0], trial.trained[-1]]
        series: list[Series] = [Mark(tr("trained here"), x=ends[1], stroke="solid", width=2)]
        if len(trial.trained) > 1:
            series = [Band(tr("trained here"), ends, [y.limits[1] or 0] * 2, "muted", low=[0, 0])]
        series.append(Mark(tr("chance"), y=factor * trial.chance))
        if trial.without_keys is not None:
            shares = [100 * trial.without_keys(length) for length in lengths]
            name = tr("knows the values, but not their keys")
            series.append(Line(name, lengths, shares, "muted", stroke="dotted"))
        for index, run in reversed(list(enumerate(runs))):  # the current run is drawn on top
            colour = self.session.runs.colour_of(run)
            if (own := trial_of(models[index]).trained) != trial.trained:
                name = tr("{name} trained up to here", name=run.name)
                series.append(Mark(name, x=own[-1], colour=colour))
            if scores is not None:
                heights = factor * scores[index]
                width = 3.5 if index else 2  # so that an equal line shows from underneath
                series.append(
                    Line(run.name, lengths, heights, colour, width=width, dots="all", in_key=False)
                )
        limits = (lengths[0], max(lengths[-1], lengths[0] + 1))
        x = Axis(tr(trial.name), log=True, whole=True, limits=limits)
        if scores is None:
            note = tr("Measuring…")
        return Chart(x, y, series, title=tr("Score against length"), note=note)

    def _sizes(self, runs: list[LiveRun], models: list[Model]) -> Chart:
        sizes = [state_size(model) for model in models]
        bars = [
            Bars(run.name, [place], [size], self.session.runs.colour_of(run), in_key=False)
            for place, (run, size) in enumerate(zip(runs, sizes, strict=True))
        ]
        room = max(0, 3 - len(runs)) / 2  # so that a lone bar does not fill the chart
        labels = [f"{size:,}" for size in sizes]
        limits = (-0.5 - room, len(runs) - 0.5 + room)
        x = Axis(tr("a bar for each run"), labels=labels, limits=limits)
        y = Axis(tr("numbers carried to the next step"), whole=True)
        return Chart(x, y, bars, title=tr("Size of the state"))

    def table(self, frame: Frame) -> Table:
        runs = [line.run for line in self.runs.rows]
        models = [frame.snapshot.model, *(run.snapshot.model for run in runs[1:])]
        lengths = lengths_to_try([trial_of(model) for model in models])
        scores = [] if self.scores.result is None else self.scores.result.tolist()
        rows = []
        for run, model, found in zip(runs, models, scores, strict=False):
            trial = trial_of(model)
            for length, score in zip(lengths, found, strict=True):
                trained = int(length in trial.trained)
                rows.append((run.name, state_size(model), length, trained, score, trial.chance))
        measure = trial_of(models[0]).measure
        return Table(("run", "state_size", "length", "trained", measure, "chance"), rows)
