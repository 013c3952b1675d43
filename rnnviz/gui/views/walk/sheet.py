"""A stage's equations, set as large and as whole as the room allows."""

import re
from collections.abc import Hashable, Iterator

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QResizeEvent

from rnnviz.analysis.walk.blocks import MOST_SHOWN, Block, Equation, ShownIndices
from rnnviz.analysis.walk.numbers import WeightIndex
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, html, tip
from rnnviz.gui.kit.painting import CENTRE, ink
from rnnviz.gui.kit.typesetting import formula
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.gui.views.walk.typeset import (
    Account,
    BlockLine,
    Brackets,
    Ledger,
    Piece,
    Sign,
    Symbols,
    coloured,
)
from rnnviz.i18n import tr

_SIZES = (18, 15, 13, 12, 11, 10)
_ROOMY = 13  # with smaller type, the symbols may stand beside the numbers instead of above them
_LIMITS = (MOST_SHOWN, 12, 8, 5, 4, 3, 2, 1)  # on the rows and columns of a block

Placed = list[tuple[Piece, QPointF]]


def plain(markup: str) -> str:
    return re.sub(r"</\w+>", "", markup.replace("<sub>", "_").replace("<sup>", "^"))


def prepare(symbols: str, equations: list[Equation]) -> None:
    """Typesets all that a sheet will need. Call it off the window's thread."""
    names = [part.name for parts in equations for part in parts if isinstance(part, Block)]
    for markup in (symbols, *names):
        formula(coloured(markup))


class Sheet(Canvas):
    entry_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__(96)
        self.setAccessibleName(tr("The equation, with its numbers"))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # takes the keys back from a text field
        self.symbols = ""  # the equation without its numbers, as rich text
        self.equations: list[Equation] = []
        self.accounts: list[Account] = []
        self.accent = "forward"
        self._placed: Placed | None = None
        self._with_symbols = True
        self._edition = 0

    def write(
        self, symbols: str, equations: list[Equation], accounts: list[Account], accent: str
    ) -> None:
        self.symbols = symbols
        self.setAccessibleDescription(plain(symbols))
        self.equations = equations
        self.accounts = accounts
        self.accent = accent
        self._placed = None
        self._edition += 1
        self.update()

    @property
    def placed(self) -> Placed:
        if self._placed is None:
            # On a small page, the symbols give way if even the fewest numbers would not fit.
            self._with_symbols = True
            if self.small and not self._arranged(_SIZES[-1], _LIMITS[-1])[1]:
                self._with_symbols = False
            fitting = (limit for limit in _LIMITS if self._arranged(_SIZES[-1], limit)[1])
            limit = next(fitting, _LIMITS[-1])
            for size in _SIZES:
                self._placed, fits = self._arranged(size, limit)
                if fits:
                    break
        return self._placed or []

    def layer_key(self) -> Hashable:
        return self._edition

    def draw_layer(self, painter: QPainter) -> None:
        for piece, at in self.placed:
            piece.draw(painter, at, self.accent)
        if not self.equations:
            ink(painter, "muted")
            painter.drawText(self.rect(), CENTRE, tr("Working out the numbers…"))

    def describe(self, point: QPointF) -> str:
        if (found := self._entry_at(point)) is None:
            return ""
        block, row, column = found
        labels = ", ".join(line.label for line in (row, column) if line.label)
        value = exact(block.values[row.place, column.place])
        return tip(
            block.name + html(" [{at}] = {v}" if labels else " = {v}", at=labels, v=value),
            tr("Click to follow this entry through the backward pass.") if block.matrix else "",
        )

    def pointed(self, point: QPointF | None) -> None:
        found = None if point is None else self._entry_at(point)
        if found and found[0].matrix:
            self.setCursor(Qt.CursorShape.PointingHandCursor)
        else:
            self.setCursor(Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        # Not on a drag: a choice can change which rows lie under the pointer.
        if (found := self._entry_at(event.position())) and (matrix := found[0].matrix):
            self.entry_chosen.emit(WeightIndex(matrix, found[1].index_, found[2].index_))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._placed = None

    def _entry_at(self, point: QPointF) -> tuple[Block, BlockLine, BlockLine] | None:
        for piece, at in self.placed:
            if isinstance(piece, Brackets) and (lines := piece.entry_at(at, point)):
                return piece.block, *lines
        return None

    def _groups(self, size: int, limit: int) -> Iterator[list[Piece]]:
        if self.symbols and self._with_symbols:
            yield [Symbols(self.symbols, size, self.width() - theme.px(4 if self.small else 50))]
        for equation in self.equations:
            pieces: list[Piece] = []
            named: set[ShownIndices | None] = {None}  # rows are named once in an equation
            for part in equation:
                if isinstance(part, str):
                    pieces.append(Sign(part, size))
                else:
                    pieces.append(Brackets(part, size, limit, part.rows not in named))
                    named.add(part.rows)
            yield pieces
        if self.accounts:
            yield [Ledger(self.accounts, min(size, 15))]

    def _arranged(self, size: int, limit: int) -> tuple[Placed, bool]:
        """Centred lines of whole equations, and whether they fit."""
        gap = theme.px(size) * 2.2
        leading = theme.px(size) * (1.0 if size >= _ROOMY else 0.4)
        lines: list[list[tuple[Piece, float]]] = []
        widths: list[float] = []
        for group in self._groups(size, limit):
            has_room = lines and widths[-1] + gap + sum(p.width for p in group) <= self.width() - 2
            after_symbols = lines and isinstance(lines[-1][-1][0], Symbols)
            if has_room and not (after_symbols and size >= _ROOMY):
                widths[-1] += gap
            else:
                lines.append([])
                widths.append(0)
            for piece in group:
                if self.small and lines[-1] and widths[-1] + piece.width > self.width() - 2:
                    lines.append([])
                    widths.append(0)
                lines[-1].append((piece, widths[-1]))
                widths[-1] += piece.width
        placed = []
        y = -leading
        for line, width in zip(lines, widths, strict=True):
            y += leading + max(piece.above for piece, _ in line)
            placed += [(piece, QPointF(x + (self.width() - width) / 2, y)) for piece, x in line]
            y += max(piece.below for piece, _ in line)
        down = QPointF(0, max(0, self.height() - y) / 2)
        air = 2 + 6 * max(0, size - 11)  # large type only where there is room to spare
        fits = y + air <= self.height() + 2 and max(widths, default=0) + air <= self.width()
        return [(piece, at + down) for piece, at in placed], fits
