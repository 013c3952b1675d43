"""Finds the parts of the window that a step points at or hides."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QLabel, QScrollArea, QWidget

from rnnviz.gui.views.registry import VIEWS
from rnnviz.gui.workspace.layout import Workspace
from rnnviz.i18n import tr
from rnnviz.training.settings import SPECS


def bring_out(workspace: Workspace, name: str | None) -> QWidget | None:
    """Shows what a step points at, and returns it."""
    if name in SPECS:
        workspace.show_settings()
        return workspace.settings.editor(name)
    if name and (view := name.removeprefix("view:")) in VIEWS:
        return workspace.show_view(view)
    if name == "sentence":
        workspace.show_sentence_field()
        return workspace.sentence.field
    return workspace.toolbar.train if name == "train" else None


def scroll_to(target: QWidget) -> None:
    outer = target.parentWidget()
    while outer is not None:
        if isinstance(outer, QScrollArea):
            outer.ensureWidgetVisible(target, 0, 20)
        outer = outer.parentWidget()


class Cover(QLabel):
    """Lies over the whole of a widget."""

    def __init__(self, target: QWidget) -> None:
        super().__init__(target, alignment=Qt.AlignmentFlag.AlignCenter)
        self.setObjectName("cover")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)  # and so no tooltips
        self.setToolTip(tr("Hidden until you answer"))
        target.installEventFilter(self)
        self._fit(target)
        self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        changes = (QEvent.Type.Resize, QEvent.Type.LayoutRequest)
        if event.type() in changes and isinstance(watched, QWidget):
            self._fit(watched)
        return False

    def _fit(self, target: QWidget) -> None:
        self.setGeometry(target.rect())
        fits = self.fontMetrics().horizontalAdvance(self.toolTip()) + 12 < target.width()
        self.setText(self.toolTip() if fits else "?")
        self.raise_()


class Covers:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.over: dict[QWidget, Cover] = {}

    def hide_only(self, names: Iterable[str]) -> None:
        wanted = {widget for name in names for widget in self._widgets(name)}
        for target in self.over.keys() - wanted:
            cover = self.over.pop(target)
            cover.hide()
            cover.deleteLater()
        for target in wanted - self.over.keys():
            self.over[target] = Cover(target)

    def _widgets(self, name: str) -> list[QWidget]:
        workspace = self._workspace
        views = workspace.views
        parts: dict[str, list[QWidget]] = {
            "counters": [workspace.toolbar.figures],
            "settings": [workspace.settings_area],
            "sentence": [workspace.sentence.field],
            "status": [workspace.notice_bar],
            "hints": [view.hint for view in views.values()],
        }
        return [views[name]] if name in views else parts.get(name, [])
