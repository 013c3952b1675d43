"""Readies widgets and pyqtgraph's plots, which are tuned for the screen, to go into a file."""

import contextlib
from collections.abc import Iterator
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPoint, QRect
from PySide6.QtGui import QPen
from PySide6.QtWidgets import QWidget


@contextlib.contextmanager
def for_export(widget: QWidget, scale: float) -> Iterator[None]:
    """Dots become shapes instead of cached pixels, and lines keep their weight at `scale`."""
    items = [item for plot in widget.findChildren(pg.GraphicsView) for item in plot.items()]
    pens = {id(pen): (pen, pen.widthF()) for item in items for pen in _pixel_pens(item)}
    for item in items:
        if isinstance(item, pg.ScatterPlotItem):
            item.setExportMode(True, {"antialias": True})
        elif isinstance(item, pg.AxisItem):
            item.picture = None  # it was recorded with other pens
    for pen, width in pens.values():
        pen.setWidthF((width or 1) * scale)
    try:
        yield
    finally:
        for pen, width in pens.values():
            pen.setWidthF(width)


def visible_parts(widget: QWidget) -> Iterator[tuple[QWidget, QPoint, QRect]]:
    """The widget and its descendants, back to front, each with its corner and visible area.

    Qt clips only the outermost widget correctly, so PDF and SVG draw each widget separately.
    """

    def walk(
        part: QWidget, corner: QPoint, within: QRect
    ) -> Iterator[tuple[QWidget, QPoint, QRect]]:
        visible = QRect(corner, part.size()).intersected(within)
        yield part, corner, visible
        for child in part.children():
            if isinstance(child, QWidget) and child.isVisible() and not child.size().isEmpty():
                yield from walk(child, corner + child.pos(), visible)

    return walk(widget, QPoint(), widget.rect())


def _pixel_pens(item: Any) -> list[QPen]:
    """The item's pens whose width is in device pixels, and so does not scale with the picture."""
    held = (*vars(item).values(), *getattr(item, "opts", {}).values())
    return [pen for pen in held if isinstance(pen, QPen) and pen.isCosmetic()]
