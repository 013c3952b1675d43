"""How much of the selected loss's gradient reaches each earlier step."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import decade, exact, html, tip
from rnnviz.gui.kit.painting import LEFT, NO_PEN, draw_label, draw_rule
from rnnviz.gui.kit.scales import round_up
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common import terms
from rnnviz.gui.views.common.chart import Axis
from rnnviz.gui.views.common.gradient_fall import describe_fall, way_back
from rnnviz.gui.views.common.linear_scale import LinearScale
from rnnviz.gui.views.common.time_axis import RowView, StepCanvas, TimeAxis
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.storage.tables import Table

_LOWEST_PEAK = 0.35  # as a share of the linear axis
_NARROW = 620  # pixels


def drawn_terms(inspection: Inspection) -> str:
    """An LSTM's state and cell are shown side by side."""
    term = terms.chosen_term(inspection)
    frame = inspection.frame
    if frame is None or frame.model.architecture.bidirectional:
        return term
    return "sc" if term in "sc" and {"s", "c"} <= {*terms.offered_terms(frame)} else term


class Series(NamedTuple):
    name: str
    column: str  # in CSV
    values: Floats
    steps: range  # in the order in which the gradient meets them


def series(inspection: Inspection) -> list[Series]:
    """One series or two: a bidirectional layer's chains, or an LSTM's state and cell."""
    frame = inspection.frame
    t = inspection.selected
    drawn = drawn_terms(inspection)
    assert frame is not None
    if not frame.model.settings.bidirectional:
        cell = frame.model.cell
        return [
            Series(
                terms.term_name(cell, term),
                terms.COLUMNS[term],
                frame.gradients(term)[t],
                way_back(frame, t, term, reverse=False),
            )
            for term in drawn
        ]
    row = frame.row - frame.row % 2  # that of the layer's forward chain
    column = terms.COLUMNS[drawn]
    forward = frame.gradients(drawn, row)[t]
    backward = frame.gradients(drawn, row + 1)[t]
    return [
        Series(tr("forward"), column, forward, way_back(frame, t, drawn, reverse=False)),
        Series(
            tr("backward"), f"{column}_reverse", backward, way_back(frame, t, drawn, reverse=True)
        ),
    ]


def reached(inspection: Inspection) -> range:
    """The steps that the selected loss can depend on."""
    assert inspection.frame is not None
    return range(terms.steps_reached(inspection.frame, inspection.selected))


