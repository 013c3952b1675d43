"""The public corpora, each downloaded only when it is asked for."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from rnnviz.gui.dialogs.working import WorkingDialog
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.widgets import button, column, describe, label
from rnnviz.gui.session.session import Session
from rnnviz.i18n import tr
from rnnviz.text.corpora.catalogue import CATALOGUE, is_cached
from rnnviz.text.corpus import Corpus
from rnnviz.training import recipe


class CatalogueDialog(WorkingDialog):
    chosen = Signal(object, object, object)  # the source, the choices for reading it, the corpus

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, tr("Catalogue"))
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setAllColumnsShowFocus(True)
        describe(self.list, tr("Public corpora"))
        self.list.setHeaderLabels([tr("Corpus"), tr("Size"), tr("Downloaded"), tr("Terms of use")])
        self.list.setStyleSheet("QTreeView::item { padding: 4px 12px 4px 2px; }")
        for entry in CATALOGUE.values():
            size = (
                f"{entry.size / 1e6:.1f} MB" if entry.size > 1e6 else f"{entry.size / 1e3:.0f} kB"
            )
            QTreeWidgetItem(self.list, [tr(entry.title), size, "", tr(entry.terms)])
        self.about = label(wrap=True)
        self.about.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.about.setMinimumHeight(theme.px(52))
        self.use = button(tr("Download and train"), self._fetch)
        hint = tr("A corpus is downloaded once, when you ask. Nothing else uses the network.")
        self.lay_out(column(label(hint, "hint"), self.list, self.about, gap=8), self.use)
        self.list.setCurrentIndex(self.list.model().index(0, 0))
        self.list.currentItemChanged.connect(self.stop_work)
        self.list.itemDoubleClicked.connect(self.use.click)
        self.stop_work()
        for index in range(3):
            self.list.resizeColumnToContents(index)
        self.fit(760, 380)

    @property
    def name(self) -> str:
        return list(CATALOGUE)[self.list.currentIndex().row()]

    def stop_work(self) -> None:
        super().stop_work()
        for index, name in enumerate(CATALOGUE):
            if item := self.list.topLevelItem(index):
                item.setText(2, tr("yes") if is_cached(name) else tr("no"))
        entry = CATALOGUE[self.name]
        self.about.setText(f"{tr(entry.description)}\n{tr(entry.terms)}")
        cached = is_cached(self.name)
        self.use.setText(tr("Train on this text") if cached else tr("Download and train"))
        self.use.setAccessibleName(self.use.text())
        self.use.setEnabled(True)

    def _fetch(self) -> None:
        doing = tr("Reading…") if is_cached(self.name) else tr("Downloading…")
        self.start_work(doing, partial(recipe.read_corpus, self.name, {}), self._accept)
        self.list.setFocus()
        self.use.setEnabled(False)

    def _accept(self, corpus: Corpus) -> None:
        self.accept()
        self.chosen.emit(self.name, {}, corpus)
