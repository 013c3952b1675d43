"""Where every view lives: a tab for each of the user's questions, and a few pages in each."""

from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QTabBar, QToolButton

from rnnviz.analysis.traits import Has
from rnnviz.gui.kit.widgets import STRETCH, describe, row, small_button
from rnnviz.gui.views.registry import ON_THE_TIME_AXIS, VIEWS
from rnnviz.i18n import tr, translatable


class Page(NamedTuple):
    label: str
    centre: tuple[str, ...]  # views, from the top
    right: tuple[str, ...] = ()
    settings: bool = False

    @property
    def views(self) -> tuple[str, ...]:
        return self.centre + self.right

    def suits(self, has: Has) -> bool:
        return all(VIEWS[name].suits(has) for name in self.trimmed(has).views)

    def trimmed(self, has: Has) -> "Page":
        """The page without the learning curve at its side, if the model has no such curve."""
        if VIEWS["curve"].suits(has):
            return self
        return self._replace(right=tuple(name for name in self.right if name != "curve"))


_BESIDE = ("prediction", "curve")
TABS = {
    translatable("Watch"): (
        Page(translatable("Over the text"), ON_THE_TIME_AXIS, _BESIDE, settings=True),
        Page(translatable("What it writes"), ("samples",), _BESIDE, settings=True),
        Page(translatable("Mistakes"), ("network", "mistakes"), settings=True),
        Page(translatable("Attention"), ("network", "gradient"), ("attention",)),
        Page(translatable("Beam search"), ("beam",), ("prediction",)),
    ),
    translatable("Step through"): (
        Page(translatable("Term by term"), ("walk",)),
        Page(translatable("The maths"), ("network", "states"), ("prediction", "maths")),
        Page(translatable("One update"), ("update",), settings=True),
        Page(translatable("Loss surface"), ("surface",), settings=True),
        Page(translatable("Weights"), ("weights",)),
    ),
    translatable("Gradients"): (
        Page(translatable("Every loss"), ("network", "gradient"), ("triangle",)),
        Page(translatable("Why it vanishes"), ("vanishing",)),
        Page(translatable("The bottleneck"), ("bottleneck",), settings=True),
        Page(translatable("Truncation"), ("truncation",), settings=True),
        Page(translatable("Over training"), ("norms", "curve"), settings=True),
    ),
    translatable("Meaning"): (
        Page(translatable("States"), ("map",)),
        Page(translatable("Words"), ("words",)),
        Page(translatable("One unit"), ("units",)),
        Page(translatable("Find the unit"), ("finder",)),
        Page(translatable("Passages"), ("alike",)),
        Page(translatable("Two sentences"), ("pair",)),
        Page(translatable("Silence"), ("network", "silence"), ("prediction",)),
    ),
    translatable("Experiments"): (
        Page(translatable("Compare runs"), ("compare",), settings=True),
        Page(translatable("Sweep"), ("sweep",), settings=True),
    ),
}
PAGES = {page.label: page for pages in TABS.values() for page in pages}
FIRST_PAGE = next(iter(PAGES.values()))


def home_of(view: str) -> Page:
    return next(page for page in PAGES.values() if view in page.views)


class TabRow(QFrame):
    chosen = Signal(object)  # a page

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("tabs")
        self.bar = QTabBar(expanding=False, usesScrollButtons=False)
        describe(self.bar, tr("Views"))
        self.buttons: dict[Page, QToolButton] = {}
        self.has = Has.NOTHING  # pages that need more are left out
        self._last = [pages[0] for pages in TABS.values()]  # each tab returns to where it was
        for name, pages in TABS.items():
            self.bar.addTab(tr(name))
            self.buttons |= {page: self._button(page) for page in pages}
        layout = row(self.bar, *self.buttons.values(), STRETCH, gap=2)
        layout.insertSpacing(1, 14)
        layout.setContentsMargins(6, 0, 6, 0)
        self.setLayout(layout)
        for signal in (self.bar.currentChanged, self.bar.tabBarClicked):
            signal.connect(self.choose_tab)

    def choose_tab(self, index: int) -> None:
        if index >= 0:
            pages = [self._last[index], *list(TABS.values())[index]]
            self.chosen.emit(next((p for p in pages if p.suits(self.has)), FIRST_PAGE))

    def show_page(self, page: Page) -> None:
        index, pages = next((i, pages) for i, pages in enumerate(TABS.values()) if page in pages)
        self._last[index] = page
        self.bar.blockSignals(True)
        for place, others in enumerate(TABS.values()):
            self.bar.setTabVisible(place, any(other.suits(self.has) for other in others))
        self.bar.setCurrentIndex(index)
        self.bar.blockSignals(False)
        # Other tabs' buttons are hidden first, so that the row never holds two tabs' buttons.
        for each, button in sorted(self.buttons.items(), key=lambda item: item[0] in pages):
            button.setVisible(each in pages and each.suits(self.has))
            button.setChecked(each == page)

    def _button(self, page: Page) -> QToolButton:
        made = small_button(tr(page.label), lambda: self.chosen.emit(page))
        made.setObjectName("page")
        made.setCheckable(True)
        return made
