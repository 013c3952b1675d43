"""One setting over a few values and seeds."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QProgressBar

from rnnviz.gui.dialogs.sweep_csv import save_sweep
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import fixed, html, number, percent, value_text
from rnnviz.gui.kit.widgets import Choice, column, describe, label, panel, row, small_button
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.sweeps import SweepJob
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.common.chart_widget import ChartWidget
from rnnviz.gui.views.common.text_table import TextTable, take_what_is_left
from rnnviz.gui.views.sweep.form import SweepForm
from rnnviz.gui.views.sweep.plot import sweep_chart
from rnnviz.i18n import plural, tr
from rnnviz.storage.tables import Table
from rnnviz.training.settings import SPECS
from rnnviz.training.sweep import SweepOutcome, SweepResults


class SweepView(View):
    interval = 300
    dims_when_stale = False

    def build(self) -> None:
        self.sweeps = self.session.sweeps
        self.save = self.add_control(
            small_button(tr("Save CSV…"), self._save, tr("Save a row for each trial."))
        )
        self.form = SweepForm(self.session)
        self.queue = Choice()
        self.queue.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.queue.setMaximumWidth(theme.px(320))
        describe(self.queue, tr("Sweep to show"))
        self.queue.activated.connect(lambda index: self.sweeps.show(self.sweeps.jobs[index]))
        self.bar = QProgressBar(textVisible=False, maximum=1000)
        describe(self.bar, tr("Progress of the sweep"))
        self.status = label(style="caption")
        self.cancel = small_button(tr("Cancel"), self._cancel, tr("Finished trials are kept."))
        self.progress = panel(row(self.queue, self.bar, self.status, self.cancel))
        self.chart = ChartWidget(self)
        self.summary = TextTable(tr("Results of the sweep"))
        self.note = label(style="hint", wrap=True)
        self._halves = row(self.chart, self.summary)
        self.results = panel(column(self._halves, self.note))
        for half in (self.chart, self.summary):
            take_what_is_left(half)
            self._halves.setStretchFactor(half, 1)
        self.chart.setMinimumHeight(theme.px(145))
        self.empty = label(style="caption", wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.empty.setMargin(theme.px(40))
        self.body.setSpacing(6)
        self.body.addWidget(self.form)
        self.body.addWidget(self.progress)
        self.body.addWidget(self.results, 1)
        self.body.addWidget(self.empty, 1)
        self.form.setVisible(not self.figure)
        self.sweeps.changed.connect(self.request_refresh)
        self._drawn: tuple[object, ...] = ()
        self._ticks = QTimer(self, interval=250, singleShot=True)
        self._ticks.timeout.connect(self.request_refresh)

    def refresh(self, frame: Frame) -> None:
        if not self.figure:
            self.sweeps.on_screen = True
            self.form.suit(frame.model.has)
        job = self.sweeps.shown
        results = job.results if job else None
        title = job.title if job and self.figure else tr("Sweep")
        self.set_heading(html("{title}", title=title), "")
        self.progress.setVisible(job is not None and not self.figure)
        self.empty.setVisible(results is None)
        self.results.setVisible(results is not None)
        self.save.setEnabled(bool(job and job.trials_done))
        if job is None:
            self.empty.setText(
                tr(
                    "Does a setting matter, or was it luck? A sweep trains a new model for each "
                    "value and seed, on this corpus and with this run's other settings, and "
                    "compares their held-out losses. The current run is left as it is."
                )
            )
            return
        self._show_progress(job)
        self.empty.setText(str(job.error or self.status.text()))
        if results is not None and self._drawn != (job, results, self.width()):
            self._drawn = (job, results, self.width())
            self._show_results(job, results)
        if self.sweeps.working is not None:
            self._ticks.start()

    def table(self, frame: Frame) -> Table:
        results = self.sweeps.shown.results if self.sweeps.shown else None
        return Table(results.columns, results.rows) if results else Table((), ())

    def hideEvent(self, event: QHideEvent) -> None:
        if not self.figure:
            self.sweeps.on_screen = False

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._ticks.start()

    def _show_progress(self, job: SweepJob) -> None:
        jobs = self.sweeps.jobs
        for index in range(self.queue.count(), len(jobs)):
            self.queue.addItem(f"{index + 1}. {jobs[index].title}")
        self.queue.setCurrentIndex(jobs.index(job))
        self.bar.setValue(round(1000 * job.share))
        self.cancel.setVisible(not job.ended)
        count = job.trial_count
        if job is self.sweeps.working or job.trials_done == count:
            text = plural("{done} of {count} trial", "{done} of {count} trials", count)
            self.status.setText(tr(text, done=job.trials_done))
        elif job.ended:
            text = plural(
                "stopped after {done} of {count} trial",
                "stopped after {done} of {count} trials",
                count,
            )
            self.status.setText(tr(text, done=job.trials_done))
        elif self.session.running:
            self.status.setText(tr("waiting until training is paused"))
        else:
            self.status.setText(tr("waiting its turn"))

    def _show_results(self, job: SweepJob, results: SweepResults) -> None:
        self.chart.show_chart(sweep_chart(results, job.in_nats))
        also = results.also_varied
        headings = [tr(SPECS[results.name].label), tr("mean"), tr("range")]
        if job.with_accuracy:
            headings.append(tr("accuracy"))
        headings.append(tr("trials"))
        lines = [
            [
                value_text(results.name, outcome.value),
                *_scores(outcome, job),
                *(value_text(name, getattr(outcome.settings, name)) for name in also),
            ]
            for outcome in results.outcomes
        ]
        labels = [tr(SPECS[name].label) for name in also]
        blanks = [""] * (len(headings) + len(labels) - 2)
        for name, loss in results.baselines.items():
            lines.append([tr("Baseline: {name}", name=tr(name)), number(loss), *blanks])
        self.summary.fill(headings + labels, lines)
        self._arrange()
        notes = [tr("Lower is better. Where ranges overlap, the difference may be luck.")]
        if any(outcome.diverged for outcome in results.outcomes):
            notes.append(tr("Means and ranges leave out the trials that diverged."))
        if also:
            notes.append(tr("Also varied, to suit each value: {names}.", names=", ".join(labels)))
        self.note.setText(" ".join((*notes, *results.notes)))

    def _arrange(self) -> None:
        """The table goes beside the plot if it fits in half the width, or else below it."""
        table = self.summary
        way = QBoxLayout.Direction
        width = sum(
            max(table.sizeHintForColumn(place), table.horizontalHeader().sectionSizeHint(place))
            for place in range(table.columnCount())
        )
        beside = width < 0.5 * self.width()
        height = theme.px(22) * min(6, table.rowCount()) + theme.px(30)
        self._halves.setDirection(way.LeftToRight if beside else way.TopToBottom)
        table.setMinimumHeight(height)
        table.setMaximumHeight(self.maximumHeight() if beside else height)

    def _cancel(self) -> None:
        if self.sweeps.shown is not None:
            self.sweeps.cancel(self.sweeps.shown)

    def _save(self) -> None:
        if self.sweeps.shown is not None:
            save_sweep(self, self.session, self.sweeps.shown)


def _scores(outcome: SweepOutcome, job: SweepJob) -> list[str]:
    loss = outcome.loss
    count = len(outcome.trials)
    cells = ["–", "–"]
    if loss is not None:
        mean, lowest, highest = (
            fixed(value, 3) if job.in_nats else number(value)
            for value in (loss.mean, loss.lowest, loss.highest)
        )
        cells = [mean, f"{lowest}–{highest}"]
    if job.with_accuracy:
        cells.append(percent(outcome.accuracy.mean) if outcome.accuracy else "–")
    if outcome.diverged:
        return [*cells, tr("{lost} of {count} diverged", lost=outcome.diverged, count=count)]
    return [*cells, str(count)]
