"""The network as a dynamical system: its fixed points on a map, and the state settling."""

import time
from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt, QVariantAnimation
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from rnnviz.analysis.dynamics.paths import Path
from rnnviz.analysis.dynamics.points import Point, chosen_point
from rnnviz.analysis.dynamics.portrait import Portrait, portrait
from rnnviz.analysis.dynamics.words import held_input, kind_name
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.fields import LineField
from rnnviz.gui.kit.formatting import percent, shown
from rnnviz.gui.kit.widgets import column, describe, label, panel, row, small_button
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.chart import rich
from rnnviz.gui.views.common.chart_axes import span_of
from rnnviz.gui.views.common.chart_widget import ChartWidget
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.meaning.dynamics_charts import (
    eigenvalue_chart,
    memory_chart,
    path_series,
    portrait_chart,
)
from rnnviz.gui.views.meaning.parts import ChainChoice, sentences
from rnnviz.i18n import tr

_NEAR = 12  # pixels
_SETTLING_MS = 1800
_DRAG_SECONDS = 0.4  # presses that come closer together are one drag


class DynamicsView(MeasuredView):
    hint_is_key = True
    stays_on_rewind = True

    def build(self) -> None:
        self.found = Measurement[Portrait](rest=2)
        self.path: Path | None = None
        self.chain = self.add_control(ChainChoice(self.inspection))
        self.hold = LineField()
        self.hold.setFixedWidth(theme.px(110))
        self.hold.setStyleSheet(f"font-size: {theme.px(12)}px; padding: 0 5px")
        describe(self.hold, tr("Hold"), tr("The token to read at every step. Press Enter."))
        self.hold.editingFinished.connect(self._choose_token)
        self._hold_row = self.add_control(QWidget())
        self._hold_row.setLayout(row(label(tr("Hold"), "caption"), self.hold))
        explanation = tr("Select the next fixed or slow point.")
        self.add_control(small_button(tr("Next point"), self.select_next, explanation))
        self.add_fit_button()

        self.map = ChartWidget(self)
        self.eigenvalues = ChartWidget(self)
        self.memories = ChartWidget(self)
        self.map.pressed.connect(self._on_press)
        beside = column(self.eigenvalues, self.memories, gap=6)
        beside.setStretch(0, 5)
        beside.setStretch(1, 4)
        self.waiting = label(tr("Looking for the fixed points…"), "caption")
        self.waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        charts = row(self.map, beside, gap=12)
        charts.setStretch(0, 2)
        charts.setStretch(1, 1)
        self._charts = panel(charts)
        self.body.addWidget(self._charts, 1)
        self.body.addWidget(self.waiting, 1)

        self._settling = QVariantAnimation(self, startValue=0.0, endValue=1.0)
        self._settling.setDuration(_SETTLING_MS)
        self._settling.valueChanged.connect(self._draw_map)
        self._settling.finished.connect(self._draw_map)
        self._let_go: tuple[float, ...] | None = None  # where `path` starts
        self._pressed_at = -np.inf
        self._dragging = False
        self._hold = ""  # as it was last put in the field
        self.session.run_changed.connect(self._forget_choices)

    def refresh(self, frame: Frame) -> None:
        model = frame.model
        hold = self.inspection.options.hold if model.architecture.vocab else ""
        old = self.found.result
        work = partial(portrait, model, hold, old.dots if old else None)
        self.measure(self.found, frame, model, work, question=hold)
        self.chain.show_chains(model)
        self._hold_row.setVisible(bool(model.architecture.vocab))
        if hold != self._hold:
            self._hold = hold
            self.hold.setText(hold)
        found = self.found.result
        self._follow(found)
        self._draw_map()
        point = self.point
        for widget, chart_of in (self.eigenvalues, eigenvalue_chart), (self.memories, memory_chart):
            widget.setVisible(point is not None)
            if point is not None:
                widget.show_chart(chart_of(point))
        if found is not None and not hold:
            self.hold.setPlaceholderText(shown(found.dynamics.hold or ""))
        self.set_heading(tr("Dynamics"), rich(self._hint(found)) if found else tr("Measuring…"))

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(1140, 640)

    @property
    def point(self) -> Point | None:
        found = self.found.result
        return chosen_point(found.dynamics, self.inspection.options.point) if found else None

    def select_next(self) -> None:
        if (found := self.found.result) is not None and self.point is not None:
            every = found.dynamics.points + found.dynamics.slow
            following = every[(every.index(self.point) + 1) % len(every)]
            self.inspection.set_option("point", tuple(following.state))

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._settling.stop()

    def _on_press(self, x: float, y: float) -> None:
        """A click on a point selects it, and one anywhere else lets the state go from there."""
        if (found := self.found.result) is None:
            return
        self._dragging = time.monotonic() - self._pressed_at < _DRAG_SECONDS
        self._pressed_at = time.monotonic()
        place = np.array([x, y])
        pixel = self.map.plot.item.vb.viewPixelSize()
        away = {
            point: float(np.linalg.norm((found.places(point.state) - place) / pixel))
            for point in found.dynamics.points + found.dynamics.slow
        }
        if away and min(away.values()) < _NEAR:
            self.inspection.set_option("point", tuple(min(away, key=away.__getitem__).state))
        elif self.map.plot.item.vb.viewRect().contains(x, y):
            self.inspection.set_option("let_go", tuple(found.state_at(place)))

    def _follow(self, found: Portrait | None) -> None:
        start = self.inspection.options.let_go
        if found is None or start is None or len(start) != found.system.size:
            self.path = None
            self.analyse(None, lambda _: None, lambda _: None, key="path", quick=True)
            return

        def done(path: Path) -> None:
            self.path = path
            if start != self._let_go and not self.figure:
                self._settling.stop()
                if not self._dragging:  # or each move would cut the path back to its start
                    self._settling.start()
            self._let_go = start
            self._refresh()

        work = partial(found.path_from, np.array(start))
        self.analyse((found, start), work, done, key="path", quick=True)

    def _draw_map(self) -> None:
        found = self.found.result
        self._charts.setVisible(found is not None)
        self.waiting.setVisible(found is None)
        if found is None:
            return
        chart = portrait_chart(found, self.point)
        if self.path is not None:
            states = self.path.states
            if self._settling.state() == QVariantAnimation.State.Running:
                # The first steps are the longest, so they get the most time.
                states = states[: 1 + round(len(states) ** self._settling.currentValue())]
            # The axes leave the path out, or the map would shift under the pointer.
            chart.x.limits = span_of(chart, "x", self.inspection, self.session.running)
            chart.y.limits = span_of(chart, "y", self.inspection, self.session.running)
            chart.series = [*chart.series, *path_series(found.places(states))]
        self.map.show_chart(chart)

    def _hint(self, found: Portrait) -> str:
        dynamics = found.dynamics
        held = held_input(dynamics.hold and shown(dynamics.hold))
        share = tr(
            "The map holds {share} of the variance of s.",
            share=percent(round(float(found.projection.shares.sum()), 5)),  # or all is ">99%"
        )
        none = "" if dynamics.points else tr("The search found no fixed point.")
        return sentences(held, none, share, self._outcome())

    def _outcome(self) -> str:
        if self.path is None:
            invitation = tr("Click a point to select it, or anywhere else to let the state go.")
            return invitation if self.notes else ""
        steps = len(self.path.states) - 1
        if self.path.end is None:
            return tr("By step {steps:,}, the state has reached no stable point.", steps=steps)
        kind = kind_name(self.path.end.kind)
        return tr("The state reaches a {kind} at step {steps:,}.", kind=kind, steps=steps)

    def _choose_token(self) -> None:
        self.inspection.set_option("hold", self.hold.text().strip() or self.hold.text())

    def _forget_choices(self) -> None:
        self.inspection.options.let_go = None
