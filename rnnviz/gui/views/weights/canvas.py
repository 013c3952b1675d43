"""A matrix and its gradient side by side, zoomed and scrolled together."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QScrollBar

from rnnviz.analysis.matrices import MatrixAxis, MatrixPair
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import DIVERGING, draw_colour_key, draw_pixels, ink_on, signed
from rnnviz.gui.kit.formatting import exact, fixed, html, number, shown, tip
from rnnviz.gui.kit.painting import CENTRE, LEFT, RIGHT, draw_fitted, draw_upright, ink, text_width
from rnnviz.gui.kit.scales import round_ticks
from rnnviz.gui.kit.widgets import describe
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.gui.views.common.signals import signal_label
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats

_CELLS = {"names": (13, 17), "numbers": (18, 52)}  # the least height and width of an entry
_BAR = 10
_TITLE = 16
_HEAD = 27
_ROOM_STEP = 16  # so that not every pixel of a resize starts a new job


class MatrixCanvas(Canvas):
    resized = Signal()
    entry_chosen = Signal(int, int)

    def __init__(self, inspection: Inspection) -> None:
        super().__init__(200)
        self.inspection = inspection
        self.tops = [1.0, 1.0]
        self.pair: MatrixPair | None = None
        self.name = "U"  # of the matrix on show, or on its way
        self.setAccessibleName(tr("The matrix and its gradient"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        ways = Qt.Orientation.Vertical, Qt.Orientation.Horizontal
        self.bars = [QScrollBar(way, self) for way in ways]
        for bar, name in zip(self.bars, (tr("Rows"), tr("Columns")), strict=True):
            describe(bar, name)
            bar.valueChanged.connect(self._scrolled)
            bar.hide()

    def ready(self) -> bool:
        return self.pair is not None

    def show_pair(self, pair: MatrixPair | None) -> None:
        self.pair = pair
        if pair is None:
            return
        for side, typical in enumerate(pair.typical):
            scale = f"{pair.name} {side}, what if" if pair.what_if else f"{pair.name} {side}"
            ceiling = self.inspection.ceilings[scale]
            ceiling.include(np.array([typical]))
            self.tops[side] = ceiling.top or 1.0
        axes = pair.rows, pair.columns
        for bar, axis, part in zip(self.bars, axes, self.window_on(pair), strict=True):
            bar.blockSignals(True)
            bar.setRange(0, axis.length - (part.stop - part.start))
            bar.setPageStep(len(part))
            bar.setValue(part.start)
            bar.blockSignals(False)
            bar.setVisible(bar.maximum() > 0 and not self.figure)
        box = self.panel(1).toRect()
        self.bars[0].setGeometry(self.width() - 9, box.top(), 9, box.height())
        self.bars[1].setGeometry(0, self.height() - 9, self.width() - _BAR, 9)

    def panel(self, side: int) -> QRectF:
        """Where the matrix (0) or its gradient (1) is drawn."""
        # Tokens need more room than numbers do: V's rows and U's columns are named by them.
        left = theme.px(_TITLE + (58 if self.name == "V" else 48))
        below = 52 if self.name == "U" else 18
        width = (self.width() - left - _BAR - 18) // 2
        height = self.height() - theme.px(_HEAD + below + _TITLE) - _BAR
        return QRectF(left + side * (width + 16), theme.px(_HEAD), max(1, width), max(1, height))

    def room(self) -> tuple[int, int]:
        box = self.panel(0)
        down, across = (max(1, int(n // _ROOM_STEP)) for n in (box.height(), box.width()))
        return down * _ROOM_STEP, across * _ROOM_STEP

    def window_on(self, pair: MatrixPair) -> tuple[range, range]:
        """The first row and the first column of each cell on show."""
        lengths = (pair.rows.length, pair.columns.length)
        zoom = self._zoom()
        if zoom == "whole":
            return range(0, lengths[0], pair.group[0]), range(0, lengths[1], pair.group[1])
        corner = self.inspection.options.corners.get(pair.name, (0, 0))
        parts = []
        for length, first, fitting in zip(lengths, corner, self._fitting(zoom), strict=True):
            first = max(0, min(first, length - fitting))
            parts.append(range(first, min(length, first + fitting)))
        return parts[0], parts[1]

    def cells(self, side: int) -> Floats:
        assert self.pair is not None
        if self._zoom() == "whole":
            return self.pair.overviews[side]
        down, across = self.window_on(self.pair)
        return self.pair.entries[side][down.start : down.stop, across.start : across.stop]

    def layer_key(self) -> tuple[object, ...]:
        assert self.pair is not None
        return self.pair, self.window_on(self.pair), *self.tops

    def draw_layer(self, painter: QPainter) -> None:
        pair = self.pair
        assert pair is not None
        down, across = self.window_on(pair)
        for side, name in enumerate((pair.name, f"∂E/∂{pair.name}")):
            box = self.panel(side)
            top = self.tops[side]
            head = QRectF(box.left(), 0, box.width(), theme.px(_HEAD))
            own = pair.name if pair.name in ("U", "W", "V") else "ink"
            ink(painter, "gradient" if side else own, 13, bold=True)
            painter.drawText(head, LEFT, name)
            head.setLeft(max(head.left() + text_width(name, 13) + 8, head.right() - theme.px(260)))
            draw_colour_key(painter, head, DIVERGING, -top, top, exceeded=True)
            self._draw_cells(painter, box, self.cells(side), top)
            self._label_columns(painter, box, pair.columns, across)
            for edge in range(pair.rows.block, pair.rows.length, pair.rows.block):
                if down.start < edge < down.stop:
                    y = box.top() + _share(edge, down) * box.height()
                    painter.fillRect(
                        QRectF(box.left(), y - 1, box.width(), 2), theme.colour("muted")
                    )
        self._label_rows(painter, self.panel(0), pair.rows, down)
        self._name_columns(painter, tr(pair.columns.title))

    def entry_at(self, point: QPointF) -> tuple[int, int] | None:
        """Of several that share the cell, the one that it shows."""
        for side in (0, 1):
            if self.pair is not None and (box := self.panel(side)).contains(point):
                shares = (point.y() - box.top()) / box.height(), (point.x() - box.x()) / box.width()
                down, across = self.window_on(self.pair)
                row, column = (
                    part[min(len(part) - 1, int(share * len(part)))]
                    for part, share in zip((down, across), shares, strict=True)
                )
                group = self.pair.entries[side][row : row + down.step, column:][:, : across.step]
                i, j = divmod(int(np.abs(group).argmax()), group.shape[1])
                return row + i, column + j
        return None

    def describe(self, point: QPointF) -> str:
        if (pair := self.pair) is None or (at := self.entry_at(point)) is None:
            return ""
        place = f"[{at[0]}, {at[1]}]"
        row = shown(pair.rows.name(at[0]))
        column = shown(pair.columns.name(at[1]))
        return tip(
            f"{pair.name}{place} = {exact(float(pair.entries[0][at]))}",
            f"∂E/∂{pair.name}{place} = {exact(float(pair.entries[1][at]))}",
            html(tr("row {row}, column {column}"), row=row, column=column),
            tr("Double-click to zoom in or out here."),
        )

    def pressed(self, point: QPointF) -> None:
        if (at := self.entry_at(point)) is not None:
            self.entry_chosen.emit(*at)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.pair is not None and (at := self.entry_at(event.position())) is not None:
            zoom = {"whole": "names", "names": "numbers", "numbers": "whole"}[self._zoom()]
            if zoom != "whole":
                corner = [max(0, i - n // 2) for i, n in zip(at, self._fitting(zoom), strict=True)]
                self._move_to(self.pair.name, tuple(corner))
            self.inspection.set_option("matrix_zoom", zoom)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        sideways = shift or abs(turn.x()) > abs(turn.y()) or not self.bars[0].maximum()
        bar = self.bars[1 if sideways else 0]
        bar.setValue(bar.value() - round((turn.x() or turn.y()) / 40))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        sideways = event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right)
        vertical, horizontal = self.bars
        bar = horizontal if sideways or not vertical.maximum() else vertical
        if bar.maximum():
            bar.keyPressEvent(event)
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def _zoom(self) -> str:
        return str(self.inspection.options.matrix_zoom)

    def _fitting(self, zoom: str) -> tuple[int, int]:
        box = self.panel(0)
        height, width = map(theme.px, _CELLS[zoom])
        return max(1, int(box.height() // height)), max(1, int(box.width() // width))

    def _scrolled(self) -> None:
        if self.pair is not None:
            corner = tuple(bar.value() for bar in self.bars)
            self._move_to(self.pair.name, corner)

    def _block_name(self, block: str) -> str:
        frame = self.inspection.frame
        return signal_label(frame, block) if frame and block in frame.model.cell.signals else block

    def _move_to(self, matrix: str, corner: tuple[int, ...]) -> None:
        self.inspection.set_option("corners", {**self.inspection.options.corners, matrix: corner})

    @staticmethod
    def _draw_cells(painter: QPainter, box: QRectF, values: Floats, top: float) -> None:
        with np.errstate(all="ignore"):
            pixels = signed(values, top)
        pixels[np.isnan(values)] = theme.colour("muted").rgba()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        draw_pixels(painter, box, pixels)
        height = box.height() / values.shape[0]
        width = box.width() / values.shape[1]
        if height >= theme.px(14) and width >= theme.px(36):
            for i, j in np.ndindex(values.shape):
                value = values.item(i, j)
                painter.setPen(ink_on(pixels.item(i, j)))
                cell = QRectF(box.left() + j * width, box.top() + i * height, width, height)
                text = fixed(value, 3) if 0.01 <= abs(value) < 100 else number(value, 2)
                draw_fitted(painter, cell, text, 11)

    def _label_rows(self, painter: QPainter, box: QRectF, axis: MatrixAxis, part: range) -> None:
        ink(painter, "muted")
        title = theme.px(_TITLE)
        draw_upright(painter, QRectF(0, box.top(), title, box.height()), tr(axis.title))
        room = box.height() / theme.px(12)
        height = _share(axis.block, part) * box.height()
        names_fit = all(text_width(self._block_name(gate), 10) <= height for gate in axis.gates)
        if len(axis.gates) > 1 and not _all_named(part, room) and (names_fit or not self.small):
            for index, gate in enumerate(axis.gates):
                place = QRectF(title + 4, box.top() + index * height, title, height)
                if (name := self._block_name(gate)) != gate:  # its symbol is written anyway
                    draw_upright(painter, place, name, 10)
        for share, text in _labels(axis, part, room):
            place = QRectF(title, box.top() + share * box.height() - 6, box.left() - title - 4, 12)
            draw_fitted(painter, place, text, 10, RIGHT)

    def _name_columns(self, painter: QPainter, title: str) -> None:
        """Under each picture, or once under both if they are too narrow for it."""
        boxes = [self.panel(0), self.panel(1)]
        if text_width(title, 10) > boxes[0].width():
            boxes = [boxes[0].united(boxes[1])]
        top = self.height() - _BAR - theme.px(_TITLE)
        ink(painter, "muted")
        for box in boxes:
            draw_fitted(painter, QRectF(box.x(), top, box.width(), theme.px(16)), title, 11)

    def _label_columns(self, painter: QPainter, box: QRectF, axis: MatrixAxis, part: range) -> None:
        ink(painter, "muted")
        top = box.bottom() + 3
        bottom = self.height() - _BAR - theme.px(_TITLE)
        upright = bool(axis.tokens) and _all_named(part, box.width() / theme.px(12))
        least = 12 if upright else 4 + 6.5 * len(str(part[-1]))
        for share, text in _labels(axis, part, box.width() / theme.px(least)):
            x = box.left() + share * box.width()
            if upright:
                draw_upright(painter, QRectF(x - 6, top, 12, bottom - top), text, 10, RIGHT)
            else:
                draw_fitted(painter, QRectF(x - 30, top, 60, theme.px(13)), text, 10, CENTRE)


def _share(index: float, part: range) -> float:
    """How far along the drawn cells an index lies."""
    return (index - part.start) / (len(part) * part.step)


def _all_named(part: range, room: float) -> bool:
    return part.step == 1 and len(part) <= room


def _labels(axis: MatrixAxis, part: range, room: float) -> Iterator[tuple[float, str]]:
    """Every name if there is room for that many, or else the gates, or else some indices."""
    if _all_named(part, room):
        yield from ((_share(i + 0.5, part), shown(axis.name(i))) for i in part)
    elif len(axis.gates) > 1:
        for index, gate in enumerate(axis.gates):
            yield _share((index + 0.5) * axis.block, part), gate
    else:
        for tick in round_ticks(part.start, part.stop - 1, max(2, int(room / 2.5)), whole=True):
            yield _share(tick + 0.5, part), f"{tick:,.0f}"
