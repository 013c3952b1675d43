"""The unrolled network, as far as the walk has come."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPen

from rnnviz.analysis.track import Track
from rnnviz.analysis.walk.stages import (
    AT_THE_HEAD,
    ATTENDING,
    ATTENDING_BACK,
    CLOSING,
    UPDATING,
    Stage,
)
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.painting import (
    draw_arrow,
    draw_box,
    draw_rich,
    ink,
)
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common import network_parts as parts
from rnnviz.gui.views.network.unrolled import UnrolledCanvas
from rnnviz.gui.views.walk.chain_rule import factor_colour
from rnnviz.gui.views.walk.factors import Shapes, factor_shapes
from rnnviz.gui.views.walk.position import Position, draw_band
from rnnviz.model.cells.diagram import sub

_ROOM_FOR_C = 34  # with smaller states, c's path would run through the letter W
_VEIL = 232  # its opacity, out of 255


def _thin(rows: parts.RowLayout) -> float:
    """The width of the walk's thinner arrows, which grows with the diagram."""
    return max(2.0, rows.state_size / 20)


class WalkNetwork(UnrolledCanvas):
    stage_chosen = Signal(str, int)
    factor_pointed = Signal(object)  # the name of one of the chain rule's factors, or None
    numbered = False  # the tally numbers the steps

    def __init__(self, inspection: Inspection, position: Position) -> None:
        super().__init__(inspection, position)
        self.position = position
        self.matrix = "W"  # the one that the chain rule is written for
        self.lit_factor: str | None = None

    def ready(self) -> bool:
        """Whether the walk has caught up with the frame's text and network."""
        route = self.position.route
        return (
            super().ready()
            and route is not None
            and route.suits(self.frame.model, self.frame.passage)
        )

    @property
    def has_chain_rule(self) -> bool:
        stage = self.position.stage
        return not stage.forward and stage.kind not in UPDATING

    def light(self, factor: str | None) -> None:
        if factor != self.lit_factor:
            self.lit_factor = factor
            self.update()

    def factors(self) -> dict[str, Shapes]:
        t = self.position.t
        return factor_shapes(self, t, self.matrix, self.loss_box(t, self.rows()))

    def loss_box(self, t: int, rows: parts.RowLayout) -> QRectF:
        """Round the true token and the guess."""
        top = max(1, rows.guess_top - 0.6 * rows.guess_height)
        return self.cell(t, top, rows.guess_bottom - top, 1.5)

    def pointed(self, point: QPointF | None) -> None:
        factor = None
        if point is not None and self.has_chain_rule:
            shapes = self.factors()
            factor = next((name for name in shapes if shapes[name].contains(point)), None)
        self.factor_pointed.emit(factor)
        super().pointed(point)

    def layer_key(self) -> tuple[object, ...]:
        return *super().layer_key(), self.position.stage

    def plot(self) -> QRectF:
        plot = super().plot()
        plot.setHeight(self.height())  # the tally numbers the steps, in a figure too
        return plot

    def draw_columns(self, painter: QPainter) -> None:
        draw_band(self, painter, self.position)

    def draw_backward(self, painter: QPainter, rows: parts.RowLayout) -> None:
        stage = self.position.stage
        if stage.forward:
            self._veil(painter, rows)
        else:
            self._draw_way_back(painter, rows)
        if stage.kind in (*ATTENDING, "output", *ATTENDING_BACK):
            self.draw_attention(painter, rows, stage.step)
        if "c" in self.frame.model.cell.state and rows.state_size >= theme.px(_ROOM_FOR_C):
            self._draw_cell_line(painter, rows)
        self._light(painter, rows)
        if self.lit_factor and self.has_chain_rule:
            colour = factor_colour(self.lit_factor, self.matrix)
            self.factors()[self.lit_factor].light(painter, colour, 2 * _thin(rows))

    def pressed(self, point: QPointF) -> None:
        step = self.axis.step_at(point.x())
        if step is None or not self.position.stage.forward:
            super().pressed(point)
            return
        if (index := self.chain_at(point)) not in (None, self.frame.model.chain):
            self.inspection.set_option("layer", index)
            self.inspection.set_option("walk_stage", Stage("state", step))
            return
        rows = self.rows()
        bottoms = {"loss": rows.line, "output": rows.stack_top, "state": rows.input_top}
        kind = next((kind for kind, y in bottoms.items() if point.y() < y), "input")
        self.stage_chosen.emit(kind, step)

    def draw_influence(self, painter: QPainter, rows: parts.RowLayout) -> None:
        """The walk has no use for it."""

    def _draw_cell_line(self, painter: QPainter, rows: parts.RowLayout) -> None:
        """c's own path, above the states. The gradient comes back along it too."""
        track = self.track
        y = rows.state_top - theme.px(7)
        aside = theme.px(14) if track.shape.bidirectional else 0  # clear of the arrows that go up
        inset = theme.px(11) * track.direction
        for k in self.visible_steps(track.columns):
            here = self.state_box(k, rows).left() - aside
            before = here - track.direction * self.axis.column
            start = QPointF(before + inset, y)
            end = QPointF(here - inset, y)
            colour = theme.colour("forward", 255 if self.position.has_reached("input", k) else 60)
            if self.position.has_reached("back", k):
                draw_arrow(painter, end, start, theme.colour("gradient"), 3.5)
            else:
                draw_arrow(painter, start, end, colour, 1.4)
            ink(painter, "forward", 11)
            draw_rich(painter, QRectF(here - 10, y - 8, 20, 16), sub("c", k))

    def _veil(self, painter: QPainter, rows: parts.RowLayout) -> None:
        """Over the values that have not been computed yet."""
        frame = self.frame
        wiring = self.wiring(rows)
        tracks = parts.tracks_of(frame)
        for track in tracks:
            for t in self.visible_steps(track.columns):
                if not self._has_state(track, t):
                    painter.fillRect(wiring.box(track.index, t), theme.colour("card", _VEIL))
        for t in self.axis.visible:
            if frame.passage.scored[t]:
                known = self.position.has_reached("output", t)
            else:  # a classifier's verdict so far
                known = all(self._has_state(track, t) for track in tracks)
            if frame.guessed[t] and not known:
                ground = "forward_soft" if t == self.position.step else "card"
                cover = self.cell(t, rows.guess_top - 1, rows.guess_height + 2)
                painter.fillRect(cover, theme.colour(ground))
                empty = self.cell(t, rows.guess_top, rows.guess_height, 1.5)
                draw_box(painter, empty, "card", "grid")

    def _has_state(self, track: Track, t: int) -> bool:
        """Whether the forward pass has worked out that chain's state at that step."""
        assert self.position.route is not None
        kind, now = self.position.stage
        followed = self.position.route.track
        if track.index == followed.index:
            last = "cell" if "cell" in self.position.route.kinds else "state"
            return self.position.has_reached(last, t)
        if kind == "handover":
            return not track.is_decoder
        if kind in AT_THE_HEAD:
            return t <= now or not track.answers_as_it_goes
        if track.answers_as_it_goes and followed.answers_as_it_goes and t != now:
            return t < now
        return track.index < followed.index

    def _draw_way_back(self, painter: QPainter, rows: parts.RowLayout) -> None:
        """The way that the gradient has come, in the inspected chain."""
        position = self.position
        t = position.t
        if not position.has_reached("top", t):
            return
        track = self.track
        wiring = self.wiring(rows)
        orange = theme.colour("gradient")
        first = track.steps_back(t)[0]
        width = _thin(rows)
        if position.stage.kind == "top":
            width *= 2
        # From the output into the state is V's factor. Every other way is the third factor's.
        entering = theme.colour("V") if track.read_by_head(t) is not None else orange
        if track.shape.decoder and not track.is_decoder:
            if track.is_reverse:
                painter.strokePath(wiring.reverse_to_decoder(track), QPen(orange, width))
            else:
                start, end = wiring.from_previous(track, first + 1, height=0.74)
                draw_arrow(painter, end, start, orange, width)
        elif first == t or track.above:
            state = self.state_box(first, rows)
            x = state.center().x() + rows.state_size * 0.3
            top = rows.guess_bottom
            if first != t:
                top = wiring.box(track.above[0], first).bottom()
            draw_arrow(painter, QPointF(x, top + 1), QPointF(x, state.top() - 1), entering, width)
        else:  # a classifier reads the reverse chain at the far end
            painter.strokePath(wiring.arc_to_output(first, t), QPen(entering, width))
        visible = self.axis.visible
        for k in range(visible.start - 1, visible.stop + 1):
            if position.has_reached("back", k):
                start, end = wiring.from_previous(track, k, height=0.74)
                colour = orange if t - k < self.frame.reach else theme.colour("dropped")
                width = _thin(rows)
                if position.stage == ("back", k):
                    width *= 2
                draw_arrow(painter, end, start, colour, width)

    def _light(self, painter: QPainter, rows: parts.RowLayout) -> None:
        """The weights that this stage is about, and the value that it makes."""
        kind = self.position.stage.kind
        if kind in CLOSING:
            return
        k = self.position.step
        track = self.track
        shape = track.shape
        wiring = self.wiring(rows)
        arrows = {}  # by colour
        if kind in ("input", "state", "term_U"):
            arrows["U"] = wiring.from_below(track, k)
        if kind == "handover":
            arrows["forward"] = wiring.from_previous(track.at(k), k)
        if kind in ("state", "term_W") and shape.cell.has_W:
            arrows["W"] = wiring.from_previous(track, k)
        if kind in ("output", "dV"):
            arrows["V"] = wiring.to_output(k)
        for colour, arrow in arrows.items():
            Shapes([arrow]).light(painter, colour, 2 * _thin(rows))
        tint = factor_colour("loss", self.matrix) if kind == "error" else self.position.tint
        painter.setPen(QPen(theme.colour(tint), _thin(rows)))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for box in self._lit_boxes(rows):
            radius = min(box.width(), box.height()) / 6
            painter.drawRoundedRect(box.adjusted(-1, -1, 1, 1), radius, radius)

    def _lit_boxes(self, rows: parts.RowLayout) -> list[QRectF]:
        kind = self.position.stage.kind
        k = self.position.step
        track = self.track
        shape = track.shape
        wiring = self.wiring(rows)
        starts_decoder = kind in ("term_W", "back") and track.previous(k) == "start"
        if kind == "handover" or starts_decoder:
            encoder = shape.encoder_layer(track.chain.layer)
            return [wiring.box(i, track.with_chain(i).steps[-1]) for i in encoder]
        if kind in ("term_W", "back"):
            return [wiring.box(track.index, k - track.direction)]
        if kind in ("input", "term_U"):
            below = [wiring.box(index, k) for index in track.chain.below]
            return below or [self.cell(k, rows.input_top, rows.input_height, 1.5)]
        if kind == "output":
            return [self.cell(k, rows.guess_top, rows.guess_height, 1.5)]
        if kind in ("loss", "error"):
            return [self.loss_box(k, rows)]
        if kind == "dV":
            read = {i: track.with_chain(i).read_by_head(k) for i in shape.head_chains}
            return [wiring.box(i, step) for i, step in read.items() if step is not None]
        if kind in (*ATTENDING, *ATTENDING_BACK):
            first = wiring.box(shape.encoder_top[0], 0)
            last = wiring.box(shape.encoder_top[-1], track.passage.source - 1)
            return [first.united(last), wiring.box(shape.head_chains[0], k)]
        return [wiring.box(track.index, k)]
