"""The corpus, and a control for every setting."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.editors import Editor, explain, make_editor
from rnnviz.gui.kit.formatting import plain_tip
from rnnviz.gui.kit.widgets import STRETCH, Choice, column, describe, label, panel, small_button
from rnnviz.gui.session.session import Session
from rnnviz.i18n import tr, translatable
from rnnviz.text.corpora.builtin import BUILT_IN
from rnnviz.text.corpora.catalogue import is_cached
from rnnviz.training.recipe import presets
from rnnviz.training.settings import SPECS

_GROUPS = {
    "text": translatable("Corpus"),
    "model": translatable("Model"),
    "training": translatable("Training"),
}
_OF_EVERY_TASK = ("task", "cell", "hidden", "lr")
_ALWAYS_SHOWN = (*_OF_EVERY_TASK, "bidirectional", "attention")
_OWN = "\0own"


def _form() -> QGridLayout:
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setSpacing(5)
    grid.setColumnStretch(1, 1)
    return grid


class SettingsPanel(QWidget):
    def __init__(self, session: Session, open_actions: dict[str, Callable[[], object]]) -> None:
        """`open_actions` are the corpus list's last entries: open, paste and the like."""
        super().__init__()
        self._session = session
        self._open_actions = open_actions
        self.editors: dict[str, Editor] = {}
        self._labels: dict[str, QLabel] = {}
        self._about: tuple[str, ...] = ()
        self._grid = _form()
        self.corpus = Choice()
        self.corpus.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        describe(self.corpus, tr("Text"), tr("The text that the network learns from."))
        self.corpus.activated.connect(self._choose_corpus)
        self.summary = label(style="hint", wrap=True)
        self.preset = self._preset_list()
        self.setObjectName("plain")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        for group, title in _GROUPS.items():
            self._add_heading(self._grid, tr(title))
            if group == "text":
                self._grid.addWidget(self.corpus, self._grid.rowCount(), 0, 1, 2)
                self._grid.addWidget(self.summary, self._grid.rowCount(), 0, 1, 2)
            elif group == "model":
                self._grid.addWidget(self.preset, self._grid.rowCount(), 0, 1, 2)
            self._add_rows(self._grid, group, advanced=False)
        self.more = small_button("", lambda: None)
        self.more.setCheckable(True)
        self.more.toggled.connect(self._fold)
        describe(self.more, tr("More settings"))
        self.rarest = small_button("", lambda: self.show_advanced(self.advanced.isHidden()))
        describe(self.rarest, tr("Advanced"))
        for link in (self.more, self.rarest):
            link.setObjectName("link")
        self.advanced = panel(_form())
        layout = column(self._grid, self.more, self.rarest, self.advanced, STRETCH, gap=8)
        layout.setContentsMargins(0, 0, 2, 0)
        self.setLayout(layout)
        self.show_advanced(session.inspection.options.advanced)
        session.controls_changed.connect(self.sync)
        self.sync()

    def show_advanced(self, show: bool) -> None:
        grid = self.advanced.layout()
        if show and isinstance(grid, QGridLayout) and not grid.count():
            for group, title in _GROUPS.items():
                self._add_heading(grid, tr(title))
                self._add_rows(grid, group, advanced=True)
            previous: QWidget = self.rarest
            for name, editor in self.editors.items():
                if SPECS[name].advanced:
                    QWidget.setTabOrder(previous, editor)
                    previous = editor
            self.sync()
        self._session.inspection.options.advanced = show
        self.rarest.setText(f"{'▾' if show else '▸'} {tr('Advanced')}")
        if show:
            self.more.setChecked(True)
        self._fold()

    def always_show(self, names: tuple[str, ...]) -> None:
        """Keeps in sight the settings that the page is about."""
        if names != self._about:
            self._about = names
            self.sync()

    def editor(self, name: str) -> Editor:
        """Unfolds as much as it takes to show it."""
        if SPECS[name].advanced:
            self.show_advanced(True)
        elif name not in _ALWAYS_SHOWN:
            self.more.setChecked(True)
        return self.editors[name]

    def _fold(self) -> None:
        unfolded = self.more.isChecked()
        self.more.setText(f"▴ {tr('Fewer settings')}" if unfolded else f"▸ {tr('More settings')}")
        self.rarest.setVisible(unfolded)
        self.advanced.setVisible(unfolded and self._session.inspection.options.advanced)
        self.sync()

    def sync(self) -> None:
        run = self._session.run
        shown = self._session.shown
        self.setEnabled(shown is not None)
        if run is None or shown is None:
            for name in self.editors:
                self._show_row(name, name in _OF_EVERY_TASK)
            return
        corpus = shown.corpus
        for name, editor in self.editors.items():
            editor.show_value(getattr(shown.settings, name))
            applies = name not in shown.model.task.unused and (
                name != "gain" or shown.model.cell.has_W
            )
            wanted = self.more.isChecked() or name in _ALWAYS_SHOWN or name in self._about
            self._show_row(name, applies and wanted)
        if not self.corpus.view().isVisible():
            self._list_corpora(run.source if isinstance(run.source, str) else None, corpus.name)
        if corpus.has_text:
            summary = shown.model.task.corpus_summary()
        elif corpus.numbers is not None:
            summary = tr("No data; the first numbers on show are made up")
        else:
            summary = tr("No text; a vocabulary of\u00a0{size:,}", size=len(corpus.vocabulary))
        self.summary.setText(summary)

    def _show_row(self, name: str, shown: bool) -> None:
        self.editors[name].setVisible(shown)
        self._labels[name].setVisible(shown)

    def _preset_list(self) -> Choice:
        def choose(index: int) -> None:
            made.setCurrentIndex(0)
            if index:
                self._session.runs.start_preset(made.itemData(index))

        made = Choice({None: tr("Use a preset…")})
        made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        explanation = tr("Tuned settings: for your own text if one is open, or else for their own.")
        describe(made, tr("Preset"), explanation)
        for name, preset in presets().items():
            offline = preset.source in BUILT_IN or is_cached(preset.source)
            made.addItem(name if offline else tr("{name} (downloads its text)", name=name), name)
            tooltip = plain_tip(tr(preset.description))
            made.setItemData(made.count() - 1, tooltip, Qt.ItemDataRole.ToolTipRole)
        made.activated.connect(choose)
        return made

    def _list_corpora(self, source: str | None, name: str) -> None:
        self.corpus.clear()
        if source not in BUILT_IN:
            self.corpus.addItem(name, _OWN)
        for key, entry in BUILT_IN.items():
            self.corpus.addItem(tr(entry.title), key)
            tooltip = plain_tip(tr(entry.description))
            self.corpus.setItemData(self.corpus.count() - 1, tooltip, Qt.ItemDataRole.ToolTipRole)
        self.corpus.insertSeparator(self.corpus.count())
        for text in self._open_actions:
            self.corpus.addItem(text, text)
        self.corpus.choose(source if source in BUILT_IN else _OWN)

    def _choose_corpus(self) -> None:
        key = self.corpus.currentData()
        run = self._session.run
        QTimer.singleShot(0, self, self.sync)  # it names the current corpus until another loads
        if key in self._open_actions:
            QTimer.singleShot(0, self, self._open_actions[key])
        elif key in BUILT_IN and (run is None or key != run.source):
            self._session.runs.start(key)

    def _add_heading(self, grid: QGridLayout, text: str) -> None:
        heading = label(text, "title")
        heading.setContentsMargins(0, theme.px(8) if grid.count() else 0, 0, 0)
        heading.setIndent(0)
        grid.addWidget(heading, grid.rowCount(), 0, 1, 2)

    def _add_rows(self, grid: QGridLayout, group: str, advanced: bool) -> None:
        for name, spec in SPECS.items():
            if (spec.group, spec.advanced) == (group, advanced):
                editor = make_editor(name, partial(self._session.runs.change, name))
                editor.setFont(theme.font(12))
                editor.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
                caption = label(tr(spec.label), "caption")
                caption.setMinimumWidth(theme.px(86))
                caption.setBuddy(editor)
                explain(caption, name)
                line = grid.rowCount()
                grid.addWidget(caption, line, 0)
                grid.addWidget(editor, line, 1)
                self.editors[name] = editor
                self._labels[name] = caption
