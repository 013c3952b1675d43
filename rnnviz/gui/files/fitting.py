"""Fits a view's words to a page of a chosen size, which may be as small as a paper's column."""

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import QLabel

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.painting import with_legible_subscripts
from rnnviz.gui.views.common.base import View

_TITLE_FONT = 11
_SMALLEST_FONT = 10


class Fitting:
    """Make it before the view is shown, and call its methods each time the view is drawn."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._small = view.narrow or view.short
        self._thickness: dict[pg.AxisItem, float] = {}  # of each axis whose title is wrapped
        if self._small:
            view.setContentsMargins(3, 2, 3, 2)
        for part in (view, *view.findChildren(View)):
            part.title.setWordWrap(True)
            part.title_row.setStretch(0, 1)
            if self._small:
                _move_hint_below_title(part)

    def fit_labels(self) -> bool:
        """Makes the text of a small page small and subscripts legible. True if a label changed."""
        changed = False
        for label in self._view.findChildren(QLabel):
            if self._small and not label.styleSheet():
                size = _TITLE_FONT if label.objectName() == "title" else _SMALLEST_FONT
                label.setStyleSheet(f"font-size: {theme.px(size)}px;")
                changed = True
            text = with_legible_subscripts(label.text())
            if label.textFormat() == Qt.TextFormat.RichText and text != label.text():
                label.setText(text)
                changed = True
        return changed

    def wrap_axis_titles(self) -> None:
        """A title that is longer than its axis takes more lines, where it would be cut off."""
        for plot in self._view.findChildren(pg.PlotWidget):
            item = plot.getPlotItem()
            for side in ("bottom", "left", "right"):
                axis = item.getAxis(side)
                if not (axis.isVisible() and axis.labelText):
                    continue
                style = axis.labelStyle
                if self._small:
                    style = style | {"font-size": f"{theme.px(_SMALLEST_FONT)}px"}
                axis.setLabel(with_legible_subscripts(axis.labelText), **style)
                self._wrap_title(axis)
                item.layout.activate()  # a thicker axis leaves the others shorter

    def _wrap_title(self, axis: pg.AxisItem) -> None:
        upright = axis.orientation in ("left", "right")
        length = axis.size().height() if upright else axis.size().width()
        room = length + theme.px(10)  # it may reach a little past each end
        title = axis.label.boundingRect()
        if axis not in self._thickness:
            if title.width() <= room:
                axis.resizeEvent()
                return
            centred = QTextOption(Qt.AlignmentFlag.AlignHCenter)
            axis.label.document().setDefaultTextOption(centred)
            axis.label.setTextWidth(room)
            thickness = axis.size().width() if upright else axis.size().height()
            self._thickness[axis] = thickness + axis.label.boundingRect().height() - title.height()
        if upright:
            axis.setWidth(self._thickness[axis])
        else:
            axis.setHeight(self._thickness[axis])
        axis.resizeEvent()  # centres the title


def _move_hint_below_title(view: View) -> None:
    if view.title_row.indexOf(view.hint) >= 0:
        view.title_row.removeWidget(view.hint)
        view.hint.setAlignment(Qt.AlignmentFlag.AlignLeft)
        view.body.insertWidget(0, view.hint)
    for index in range(1, view.title_row.count()):
        view.title_row.setStretch(index, 0)
