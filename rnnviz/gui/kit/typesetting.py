"""Formulas, from LaTeX to outlines that stay sharp at any scale and in SVG and PDF.

ziamath sets the formula and QtSvg draws it. The font has no Chinese, so words and users' tokens
belong beside a formula and never inside it.
"""

import re
import threading
import warnings
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from xml.etree.ElementTree import Element, SubElement, tostring

from PySide6.QtCore import QObject, QPointF, QRectF, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QWidget

from rnnviz.colours import Colours
from rnnviz.errors import RnnvizError
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.painting import CENTRE, LEFT, RIGHT, draw_box

_EM = 100  # the size at which formulas are set. They are scaled when they are drawn.
_MOST_KEPT = 2048
_POLL_MS = 15
_PART = re.compile(r"\\part\{([^{}]*)\}\{(\w*)\}")
_ziamath_lock = threading.Lock()


def part(latex: str, colour: str = "", name: str = "") -> str:
    """Gives some LaTeX one of the theme's colours, a name by which to find its box, or both."""
    return rf"\part{{{name}}}{{{colour}}}{{{latex}}}"


@dataclass(frozen=True, eq=False)
class FormulaPart:
    name: str
    colour: str  # empty for the colour in which the whole formula is drawn
    shapes: list[Element]


@dataclass(frozen=True, eq=False)
class Formula:
    """Sizes are font sizes in the painter's pixels, such as `theme.px(16)`."""

    latex: str
    parts: list[FormulaPart]
    view_box: str  # SVG's left, top, width and height, at size _EM with the baseline at y = 0

    @cached_property
    def bounds(self) -> QRectF:
        left, top, width, height = map(float, self.view_box.split())
        return QRectF(left, top, width, height)

    def size(self, size: float) -> QSizeF:
        return self.bounds.size() * (size / _EM)

    def ascent(self, size: float) -> float:
        """How far it reaches above its baseline."""
        return -self.bounds.top() * size / _EM

    def on_baseline(self, start: QPointF, size: float) -> QRectF:
        """Its place if its baseline starts at that point."""
        return QRectF(start - QPointF(0, self.ascent(size)), self.size(size))

    def fitted(self, room: QRectF, size: float, align: int = CENTRE) -> QRectF:
        """Its place in that room: at that size, or smaller if it would not fit."""
        wanted = self.size(size)
        if wanted.width() > room.width() or wanted.height() > room.height():
            wanted.scale(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
        place = QRectF(QPointF(), wanted)
        place.moveCenter(room.center())
        if align == LEFT:
            place.moveLeft(room.left())
        elif align == RIGHT:
            place.moveRight(room.right())
        return place

    def draw(
        self, painter: QPainter, place: QRectF, colour: str = "ink", lit: Collection[str] = ()
    ) -> None:
        """The parts that are named in `lit` get a patch behind them."""
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for name, box in self.boxes(place) if lit else ():
            if name in lit:
                draw_box(painter, box, "selected_soft", "selected")
        _renderer(self, colour, theme.colours).render(painter, place)
        painter.restore()

    def boxes(self, place: QRectF) -> list[tuple[str, QRectF]]:
        """Each named part, and a box around it with a small margin."""
        renderer = _renderer(self, "ink", theme.colours)
        scale = place.width() / self.bounds.width()
        margin = _EM / 12
        found = []
        for index, each in enumerate(self.parts):
            if each.name and each.shapes:
                box = renderer.boundsOnElement(f"part{index}")
                box.adjust(-margin, -margin, margin, margin)
                corner = place.topLeft() + (box.topLeft() - self.bounds.topLeft()) * scale
                found.append((each.name, QRectF(corner, box.size() * scale)))
        return found

    def part_at(self, place: QRectF, point: QPointF) -> str | None:
        """The name of the innermost part under that point."""
        return next((name for name, box in self.boxes(place)[::-1] if box.contains(point)), None)


@lru_cache(_MOST_KEPT)
def formula(latex: str, inline: bool = False) -> Formula:
    """Sets it now, on any thread. That takes about 10 ms, and 0.3 s more the first time."""
    parts = [FormulaPart("", "", [])]

    def numbered(match: re.Match[str]) -> str:
        # ziamath passes a colour on to each shape, so a part's number travels as its colour.
        parts.append(FormulaPart(match[1], match[2], []))
        return rf"\textcolor{{#{len(parts) - 1:06}}}"

    with _ziamath_lock:
        # It finds its fonts with a call that Python 3.11 deprecates.
        warnings.filterwarnings("ignore", category=DeprecationWarning, module="zia(math|font)")
        import ziamath

        from rnnviz.gui.kit import math_rows  # noqa: F401 (it registers itself)

        ziamath.config.svg2 = False  # QtSvg cannot read its <symbol> elements
        try:
            source = _PART.sub(numbered, latex)
            drawing = ziamath.Latex(source, size=_EM, inline=inline).svgxml()
        except Exception as error:  # its parser has no common class of errors
            raise RnnvizError("This formula cannot be typeset: {latex}", latex=latex) from error
    for shape in drawing:
        number = shape.attrib.pop("fill", "").removeprefix("#")
        known = number.isdecimal() and int(number) < len(parts)
        parts[int(number) if known else 0].shapes.append(shape)
    return Formula(latex, parts, drawing.attrib["viewBox"])


@lru_cache(_MOST_KEPT)
def _renderer(setting: Formula, colour: str, colours: Colours) -> QSvgRenderer:
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=setting.view_box)
    for index, each in enumerate(setting.parts):
        fill = getattr(colours, each.colour or colour)
        SubElement(root, "g", id=f"part{index}", fill=fill).extend(each.shapes)
    return QSvgRenderer(tostring(root))


@cache
def _background() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "typesetting")


class Typesetter(QObject):
    """Gives a widget its formulas without making the window wait for them.

    The widget is repainted as they arrive. One that caches its picture adds `edition` to its key.
    """

    arrived = Signal()

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self.edition = 0
        self._widget = widget
        self._asked: dict[tuple[str, bool], Future[Formula]] = {}
        # It looks for them itself, so that the other thread never touches an object of Qt's.
        self._awaited: set[Future[Formula]] = set()
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)

    @property
    def idle(self) -> bool:
        """Whether every formula that was asked for has arrived."""
        return not self._awaited

    def get(self, latex: str, inline: bool = False) -> Formula | None:
        """None until it is ready. A figure is painted only once, so it waits."""
        if self._widget.window().testAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen):
            return formula(latex, inline)
        key = (latex, inline)
        if key not in self._asked:
            if len(self._asked) >= _MOST_KEPT:
                self._asked.clear()
            self._asked[key] = _background().submit(formula, latex, inline)
            self._awaited.add(self._asked[key])
            self._timer.start()
        asked = self._asked[key]
        return asked.result() if asked.done() else None

    def draw(
        self,
        painter: QPainter,
        room: QRectF,
        latex: str,
        size: float,
        colour: str = "ink",
        align: int = CENTRE,
    ) -> None:
        """Draws it in that room if it is ready, shrunk to fit if need be."""
        if found := self.get(latex):
            found.draw(painter, found.fitted(room, size, align), colour)

    def _poll(self) -> None:
        done = {asked for asked in self._awaited if asked.done()}
        self._awaited -= done
        if not self._awaited:
            self._timer.stop()
        if done:
            self.edition += 1
            self._widget.update()
            self.arrived.emit()
