"""Typeset equations, each followed by its numbers."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.painting import LEFT, draw_rich, ink, with_legible_subscripts
from rnnviz.gui.kit.typesetting import Formula, Typesetter
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.gui.views.walk.typeset import coloured, rich_width
from rnnviz.i18n import tr

_FORMULA = 17
_TEXT = 13
_MOST_ENLARGED = 1.4
_MOST_SHRUNK = 10 / _TEXT
_SMALL_PAGE_SHRUNK = 0.94  # which takes subscripts from 7.5 points to 7


class WorkedLine(NamedTuple):
    """Both are rich text. The numbers change with every frame, so they are not typeset."""

    symbols: str = ""
    numbers: str = ""  # or words


class _Row(NamedTuple):
    formula: Formula | None
    numbers: str
    indent: float  # of the numbers
    width: float
    above: float  # how far it reaches from its baseline
    below: float


class WorkedLines(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.typesetter = Typesetter(self)
        self.typesetter.arrived.connect(self._make_room)
        self.lines: list[WorkedLine] = []
        self.tip = ""
        self._formulas: dict[str, str] = {}  # LaTeX, by the symbols' rich text

    def show_lines(self, lines: list[WorkedLine], tip: str) -> None:
        self.lines = lines
        self.tip = tip
        if list(self._formulas) != [line.symbols for line in lines if line.symbols]:
            self._formulas = {symbols: coloured(symbols) for symbols, _ in lines if symbols}
            self._make_room()

    def text(self) -> str:
        """All the lines, as rich text."""
        return "<br>".join(" ".join(line) for line in self.lines)

    def describe(self, point: QPointF) -> str:
        return self.tip

    def draw(self, painter: QPainter) -> None:
        if not (rows := self._rows(self.lines)):
            return
        if self.small:
            rows = self._rows_that_fit()
        # In coarse steps, so that a changing digit does not move everything.
        step = 1 if self.small else theme.px(60)
        width = (max(row.width for row in rows) // step + 1) * step
        height = sum(row.above + row.below for row in rows)
        scale = min(_MOST_ENLARGED, self.width() / width, self.height() / height)
        painter.translate((self.width() - width * scale) / 2, 0)
        painter.scale(scale, scale)
        y = 0.0
        for row in rows:
            y += row.above
            if row.formula:
                row.formula.draw(
                    painter, row.formula.on_baseline(QPointF(0, y), theme.px(_FORMULA))
                )
            ink(painter, "ink", _TEXT)
            line = QRectF(row.indent, y - theme.px(_TEXT), 0, theme.px(_TEXT) * 1.4)
            draw_rich(painter, line, row.numbers, LEFT)
            y += row.below

    def _make_room(self) -> None:
        height = sum(row.above + row.below for row in self._rows(self.lines))
        self.setMinimumHeight(0 if self.small else round(height * _MOST_SHRUNK))

    def _rows_that_fit(self) -> list[_Row]:
        """A small page leaves lines out and says so, as smaller subscripts could not be read."""
        width = self.width() / _SMALL_PAGE_SHRUNK
        height = self.height() / _SMALL_PAGE_SHRUNK
        lines = [line for line in self.lines if all(r.width <= width for r in self._rows([line]))]
        while True:
            rows = self._rows(lines)
            if len(lines) < len(self.lines):
                note = tr("{count} of {total} lines fit", count=len(lines), total=len(self.lines))
                rows += self._rows([WorkedLine(numbers=f"<i>{note}</i>")])
            if not lines or sum(row.above + row.below for row in rows) <= height:
                return rows
            lines.pop()

    def _rows(self, lines: list[WorkedLine]) -> list[_Row]:
        """Numbers that do not fit beside their equation go under it."""
        size = theme.px(_FORMULA)
        rows = []
        for symbols, numbers in lines:
            width = rich_width(with_legible_subscripts(numbers) if self.on_page else numbers, _TEXT)
            formula = self.typesetter.get(self._formulas[symbols]) if symbols else None
            if symbols and formula is None:  # it is still being typeset
                continue
            if formula is None:
                rows.append(_Row(None, numbers, 0, width, size * 1.1, size * 0.6))
                continue
            indent = formula.size(size).width() + size * 0.4
            above = max(size, formula.ascent(size)) + size * 0.1
            below = formula.size(size).height() - formula.ascent(size) + size * 0.35
            if numbers and indent + width > self.width():
                rows.append(_Row(formula, "", 0, indent, above, below))
                rows.append(_Row(None, numbers, size, size + width, size, size * 0.6))
            else:
                rows.append(_Row(formula, numbers, indent, indent + width, above, below))
        return rows
