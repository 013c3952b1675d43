"""The learning curve, with baselines and any kept runs."""

import math
from functools import lru_cache
from typing import Any

from rnnviz.analysis.comparison import comparable
from rnnviz.analysis.traits import Has
from rnnviz.gui.engine.run import Snapshot
from rnnviz.gui.kit.formatting import fixed, number, percent
from rnnviz.gui.kit.widgets import small_button
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.chart import (
    Axis,
    Chart,
    Line,
    Mark,
    SecondAxis,
    Series,
    Stroke,
)
from rnnviz.gui.views.common.chart_words import key_of
from rnnviz.gui.views.common.history_plot import HistoryView, thinned, thinning_notes
from rnnviz.i18n import tr, translatable
from rnnviz.storage.tables import Table
from rnnviz.training.evaluation import perplexity
from rnnviz.training.history import HeldOutPoint

_BASELINES: dict[str, tuple[str, str, Stroke]] = {
    "uniform": (translatable("uniform"), "muted", "dotted"),
    "unigram": (translatable("unigram"), "muted", "dashed"),
    "trigram": (translatable("trigram"), "held_out", "dashed"),
    "naive": (translatable("naive"), "muted", "dotted"),
    "linear": (translatable("linear"), "held_out", "dashed"),
}
_MOST_NAMED = 2  # kept runs in the key


class CurveView(HistoryView):
    def build(self) -> None:
        super().build()
        self._scores_text = lru_cache(4096)(_scores_text)  # for this view's language
        baselines = tr(
            "Held-out loss of simpler models. For a text they are a uniform guess, word "
            "frequencies alone, and a Kneser-Ney trigram, which sees the last two tokens."
        )
        self.add_switch("baselines", {True: (tr("Baselines"), baselines)})
        fit = tr("Fit the scale to the later half.")
        self._rescale = small_button(tr("Rescale"), self._fit, fit)
        self.add_control(self._rescale)
        self.baselines: dict[str, float] = {}
        self._range: tuple[float, float] | None = None
        self._fitted = False
        self.session.run_changed.connect(self._forget)
        self.session.runs.kept_changed.connect(self.request_refresh)

    def refresh(self, frame: Frame) -> None:
        if (live := self.session.live) is None:
            return
        with_baselines = self.inspection.options.baselines
        if with_baselines:
            task = live.model.task
            settings = live.settings
            self.analyse(live.corpus, lambda _: task.baselines(settings), self._keep_baselines)
        kept = [
            run for run in self.session.runs.kept if comparable(run.snapshot.corpus, live.corpus)
        ]
        baselines = self.baselines if with_baselines else {}
        runs = self.session.runs
        x, y = thinned(live.curves, "loss")
        notes = thinning_notes(live.curves)
        series: list[Series] = [Line(tr("training"), x, y, width=1, notes=notes)]
        own = runs.colour_of(self.session.run) if self.session.run else "held_out"
        series.append(self._held_out(tr("held-out"), live, own, dots="last"))
        for name, loss in baselines.items():
            text, colour, stroke = _BASELINES.get(name, (name, "muted", "dashed"))
            series.append(
                Mark(
                    f"{tr(text)} {number(loss, 2) if loss < 0.1 else fixed(loss)}",
                    y=loss,
                    colour=colour,
                    stroke=stroke,
                )
            )
        named = len(kept) <= _MOST_NAMED
        for run in kept:
            colour = runs.colour_of(run)
            series.append(
                self._held_out(run.name[:20], run.snapshot, colour, width=1.5, in_key=named)
            )

        snapshots = [live, *(run.snapshot for run in kept)]
        held_out = [point.loss for one in snapshots for point in one.curves.evaluations]
        losses = [*held_out, *y.tolist(), *baselines.values()]
        of_tokens = Has.TOKENS in live.model.has
        if of_tokens:
            y_axis = Axis(tr("loss"), tr("nats"), limits=self._widen(live, losses))
        else:  # a squared error may fall by many powers of ten
            y_axis = Axis(tr("loss"), log=True, held="curve")
        self._rescale.setVisible(of_tokens)
        chart = Chart(
            self.x_axis(max(one.update for one in snapshots)),
            y_axis,
            series + self.marks(live.curves),
            right=SecondAxis(tr("perplexity"), perplexity, math.log) if of_tokens else None,
        )
        self.chart.show_chart(chart)
        key = key_of(chart)
        if not named:
            key += " &nbsp;" + tr("and {count} kept runs", count=len(kept))
        self.set_heading(tr("Learning curve"), key)

    def table(self, frame: Frame) -> Table:
        curves = (self.session.live or frame.snapshot).curves
        training = dict(
            zip(curves.column("update").tolist(), curves.column("loss").tolist(), strict=True)
        )
        rows: list[tuple[Any, ...]] = [
            # After a return to the best weights, an update has a second row for those.
            (e.update, training.pop(e.update, None), e.loss, perplexity(e.loss), e.accuracy)
            for e in curves.evaluations
        ]
        rows += [(int(update), loss, None, None, None) for update, loss in training.items()]
        rows.sort(key=lambda row: row[0])
        if Has.NUMBERS in frame.model.has:
            return Table(("update", "train_loss", "valid_loss"), [row[:3] for row in rows])
        columns = ("update", "train_loss", "valid_loss", "valid_perplexity", "valid_accuracy")
        return Table(columns, rows)

    def _widen(self, live: Snapshot, losses: list[float]) -> tuple[float, float]:
        """Whole nats. A diverging loss may leave by the top, or it would flatten the rest."""
        uniform = math.log(len(live.corpus.outputs))
        losses = [loss for loss in losses if math.isfinite(loss)] or [uniform]
        low: float = math.floor(min(losses))
        high: float = math.ceil(min(max(losses), 2 * uniform))
        if self._range is None:
            self._range = min(low, math.floor(uniform / 2)), max(high, math.ceil(uniform))
        elif self._fitted:  # the early losses that Rescale left out must not widen it again
            latest = live.curves.evaluations[-1].loss
            low = math.floor(min(losses) * 10) / 10
            high = self._range[1]
            high = math.ceil(min(latest, 2 * uniform)) if latest > high else high
        self._range = min(self._range[0], low), max(self._range[1], high)
        return self._range

    def _fit(self) -> None:
        if (live := self.session.live) is not None:
            x, y = thinned(live.curves, "loss")
            later = [e.loss for e in live.curves.evaluations if 2 * e.update >= live.update]
            sane = 1.5 * math.log(len(live.corpus.outputs))
            losses = [v for v in (*later, *y[2 * x >= live.update]) if v < sane]
            if losses:
                self._range = (
                    math.floor(min(losses) * 10) / 10,
                    math.ceil(max(losses) * 10 + 0.5) / 10,
                )
                self._fitted = True
                self.request_refresh()

    def _forget(self) -> None:
        self._range = None
        self._fitted = False
        self.baselines = {}

    def _keep_baselines(self, losses: dict[str, float]) -> None:
        self.baselines = losses
        self.request_refresh()

    def _held_out(self, name: str, snapshot: Snapshot, colour: str, **style: Any) -> Line:
        points = snapshot.curves.evaluations
        updates = [point.update for point in points]
        losses = [point.loss for point in points]
        notes = list(map(self._scores_text, points)) if Has.TOKENS in snapshot.model.has else []
        return Line(name, updates, losses, colour, notes=notes, **style)


def _scores_text(point: HeldOutPoint) -> str:
    return tr(
        "perplexity {perplexity}, accuracy {accuracy}",
        perplexity=number(perplexity(point.loss), 4),
        accuracy=percent(point.accuracy, 1),
    )
