"""How much of the selected loss's gradient reaches each earlier step."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import decade, exact, html, tip
from rnnviz.gui.kit.painting import CENTRE, LEFT, draw_label, draw_rich, draw_rule, ink
from rnnviz.gui.session.inspection import Frame, Inspection
from rnnviz.gui.views.common import terms
from rnnviz.gui.views.common.time_axis import StepCanvas, StepView, TimeAxis
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.storage.tables import Table


def drawn_terms(inspection: Inspection) -> str:
    """An LSTM's state and cell are shown side by side."""
    term = terms.chosen_term(inspection)
    frame = inspection.frame
    if frame is None or frame.model.architecture.bidirectional:
        return term
    return "sc" if term in "sc" and "c" in terms.offered_terms(frame) else term


class Series(NamedTuple):
    name: str
    column: str  # in CSV
    values: Floats


def series(inspection: Inspection) -> list[Series]:
    """One set of bars or two: a bidirectional layer's chains, or an LSTM's state and cell."""
    frame = inspection.frame
    t = inspection.selected
    drawn = drawn_terms(inspection)
    assert frame is not None
    if not frame.model.settings.bidirectional:
        cell = frame.model.cell
        return [
            Series(terms.term_name(cell, term), terms.COLUMNS[term], frame.gradients(term)[t])
            for term in drawn
        ]
    row = frame.row - frame.row % 2  # that of the layer's forward chain
    column = terms.COLUMNS[drawn]
    return [
        Series(tr("forward"), column, frame.gradients(drawn, row)[t]),
        Series(tr("backward"), f"{column}_reverse", frame.gradients(drawn, row + 1)[t]),
    ]


def reached(inspection: Inspection) -> range:
    """The steps that the selected loss can depend on."""
    assert inspection.frame is not None
    return range(terms.steps_reached(inspection.frame, inspection.selected))


class GradientView(StepView):
    def build(self) -> None:
        self.canvas = GradientCanvas(self.inspection, self.time_axis())
        self.add_canvas(self.canvas)
        self.term = self.add_switch("term", terms.term_choices())
        self.fit = self.add_fit_button()

    def refresh(self, frame: Frame) -> None:
        t = self.inspection.selected
        drawn = drawn_terms(self.inspection)
        cell = frame.model.cell
        offered = terms.offered_terms(frame)
        for term, button in self.term.buttons.items():
            button.setVisible(term in offered)
            button.setChecked(term == terms.chosen_term(self.inspection))
        if "c" in offered:
            self.term.buttons["c"].setText(terms.term_name(cell, "c"))
        if drawn in "WU":
            title = html(tr("Terms of ∂E<sub>{t}</sub>/∂{term}"), t=t, term=drawn)
        else:
            title = html(tr("Gradient of E<sub>{t}</sub>"), t=t)
        names = [terms.symbol(cell, term, t, "k") for term in drawn]
        if len(names) == 2:
            shades = theme.colours.gradient, theme.colours.W
            names = [
                f"<font color='{c}'>{name}</font>" for c, name in zip(shades, names, strict=True)
            ]
        if t > frame.reach:
            hint = tr("log scale; grey: {reason}", reason=terms.limit_text(frame))
        elif not frame.model.architecture.is_stack and frame.model.settings.truncate is not None:
            hint = tr("log scale; shown without the run's truncation")
        elif drawn == "W" and terms.starts_from_zero(frame):
            hint = tr("log scale; k = 0 is zero because s<sub>−1</sub> = 0")
        else:
            hint = tr("at each step; log scale")
        if len(names) == 2 and not self.figure:  # the canvas has the key
            names = []
        self.set_heading(" &nbsp;".join([title, *names]), hint)

    def table(self, frame: Frame) -> Table:
        t = self.inspection.selected
        bars = series(self.inspection)
        inputs = frame.trace.inputs
        rows = [
            (t, k, inputs[k], *(one.values[k] for one in bars), terms.dropped(frame, t, k))
            for k in reached(self.inspection)
        ]
        return Table(("t", "k", "input", *(one.column for one in bars), "dropped"), rows)


