"""A widget as a PDF, with lines as lines and text as text."""

from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QSize, QSizeF
from PySide6.QtGui import QPageSize, QPainter, QPdfWriter, QRegion
from PySide6.QtWidgets import QWidget

from rnnviz.gui.files.plots import for_export, visible_parts
from rnnviz.gui.kit import theme


class PdfDocument:
    """Each page shows the widget as it is when the page is added. `page` is in points."""

    def __init__(self, widget: QWidget, page: QSize) -> None:
        self._widget = widget
        self._buffer = QBuffer()
        self._buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        self._writer = writer = QPdfWriter(self._buffer)
        writer.setTitle(widget.accessibleName())
        writer.setCreator("rnnviz")
        exact = QPageSize.SizeMatchPolicy.ExactMatch
        writer.setPageSize(QPageSize(QSizeF(page), QPageSize.Unit.Point, "", exact))
        writer.setPageMargins(QMarginsF())
        writer.setResolution(widget.logicalDpiX())  # keeps a plot's axes in line with its data
        self._painter = QPainter()

    def add_page(self) -> None:
        widget = self._widget
        painter = self._painter
        if painter.isActive():
            self._writer.newPage()
        else:
            painter.begin(self._writer)
        scale = self._writer.width() / widget.width()
        with for_export(widget, scale):
            painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
            painter.resetTransform()
            painter.scale(scale, scale)
            painter.fillRect(widget.rect(), theme.colour("card"))
            for part, corner, visible in visible_parts(widget):
                painter.save()
                painter.setClipRect(visible)
                painter.translate(corner)
                QWidget.render(part, painter, QPoint(), QRegion(), QWidget.RenderFlag(0))
                painter.restore()

    def finish(self) -> bytes:
        if self._painter.isActive():
            self._painter.end()
        return bytes(self._buffer.data().data())


def document(widget: QWidget, page: QSize) -> bytes:
    """One page."""
    made = PdfDocument(widget, page)
    made.add_page()
    return made.finish()
