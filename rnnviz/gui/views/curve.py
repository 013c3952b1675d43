"""The learning curve, with baselines and any kept runs."""

import math
from collections.abc import Hashable
from typing import Any

import pyqtgraph as pg

from rnnviz.analysis.comparison import comparable
from rnnviz.gui.engine.run import Snapshot
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, html, number, percent, tip
from rnnviz.gui.kit.widgets import small_button
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.common.history_plot import HistoryView, nearest_row, thinned
from rnnviz.gui.views.common.plot import DASHED, DOTTED, key, key_entry, pen
from rnnviz.i18n import tr, translatable
from rnnviz.storage.tables import Table
from rnnviz.training.evaluation import perplexity

_BASELINES = {
    "uniform": (translatable("uniform"), "muted", DOTTED),
    "unigram": (translatable("unigram"), "muted", DASHED),
    "trigram": (translatable("trigram"), "W", DASHED),
}


class CurveView(HistoryView):
    hint_below = True

    def build(self) -> None:
        plot = self.add_plot(tr("loss, nats"), self._describe)
        plot.label_axis("right", tr("perplexity"))
        plot.item.getAxis("right").setWidth(theme.px(54))
        plot.item.layout.setContentsMargins(5, 7, 5, 4)
        self._latest = pg.ScatterPlotItem(size=7, pen=None, brush=theme.colours.right)
        plot.item.addItem(self._latest, ignoreBounds=True)
        baselines = tr(
            "Held-out loss of simpler models: a uniform guess, word frequencies alone, and a "
            "Kneser-Ney trigram, which sees the last two tokens."
        )
        self.add_switch("baselines", {True: (tr("Baselines"), baselines)})
        self.add_control(
            small_button(tr("Rescale"), self._fit, tr("Fit the scale to the later half."))
        )
        self.baselines: dict[str, float] = {}
        self._range: tuple[float, float] | None = None
        self._fitted = False
        self.session.run_changed.connect(self._forget)
        self.session.runs.kept_changed.connect(self.request_refresh)

    def refresh(self, frame: Frame) -> None:
        if (live := self.session.live) is None:
            return
        colours = theme.colours
        curves = live.curves
        plot = self.plot
        with_baselines = self.inspection.options.baselines
        if with_baselines:
            task = live.model.task
            settings = live.settings
            self.analyse(live.corpus, lambda _: task.baselines(settings), self._keep_baselines)
        kept = [
            run for run in self.session.runs.kept if comparable(run.snapshot.corpus, live.corpus)
        ]
        baselines = self.baselines if with_baselines else {}
        training = thinned(curves, "loss")
        losses = [
            e.loss for s in (live, *(run.snapshot for run in kept)) for e in s.curves.evaluations
        ]
        low, high = self._widen(live, [*losses, *training[1].tolist(), *baselines.values()])
        ticks = plot.set_y_range(low, high)
        plot.set_ticks("right", [(v, _perplexity_text(v)) for v in ticks])
        end = self.lay_out_updates(
            curves, max(s.update for s in (live, *(r.snapshot for r in kept))), high
        )

        lines: list[Hashable] = ["training", "held-out"]
        own = self.session.runs.colour_of(self.session.run) if self.session.run else colours.right
        entries = [
            key_entry(tr("training"), colours.forward),
            key_entry(tr("held-out"), own),
        ]
        plot.line("training", *training, pen(colours.forward), smooth=False)
        plot.line("held-out", *_held_out(live), pen(own, 2))
        latest = curves.evaluations[-1]
        on_show = low <= latest.loss <= high
        self._latest.setVisible(on_show)
        if on_show:
            self._latest.setData([latest.update], [latest.loss], brush=own)
        for name, loss in baselines.items():
            text, colour, style = _BASELINES.get(name, (name, "muted", DASHED))
            plot.line(name, (0, end), (loss, loss), pen(getattr(colours, colour), 1, style))
            entries.append(key_entry(f"{tr(text)} {loss:.2f}", getattr(colours, colour), style))
            lines.append(name)
        for index, run in enumerate(kept):
            colour = self.session.runs.colour_of(run)
            plot.line(index, *_held_out(run.snapshot), pen(colour, 1.5))
            lines.append(index)
            if len(kept) <= 2:
                entries.append(key_entry(run.name[:20], colour))
        if len(kept) > 2:
            entries.append(tr("and {count} kept runs", count=len(kept)))
        plot.keep_only(lines)
        self.set_heading(tr("Learning curve"), key(entries))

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

    def _describe(self, update: float, loss: float) -> str:
        live = self.session.live
        if live is None or (row := nearest_row(live.curves, update)) is None:
            return ""
        curves = live.curves
        near = curves.held_out_near(update)
        return tip(
            html(
                tr("update {update:,}: training loss {loss}"),
                update=int(curves.column("update")[row]),
                loss=exact(curves.column("loss")[row]),
            ),
            html(
                tr("update {update:,}: held-out loss {loss}, perplexity {ppl}, accuracy {right}"),
                update=near.update,
                loss=exact(near.loss),
                ppl=number(perplexity(near.loss), 4),
                right=percent(near.accuracy, 1),
            ),
            *self.marks_near(curves, update),
        )


def _held_out(snapshot: Snapshot) -> tuple[list[int], list[float]]:
    evaluations = snapshot.curves.evaluations
    return [e.update for e in evaluations], [e.loss for e in evaluations]


def _perplexity_text(loss: float) -> str:
    value = perplexity(loss)
    if value < 100:
        return f"{value:.3g}"
    return f"{value:.0f}" if value < 1e5 else f"{value:.0e}"
