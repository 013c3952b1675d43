"""Ways to put several views in one place."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QTabBar, QTabWidget, QWidget

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.widgets import describe, scrolling
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.loading import view_class
from rnnviz.gui.views.registry import VIEWS
from rnnviz.i18n import tr


class TitleTabs(QStackedWidget):
    """Tabs that stand where the views' titles would, to spare a line."""

    def __init__(self, views: dict[str, View]) -> None:
        super().__init__()
        self.views = views
        self.bar = QTabBar(expanding=False, usesScrollButtons=False)
        self.bar.setStyleSheet(f"font-weight: bold; font-size: {theme.px(13)}px;")
        describe(self.bar, tr("Views over training"))
        for name, view in views.items():
            self.bar.addTab(tr(VIEWS[name].label))
            view.title.hide()
            self.addWidget(view)
        self.bar.currentChanged.connect(self._turn)
        self._turn(0)

    def show_view(self, name: str) -> None:
        self.bar.setCurrentIndex(list(self.views).index(name))

    def _turn(self, index: int) -> None:
        focused = self.bar.hasFocus()
        list(self.views.values())[index].title_row.insertWidget(0, self.bar)
        self.setCurrentIndex(index)
        self.bar.show()
        if focused:
            self.bar.setFocus()


class ViewTabs(QTabWidget):
    """The timeline, and any further views that have been asked for."""

    def __init__(self, session: Session, timeline: QWidget) -> None:
        super().__init__(tabsClosable=True, tabBarAutoHide=True)
        self._session = session
        self.views: dict[str, View] = {}
        describe(self.tabBar(), tr("Views"))
        self.addTab(scrolling(timeline), tr("Over the text"))
        for side in (QTabBar.ButtonPosition.LeftSide, QTabBar.ButtonPosition.RightSide):
            self.tabBar().setTabButton(0, side, None)
        self.tabCloseRequested.connect(self.close_tab)

    @property
    def current_name(self) -> str | None:
        """None for the timeline."""
        page = self.currentWidget()
        return next((name for name, view in self.views.items() if page.isAncestorOf(view)), None)

    def show_view(self, name: str) -> View:
        if name not in self.views:
            view = self.views[name] = view_class(name)(self._session)
            view.setObjectName("plain")
            view.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
            view.setContentsMargins(0, 6, 0, 0)
            self.addTab(scrolling(view), tr(VIEWS[name].label))
        self.setCurrentIndex(1 + list(self.views).index(name))
        return self.views[name]

    def close_tab(self, index: int) -> None:
        if index > 0 and (page := self.widget(index)) is not None:
            del self.views[list(self.views)[index - 1]]
            self.removeTab(index)
            page.deleteLater()
