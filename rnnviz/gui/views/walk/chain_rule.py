"""The chain rule, which stands under the network for the whole of the backward pass."""

from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QPainter

from rnnviz.analysis.latex import from_markup
from rnnviz.analysis.walk.chain_rule import ChainRule
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import plain_tip
from rnnviz.gui.kit.painting import draw_box
from rnnviz.gui.kit.typesetting import Formula, Typesetter, part
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.gui.views.walk.typeset import coloured
from rnnviz.i18n import tr

_LARGEST = 30


def factor_colour(factor: str, matrix: str) -> str:
    """Its colour in the formula and in the network."""
    return {"loss": "forward", "head": "V", "time": "gradient", "weight": matrix}[factor]


class ChainRuleCanvas(Canvas):
    factor_pointed = Signal(object)  # its name, or None

    def __init__(self) -> None:
        super().__init__(56)
        self.setAccessibleName(tr("The chain rule"))
        self.typesetter = Typesetter(self)
        self.latex = ""
        self.matrix = "W"
        self.current: tuple[str, ...] = ()  # the factors that this stage works on
        self.lit: str | None = None
        self._formula: Formula | None = None

    def show_rule(self, rule: ChainRule, matrix: str, current: tuple[str, ...]) -> None:
        self.matrix = matrix
        self.current = current
        factors = [
            part(from_markup(markup), factor_colour(name, matrix), name)
            for name, markup in rule.factors.items()
        ]
        product = r"\,\cdot\,".join(factors)
        self.latex = rf"{coloured(rule.gradient)} = \sum_k\; {product}"

    def light(self, factor: str | None) -> None:
        if factor != self.lit:
            self.lit = factor
            self.update()

    def factor_boxes(self) -> dict[str, QRectF]:
        return dict(self._formula.boxes(self._place(self._formula))) if self._formula else {}

    def draw(self, painter: QPainter) -> None:
        if self.latex:  # the last one stands until the next is ready
            self._formula = self.typesetter.get(self.latex) or self._formula
        if self._formula is None:
            return
        self._formula.draw(painter, self._place(self._formula), lit=[self.lit or ""])
        boxes = self.factor_boxes()
        below = min(max(box.bottom() for box in boxes.values()) + 2, self.height() - theme.px(3))
        for name in self.current:
            bar = QRectF(boxes[name].left(), below, boxes[name].width(), theme.px(3))
            draw_box(painter, bar, factor_colour(name, self.matrix), radius=1.5)

    def pointed(self, point: QPointF | None) -> None:
        self.factor_pointed.emit(None if point is None else self._factor_at(point))

    def describe(self, point: QPointF) -> str:
        if (factor := self._factor_at(point)) is None:
            return ""
        meanings = {
            "loss": tr("How the loss changes with the prediction."),
            "head": tr("How the prediction changes with what V reads."),
            "time": tr(
                "How what V reads changes with step k, along every path between them. This is "
                "the factor that vanishes or explodes."
            ),
            "weight": tr(
                "What {matrix} did at step k alone, with the previous state held fixed.",
                matrix=self.matrix,
            ),
        }
        return plain_tip(meanings[factor])

    def _factor_at(self, point: QPointF) -> str | None:
        boxes = self.factor_boxes()
        return next((name for name in boxes if boxes[name].contains(point)), None)

    def _place(self, formula: Formula) -> QRectF:
        return formula.fitted(QRectF(self.rect()).adjusted(4, 3, -4, -4), theme.px(_LARGEST))
