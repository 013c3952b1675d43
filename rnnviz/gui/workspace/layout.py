"""Everything inside the window's frame. It is built anew for another theme or language."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent
from PySide6.QtWidgets import QFrame, QSplitter, QToolButton, QWidget

from rnnviz.analysis.traits import USUAL
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.widgets import card, column, describe, panel, row, scrolling, small_button
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.loading import view_class
from rnnviz.gui.views.prediction.view import PredictionView
from rnnviz.gui.views.registry import ON_THE_TIME_AXIS, VIEWS
from rnnviz.gui.views.timeline import Timeline
from rnnviz.gui.workspace.explanations import explain_view
from rnnviz.gui.workspace.notice_bar import NoticeBar
from rnnviz.gui.workspace.sentence import SentenceBar
from rnnviz.gui.workspace.settings import SettingsPanel
from rnnviz.gui.workspace.tabs import (
    FIRST_SCENE,
    SCENES,
    Scene,
    SceneSwitch,
    TabRow,
    first_scene,
    home_of,
    name_of,
    page_of,
)
from rnnviz.gui.workspace.toolbar import Toolbar
from rnnviz.i18n import tr
from rnnviz.locator import resource


def _split(way: Qt.Orientation, parts: Sequence[QWidget], sizes: list[int]) -> QSplitter:
    splitter = QSplitter(way, handleWidth=7, childrenCollapsible=False)
    for part in parts:
        splitter.addWidget(part)
    splitter.setSizes(sizes)
    return splitter


class Workspace(QWidget):
    """It shows a page; or some of the views, for a lesson; or one that fills the window."""

    arranged = Signal()
    presenting_ended = Signal()

    def __init__(
        self,
        window: QWidget,
        session: Session,
        open_actions: dict[str, Callable[[], object]],
        presenting: bool,
    ) -> None:
        super().__init__(window)
        self._session = session
        self.presenting = presenting
        self.scene = FIRST_SCENE  # the one whose buttons are checked
        self._wanted = FIRST_SCENE  # the same, unless a lesson has chosen the views
        self.filled = ""  # the view that fills the window, if one does
        self.views: dict[str, View] = {}  # a view is made when it is first shown
        self.fill_buttons: dict[str, QToolButton] = {}
        self._holders: dict[str, QWidget] = {}
        self.toolbar = Toolbar(session, presenting)
        self.notice_bar = NoticeBar(session)
        self.tabs = TabRow()
        self.sentence = SentenceBar(session)
        self.switch = SceneSwitch()
        self._sentence_wanted = False  # even though the prediction box is on screen
        self.tabs.chosen.connect(self.show_scene)
        self.switch.chosen.connect(self.show_scene)
        # Connected before any view is, so that a view is hidden before it meets the wrong model.
        session.inspection.changed.connect(self._follow_model)
        frame = session.inspection.frame
        self.tabs.has = frame.model.has if frame else USUAL
        self.toolbar.view_chosen.connect(self.fill)
        self.toolbar.left.connect(self.presenting_ended)

        self.settings = SettingsPanel(session, open_actions)
        self.settings_area = scrolling()
        self.settings_area.setMinimumWidth(theme.px(186))
        self._settings_card = card(self.settings_area)
        self.side = column(self._settings_card, gap=7)  # a lesson goes on top
        self._left = QWidget()
        self._left.setLayout(self.side)
        self._lesson: QWidget | None = None

        self.timeline = Timeline(session)
        self._rows = scrolling()
        for name, view in self.timeline.views.items():
            self._adopt(name, view)
        top = row(self.switch, self.sentence, gap=14)
        top.setStretch(1, 1)
        top.addStretch(0)
        self._centre = column(self._rows, gap=4)
        inner = column(), column()
        self._slots = {card(panel(layout)): layout for layout in inner}
        self._right = _split(Qt.Orientation.Vertical, [*self._slots], [500, 340])
        self._right.setMinimumWidth(theme.px(304))
        parts = self._left, card(panel(self._centre)), self._right
        across = _split(Qt.Orientation.Horizontal, parts, [theme.px(212), 600, 330])
        across.setStretchFactor(1, 1)
        self.splitters = {"across": across, "right": self._right}
        layout = column(self.toolbar, self.tabs, column(across, margin=6), gap=0)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        # Qt styles a widget again whenever anything around it gets a new parent. So the frames
        # are put together empty, and filled last, in the order that the Tab key follows.
        self.settings_area.setWidget(self.settings)
        self._centre.insertLayout(0, top)
        self._rows.setWidget(self.timeline)
        layout.addWidget(self.notice_bar)
        self.tabs.setVisible(not presenting)
        self.notice_bar.sync()

    @property
    def prediction(self) -> PredictionView:
        view = self._view("prediction")
        assert isinstance(view, PredictionView)
        return view

    @property
    def shown(self) -> Scene:
        """What was asked for, unless the model has nothing to show there."""
        wanted = Scene((self.filled,)) if self.filled else self._wanted
        if not wanted.suits(self.tabs.has):
            wanted = Scene(("network",)) if self.filled else first_scene(self.tabs.has)
        return wanted.trimmed(self.tabs.has)

    @property
    def current_name(self) -> str:
        """The view in front. The rows over the text count as the network."""
        others = (name for name in self.shown.centre if name not in ON_THE_TIME_AXIS)
        return next(others, "series" if "series" in self.shown.centre else "network")

    def show_scene(self, scene: Scene) -> None:
        self.scene = scene
        self._wanted = scene
        self._sentence_wanted = False
        self.filled = ""
        self._lay_out()

    def show_view(self, name: str) -> View:
        if self.presenting:
            self.fill(name)
        elif name not in self.shown.views:
            here = name in self.scene.views and self.scene.suits(self.tabs.has)
            self.show_scene(self.scene if here else home_of(name, self.tabs.has))
        if name == "walk" or (name == "maths" and name not in self.shown.views):
            return self._show_in_walk(one_unit=name == "maths")
        return self._view(name)

    def _show_in_walk(self, one_unit: bool) -> View:
        from rnnviz.gui.views.walk.view import WalkView

        walk = self._view("walk")
        assert isinstance(walk, WalkView)
        walk.show_one_unit(one_unit)
        return walk.maths if one_unit else walk

    def show_sentence_field(self) -> None:
        """Shows it even beside the prediction box, until another scene is chosen."""
        if self.sentence.isHidden():
            self.show_view("network")
        if not self.sentence.field.isVisibleTo(self):
            self._sentence_wanted = True
            self._lay_out()

    def show_settings(self) -> None:
        if not self.shown.settings:
            self._wanted = self._wanted._replace(settings=True)
            self.filled = ""
            self._lay_out()

    def show_only(self, panels: Sequence[str]) -> None:
        """Shows just these views, and perhaps "settings", until another page is chosen."""
        views = tuple(name for name in panels if name in VIEWS) or ("network",)
        narrow = {name for scene in SCENES.values() for name in scene.right} - {"curve"}
        narrow.add("maths")
        right = tuple(name for name in views[1:] if name in narrow)[:2]
        centre = tuple(name for name in views if name not in right)
        self.scene = home_of(views[0], self.tabs.has)
        if page := next((scene for scene in SCENES.values() if scene.views == views), None):
            centre, right = page.centre, page.right
        self._sentence_wanted = False
        self._wanted = Scene(centre, right, "settings" in panels)
        self.filled = views[0] if self.presenting else ""
        self._lay_out()

    def end_show_only(self) -> None:
        if self._wanted.views != self.scene.views:
            self.show_scene(self.scene)

    def fill(self, name: str) -> None:
        """Gives one view the whole window; "" brings the others back."""
        self.filled = name
        self._lay_out()

    def set_lesson(self, lesson: QFrame | None) -> None:
        self._lesson = lesson
        if lesson is not None:
            self.side.insertWidget(0, lesson, 3)
            self.side.setStretch(1, 1)
        self._lay_out()

    def arrangement(self) -> dict[str, Any]:
        """The layout as plain data, for `arrange`."""
        sizes = {name: splitter.sizes() for name, splitter in self.splitters.items()}
        # A hidden panel has a size of 0, which is not worth remembering.
        in_use = {name: parts for name, parts in sizes.items() if all(parts)}
        return {
            "page": name_of(self.scene),
            "sizes": in_use,
            "all_settings": self.settings.more.isChecked(),
            "all_counters": self.toolbar.more.isChecked(),
        }

    def arrange(self, arrangement: dict[str, Any]) -> None:
        """Restores a layout. It may come from the preferences, so unknown names are ignored."""
        self.scene = SCENES.get(str(arrangement.get("page")), FIRST_SCENE)
        self._wanted = self.scene
        self._sentence_wanted = False
        self.settings.more.setChecked(arrangement.get("all_settings") is True)
        self.toolbar.more.setChecked(arrangement.get("all_counters") is True)
        filled = str(arrangement.get("filled", self.filled if self.presenting else ""))
        self.fill(filled if filled in VIEWS else "")
        for name, sizes in arrangement.get("sizes", {}).items():
            if name in self.splitters and all(sizes):
                self.splitters[name].setSizes(sizes)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() != Qt.Key.Key_Escape:
            event.ignore()
        elif self.presenting:
            self.presenting_ended.emit()
        else:
            self.fill("")

    def _follow_model(self) -> None:
        frame = self._session.inspection.frame
        if frame is not None and frame.model.has != self.tabs.has:
            self.tabs.has = frame.model.has
            focused = self.focusWidget()
            self._lay_out()
            if focused is not None and not focused.isVisibleTo(self):
                self._view(self.current_name).focus_content()

    def _lay_out(self) -> None:
        scene = self.shown
        for name, holder in self._holders.items():
            if name not in scene.views:
                holder.hide()
        rows = [name for name in scene.centre if name in ON_THE_TIME_AXIS]
        self.timeline.show_rows(rows)
        self._rows.setVisible(bool(rows))
        self._centre.setStretch(1, 2 * len(rows))
        places = [(name, self._centre) for name in scene.centre if name not in rows]
        places += zip(scene.right, self._slots.values(), strict=False)
        for name, place in places:
            self._view(name)
            place.addWidget(self._holders[name], 3)
            self._holders[name].show()
        for index, slot in enumerate(self._slots):
            slot.setVisible(index < len(scene.right))
        self._right.setVisible(bool(scene.right))
        self._settings_card.setVisible(scene.settings)
        self._left.setVisible(scene.settings or self._lesson is not None)
        self.settings.always_show(scene.about)
        self._show_navigation(scene)
        for name, button in self.fill_buttons.items():
            button.setChecked(name == self.filled)
        for index, spec in enumerate(VIEWS.values()):
            self.toolbar.views.hide_item(index, not spec.suits(self.tabs.has))
        self.toolbar.views.choose(self.filled)
        self.arranged.emit()

    def _show_navigation(self, shown: Scene) -> None:
        has = self.tabs.has
        chosen = self.scene if self.scene.suits(has) else first_scene(has)
        self.tabs.show_scene(chosen)
        as_chosen = shown.views == chosen.trimmed(has).views and not self.filled
        self.switch.offer(page_of(chosen).scenes_for(has) if as_chosen else [], chosen)
        of_sentence = any(VIEWS[name].of_sentence for name in shown.centre)
        self.sentence.setVisible(self.presenting or of_sentence)
        # There is one place to type: the prediction box, wherever that is on screen.
        with_field = self._sentence_wanted or not {"prediction", "series"} & {*shown.views}
        self.sentence.show_parts(field=with_field, goal=not with_field and self.switch.isHidden())

    def _view(self, name: str) -> View:
        if name not in self.views:
            view = view_class(name)(self._session)
            view.setObjectName("plain")
            view.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
            holder = scrolling()
            self._holders[name] = holder
            holder.setParent(self)
            holder.hide()
            holder.setWidget(view)
            self._adopt(name, view)
        return self.views[name]

    def _adopt(self, name: str, view: View) -> None:
        """Gives it its spec, and the two buttons that every view has."""
        self.views[name] = view
        view.spec = VIEWS[name]
        explain = small_button("?", lambda: explain_view(name, explain, self.tabs.has))
        describe(explain, tr("Explain this view"), tr("Explain this view"))
        fill = small_button("", partial(self._toggle_fill, name))
        self.fill_buttons[name] = fill
        fill.setIcon(QIcon(str(resource("icons", "fill.svg"))))
        fill.setCheckable(True)
        describe(fill, tr("Fill the window"), tr("Fill the window, or come back (Esc)."))
        for button in (explain, fill):
            button.setFixedSize(theme.px(20), theme.px(20))
        view.title_row.addLayout(row(explain, fill, gap=2))
        fill.setVisible(not self.presenting)

    def _toggle_fill(self, name: str) -> None:
        self.fill("" if self.filled else name)
        self.views[name].focus_content()
