"""The unrolled network as far as the walk has come, and the running sum under it."""

from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QPainter

from rnnviz.analysis.walk.numbers import EntrySum
from rnnviz.analysis.walk.stages import AT_EACH_K, CLOSING, FORWARD, OPENING, Stage, has_cell_stage
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, html, number, tip
from rnnviz.gui.kit.painting import (
    CENTRE,
    draw_arrow,
    draw_box,
    draw_fitted,
    draw_outline,
    draw_rich,
    ink,
    text_width,
)
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common import network_parts as parts
from rnnviz.gui.views.common.time_axis import StepCanvas, TimeAxis
from rnnviz.gui.views.network.unrolled import UnrolledCanvas
from rnnviz.i18n import tr

NARROWEST = 68  # a column has to hold a number
_WIDEST = 200
_VEIL = 232


class Position(TimeAxis):
    """A time axis that knows the walk's stage, and keeps it in sight."""

    stage, t = Stage("input", 0), 0

    @property
    def column(self) -> float:
        if self.span:
            return super().column
        filling = min(self.room / self.count, theme.px(_WIDEST))
        return max(super().column, filling, theme.px(NARROWEST))

    @property
    def step(self) -> int:
        """Where the walk stands. It ends at the first step."""
        return 0 if self.stage.kind in CLOSING else self.stage.step

    @property
    def tint(self) -> str:
        return "blue" if self.stage.forward else "orange"

    @property
    def lit_steps(self) -> range:
        return range(self.t + 1) if self.stage.kind in CLOSING else range(self.step, self.step + 1)

    def move(self, stage: Stage, t: int) -> None:
        if (stage, t) != (self.stage, self.t):
            self.stage, self.t = stage, t
            self.reveal()

    def reveal(self) -> None:
        margin = min(3 * self.column, (self.room - self.column) / 2)
        left = self.step * self.column
        self.scroll_to(
            max(min(self.offset, left - margin), left + self.column + margin - self.room)
        )


def _draw_band(canvas: StepCanvas, painter: QPainter, position: Position) -> None:
    band = canvas.cell(position.lit_steps.start, 0, canvas.height())
    band.setWidth(len(position.lit_steps) * position.column)
    painter.save()
    canvas.clip_to_columns(painter)
    painter.fillRect(band, theme.colour(f"{position.tint}_soft"))
    painter.restore()


