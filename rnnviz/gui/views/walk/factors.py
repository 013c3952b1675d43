"""The parts of the walk's network that each factor of the chain rule stands for."""

from dataclasses import dataclass, field

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPainterPath, QPen

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.painting import draw_arrow, draw_box
from rnnviz.gui.views.network.unrolled import UnrolledCanvas
from rnnviz.gui.views.network.wiring import Arrow

_NEAR = 7  # how close to an arrow the pointer must come


@dataclass
class Shapes:
    arrows: list[Arrow] = field(default_factory=list)
    boxes: list[QRectF] = field(default_factory=list)
    curves: list[QPainterPath] = field(default_factory=list)

    def areas(self) -> list[QRectF]:
        near = theme.px(_NEAR)
        lines = [QRectF(*arrow).normalized() for arrow in self.arrows]
        return self.boxes + [line.adjusted(-near, -near, near, near) for line in lines]

    def contains(self, point: QPointF) -> bool:
        return any(area.contains(point) for area in self.areas())

    def light(self, painter: QPainter, colour: str, width: float) -> None:
        for area in self.areas():
            painter.setOpacity(0.18)
            draw_box(painter, area, colour, radius=theme.px(_NEAR))
            painter.setOpacity(1)
        for box in self.boxes:
            draw_box(painter, box, None, colour, theme.px(_NEAR))
        for arrow in self.arrows:
            draw_arrow(painter, *arrow, theme.colour(colour), width)
        for curve in self.curves:
            painter.strokePath(curve, QPen(theme.colour(colour), width))


def factor_shapes(network: UnrolledCanvas, t: int, matrix: str, loss: QRectF) -> dict[str, Shapes]:
    """For ∂E_t/∂matrix, by the names that `chain_rule` gives the factors."""
    wiring = network.wiring(network.rows())
    track = network.track
    steps = track.steps_back(t)
    on_show = network.visible_steps(steps)
    head = Shapes([wiring.to_output(t)])
    if track.read_by_head(t) not in (None, t):  # a classifier reads the reverse chain's far end
        head = Shapes(curves=[wiring.arc_to_output(steps[0], t)])
    if matrix == "W":
        weight = [wiring.from_previous(track, k) for k in on_show]
    else:
        weight = [wiring.from_below(track, k) for k in on_show]
    return {
        "loss": Shapes(boxes=[loss]),
        "head": head,
        "time": _between(network, t),
        "weight": Shapes(weight),
    }


def _between(network: UnrolledCanvas, t: int) -> Shapes:
    """Every path from what V reads back to the inspected chain's states."""
    wiring = network.wiring(network.rows())
    own = network.track
    shapes = Shapes()
    for index in own.feeds():
        track = own.with_chain(index)
        steps = track.steps_back(t)
        for k in network.visible_steps(steps):
            from_encoder = track.previous(k) == "start" and not own.is_decoder
            if k != steps[-1] or from_encoder:
                start, end = wiring.from_previous(track, k, height=0.74)
                shapes.arrows.append((end, start))
            if set(track.chain.below) & set(own.feeds()):
                start, end = wiring.from_below(track, k)
                shapes.arrows.append((end, start))
    if own.shape.decoder and own.is_reverse:
        shapes.curves.append(wiring.reverse_to_decoder(own))
    if own.shape.attention and not own.is_decoder:
        shapes.curves += [wiring.arc_to_output(k, t) for k in own.columns]
    return shapes