class GradientView(RowView):
    def build(self) -> None:
        self.canvas = GradientCanvas(self.inspection, self.time_axis())
        self.add_canvas(self.canvas)
        self.fit = self.add_fit_button()  # first, so that the others hold still when it appears
        self.term = self.add_switch("term", terms.term_choices())
        self.scale = self.add_switch("gradient_axis", terms.axis_choices())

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
        if len(drawn) == 1:  # or else the canvas has the key
            title += " &nbsp;" + terms.symbol(cell, drawn, t, "k")
        hint = ""
        if t > frame.reach:
            hint = tr("grey: {reason}", reason=terms.limit_text(frame))
        elif not frame.model.architecture.is_stack and frame.model.settings.truncate is not None:
            hint = tr("shown without the run's truncation")
        elif drawn == "W" and terms.starts_from_zero(frame):
            hint = tr("k = 0 is zero because s<sub>−1</sub> = 0")
        self.fit.setVisible(self.canvas.logarithmic)
        self.set_heading(title, hint)

    def own_axes(self, frame: Frame) -> dict[str, Axis]:
        return super().own_axes(frame) | {"y": Axis("", log=self.canvas.logarithmic)}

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
    """Bars on a linear axis. A log axis has no zero for bars to stand on, so it has dots."""

    numbered = True
    step_name = "k"

    def __init__(self, inspection: Inspection, axis: TimeAxis) -> None:
        super().__init__(inspection, axis, 58)
        self.setAccessibleName(tr("Gradient per step"))
        self.brief = False  # whether there is room only to name the series, not for sentences
        self._top = 0.0  # of the linear axis
        self._fitted_to: tuple[object, ...] = ()
        self._series: list[Series] = []  # those of the frame that is being painted

    @property
    def logarithmic(self) -> bool:
        return self.inspection.options.gradient_axis == "log"

    def tokens_below(self) -> tuple[str, ...]:
        return self.frame.passage.inputs

    def layer_key(self) -> tuple[object, ...]:
        self._series = series(self.inspection)
        names = tuple(one.name for one in self._series)
        self._fit(names)
        return *super().layer_key(), self.logarithmic, self.y_range(), names

    def y_range(self) -> tuple[float, float]:
        """On a log axis, these are exponents."""
        if not self.logarithmic:
            return self.limited(0, self._top)
        scale = terms.term_scale(self.inspection)
        return self.limited(scale.low, scale.high, logarithmic=True)

    def _fit(self, names: tuple[str, ...]) -> None:
        """The linear axis ends near the tallest bar, so that the others are seen against it.

        While the weights move, it holds still until the bars leave it or sink far below its top.
        """
        values = np.concatenate([one.values for one in self._series])
        tallest = min(float(values[np.isfinite(values)].max(initial=0)), 1e300)
        subject = (self.frame.subject, self.inspection.selected, self.frame.row, names)
        training = self.frame.snapshot.checkpoint is None
        still_fits = _LOWEST_PEAK * self._top <= tallest <= self._top
        if not (training and still_fits and subject == self._fitted_to):
            self._top = round_up(tallest, (1, 1.5, 2, 3, 4, 6, 8, 10)) if tallest > 1e-300 else 1.0
        self._fitted_to = subject

    def draw_layer(self, painter: QPainter) -> None:
        self.draw_columns(painter)
        plot = self.plot()
        scale = self._scale()
        if not self.logarithmic:
            self.draw_linear_ticks(painter, scale)
            return
        for exponent in scale.ticks(least_step=1):
            y = scale.y(exponent)
            draw_rule(painter, plot.left(), plot.right(), y)
            self.draw_gutter_label(painter, min(y, plot.bottom() - 7), decade(round(exponent)))

    def draw(self, painter: QPainter) -> None:
        if not self.frame.passage.scored[self.inspection.selected]:
            text = tr("This step has no loss. Select one that has an output.")
            draw_label(painter, self._sentence_box(0), text, "muted", 12, LEFT)
            return
        for index, sentence in enumerate(self.sentences()):
            self._draw_sentence(painter, index, sentence)
        self.clip_to_columns(painter)
        visible = self.axis.visible
        steps = reached(self.inspection)[visible.start : visible.stop]
        draw_series = self._draw_dots if self.logarithmic else self._draw_bars
        for index, one in enumerate(self._series):
            draw_series(painter, index, one.values, steps)

    def sentences(self) -> list[str]:
        """How each series falls or grows, in words."""
        if self.brief:
            return [one.name for one in self._series] if len(self._series) > 1 else []
        if len(self._series) == 1:
            (only,) = self._series
            return [tr("Going back, it {falls}.", falls=describe_fall(only.values, only.steps))]
        return [f"{one.name}: {describe_fall(one.values, one.steps)}" for one in self._series]

    def _draw_sentence(self, painter: QPainter, index: int, sentence: str) -> None:
        box = self._sentence_box(index)
        if len(self._series) > 1:
            side = theme.px(9)
            swatch = QRectF(box.left(), box.center().y() - side / 2, side, side)
            painter.fillRect(swatch, _colour(index, kept=True))
            box.setLeft(swatch.right() + 4)
        draw_label(painter, box, sentence, "ink", 11, LEFT)

    def _sentence_box(self, index: int) -> QRectF:
        """Two sentences stand side by side, or one above the other if the view is narrow."""
        line = theme.px(14)
        if self.width() < theme.px(_NARROW) and not self.brief:
            return QRectF(2, index * line, self.width() - 4, line)
        width = self.plot().width() / len(self._series)
        return QRectF(self.plot().left() + 2 + index * width, 0, width - 4, line)

    def _draw_bars(self, painter: QPainter, index: int, values: Floats, steps: range) -> None:
        scale = self._scale()
        column = self.axis.column
        inset = column * 0.18 if column > 6 else 0
        width = (column - 2 * inset) / len(self._series)
        first = self.axis.left(0) + inset + index * width
        first_kept = self.inspection.selected - self.frame.reach
        kept = _colour(index, kept=True)
        dropped = _colour(index, kept=False)
        # A hairline tells a tiny gradient from none at all.
        heights = np.where(values == 0, 0, np.fmax(scale.heights(values), 1)).tolist()
        marks_zeros = width > 10 and self.frame.model.architecture.is_stack
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, column < 12)
        for k in steps:
            bar = QRectF(first + k * column, scale.bottom - heights[k], width, heights[k])
            painter.fillRect(bar, kept if k >= first_kept else dropped)
            if values[k] > scale.high:  # a figure's limit has cut it short
                tip_box = QRectF(bar.left(), bar.top(), width, theme.px(10))
                draw_label(painter, tip_box, "▴", "card", 10)
            if marks_zeros and not heights[k]:
                draw_label(painter, bar.adjusted(0, -theme.px(14), 0, 0), "0", "muted", 10)

    def _draw_dots(self, painter: QPainter, index: int, values: Floats, steps: range) -> None:
        """Joined by a line, whose slope is the rate at which the gradient vanishes."""
        scale = self._scale()
        column = self.axis.column
        first = self.axis.left(0) + column / 2
        first_kept = self.inspection.selected - self.frame.reach
        with np.errstate(divide="ignore", invalid="ignore"):
            exponents = np.log10(values)
        heights = scale.heights(exponents).tolist()
        dots = {}
        for k in steps:
            place = QPointF(first + k * column, scale.bottom - heights[k])
            if exponents[k] >= scale.low:
                dots[k] = place
            elif column > 10 and (values[k] or self.frame.model.architecture.is_stack):
                mark = "▾" if values[k] else "0"  # below the scale, or nothing at all
                box = QRectF(place.x() - 10, place.y() - theme.px(12), 20, theme.px(12))
                draw_label(painter, box, mark, "muted", 10)
        for kept in (False, True):
            own = [k for k in dots if (k >= first_kept) == kept]
            colour = _colour(index, kept)
            painter.setPen(QPen(colour, 1.5))
            painter.drawLines([QLineF(dots[k], dots[k + 1]) for k in own if k + 1 in dots])
            painter.setPen(NO_PEN)
            painter.setBrush(colour)
            radius = min(theme.px(3.5), max(1, column / 3))
            for k in own:
                painter.drawEllipse(dots[k], radius, radius)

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

    def _scale(self) -> LinearScale:
        top = self._sentence_box(len(self._series) - 1).bottom() + theme.px(5)
        if self.brief and len(self._series) == 1:
            top = theme.px(8)
        return LinearScale(*self.y_range(), top=top, bottom=self.plot().bottom() - 3)


def _colour(index: int, kept: bool) -> QColor:
    """The second series is paler."""
    return theme.colour("gradient" if kept else "dropped", 115 if index else 255)
