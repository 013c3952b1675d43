"""W's eigenvalues and the unit circle, beside its spectral radius and largest singular value."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from rnnviz.analysis.spectrum import Spectrum
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, number, plain_tip, tip
from rnnviz.gui.kit.painting import LEFT, RIGHT, draw_fitted, draw_rich, ink
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.i18n import tr

_TABLE = 108  # its width


def _name(block: Spectrum) -> str:
    return f"W<sub>{block.block}</sub>" if block.block else "W"


class EigenvalueCircle(Canvas):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__(84)
        self.inspection = inspection
        self.spectra = tuple[Spectrum, ...]()
        self._plain = False
        self._reach = 1.0  # the magnitude at the edge
        self.setAccessibleName(tr("Eigenvalues of W"))

    def show_spectra(
        self, spectra: tuple[Spectrum, ...], what_if: bool, plain: bool
    ) -> tuple[str, str]:
        """Returns a title and a key for the caption. A `plain` cell's slope is at most 1."""
        self.spectra = spectra
        self._plain = plain
        ceiling = self.inspection.ceilings["radius, what if" if what_if else "radius"]
        ceiling.include(np.array([block.radius for block in spectra]), least=1.25)
        self._reach = ceiling.top
        names = tr("ρ: spectral radius; σ₁: largest singular value")
        return tr("Eigenvalues of W, and the unit circle"), names if spectra else ""

    def layer_key(self) -> tuple[object, ...]:
        return self._reach, *(block.eigenvalues.tobytes() for block in self.spectra)

    def draw_layer(self, painter: QPainter) -> None:
        box = self._square()
        line = theme.px(15)
        centre = box.center()
        unit = box.width() / 2 / self._reach
        painter.setPen(theme.colour("line"))
        painter.drawLine(QPointF(box.left(), centre.y()), QPointF(box.right(), centre.y()))
        painter.drawLine(QPointF(centre.x(), box.top()), QPointF(centre.x(), box.bottom()))
        ink(painter, "muted", 10)
        painter.drawText(QRectF(centre.x() + 3, box.top() - 4, 0, line), LEFT, "Im")
        painter.drawText(QRectF(box.right() + 2, centre.y() - line / 2, 0, line), LEFT, "Re")
        painter.drawText(QRectF(centre.x() + unit + 2, centre.y(), 0, line), LEFT, "1")

        name = theme.px(24)
        cell = theme.px((_TABLE - 24) / 2)
        top = centre.y() - line * (len(self.spectra) + 1) / 2
        row = QRectF(box.right() + theme.px(22), top, name, line)
        cells = [QRectF(row.right() + i * cell, top, cell - 2, line) for i in range(2)]
        for place, heading in zip(cells, ("ρ", "σ₁") if self.spectra else (), strict=False):
            draw_fitted(painter, place, heading, 11, RIGHT)
        series = theme.colours.series
        for index, block in enumerate(self.spectra):
            colour = QColor(series[index % len(series)])
            down = (index + 1) * line
            size = theme.px(4 if len(block.eigenvalues) * len(self.spectra) <= 128 else 2.5)
            painter.setPen(QPen(colour, size, c=Qt.PenCapStyle.RoundCap))
            values = block.eigenvalues[np.isfinite(block.eigenvalues)] * unit
            painter.drawPoints([centre + QPointF(v.real, -v.imag) for v in values.tolist()])
            painter.setFont(theme.font(11, bold=True))
            draw_rich(painter, row.translated(0, down), _name(block), LEFT)
            ink(painter)
            for place, value in zip(cells, (block.radius, block.largest_singular), strict=True):
                draw_fitted(painter, place.translated(0, down), number(value), 11, RIGHT)
        painter.setPen(theme.colour("ink"))
        painter.drawEllipse(centre, unit, unit)

    def describe(self, point: QPointF) -> str:
        box = self._square()
        if not self.spectra or math.isnan(sum(block.radius for block in self.spectra)):
            return ""
        if point.x() > box.right():
            return self._describe_sizes()
        offset = (point - box.center()) * (2 * self._reach / box.width())
        at = complex(offset.x(), -offset.y())
        block = min(self.spectra, key=lambda block: np.abs(block.eigenvalues - at).min())
        value = complex(block.eigenvalues[np.abs(block.eigenvalues - at).argmin()])
        sign = "−" if value.imag < 0 else "+"
        return tip(
            f"{_name(block)}: λ = {exact(value.real)} {sign} {exact(abs(value.imag))} i",
            f"|λ| = {exact(abs(value))}",
        )

    def _describe_sizes(self) -> str:
        if not self._plain:
            meaning = tr("The cell's gates and slopes, as much as W, decide what survives.")
        else:
            meaning = tr(
                "A largest singular value below 1 guarantees vanishing; one above 1 only allows "
                "exploding. The spectral radius is the guide to the long run."
            )
        sizes = (
            f"{_name(block)}: ρ = {exact(block.radius)}, σ₁ = {exact(block.largest_singular)}"
            for block in self.spectra
        )
        return tip(*sizes) + plain_tip(meaning)

    def _square(self) -> QRectF:
        side = max(20, min(self.height() - 10, self.width() - theme.px(_TABLE + 22) - 4))
        return QRectF(4, (self.height() - side) / 2, side, side)
