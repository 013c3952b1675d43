"""The loss around the present weights, with the next step on it; and a cliff, exactly."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QTimer

from rnnviz.analysis import cliff
from rnnviz.analysis.model import Model
from rnnviz.analysis.update import Box, Rehearsal, Surface, loss_surface
from rnnviz.gui.kit.formatting import exact, number
from rnnviz.gui.kit.widgets import row, small_button
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.chart import (
    Axis,
    Chart,
    Dots,
    Heatmap,
    Line,
    Series,
)
from rnnviz.gui.views.common.chart_widget import ChartWidget
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.i18n import in_context, tr
from rnnviz.model.arrays import Floats
from rnnviz.progress import Progress
from rnnviz.storage.tables import Table

_CLIFF_GRID = 160
_LARGEST_LOSS = 1e6  # that the colours and the axis follow


def cliff_surface(start: tuple[float, float], box: Box, progress: Progress) -> Surface:
    b = np.linspace(*box[:2], _CLIFF_GRID)
    w = np.linspace(*box[2:], _CLIFF_GRID)
    along = np.linspace(*box[:2], 5 * _CLIFF_GRID)
    paths = {"clipped": cliff.descend(start, cliff.CLIP), "unclipped": cliff.descend(start, None)}
    plane = cliff.loss_and_gradient(b[:, None], w)[0]
    line = cliff.loss_and_gradient(along, start[1])[0]
    return Surface(b, w, plane, along, line, {name: path[:, :3] for name, path in paths.items()})


class SurfaceView(MeasuredView):
    hint_is_key = True
    least_rest = 1.0

    def build(self) -> None:
        self.surface = Measurement[Surface]()
        kinds = {
            "run": (tr("This run"), tr("A slice through the weights of the model in training.")),
            "cliff": (tr("A cliff"), tr("A network with two weights, whose whole surface fits.")),
        }
        self.kind = self.add_switch("surface", kinds)
        self.add_control(small_button(tr("Rescale"), self._fit, tr("Go back to the steps.")))
        self.plane = ChartWidget(self, movable=True)
        self.line = ChartWidget(self)
        halves = row()
        halves.addWidget(self.plane, 3)
        halves.addWidget(self.line, 2)
        self.body.addLayout(halves, 1)
        if self.narrow:
            self.leave_out(self.line)
        if self.short and not self.notes:
            self.leave_out(self.hint)
        self._drawn: Surface | None = None
        self._settled = QTimer(self, interval=200, singleShot=True)
        self._settled.timeout.connect(self._measure_visible_box)
        self.plane.moved.connect(self._settled.start)
        self.plane.pressed.connect(self._start_at)
        self.inspection.option_changed.connect(self._on_option)
        self.session.run_changed.connect(self._fit)

    def refresh(self, frame: Frame) -> None:
        options = self.inspection.options
        snapshot = frame.snapshot
        box = options.surface_box
        hint = tr("Measuring…")
        if options.surface == "cliff":
            start = options.cliff_start or cliff.START
            work = partial(cliff_surface, start, box or cliff.BOX)
            self.measure(self.surface, frame, (start, box), work, "cliff")
            hint = tr(
                "One tanh unit runs for {steps} steps, s = tanh(w s + b), and should end at "
                "{target}. Both paths take {updates} updates at a rate of {rate}. Click to start "
                "somewhere else.",
                steps=cliff.STEPS,
                target=cliff.TARGET,
                updates=cliff.UPDATES,
                rate=cliff.RATE,
            )
        else:
            moment = snapshot.checkpoint or snapshot.checkpoints[-1]
            model = Model(
                moment.weights, snapshot.corpus, moment.settings, frame.model.intervention
            )

            def measure_plane(progress: Progress) -> Surface:
                return loss_surface(Rehearsal(model, frame.passage, moment), box, progress)

            self.measure(
                self.surface, frame, (moment, model.intervention, box), measure_plane, frame.subject
            )
            if (found := self.surface.result) is not None:
                hint = tr(
                    "The sequence's mean loss at update {update:,}, and the step that training on "
                    "it alone would take. This is one plane among {weights:,} weights, measured "
                    "at {side} × {side} points.",
                    update=found.update,
                    weights=model.architecture.size,
                    side=len(found.a),
                )
                if moment.settings.optimizer != "sgd":
                    hint += " " + tr(
                        "The optimizer does not follow the gradient alone, so its step need not "
                        "point straight downhill."
                    )
        if self.surface.result is not self._drawn:
            self._draw(self.surface.result, options.surface == "cliff")
        self.set_heading(tr("Loss surface"), hint, dated=False)

    def table(self, frame: Frame) -> Table:
        """Each point of the paths and of the plane has its loss, which a dot does not show."""
        rows: list[tuple[object, ...]] = []
        if found := self.surface.result:
            rows = [(name, *point) for name, path in found.paths.items() for point in path.tolist()]
            rows += [
                ("plane", found.a[i], found.b[j], e) for (i, j), e in np.ndenumerate(found.plane)
            ]
        return Table(("part", "x", "y", "loss"), rows)

    def _draw(self, found: Surface | None, is_cliff: bool) -> None:
        self._drawn = found
        for chart in (self.plane, self.line):
            chart.setVisible(found is not None)
        if found is not None:
            self.plane.moved_by_hand = self._settled.isActive()
            self.plane.show_chart(_plane_chart(found, is_cliff))
            self.line.show_chart(_line_chart(found, is_cliff))

    def _measure_visible_box(self) -> None:
        across, up = self.plane.spans
        self.surface.due = 0.0
        self.inspection.set_option("surface_box", (*across, *up))

    def _start_at(self, x: float, y: float) -> None:
        if self.inspection.options.surface == "cliff":
            self.surface.due = 0.0
            self.inspection.set_option("cliff_start", (x, y))

    def _on_option(self, name: str) -> None:
        if name == "surface":
            self._fit()

    def _fit(self) -> None:
        self.inspection.set_option("surface_box", None)
        self.inspection.set_option("cliff_start", None)


def _plane_chart(found: Surface, is_cliff: bool) -> Chart:
    limits = _range(found.plane)
    series: list[Series] = [
        Heatmap(tr("loss"), found.a, found.b, found.plane, limits=limits, smooth=True)
    ]
    for name, path in reversed(found.paths.items()):
        x, y, losses = path.T
        series.append(Line("", x, y, "wrong" if name == "unclipped" else "ink"))
        notes = [f"E = {exact(loss)}" for loss in losses[1:]]
        series.append(replace(_step_dots(name, x[1:], y[1:], losses[-1]), notes=notes))
    start = next(iter(found.paths.values()))[0]
    series.append(_start_dot(*start))
    name = tr("recurrent weight w") if is_cliff else tr("distance across it")
    across = Axis(name, limits=(found.b[0], found.b[-1]))
    return Chart(_along_axis(found, is_cliff), across, series, title=tr("The loss over a plane"))


def _line_chart(found: Surface, is_cliff: bool) -> Chart:
    series: list[Series] = [Line(tr("loss"), found.along, found.line, in_key=False)]
    for name, path in found.paths.items():
        x, y, loss = path[-1]
        if not is_cliff and abs(y) <= 1e-6 * abs(x):  # the step ends on this line
            series.append(replace(_step_dots(name, [x], [loss], loss), in_key=False))
    x, _, loss = next(iter(found.paths.values()))[0]
    series.append(replace(_start_dot(x, loss, loss), in_key=False))
    low, high = _range(found.line)
    margin = (high - low) / 20
    height = Axis(tr("loss"), limits=(low - margin, high + margin))
    note = tr("through the middle of the plane")
    if is_cliff:
        note = tr("through the start, with w held still")
    title = tr("The loss along a line")
    return Chart(_along_axis(found, is_cliff), height, series, title=title, note=note)


def _along_axis(found: Surface, is_cliff: bool) -> Axis:
    name = tr("bias b") if is_cliff else tr("distance along the step")
    return Axis(name, limits=(found.a[0], found.a[-1]))


def _step_dots(kind: str, x: ArrayLike, y: ArrayLike, final_loss: float) -> Dots:
    names = {
        "step": tr("the step, too short to be clipped"),
        "clipped": tr(in_context("step", "clipped")),
        "unclipped": tr(in_context("step", "unclipped")),
    }
    name = f"{names[kind]} (E = {number(final_loss)})"
    colour = "wrong" if kind == "unclipped" else "card"
    return Dots(name, x, y, colour, size=9, outline="ink")


def _start_dot(x: float, y: float, loss: float) -> Dots:
    name = tr("the start (E = {loss})", loss=number(loss))
    return Dots(name, [x], [y], "ink", size=9, shape="square", outline="card")


def _range(losses: Floats) -> tuple[float, float]:
    finite = losses[np.isfinite(losses)].clip(0, _LARGEST_LOSS)
    if not finite.size:
        return 0.0, 1.0
    low = float(finite.min())
    return low, max(float(finite.max()), low + 1e-6)
