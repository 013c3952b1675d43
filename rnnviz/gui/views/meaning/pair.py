"""Two sentences side by side: their states, guesses and losses, and how far apart they run."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from rnnviz.analysis.model import Model
from rnnviz.analysis.passage import Passage
from rnnviz.analysis.trace import read_passage
from rnnviz.errors import RnnvizError
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import draw_pixels, ink_on
from rnnviz.gui.kit.formatting import exact, fixed, html, number, percent, shown, tip
from rnnviz.gui.kit.painting import draw_box, draw_fitted, draw_label, draw_rule
from rnnviz.gui.kit.widgets import small_button
from rnnviz.gui.session.inspection import Frame, Inspection
from rnnviz.gui.views.common.network_parts import state_pixels
from rnnviz.gui.views.common.signals import ColourKey
from rnnviz.gui.views.common.time_axis import StepCanvas, StepView, TimeAxis, TimeScrollBar
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats, norms
from rnnviz.model.output import Readout
from rnnviz.progress import Progress
from rnnviz.storage.tables import Table


@dataclass(frozen=True, eq=False)
class Reading:
    passage: Passage
    states: Floats
    outputs: Readout
    guesses: list[str]  # kept as words: another run's frame may come before its readings


def read(model: Model, passage: Passage) -> Reading:
    record, outputs = read_passage(model, passage)
    guesses = [model.outputs.tokens[guess] for guess in outputs.guesses]
    return Reading(passage, record.chains[model.chain].s[:, 0], outputs, guesses)


def distances(one: Reading, other: Reading) -> Floats:
    shared = min(len(one.states), len(other.states))
    return norms(one.states[:shared] - other.states[:shared])


class PairView(StepView):
    hint_below, figure_height, interval = True, 520, 100

    def build(self) -> None:
        self.canvas = PairCanvas(self.inspection, self.time_axis())
        self.add_canvas(self.canvas)
        self.add_canvas(key := ColourKey(self.inspection, "s"), place=False)
        self.controls.addWidget(key)
        self.body.addWidget(TimeScrollBar(self.time_axis()))
        self.pin = self.add_control(
            small_button(
                tr("Pin this sentence"), self._pin, tr("Then edit a word of the sentence.")
            )
        )
        explanation = tr(
            "Put the pinned sentence's state in place of this one's, at the selected step."
        )
        self.patch = self.add_control(
            small_button(tr("Patch its state in"), self._patch, explanation)
        )
        self.patch.setCheckable(True)

    def refresh(self, frame: Frame) -> None:
        options = self.inspection.options
        if not (options.pinned or self.figure):
            self._pin()
            return
        pinned = options.pinned or self.inspection.text

        def work(progress: Progress) -> tuple[Reading, Reading]:
            model = frame.model.what_if(replace(frame.model.intervention, patch=None))
            try:
                passage = model.passage(pinned)
            except RnnvizError:  # it was pinned for other tokens
                passage = frame.passage
            return read(model, passage), read(frame.model, frame.passage)

        def done(readings: tuple[Reading, Reading]) -> None:
            self.canvas.readings = readings

        self.analyse((frame, pinned), work, done, quick=True)
        self.patch.setChecked(options.patch is not None)
        hint = tr(
            "The bars show how far apart the two states are: a difference that lasts is memory."
        )
        if pinned == self.inspection.text:
            hint = tr("This sentence is pinned. Now change a word of it, in the field above.")
        self.set_heading(tr("Two sentences"), hint)

    def table(self, frame: Frame) -> Table:
        rows: list[tuple[object, ...]] = []
        if readings := self.canvas.readings:
            apart = distances(*readings)
            for name, one in zip(("pinned", "sentence"), readings, strict=True):
                steps = zip(one.passage.inputs, one.guesses, one.outputs.loss, strict=True)
                rows += [
                    (name, t, x, guess, loss, apart[t] if t < len(apart) else None)
                    for t, (x, guess, loss) in enumerate(steps)
                ]
        return Table(("text", "t", "input", "guess", "loss", "distance"), rows)

    def _pin(self) -> None:
        self.inspection.set_option("pinned", self.inspection.text)

    def _patch(self) -> None:
        patched = self.inspection.options.patch is not None
        self.inspection.set_option("patch", None if patched else self.inspection.selected)


class PairCanvas(StepCanvas):
    numbered = True

    def __init__(self, inspection: Inspection, axis: TimeAxis) -> None:
        super().__init__(inspection, axis, 280)
        self.setAccessibleName(tr("Two sentences"))
        self.readings: tuple[Reading, Reading] | None = None

    def draw_layer(self, painter: QPainter) -> None:
        self.draw_columns(painter)

    def draw(self, painter: QPainter) -> None:
        if self.readings is None:
            return
        band = self.plot().height() * 0.39
        for index, name in enumerate((tr("pinned"), tr("sentence"))):
            self._draw_reading(painter, index, name, index * band, band - theme.px(8))
        self._draw_distances(painter, 2 * band)

    def describe(self, point: QPointF) -> str:
        if self.readings is None or (t := self.axis.step_at(point.x())) is None:
            return ""
        apart = distances(*self.readings)
        lines = [
            html(
                "{x} → {y}: E = {loss}",
                x=shown(p.inputs[t]),
                y=shown(p.targets[t]),
                loss=exact(one.outputs.loss[t]),
            )
            for one in self.readings
            if t < len(p := one.passage)
        ]
        return tip(*lines, f"‖Δs<sub>{t}</sub>‖ = {exact(apart[t])}" if t < len(apart) else "")

    def _draw_reading(
        self, painter: QPainter, index: int, name: str, top: float, height: float
    ) -> None:
        assert self.readings is not None
        one, other, line = self.readings[index], self.readings[1 - index], theme.px(18)
        states_top, states_height = top + line + 3, height - 3 * line - 6
        guess_top = states_top + states_height + 2
        labels = {
            top + line / 2: f"<b>{name}</b>",
            states_top + states_height / 2: tr("state s<sub>t</sub>"),
            guess_top + line / 2: tr("guess ô<sub>t</sub>"),
            guess_top + 1.5 * line: tr("loss E<sub>t</sub>"),
        }
        painter.setClipping(False)
        for y, text in labels.items():
            self.draw_gutter_label(painter, y, text)
        self.clip_to_columns(painter)
        pixels = state_pixels(self.inspection, one.states)
        numbered = states_height / pixels.shape[1] >= theme.px(12)
        for t in range(self.axis.visible.start, min(self.axis.visible.stop, len(one.passage))):
            differs = one.passage.inputs[t : t + 1] != other.passage.inputs[t : t + 1]
            box = self.cell(t, top + 1, line, 1.5)
            draw_box(painter, box, "blue_soft", "purple" if differs else None)
            draw_label(
                painter, box, shown(one.passage.inputs[t]), "purple" if differs else "ink", 12
            )
            draw_pixels(painter, self.cell(t, states_top, states_height, 1.5), pixels[t, :, None])
            for unit, value in enumerate(one.states[t].tolist() if numbered else ()):
                tall = states_height / pixels.shape[1]
                painter.setPen(ink_on(pixels[t, unit]))
                draw_fitted(painter, self.cell(t, states_top + unit * tall, tall), fixed(value), 11)
            if one.passage.scored[t]:
                guess = shown(one.guesses[t])
                if self.axis.column > theme.px(84):
                    guess += f" {percent(one.outputs.guess_probability[t])}"
                draw_label(painter, self.cell(t, guess_top, line, 1), guess, "ink", 11)
                loss = fixed(one.outputs.loss[t])
                draw_label(painter, self.cell(t, guess_top + line, line, 1), loss, "muted", 11)

    def _draw_distances(self, painter: QPainter, top: float) -> None:
        assert self.readings is not None
        apart, plot, line = np.nan_to_num(distances(*self.readings)), self.plot(), theme.px(14)
        ceiling = self.inspection.ceilings["pair"]
        ceiling.include(apart, least=0.1)
        painter.setClipping(False)
        self.draw_gutter_label(painter, (top + plot.bottom()) / 2 - line / 2, tr("apart by"))
        self.draw_gutter_label(painter, (top + plot.bottom()) / 2 + line / 2, "‖Δs<sub>t</sub>‖")
        draw_rule(painter, plot.left(), plot.right(), plot.bottom() - 1, "line")
        self.clip_to_columns(painter)
        for t in range(self.axis.visible.start, min(self.axis.visible.stop, len(apart))):
            height = min(1, apart[t] / ceiling.top) * (plot.bottom() - top - line)
            bar = self.cell(t, plot.bottom() - 1 - height, height, self.axis.column * 0.18)
            painter.fillRect(bar, theme.colour("purple"))
            above = QRectF(self.cell(t, bar.top() - line, line))
            draw_label(painter, above, number(apart[t], 2), "muted", 10)
