"""Vectors, matrices and operators, measured and drawn as in a textbook."""

import math
from bisect import bisect
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, Protocol

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPen, QTextDocument

from rnnviz.analysis.latex import from_markup
from rnnviz.analysis.walk.blocks import Block, ShownIndices
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import decade, fixed, number, shown
from rnnviz.gui.kit.painting import (
    CENTRE,
    LEFT,
    RIGHT,
    draw_arrow,
    draw_box,
    draw_rich,
    ink,
    text_width,
    unbroken,
)
from rnnviz.gui.kit.typesetting import formula, part
from rnnviz.model.arrays import Floats

_OPERATORS = ("·", "+", "−", "⊙", "/", "=")
_WIDEST_LABEL = 64
_WIDEST_HEAD = 44
_FORMULA = 1.2  # the formulas' font has small letters, so it is set this much larger
_LEAST_FORMULA = 14  # its subscripts then have the size of the smallest text


class Piece(Protocol):
    """Something on a line. It reaches `above` and `below` the line's middle."""

    width: float
    above: float
    below: float

    def draw(self, painter: QPainter, at: QPointF, accent: str) -> None:
        """`at` is its left edge, on the line's middle."""


@lru_cache(1024)
def coloured(markup: str) -> str:
    """As LaTeX, with U, W and V in their own colours."""

    def style(symbol: str, latex: str) -> str:
        return part(latex, symbol) if symbol in ("U", "W", "V") else latex

    return from_markup(markup, style)


def rich_width(markup: str, size: int, bold: bool = False) -> float:
    return _rich_width(markup, theme.font(size, bold))


@lru_cache(1024)
def _rich_width(markup: str, font: QFont) -> float:
    document = QTextDocument()
    document.setDocumentMargin(0)
    document.setDefaultFont(font)
    document.setHtml(unbroken(markup))
    return document.idealWidth()


def digits(values: Floats) -> tuple[list[list[str]], int]:
    """The entries with the same number of decimals, and the power of ten taken out of them all."""
    top = float(np.abs(values[np.isfinite(values)]).max(initial=0))
    power = math.floor(math.log10(top)) if top else 0
    places = 4 if power == -2 else 3
    if np.isin(values, (0, 1)).all():
        places = 0
    power = 0 if -2 <= power <= 2 else max(power, -300)
    texts = [[fixed(v / 10.0**power, places) if v else "0" for v in row] for row in values.tolist()]
    return texts, power


class Symbols:
    """A stage's equation in symbols. It shrinks to fit its room, and never wraps."""

    def __init__(self, markup: str, size: int, room: float) -> None:
        self.formula = formula(coloured(markup))
        wanted = theme.px(size) * 1.45
        self.size = wanted * min(1, room / self.formula.size(wanted).width())
        self.width = self.formula.size(self.size).width()
        self.above = self.below = self.formula.size(self.size).height() / 2 + 1

    def draw(self, painter: QPainter, at: QPointF, accent: str) -> None:
        corner = at - QPointF(0, self.above - 1)
        self.formula.draw(painter, QRectF(corner, self.formula.size(self.size)))


class Sign:
    """An operator, or an arrow under a function's name."""

    def __init__(self, text: str, size: int) -> None:
        self.text = text
        self.size = size
        self.width = text_width(text, size) + theme.px(size) * 0.9
        self.above = self.below = theme.px(size) * 1.3

    def draw(self, painter: QPainter, at: QPointF, accent: str) -> None:
        box = QRectF(at.x(), at.y() - self.above, self.width, 2 * self.above)
        if self.text in _OPERATORS:
            ink(painter, "ink", self.size + 1, bold=self.text == "·")
            painter.drawText(box, CENTRE, self.text)
            return
        ink(painter, "ink", self.size)
        painter.drawText(box.adjusted(0, 0, 0, -self.above - 2), CENTRE, self.text)
        draw_arrow(
            painter, at + QPointF(3, 0), at + QPointF(self.width - 3, 0), theme.colour("ink")
        )


class BlockLine(NamedTuple):
    """A row or a column of a block, as shown."""

    place: int  # in the block's values
    index_: int  # in the whole matrix
    label: str