class WalkNetwork(UnrolledCanvas):
    stage_chosen = Signal(str, int)

    def __init__(self, inspection: Inspection, position: Position) -> None:
        super().__init__(inspection, position)
        self.position = position

    def redraw(self) -> None:
        least = parts.least_height(self.frame.model) + theme.px(16)
        self.setMinimumHeight(least)
        self.setMaximumHeight(least + theme.px(78))
        super().redraw()

    def layer_key(self) -> tuple[object, ...]:
        return *super().layer_key(), self.position.stage

    def plot(self) -> QRectF:
        plot = super().plot()
        plot.setHeight(self.height())  # the tally numbers the steps, in a figure too
        return plot

    def draw_columns(self, painter: QPainter) -> None:
        _draw_band(self, painter, self.position)

    def draw_backward(self, painter: QPainter, rows: parts.Rows) -> None:
        if self.position.stage.forward:
            self._veil(painter, rows)
        else:
            self._draw_chain(painter, rows)
        if "c" in self.frame.model.cell.state:
            self._draw_cell_line(painter, rows)
        self._light(painter, rows)

    def _draw_cell_line(self, painter: QPainter, rows: parts.Rows) -> None:
        """c's own road, above the states. The gradient comes back along it too."""
        (kind, _), reached, t = self.position.stage, self.position.step, self.position.t
        y, forward = rows.state_top - theme.px(7), self.position.stage.forward
        for k in self.axis.visible:
            here, before = (self.state_box(step, rows).left() for step in (k, k - 1))
            ends = QPointF(before + theme.px(11), y), QPointF(here - theme.px(11), y)
            came_back = not forward and kind not in OPENING and reached - (kind == "back") < k <= t
            colour = theme.colour("purple", 60 if forward and k > reached else 255)
            draw_arrow(
                painter, *(ends[::-1] if came_back else ends), colour, 3.5 if came_back else 1.4
            )
            ink(painter, "purple", 11)
            draw_rich(painter, QRectF(here - 10, y - 8, 20, 16), f"c<sub>{k}</sub>")

    def pressed(self, point: QPointF) -> None:
        step, rows = self.axis.step_at(point.x()), self.rows()
        if step is None or not self.position.stage.forward:
            super().pressed(point)
            return
        bottoms = {"loss": rows.line, "output": rows.stack_top, "state": rows.input_top}
        self.stage_chosen.emit(
            next((k for k, y in bottoms.items() if point.y() < y), "input"), step
        )

    def draw_influence(self, painter: QPainter, rows: parts.Rows) -> None:
        """The walk has no use for it."""

    def _veil(self, painter: QPainter, rows: parts.Rows) -> None:
        """Over the values that have not been computed yet."""
        kind, now = self.position.stage
        gated = has_cell_stage(self.frame.model.cell)
        has_state = FORWARD.index(kind) >= FORWARD.index("cell" if gated else "state")
        for t in range(max(now, self.axis.visible.start), self.axis.visible.stop):
            veil = theme.colour("card", _VEIL)
            for _, own in self.layers(rows):
                higher = own.state_top < rows.state_top and kind not in ("output", "loss")
                if t > now or higher or (own == rows and not has_state):
                    painter.fillRect(self.state_box(t, own), veil)
            if self.frame.passage.scored[t] and (t > now or kind not in ("output", "loss")):
                painter.fillRect(
                    self.cell(t, rows.guess_top - 1, rows.guess_height + 2),
                    theme.colour("card" if t > now else "blue_soft"),
                )
                draw_box(
                    painter, self.cell(t, rows.guess_top, rows.guess_height, 1.5), "card", "grid"
                )

    def _draw_chain(self, painter: QPainter, rows: parts.Rows) -> None:
        """The way that the gradient has come."""
        (kind, _), t, reached = self.position.stage, self.position.t, self.position.step
        if kind in ("error", "dV"):
            return
        state = self.state_box(t, rows)
        x = state.center().x() + min(11, rows.state_size * 0.4)
        ends = QPointF(x, rows.guess_bottom + 1), QPointF(x, rows.state_top - 1)
        draw_arrow(painter, *ends, theme.colour("orange"), 4 if kind == "top" else 2)
        y, reached = rows.state_top + rows.state_size * 0.74, reached - (kind == "back")
        for k in range(max(reached, self.axis.visible.start - 1), min(t, self.axis.visible.stop)):
            start = QPointF(self.state_box(k + 1, rows).left() - 1, y)
            end = QPointF(self.state_box(k, rows).right() + 1, y)
            colour = theme.colour("orange" if t - k <= self.frame.reach else "dropped")
            draw_arrow(painter, start, end, colour, 4 if (kind, k) == ("back", reached) else 2)

    def _light(self, painter: QPainter, rows: parts.Rows) -> None:
        """The weights that this stage is about, and the value that it makes."""
        (kind, k), tint = self.position.stage, self.position.tint
        state, x = self.state_box(k, rows), self.state_box(k, rows).center().x()
        y = state.top() + state.height() * 0.28
        arrows = {
            "U": (QPointF(x, rows.below), QPointF(x, state.bottom() + 1)),
            "W": (
                QPointF(self.state_box(k - 1, rows).right() + 1, y),
                QPointF(state.left() - 1, y),
            ),
            "V": (QPointF(x, rows.stack_top - 1), QPointF(x, rows.guess_bottom + 1)),
        }
        used = {"input": "U", "state": "UW", "output": "V", "dV": "V", "term_W": "W", "term_U": "U"}
        for name in used.get(kind, ""):
            draw_arrow(painter, *arrows[name], theme.colour(tint), 3)
        source = self.cell(k, rows.input_top, rows.input_height, 1.5)
        if layer := self.frame.model.chain:
            source = self.state_box(k, rows.at_layer(layer - 1))
        both = self.cell(k, 1, rows.guess_bottom - 1, 1.5)
        boxes = {
            "input": source,
            "output": self.cell(k, rows.guess_top, rows.guess_height, 1.5),
            "loss": both,
            "error": both,
            "term_U": source,
            "term_W": self.state_box(k - 1, rows),
            "back": self.state_box(k - 1, rows),
        }
        if kind not in CLOSING:
            draw_outline(painter, boxes.get(kind, state), tint)


