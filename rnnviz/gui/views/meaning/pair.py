"""Two sentences side by side: their states, guesses and losses, and how far apart they run."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QHideEvent, QPainter

from rnnviz.analysis.model import Model
from rnnviz.analysis.pairing import (
    Reading,
    distances,
    matching_step,
    pinned_passage,
    read_row,
    without_patch,
)
from rnnviz.analysis.variant import with_one_token_changed
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import Pixels, draw_pixels, ink_on
from rnnviz.gui.kit.formatting import exact, fixed, html, number, percent, shown, tip
from rnnviz.gui.kit.painting import draw_box, draw_fitted, draw_if_it_fits, draw_label, draw_rule
from rnnviz.gui.kit.widgets import small_button
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.network_parts import state_pixels
from rnnviz.gui.views.common.signals import SignalKey
from rnnviz.gui.views.common.terms import rest_of_state
from rnnviz.gui.views.common.time_axis import StepCanvas, StepView, TimeAxis, TimeScrollBar
from rnnviz.gui.views.meaning.parts import sentences
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.slopes import s_is_only_output
from rnnviz.progress import Progress
from rnnviz.storage.tables import Table


def _memory_symbol(model: Model) -> str:
    return rest_of_state(model.cell) if s_is_only_output(model.cell) else "s"


def _how_to_read(model: Model) -> str:
    chain = model.chains[model.chain]
    hint = tr("The bars show how far apart the two states are: a difference that lasts is memory.")
    if s_is_only_output(model.cell):
        hint = tr(
            "No step reads s, so the bars compare {name} instead: a difference that lasts is "
            "memory.",
            name=_memory_symbol(model),
        )
    note = ""
    if chain.below and model.architecture.bidirectional and chain.role != "decoder":
        note = tr("Through the layer below, a changed word shows on both sides of it.")
    elif chain.role == "reverse":
        note = tr("This direction reads backward, so a changed word shows to its left.")
    if model.architecture.decoder and chain.role != "reverse":
        note = sentences(note, tr("Each decoder reads its own answer, lined up at its start."))
    return sentences(hint, note)


class PairView(StepView):
    hint_below = True
    figure_height = 520
    interval = 100

    def build(self) -> None:
        self.canvas = PairCanvas(self.inspection, self.time_axis())
        self.add_canvas(self.canvas)
        key = SignalKey(self.inspection, "s")
        self.add_canvas(key, place=False)
        self.controls.addWidget(key)
        if not self.figure:
            self.body.addWidget(TimeScrollBar(self.time_axis()))
        if self.narrow:
            self.time_axis().reset_zoom()
        if self.short:
            self.canvas.with_outputs = False
            self.canvas.setMinimumHeight(theme.px(150))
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
        self._example: tuple[str, str] | None = None  # the sentence, and it with a token changed
        self.session.run_changed.connect(self._forget_example)

    def refresh(self, frame: Frame) -> None:
        options = self.inspection.options
        text = self.inspection.text
        if not options.pinned and self._example is not None and self._example[0] != text:
            # The user has changed the sentence, so compare it with what it was.
            before, _ = self._example
            self._example = None
            self.inspection.set_option("pinned", before)
        if not options.pinned and self._example is None:
            self._example = text, with_one_token_changed(frame.model, text)
        pinned = self._pinned()

        def work(progress: Progress) -> tuple[Reading, Reading]:
            model = without_patch(frame.model)
            passage = pinned_passage(model, pinned, frame.passage)
            return read_row(model, passage), read_row(frame.model, frame.passage)

        def done(readings: tuple[Reading, Reading]) -> None:
            self.canvas.readings = readings
            self.canvas.symbol = _memory_symbol(frame.model)
            if self.narrow:
                self._scroll_to_first_difference(*readings)
            self._show_heading(frame, pinned)

        self.analyse((frame, pinned), work, done, quick=True)
        self.patch.setChecked(options.patch is not None)
        self._show_heading(frame, pinned)

    def hideEvent(self, event: QHideEvent) -> None:
        self._forget_example()
        super().hideEvent(event)

    def _scroll_to_first_difference(self, pinned: Reading, sentence: Reading) -> None:
        apart = distances(sentence, pinned)
        first = min((t for t in apart if apart[t] > 0), default=0)
        self.time_axis().start_at(first - 1)

    def _forget_example(self) -> None:
        self._example = None

    def _pinned(self) -> str:
        """Until the user pins a sentence, an example stands in for it."""
        example = self._example[1] if self._example else self.inspection.text
        return self.inspection.options.pinned or example

    def _show_heading(self, frame: Frame, pinned: str) -> None:
        hint = _how_to_read(frame.model)
        if self.canvas.readings is not None:
            first, second = (reading.passage for reading in self.canvas.readings)
            if any(matching_step(first, t, second) is None for t in range(len(first))):
                cut = tr("The pinned text is longer, and its extra steps are not shown.")
                hint = sentences(hint, cut)
        if pinned == self.inspection.text:
            hint = tr("This sentence is pinned. Now change a word of it, in the field above.")
        elif not self.inspection.options.pinned:
            example = tr("As an example, one token is changed. Edit the sentence to try your own.")
            hint = sentences(example, hint)
        self.set_heading(tr("Two sentences"), hint)

    def table(self, frame: Frame) -> Table:
        rows: list[tuple[object, ...]] = []
        if self.canvas.readings is not None:
            pinned, sentence = self.canvas.readings
            for name, one, other in (("pinned", pinned, sentence), ("sentence", sentence, pinned)):
                apart = distances(one, other)
                for t, token in enumerate(one.passage.inputs):
                    guess = one.guesses[t] if t >= one.passage.source else None
                    rows.append((name, t, token, guess, one.outputs.loss[t], apart.get(t)))
        return Table(("text", "t", "input", "guess", "loss", "distance"), rows)

    def _pin(self) -> None:
        self.inspection.set_option("pinned", self.inspection.text)

    def _patch(self) -> None:
        patched = self.inspection.options.patch is not None
        self.inspection.set_option("pinned", self._pinned())
        self.inspection.set_option("patch", None if patched else self.inspection.selected)


def _draw_state(painter: QPainter, box: QRectF, state: Floats, pixels: Pixels) -> None:
    """A cell for each unit, with its number if there is room."""
    draw_pixels(painter, box, pixels[:, None])
    height = box.height() / len(state)
    if height < theme.px(12):
        return
    for unit, value in enumerate(state.tolist()):
        painter.setPen(ink_on(pixels[unit]))
        cell = QRectF(box.left(), box.top() + unit * height, box.width(), height)
        draw_fitted(painter, cell, fixed(value), 11)


class PairCanvas(StepCanvas):
    numbered = True
    has_text_in_columns = True

    def __init__(self, inspection: Inspection, axis: TimeAxis) -> None:
        super().__init__(inspection, axis, 280)
        self.setAccessibleName(tr("Two sentences"))
        self.readings: tuple[Reading, Reading] | None = None  # the pinned text's first
        self.symbol = "s"  # of the part of the state that the bars compare
        self.with_outputs = True  # each step's guess and loss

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
        lines = []
        for one, step in zip(self.readings, self._steps_at(t), strict=True):
            if step is None:
                continue
            line = html("{x}", x=shown(one.passage.inputs[step]))
            if one.passage.scored[step]:
                target = shown(one.passage.targets[step])
                line += html(" → {y}: E = {loss}", y=target, loss=exact(one.outputs.loss[step]))
            lines.append(line)
        pinned, sentence = self.readings
        apart = distances(sentence, pinned)
        if t in apart:
            lines.append(f"‖Δ{self.symbol}<sub>{t}</sub>‖ = {exact(apart[t])}")
        return tip(*lines)

    def _steps_at(self, t: int) -> tuple[int | None, int | None]:
        """The pinned text's step and the sentence's in that column, where they have one."""
        assert self.readings is not None
        pinned, sentence = self.readings
        if t >= len(sentence.passage):  # a longer sentence is still being read
            return None, None
        return matching_step(sentence.passage, t, pinned.passage), t

    def _draw_reading(
        self, painter: QPainter, index: int, name: str, top: float, height: float
    ) -> None:
        assert self.readings is not None
        one = self.readings[index]
        line = theme.px(18)
        states_top = top + line + 3
        states_height = height - (3 if self.with_outputs else 1) * line - 6
        guess_top = states_top + states_height + 2
        labels = {
            top + line / 2: f"<b>{name}</b>",
            states_top + states_height / 2: tr("state s<sub>t</sub>"),
        }
        if self.with_outputs:
            labels[guess_top + line / 2] = tr("guess ô<sub>t</sub>")
            labels[guess_top + 1.5 * line] = tr("loss E<sub>t</sub>")
        painter.setClipping(False)
        for y, text in labels.items():
            self.draw_gutter_label(painter, y, text)
        self.clip_to_columns(painter)
        pixels = state_pixels(self.inspection, one.states)
        for t in self.axis.visible:
            steps = self._steps_at(t)
            step = steps[index]
            if step is None:
                continue
            token = one.passage.inputs[step]
            other_step = steps[1 - index]
            other_inputs = self.readings[1 - index].passage.inputs
            differs = other_step is None or other_inputs[other_step] != token
            box = self.cell(t, top + 1, line, 1.5)
            fill = "grid" if 0 < one.passage.source <= step else "forward_soft"
            draw_box(painter, box, fill, "selected" if differs else None)
            draw_label(painter, box, shown(token), "ink", 12)
            if step < len(one.states):
                box = self.cell(t, states_top, states_height, 1.5)
                _draw_state(painter, box, one.states[step], pixels[step])
            if self.with_outputs and one.passage.scored[step]:
                guess = shown(one.guesses[step])
                if self.axis.column > theme.px(84):
                    guess += f" {percent(one.outputs.guess_probability[step])}"
                draw_label(painter, self.cell(t, guess_top, line, 1), guess, "ink", 11)
                loss = fixed(one.outputs.loss[step])
                draw_if_it_fits(painter, self.cell(t, guess_top + line, line, 1), loss, "muted", 11)

    def _draw_distances(self, painter: QPainter, top: float) -> None:
        assert self.readings is not None
        pinned, sentence = self.readings
        apart = {t: float(np.nan_to_num(d)) for t, d in distances(sentence, pinned).items()}
        plot = self.plot()
        line = theme.px(14)
        ceiling = self.inspection.ceilings["pair"]
        ceiling.include(np.array(list(apart.values())), least=0.1)
        painter.setClipping(False)
        middle = (top + plot.bottom()) / 2
        self.draw_gutter_label(painter, middle - line / 2, tr("apart by"))
        self.draw_gutter_label(painter, middle + line / 2, f"‖Δ{self.symbol}<sub>t</sub>‖")
        draw_rule(painter, plot.left(), plot.right(), plot.bottom() - 1, "line")
        self.clip_to_columns(painter)
        for t in apart.keys() & self.axis.visible:
            height = min(1, apart[t] / ceiling.top) * (plot.bottom() - top - line)
            bar = self.cell(t, plot.bottom() - 1 - height, height, self.axis.column * 0.18)
            painter.fillRect(bar, theme.colour("forward"))
            above = QRectF(self.cell(t, bar.top() - line, line))
            draw_if_it_fits(painter, above, number(apart[t], 2), "muted", 10)