def lines_of(axis: ShownIndices | None, limit: int) -> list[BlockLine]:
    if axis is None:
        return [BlockLine(0, 0, "")]
    places = np.argsort(axis.picks[:limit]).tolist()
    return [BlockLine(place, int(axis.picks[place]), shown(axis.labels[place])) for place in places]


class Brackets:
    """A block between brackets, under its name. Dots and a norm stand for what is left out."""

    def __init__(self, block: Block, size: int, limit: int, labelled: bool) -> None:
        self.block = block
        self.size = size
        self.small = min(size, max(10, size - 4))
        self.rows = lines_of(block.rows, limit)
        self.columns = lines_of(block.columns, limit)
        values = block.values[[r.place for r in self.rows]][:, [c.place for c in self.columns]]
        self.texts, power = digits(values)
        self.scalar = block.rows is None and block.columns is None
        if self.scalar:
            self.texts = [[number(values[0, 0], 4)]]
            power = 0
        self.more_rows = block.rows is not None and len(self.rows) < block.rows.size
        self.more_columns = block.columns is not None and len(self.columns) < block.columns.size
        self.name = formula(coloured(block.name))
        self.name_size = self.name.size(max(theme.px(size) * _FORMULA, theme.px(_LEAST_FORMULA)))
        self.factor = f" (×{decade(power)})" if power else ""
        self.name_width = self.name_size.width() + text_width(self.factor, self.small)
        self.note = ""
        if self.more_rows or self.more_columns:
            sizes = "×".join(f"{a.size:,}" if a else "1" for a in (block.rows, block.columns))
            self.note = sizes if block.norm is None else f"‖·‖ = {number(block.norm)}"

        em = theme.px(size)
        self.line = round(em * (1.2 if size < 12 else 1.35))
        self.pad = em * 0.3
        widths = [
            max(
                max(text_width(text, size) for text in texts) + 2 * self.pad,
                self._label_width([column], _WIDEST_HEAD),
            )
            for column, texts in zip(self.columns, zip(*self.texts, strict=True), strict=True)
        ]
        self.edges = list(accumulate(widths, initial=self.pad / 2))
        self.heads = theme.px(self.small) + 3 if block.columns else 0
        self.labelled = labelled
        self.margin = self._label_width(self.rows, _WIDEST_LABEL) + 2 if labelled else 0
        self.inner = self.edges[-1] + self.pad / 2
        self.height = len(self.rows) * self.line
        if self.more_columns:  # room for the dots
            self.inner += em
        if self.more_rows:
            self.height += self.line
        self.span = max(self.inner, self.name_width, text_width(self.note, self.small))
        self.margin = max(0, self.margin - (self.span - self.inner) / 2)
        self.width = self.margin + self.span
        self.above = self.height / 2 + self.heads + self.name_size.height() + em * 0.3
        self.below = self.height / 2 + (theme.px(self.small) + 5 if self.note else 2)

    def frame(self, at: QPointF) -> QRectF:
        left = at.x() + self.margin + (self.span - self.inner) / 2
        return QRectF(
            round(left) + 0.5, round(at.y() - self.height / 2) + 0.5, round(self.inner), self.height
        )

    def cell_box(self, frame: QRectF, i: int, j: int) -> QRectF:
        left, right = self.edges[j : j + 2]
        return QRectF(frame.left() + left, frame.top() + i * self.line, right - left, self.line)

    def entry_at(self, at: QPointF, point: QPointF) -> tuple[BlockLine, BlockLine] | None:
        corner = point - self.frame(at).topLeft()
        i = math.floor(corner.y() / self.line)
        j = bisect(self.edges, corner.x()) - 1
        inside = 0 <= i < len(self.rows) and 0 <= j < len(self.columns)
        return (self.rows[i], self.columns[j]) if inside else None

    def draw(self, painter: QPainter, at: QPointF, accent: str) -> None:
        block = self.block
        frame = self.frame(at)
        if block.result:
            draw_box(painter, frame, f"{accent}_soft", radius=2)
        for i, row in enumerate(self.rows):
            for j, column in enumerate(self.columns):
                box = self.cell_box(frame, i, j)
                text = self.texts[i][j]
                if block.marked and all(
                    wanted in (None, line.index_)
                    for wanted, line in zip(block.marked, (row, column), strict=True)
                ):
                    painter.fillRect(box, theme.colour(accent, 60))
                ink(painter, "muted" if text == "0" else "ink", self.size)
                bare = all(len(texts[j]) == 1 for texts in self.texts)  # only zeros and ones
                painter.drawText(
                    box.adjusted(self.pad, 0, -self.pad, 0), CENTRE if bare else RIGHT, text
                )
        self._draw_name(painter, QPointF(frame.center().x(), at.y() - self.above), accent)
        if not self.scalar:
            self._draw_labels(painter, frame)
            painter.setPen(QPen(theme.colour("ink"), 1))
            for x, hook in ((frame.left(), 3), (frame.right(), -3)):
                top = frame.top()
                bottom = frame.bottom()
                corners = ((x + hook, top), (x, top), (x, bottom), (x + hook, bottom))
                painter.drawPolyline([QPointF(*corner) for corner in corners])

    def _draw_name(self, painter: QPainter, top: QPointF, accent: str) -> None:
        place = QRectF(top - QPointF(self.name_width / 2, 0), self.name_size)
        self.name.draw(painter, place, accent if self.block.result else "ink")
        ink(painter, "ink", self.small)
        painter.drawText(place.translated(place.width(), 0), LEFT, self.factor)

    def _draw_cut(self, painter: QPainter, box: QRectF, text: str, align: int) -> None:
        """A label that is too long is cut short, as smaller type could not be read."""
        metrics = QFontMetricsF(theme.font(self.small))
        cut = metrics.elidedText(text, Qt.TextElideMode.ElideRight, box.width())
        painter.drawText(box, align, cut)

    def _label_width(self, lines: list[BlockLine], most: int) -> float:
        return min(max(text_width(line.label, self.small) for line in lines), theme.px(most)) + 4

    def _draw_labels(self, painter: QPainter, frame: QRectF) -> None:
        ink(painter, "muted", self.small)
        below = QRectF(frame.left(), frame.bottom() + 2, frame.width(), theme.px(self.small) + 2)
        painter.drawText(below, CENTRE, self.note)
        if self.more_rows:
            painter.drawText(frame.adjusted(0, self.height - self.line, 0, 0), CENTRE, "⋮")
        if self.more_columns:
            painter.drawText(frame.adjusted(0, 0, -3, 0), RIGHT, "⋯")
        for j, column in enumerate(self.columns if self.heads else ()):
            box = self.cell_box(frame, 0, j)
            box.setRect(box.left(), box.top() - self.heads, box.width(), self.heads)
            self._draw_cut(painter, box.adjusted(1, 0, -1, 0), column.label, CENTRE)
        room = self._label_width(self.rows, _WIDEST_LABEL)
        for i, row in enumerate(self.rows if self.labelled else ()):
            box = QRectF(frame.left() - room - 3, frame.top() + i * self.line, room, self.line)
            self._draw_cut(painter, box, row.label, RIGHT)


class Account(NamedTuple):
    """One line of a `Ledger`."""

    label: str  # rich text
    value: str = ""
    colour: str = "ink"


class Ledger:
    """Labelled numbers, one under another, to be compared digit by digit."""

    def __init__(self, accounts: list[Account], size: int) -> None:
        self.accounts = accounts
        self.size = size
        self.line = theme.px(size) * 1.7
        valued = [account for account in accounts if account.value]
        labels = max((rich_width(account.label, size) for account in valued), default=0)
        values = max((text_width(account.value, size, True) for account in valued), default=0)
        self.indent = labels + theme.px(size)
        self.width = max(self.indent + values, *(rich_width(a.label, size) for a in accounts))
        self.above = self.below = len(accounts) * self.line / 2

    def draw(self, painter: QPainter, at: QPointF, accent: str) -> None:
        for n, (label, value, colour) in enumerate(self.accounts):
            box = QRectF(at.x(), at.y() - self.above + n * self.line, self.width, self.line)
            ink(painter, colour, self.size)
            draw_rich(painter, box, label, LEFT)
            ink(painter, colour, self.size, bold=True)
            painter.drawText(box.adjusted(self.indent, 0, 0, 0), LEFT, value)
