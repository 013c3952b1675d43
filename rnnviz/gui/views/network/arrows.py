"""The arrows that carry the selected loss's gradient. Their width follows its logarithm."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from rnnviz.analysis.trace import Trace
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.painting import draw_arrow
from rnnviz.gui.session.inspection import Inspection
from rnnviz.model.arrays import Floats

_DECADES = 4


def arrow_strengths(inspection: Inspection, traces: list[Trace]) -> Floats:
    """From 0 to 1 for each state, rounded to a few values so that their pictures can be cached."""
    scale = inspection.gradient_scale("s")
    shares = scale.share(np.array([trace.grad_state[inspection.selected] for trace in traces]))
    if scale.high - scale.low > _DECADES:  # or every arrow would look alike
        shares = 0.9 - (shares.max() - shares) * (scale.high - scale.low) / _DECADES
    return np.asarray(np.round(shares.clip(0, 1) * 24) / 24)


def arrow_style(strength: float, kept: bool, colour: str = "gradient") -> tuple[QColor, float]:
    shade = theme.colour(colour, 70 + int(185 * strength)) if kept else theme.colour("dropped")
    return shade, 0.4 + theme.px(5.5) * strength**2


def draw_gradient_arrow(
    painter: QPainter, box: QRectF, strength: float, kept: bool, way: str
) -> None:
    """Only a reverse chain's gradient goes to the right."""
    x, y = box.center().x(), box.center().y()
    ends = {
        "left": (QPointF(box.right(), y), QPointF(box.left(), y)),
        "right": (QPointF(box.left(), y), QPointF(box.right(), y)),
        "down": (QPointF(x, box.top()), QPointF(x, box.bottom())),
    }
    colour = "W" if way == "right" else "gradient"
    draw_arrow(painter, *ends[way], *arrow_style(strength, kept, colour))