class Tally(StepCanvas):
    """Under each step its loss, or its term of the chosen entry, and the sum so far."""

    stage_chosen = Signal(str, int)

    def __init__(self, inspection: Inspection, position: Position) -> None:
        super().__init__(inspection, position, 0)
        self.position = position
        self.found: EntrySum | None = None
        self.setFixedHeight(3 * theme.px(14) + 2)
        self.setAccessibleName(tr("The running sum"))

    def layer_key(self) -> tuple[object, ...]:
        return self.axis.key, self.position.stage, self.position.t, self.frame, self.found

    def numbers_at(self, k: int) -> tuple[float, float] | None:
        """The term and the running sum, once the walk has come to them."""
        stage, trace = self.position.stage, self.frame.trace
        if stage.forward:
            known = trace.scored[k] and k < stage.step + (stage.kind == "loss")
            return (float(trace.loss[k]), float(trace.loss[: k + 1].sum())) if known else None
        if (
            self.found is None
            or stage.kind in OPENING
            or not self.position.step <= k < len(self.found.terms)
        ):
            return None
        return self.found.terms[k], self.found.running[k]

    def draw_layer(self, painter: QPainter) -> None:
        position, line = self.position, theme.px(14)
        forward = position.stage.forward
        _draw_band(self, painter, position)
        names = (
            tr("step {name}", name="t" if forward else "k"),
            tr("loss E<sub>t</sub>") if forward else tr("term"),
            tr("sum →") if forward else tr("← sum"),
        )
        for n, name in enumerate(names):
            self.draw_gutter_label(painter, (n + 0.5) * line, name)
        self.clip_to_columns(painter)
        for k in self.axis.visible:
            ink(painter, "muted", 10)
            dropped = not forward and position.t - k > self.frame.reach
            box, name = self.cell(k, 0, line, 1), tr("{k}, dropped", k=k) if dropped else str(k)
            draw_fitted(painter, box, name if text_width(name, 9) < box.width() else f"{k} ✕", 10)
            if (numbers := self.numbers_at(k)) is None:
                continue
            for n, value in enumerate(numbers, 1):
                box, text = self.cell(k, n * line, line, 1), number(value, 4)
                if text_width(text, 11, True) > box.width():
                    text = number(value, 2)
                newest = n == 2 and k == position.step
                ink(painter, position.tint if newest else "muted" if dropped else "ink", 11, newest)
                if text_width(text, 11, newest) > box.width():
                    draw_fitted(painter, box, text, 10)
                else:
                    painter.drawText(box, CENTRE, text)

    def describe(self, point: QPointF) -> str:
        k = self.axis.step_at(point.x())
        if k is None or (numbers := self.numbers_at(k)) is None:
            return ""
        forward = self.position.stage.forward
        name = html("E<sub>{k}</sub>", k=k) if forward else tr("term at k = {k}", k=k)
        dropped = not forward and self.position.t - k > self.frame.reach
        return tip(
            f"{name}: {exact(numbers[0])}",
            tr("sum so far: {value}", value=exact(numbers[1])),
            tr("Truncation or the window T drops this term in training.") if dropped else "",
        )

    def pressed(self, point: QPointF) -> None:
        if (k := self.axis.step_at(point.x())) is not None:
            kind = self.position.stage.kind
            self.stage_chosen.emit(
                "loss" if kind in FORWARD else kind if kind in AT_EACH_K else "term", k
            )
