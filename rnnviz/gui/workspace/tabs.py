"""Where every view lives: a tab for each of the user's questions, and a few pages in each."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QTabBar, QToolButton, QWidget

from rnnviz.analysis.traits import USUAL, Has
from rnnviz.gui.kit.widgets import STRETCH, describe, row, small_button
from rnnviz.gui.views.registry import FOUR_ROWS, VIEWS
from rnnviz.i18n import tr, translatable


class Scene(NamedTuple):
    """The views that are on screen together."""

    centre: tuple[str, ...]  # from the top
    right: tuple[str, ...] = ()
    settings: bool = False
    about: tuple[str, ...] = ()  # settings to show, even while the rarer ones are folded away
    needs: Has = Has.NOTHING  # besides what its views need

    @property
    def views(self) -> tuple[str, ...]:
        return self.centre + self.right

    def suits(self, has: Has) -> bool:
        views = self.trimmed(has).views
        return self.needs in has and all(VIEWS[name].suits(has) for name in views)

    def trimmed(self, has: Has) -> "Scene":
        """The scene without those of the usual side panels that the model has no use for."""
        idle = [name for name in (*_BESIDE, "forecast") if not VIEWS[name].suits(has)]
        return self._replace(right=tuple(name for name in self.right if name not in idle))


class TabPage:
    """One subject. If there are several ways to look at it, a switch chooses the scene."""

    def __init__(self, label: str, scenes: Scene | dict[str, Scene]) -> None:
        self.label = label
        self.scenes = scenes if isinstance(scenes, dict) else {label: scenes}

    def scenes_for(self, has: Has) -> list[Scene]:
        return [scene for scene in self.scenes.values() if scene.suits(has)]


_BESIDE = ("prediction", "curve")
TABS = {
    translatable("Watch"): (
        TabPage(
            translatable("Over the text"),
            Scene(FOUR_ROWS, _BESIDE, settings=True, needs=Has.TOKENS),
        ),
        TabPage(
            translatable("Over the series"),
            Scene(("series", *FOUR_ROWS[1:]), ("forecast", "curve"), settings=True),
        ),
        TabPage(
            translatable("The network"),
            Scene(FOUR_ROWS, ("forecast", "curve"), settings=True, needs=Has.NUMBERS),
        ),
        TabPage(
            translatable("What it writes"),
            {
                translatable("Samples"): Scene(("samples",), _BESIDE, settings=True),
                translatable("Beam search"): Scene(("beam",), ("prediction",)),
            },
        ),
        TabPage(translatable("Mistakes"), Scene(("network", "mistakes"), settings=True)),
        TabPage(translatable("Attention"), Scene(("network", "gradient"), ("attention",))),
    ),
    translatable("Step through"): (
        TabPage(translatable("Term by term"), Scene(("walk",))),
        TabPage(translatable("In parallel"), Scene(("scan",))),
        TabPage(translatable("Memory as a table"), Scene(("table",))),
        TabPage(
            translatable("The weights"),
            {
                translatable("One update"): Scene(
                    ("update",), settings=True, about=("optimizer", "clip")
                ),
                translatable("Loss surface"): Scene(
                    ("surface",), settings=True, about=("optimizer", "clip")
                ),
                translatable("Matrices"): Scene(("weights",)),
            },
        ),
    ),
    translatable("Gradients"): (
        TabPage(translatable("Every loss"), Scene(("network", "gradient"), ("triangle",))),
        TabPage(translatable("Why it vanishes"), Scene(("vanishing",))),
        TabPage(
            translatable("The bottleneck"),
            Scene(("bottleneck",), settings=True, about=("attention",)),
        ),
        TabPage(
            translatable("In training"),
            {
                translatable("Gradient norms"): Scene(
                    ("norms", "curve"), settings=True, about=("clip",)
                ),
                translatable("Truncation"): Scene(
                    ("truncation",), settings=True, about=("window", "truncate")
                ),
            },
        ),
    ),
    translatable("Meaning"): (
        TabPage(
            translatable("Maps"),
            {translatable("States"): Scene(("map",)), translatable("Words"): Scene(("words",))},
        ),
        TabPage(translatable("Map of states"), Scene(("number-map",))),
        TabPage(translatable("Dynamics"), Scene(("dynamics",))),
        TabPage(
            translatable("Units"),
            {
                translatable("One unit"): Scene(("units",)),
                translatable("Find the unit"): Scene(("finder",)),
                translatable("Silence"): Scene(("network", "silence"), ("prediction",)),
            },
        ),
        TabPage(
            translatable("Sentences"),
            {
                translatable("Two sentences"): Scene(("pair",)),
                translatable("Passages"): Scene(("alike",)),
            },
        ),
    ),
    translatable("Experiments"): (
        TabPage(translatable("Compare runs"), Scene(("compare",), settings=True)),
        TabPage(translatable("Beyond its training length"), Scene(("lengths",), settings=True)),
        TabPage(translatable("Sweep"), Scene(("sweep",), settings=True)),
    ),
}
PAGES = [page for pages in TABS.values() for page in pages]
SCENES = {name: scene for page in PAGES for name, scene in page.scenes.items()}
FIRST_SCENE = next(iter(SCENES.values()))


def first_scene(has: Has) -> Scene:
    return next(scene for scene in SCENES.values() if scene.suits(has))


def home_of(view: str, has: Has = USUAL) -> Scene:
    if view == "maths":  # the step-through holds it, behind a switch of its own
        view = "walk"
    homes = [scene for scene in SCENES.values() if view in scene.views]
    return next((scene for scene in homes if scene.suits(has)), homes[0])


def name_of(scene: Scene) -> str:
    return next(name for name, each in SCENES.items() if each == scene)


def page_of(scene: Scene) -> TabPage:
    return next(page for page in PAGES if scene in page.scenes.values())


def _checkable(text: str, style: str, pressed: Callable[[], object]) -> QToolButton:
    made = small_button(tr(text), pressed)
    made.setObjectName(style)
    made.setCheckable(True)
    made.hide()  # until it applies, as all of them together would widen the window
    return made


class TabRow(QFrame):
    chosen = Signal(object)  # a scene

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("tabs")
        self.bar = QTabBar(expanding=False, usesScrollButtons=False)
        describe(self.bar, tr("Views"))
        self.has = Has.NOTHING  # scenes that need more are left out
        # Each tab and each page returns to where it was.
        self._last_page = [pages[0] for pages in TABS.values()]
        self._last_scene: dict[TabPage, Scene] = {}
        for name in TABS:
            self.bar.addTab(tr(name))
        self.buttons = {
            page: _checkable(page.label, "page", partial(self.choose_page, page)) for page in PAGES
        }
        self.corner = row()
        layout = row(self.bar, *self.buttons.values(), STRETCH, self.corner, gap=2)
        layout.insertSpacing(1, 14)
        layout.setContentsMargins(6, 0, 6, 0)
        self.setLayout(layout)
        for signal in (self.bar.currentChanged, self.bar.tabBarClicked):
            signal.connect(self.choose_tab)

    def forget(self) -> None:
        """Each tab opens on its first page again, and each page on its first scene."""
        self._last_page = [pages[0] for pages in TABS.values()]
        self._last_scene.clear()

    def choose_tab(self, index: int) -> None:
        if index >= 0:
            pages = [self._last_page[index], *list(TABS.values())[index], *PAGES]
            self.choose_page(next(page for page in pages if page.scenes_for(self.has)))

    def choose_page(self, page: TabPage) -> None:
        scenes = page.scenes_for(self.has) or [first_scene(self.has)]
        last = self._last_scene.get(page)
        self.chosen.emit(last if last in scenes else scenes[0])

    def show_scene(self, scene: Scene) -> None:
        page = page_of(scene)
        index, pages = next((i, pages) for i, pages in enumerate(TABS.values()) if page in pages)
        self._last_page[index] = page
        self._last_scene[page] = scene
        self.bar.blockSignals(True)
        for place, others in enumerate(TABS.values()):
            self.bar.setTabVisible(place, any(other.scenes_for(self.has) for other in others))
        self.bar.setCurrentIndex(index)
        self.bar.blockSignals(False)
        # Other tabs' buttons are hidden first, so that the row never holds two tabs' buttons.
        for each, button in sorted(self.buttons.items(), key=lambda item: item[0] in pages):
            button.setVisible(each in pages and bool(each.scenes_for(self.has)))
            button.setChecked(each is page)


class SceneSwitch(QWidget):
    """Chooses among a page's scenes. It is hidden if there is only one."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.buttons = {
            scene: _checkable(name, "scene", partial(self._choose, scene))
            for page in PAGES
            if len(page.scenes) > 1
            for name, scene in page.scenes.items()
        }
        self.setLayout(row(*self.buttons.values(), gap=2))

    def offer(self, scenes: list[Scene], current: Scene) -> None:
        for scene, button in sorted(self.buttons.items(), key=lambda item: item[0] in scenes):
            button.setVisible(scene in scenes)
            button.setChecked(scene == current)
        self.setVisible(len(scenes) > 1)

    def _choose(self, scene: Scene) -> None:
        self.chosen.emit(scene)
