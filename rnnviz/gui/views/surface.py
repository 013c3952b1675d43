"""The loss around the present weights, with the next step on it; and a cliff, exactly."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, QSize, QTimer

from rnnviz.analysis import cliff
from rnnviz.analysis.model import Model
from rnnviz.analysis.update import Box, Rehearsal, Surface, loss_surface
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import SEQUENTIAL, coloured
from rnnviz.gui.kit.formatting import exact, number, tip
from rnnviz.gui.kit.widgets import small_button
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.common.free_plot import FreePlot
from rnnviz.gui.views.common.measured import MeasuredView, Measurement, captioned
from rnnviz.gui.views.common.plot import Plot, pen
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.progress import Progress
from rnnviz.storage.tables import Table

_CLIFF_GRID = 160
_COLOURS = {"step": "#ffffff", "clipped": "#ffffff", "unclipped": "#ff5a4d"}  # on any theme's map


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
        self.plane = FreePlot("", "", self.figure, self._describe)
        self.line = FreePlot("", tr("loss"), self.figure, lambda x, y: "")
        self.line.item.setMouseEnabled(False, False)
        self._image = pg.ImageItem(axisOrder="col-major")
        self._image.setZValue(-1)
        self.plane.item.addItem(self._image, ignoreBounds=True)
        self._dots = {plot: pg.ScatterPlotItem(size=9) for plot in (self.plane, self.line)}
        for plot, dots in self._dots.items():
            dots.setZValue(1)
            plot.item.addItem(dots, ignoreBounds=True)
        self.captions = self.add_charts({self.plane: 3, self.line: 2})
        self._drawn: Surface | None = None
        self._settled = QTimer(self, interval=200, singleShot=True)
        self._settled.timeout.connect(self._measure_visible_box)
        self.plane.item.vb.sigRangeChangedManually.connect(lambda *_: self._settled.start())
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
                self.surface, frame, (moment, model.intervention, box), measure_plane, frame.passage
            )
            if (found := self.surface.result) is not None:
                hint = tr(
                    "The sentence's mean loss at update {update:,}, and the step that training on "
                    "it alone would take. This is one plane among {weights:,} weights, measured "
                    "at {side} × {side} points.",
                    update=found.update,
                    weights=model.architecture.size,
                    side=len(found.a),
                )
        if self.surface.result is not self._drawn:
            self._draw(self.surface.result, options.surface == "cliff")
        self.set_heading(tr("Loss surface"), hint, dated=False)

    def table(self, frame: Frame) -> Table:
        rows: list[tuple[object, ...]] = []
        if found := self.surface.result:
            rows = [(name, *point) for name, path in found.paths.items() for point in path.tolist()]
            rows += [
                ("plane", found.a[i], found.b[j], e) for (i, j), e in np.ndenumerate(found.plane)
            ]
        return Table(("part", "x", "y", "loss"), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(1000, 520)

    def _draw(self, found: Surface | None, is_cliff: bool) -> None:
        self._drawn = found
        for plot in (self.plane, self.line):
            plot.setVisible(found is not None)
        if found is None:
            return
        across = tr("bias b") if is_cliff else tr("distance along the step")
        self.plane.label_axis("bottom", across)
        self.line.label_axis("bottom", across)
        self.plane.label_axis(
            "left", tr("recurrent weight w") if is_cliff else tr("distance across it")
        )
        low, high = _range(found.plane)
        pixels = coloured((found.plane - low) / (high - low), SEQUENTIAL)
        self._image.setImage(
            pixels.view(np.uint8).reshape(*pixels.shape, 4)[..., [2, 1, 0]], levels=(0, 255)
        )
        left, right = found.a[[0, -1]]
        bottom, top = found.b[[0, -1]]
        dx = found.a[1] - left
        dy = found.b[1] - bottom
        self._image.setRect(
            QRectF(left - dx / 2, bottom - dy / 2, right - left + dx, top - bottom + dy)
        )
        if not self._settled.isActive():
            self.plane.show_box(left, right, bottom, top)
        self.line.line("loss", found.along, found.line, pen(theme.colours.forward, 2))
        least, most = _range(found.line)
        self.line.show_box(left, right, least - (most - least) / 20, most + (most - least) / 20)
        colours = ", ".join(self._draw_paths(found, is_cliff))
        key = tr("dark: {low}; yellow: {high}", low=number(low), high=number(high))
        self.captions[0].setText(captioned(tr("The loss over a plane"), f"{key}. {colours}"))
        along = (
            tr("through the start, with w held still")
            if is_cliff
            else tr("through the middle of the plane")
        )
        self.captions[1].setText(captioned(tr("The loss along a line"), along))

    def _draw_paths(self, found: Surface, is_cliff: bool) -> list[str]:
        names = {
            "step": tr("white: the step, too short to be clipped"),
            "clipped": tr("white: clipped"),
            "unclipped": tr("red: unclipped"),
        }
        spots: dict[Plot, list[dict[str, object]]] = {self.plane: [], self.line: []}
        for name, path in reversed(found.paths.items()):
            self.plane.line(name, path[:, 0], path[:, 1], pen(_COLOURS[name], 2))
            style = {"brush": _COLOURS[name], "pen": "#1b2230"}
            for index, (x, y, loss) in enumerate(
                path[np.isfinite(path).all(axis=1)].clip(-1e6, 1e6)
            ):
                is_start = index == 0
                own = {"symbol": "s", "brush": "#1b2230", "pen": "w"} if is_start else style
                spots[self.plane].append({"pos": (x, y), **own})
                if is_start or (not is_cliff and abs(y) <= 1e-6 * abs(x)):
                    spots[self.line].append({"pos": (x, loss), **own})
        self.plane.keep_only(found.paths)
        for plot, dots in self._dots.items():
            dots.setData(spots[plot])
        ends = (f"{names[name]} (E = {number(path[-1, 2])})" for name, path in found.paths.items())
        return [tr("Square: the start (E = {loss})", loss=number(path[0, 2])), *ends]

    def _describe(self, x: float, y: float) -> str:
        if (found := self._drawn) is None:
            return ""
        i = np.abs(found.a - x).argmin()
        j = np.abs(found.b - y).argmin()
        return tip(f"({number(found.a[i])}, {number(found.b[j])}): E = {exact(found.plane[i, j])}")

    def _measure_visible_box(self) -> None:
        across, up = self.plane.item.vb.viewRange()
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


def _range(losses: Floats) -> tuple[float, float]:
    finite = losses[np.isfinite(losses)].clip(0, 1e6)
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    return low, max(high, low + 1e-9)
