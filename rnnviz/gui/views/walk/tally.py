"""The numbers under the walk's network: each step's loss or term, and their running sum."""

from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QPainter

from rnnviz.analysis.walk.numbers import EntrySum
from rnnviz.analysis.walk.stages import AT_EACH_K, FORWARD
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, html, number, tip
from rnnviz.gui.kit.painting import CENTRE, ink, text_width
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.time_axis import StepCanvas
from rnnviz.gui.views.walk.position import Position, draw_band
from rnnviz.i18n import tr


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
        loss = self.frame.trace.loss
        if self.position.stage.forward:
            known = self.position.has_reached("loss", k)
            return (float(loss[k]), float(loss[: k + 1].sum())) if known else None
        found = self.found
        if found is None or k not in found.steps or not self.position.has_reached("term", k):
            return None
        return found.terms[k], found.running[k]

    def draw_layer(self, painter: QPainter) -> None:
        position = self.position
        line = theme.px(14)
        forward = position.stage.forward
        rightward = forward or bool(position.route and position.route.track.is_reverse)
        draw_band(self, painter, position)
        names = (
            tr("step {name}", name="t" if forward else "k"),
            tr("loss E<sub>t</sub>") if forward else tr("term"),
            tr("sum →") if rightward else tr("← sum"),
        )
        for n, name in enumerate(names):
            self.draw_gutter_label(painter, (n + 0.5) * line, name)
        self.clip_to_columns(painter)
        for k in self.axis.visible:
            ink(painter, "muted", 10)
            dropped = not forward and position.t - k > self.frame.reach
            box = self.cell(k, 0, line, 1)
            name = tr("{k}, dropped", k=k) if dropped else str(k)
            painter.drawText(box, CENTRE, name if text_width(name, 10) < box.width() else f"{k} ✕")
            if (numbers := self.numbers_at(k)) is None:
                continue
            for n, value in enumerate(numbers, 1):
                box = self.cell(k, n * line, line, 1)
                text = number(value, 4)
                if text_width(text, 11, True) > box.width():
                    text = number(value, 2)
                newest = n == 2 and k == position.step
                colour = "muted" if dropped else "ink"
                ink(painter, position.tint if newest else colour, 11, newest)
                if text_width(text, 11, newest) > box.width():
                    painter.setFont(theme.font(10))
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
            if kind in FORWARD:
                kind = "loss"
            elif kind not in AT_EACH_K:
                kind = "term"
            self.stage_chosen.emit(kind, k)