class GradientCanvas(StepCanvas):
    numbered = True
    step_name = "k"

    def __init__(self, inspection: Inspection, axis: TimeAxis) -> None:
        super().__init__(inspection, axis, 54)
        self.setAccessibleName(tr("Gradient per step"))

    def tokens_below(self) -> tuple[str, ...]:
        return self.frame.passage.inputs

    def layer_key(self) -> tuple[object, ...]:
        scale = terms.term_scale(self.inspection)
        return *super().layer_key(), scale.low, scale.high

    def draw_layer(self, painter: QPainter) -> None:
        self.draw_columns(painter)
        plot = self.plot()
        scale = terms.term_scale(self.inspection)
        for exponent in scale.decades(int(self._y(0) - self._y(1)) // theme.px(14) + 1):
            y = self._y((exponent - scale.low) / (scale.high - scale.low))
            draw_rule(painter, plot.left(), plot.right(), y)
            self.draw_gutter_label(painter, y, decade(exponent))
        draw_rule(painter, plot.left(), plot.right(), self._y(0), "line")

    def draw(self, painter: QPainter) -> None:
        self.clip_to_columns(painter)
        frame = self.frame
        t = self.inspection.selected
        column = self.axis.column
        if not frame.passage.scored[t]:
            ink(painter, "muted")
            text = tr("This step has no loss. Select one that has an output.")
            painter.drawText(self.plot(), CENTRE, text)
            return
        drawn = series(self.inspection)
        scale = terms.term_scale(self.inspection)
        zero = self._y(0)
        span = self._y(0) - self._y(1)
        reach = frame.reach
        inset = column * (0.18 if column > 6 else 0)
        width = (column - 2 * inset) / len(drawn)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, column < 12)
        steps = reached(self.inspection)[self.axis.visible.start : self.axis.visible.stop]
        for index, (_, _, values) in enumerate(drawn):
            heights = (scale.share(values) * span).tolist()
            kept = theme.colour("W" if index else "gradient")
            dropped = theme.colour("dropped", 150 if index else 255)
            first = self.axis.left(0) + inset + index * width
            for k in steps:
                bar = QRectF(first + k * column, zero - heights[k], width, heights[k])
                painter.fillRect(bar, kept if t - k <= reach else dropped)
                worth_a_mark = values[k] or frame.model.architecture.is_stack
                if not heights[k] and width > 10 and worth_a_mark:
                    mark = "▾" if values[k] else "0"  # below the scale, or nothing at all
                    draw_label(painter, bar.adjusted(0, -theme.px(14), 0, 0), mark, "muted", 10)

        if len(drawn) == 2:
            place = (self.plot().left() + 2, 0, theme.px(160), theme.px(14))
            self.stamp(painter, place, _draw_key, drawn[0].name, drawn[1].name)

    def describe(self, point: QPointF) -> str:
        k = self.axis.step_at(point.x())
        t = self.inspection.selected
        if k is None or k not in reached(self.inspection):
            return ""
        if self.frame.model.settings.bidirectional:
            term = terms.chosen_term(self.inspection)
            lines = []
            for bars, reverse in zip(series(self.inspection), (False, True), strict=True):
                symbol = terms.symbol(self.frame.model.cell, term, t, k, reverse)
                lines.append(f"{bars.name}: {symbol} = {exact(bars.values[k])}")
            return tip(*lines)
        return tip(*terms.describe_term(self.frame, terms.chosen_term(self.inspection), t, k))

    def _y(self, share: float) -> float:
        bottom = self.plot().bottom() - 4
        return bottom - share * (bottom - theme.px(7))


def _draw_key(painter: QPainter, box: QRectF, first: str, second: str) -> None:
    words = {theme.colours.gradient: first, theme.colours.W: second}
    ink(painter, "muted", 11)
    key = " &nbsp;".join(f"<font color='{c}'>■ {word}</font>" for c, word in words.items())
    draw_rich(painter, box, key, LEFT)
