"""Everything inside the window's frame. It is built anew for another theme or language."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea, QSplitter, QTabBar, QWidget

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.widgets import card, column, describe, panel, scrolling
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.loading import view_class
from rnnviz.gui.views.registry import VIEWS
from rnnviz.gui.workspace.notice_bar import NoticeBar
from rnnviz.gui.workspace.pages import TitleTabs, ViewTabs
from rnnviz.gui.workspace.prediction import PredictionPanel
from rnnviz.gui.workspace.sentence import SentenceBar
from rnnviz.gui.workspace.settings import SettingsPanel
from rnnviz.gui.workspace.timeline import Timeline
from rnnviz.gui.workspace.toolbar import Toolbar
from rnnviz.i18n import tr

_SIDE_BY_SIDE_FROM = 800  # the height below which the triangle and the maths become tabs
_LOWER_RIGHT = ("triangle", "maths")


def _split(
    way: Qt.Orientation, parts: list[QWidget], sizes: list[int], grows: int | None
) -> QSplitter:
    splitter = QSplitter(way, handleWidth=7)
    for index, part in enumerate(parts):
        splitter.addWidget(part)
        splitter.setStretchFactor(index, int(grows in (None, index)))
    splitter.setCollapsible(grows or 0, False)
    splitter.setSizes(sizes)
    return splitter


class Workspace(QWidget):
    def __init__(self, session: Session, open_actions: dict[str, Callable[[], object]]) -> None:
        super().__init__()
        self._session = session
        self.toolbar, self.notice_bar = Toolbar(session), NoticeBar(session)
        self.settings = SettingsPanel(session, open_actions)
        self.settings.setObjectName("plain")
        self.settings.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.settings_area: QScrollArea = scrolling(self.settings)
        self.settings_area.setMinimumWidth(theme.px(180))
        self.side = column(card(self.settings_area), gap=7)  # a lesson goes on top
        side = QWidget()
        side.setLayout(self.side)

        self.sentence, self.timeline = SentenceBar(session), Timeline(session)
        self.timeline.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.tabs = ViewTabs(session, self.timeline)
        self.history = TitleTabs({name: view_class(name)(session) for name in ("curve", "norms")})
        self.prediction = PredictionPanel(session)
        self._lower = {name: view_class(name)(session) for name in _LOWER_RIGHT}
        self.lower_tabs = QTabBar(expanding=False, usesScrollButtons=False)
        describe(self.lower_tabs, tr("Gradient table or maths"))
        for text in (tr("Gradient table"), tr("The maths")):
            self.lower_tabs.addTab(text)
        self.lower_tabs.currentChanged.connect(self._arrange_lower_right)
        self._lower["maths"].setMinimumHeight(theme.px(132))
        lower = column(self.lower_tabs, *self._lower.values(), gap=6)
        lower.setStretch(1, 1)

        down = Qt.Orientation.Vertical
        top = card(panel(column(self.sentence, self.tabs, gap=4)))
        centre = _split(down, [top, card(self.history, 6)], [620, 175], None)
        right = _split(down, [card(self.prediction), card(panel(lower))], [345, 450], None)
        right.setMinimumWidth(theme.px(256))
        across = _split(Qt.Orientation.Horizontal, [side, centre, right], [214, 700, 316], 1)
        self.splitters = {"across": across, "centre": centre, "right": right}
        layout = column(self.toolbar, column(across, margin=7), self.notice_bar, gap=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.notice_bar.sync()

    @property
    def views(self) -> dict[str, View]:
        """Those that exist; a further view does once it has been shown."""
        return {**self.timeline.views, **self._lower, **self.history.views, **self.tabs.views}

    def show_view(self, name: str) -> View:
        if not VIEWS[name].first_screen:
            return self.tabs.show_view(name)
        if name in self.timeline.views:
            self.tabs.setCurrentIndex(0)
        elif name in self._lower:
            self.lower_tabs.setCurrentIndex(_LOWER_RIGHT.index(name))
        else:
            self.history.show_view(name)
        return self.views[name]

    def arrangement(self) -> dict[str, Any]:
        """The layout as plain data, for `arrange`."""
        return {
            "sizes": {name: splitter.sizes() for name, splitter in self.splitters.items()},
            "tabs": list(self.tabs.views),
            "current": [
                self.tabs.current_name or "network",
                list(self.history.views)[self.history.currentIndex()],
                _LOWER_RIGHT[self.lower_tabs.currentIndex()],
            ],
        }

    def arrange(self, arrangement: dict[str, Any]) -> None:
        for name in (*arrangement.get("tabs", ()), *arrangement.get("current", ())):
            if name in VIEWS:
                self.show_view(name)
        for name, sizes in arrangement.get("sizes", {}).items():
            if name in self.splitters and any(sizes):
                self.splitters[name].setSizes(sizes)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange_lower_right()

    def _arrange_lower_right(self) -> None:
        as_tabs = self.height() < theme.px(_SIDE_BY_SIDE_FROM)
        self.lower_tabs.setVisible(as_tabs)
        for index, view in enumerate(self._lower.values()):
            view.setVisible(not as_tabs or index == self.lower_tabs.currentIndex())
