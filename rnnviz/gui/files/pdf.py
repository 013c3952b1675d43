"""A widget as a PDF of one page, with lines as lines and text as text."""

from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QSize, QSizeF
from PySide6.QtGui import QPageSize, QPainter, QPdfWriter, QRegion
from PySide6.QtWidgets import QWidget

from rnnviz.gui.files.plots import for_export, visible_parts
from rnnviz.gui.kit import theme


def document(widget: QWidget, page: QSize) -> bytes:
    """`page` is in points."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(widget.accessibleName())
    writer.setCreator("rnnviz")
    exact = QPageSize.SizeMatchPolicy.ExactMatch
    writer.setPageSize(QPageSize(QSizeF(page), QPageSize.Unit.Point, "", exact))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(widget.logicalDpiX())  # keeps a plot's axes in line with its data
    scale = writer.width() / widget.width()
    with for_export(widget, scale), QPainter(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        painter.scale(scale, scale)
        painter.fillRect(widget.rect(), theme.colour("card"))
        for part, corner, visible in visible_parts(widget):
            painter.save()
            painter.setClipRect(visible)
            painter.translate(corner)
            QWidget.render(part, painter, QPoint(), QRegion(), QWidget.RenderFlag(0))
            painter.restore()
    return bytes(buffer.data().data())
