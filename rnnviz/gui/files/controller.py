"""The File menu. Its dialogs are imported on first use, so that the window opens sooner."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication

from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.files.answering import Answering
from rnnviz.gui.files.autosave import Autosave
from rnnviz.gui.files.drops import Drops
from rnnviz.gui.files.fonts import font_warning
from rnnviz.gui.files.recent import RecentFiles
from rnnviz.gui.files.saving import Saving, Work
from rnnviz.gui.kit.choosers import choose_file, choose_folder
from rnnviz.gui.kit.commands import Command, MenuItem, Submenu
from rnnviz.gui.session.runs import Then, open_run
from rnnviz.gui.workspace.shell import Shell
from rnnviz.i18n import Message, tr
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.registry import register
from rnnviz.storage.pytorch import MODEL_SUFFIXES
from rnnviz.storage.run_file import SUFFIX, is_run
from rnnviz.text.sources import PastedText

_TEXTS = "*.txt *.text *.md *.markdown *.html *.htm *.csv *.tsv *.tab *.json *.jsonl *.conllu *.gz"


class Files(QObject):
    def __init__(self, window: Shell) -> None:
        super().__init__(window)
        self._window = window
        self._session = window.session
        # Whether unsaved work can be recovered after the window closes without asking.
        self.keep_on_exit = True
        self._draft = ""  # pasted text that no run has been started on
        self.recent = RecentFiles(window.preferences)
        self.saving = Saving(window, window.session)
        self.saving.saved.connect(self._on_saved)
        self.autosave = Autosave(window.session, self._own_work, self)
        self.answering = Answering(window, window.session)
        drops = Drops(window)
        drops.files_dropped.connect(self._open_dropped)
        drops.text_dropped.connect(self.paste)
        self._session.runs.discard_requested.connect(self._confirm_discard)
        self._session.run_changed.connect(self._on_new_run)

    def commands(self) -> list[MenuItem]:
        """The File menu, above Quit."""
        keys = QKeySequence.StandardKey
        saving = self.saving
        return [
            Command(tr("&Open…"), self.choose_file, (keys.Open,)),
            Command(tr("Open a &folder…"), self.choose_folder, ("Ctrl+Shift+O",)),
            Command(tr("&Paste text…"), self.paste, ("Ctrl+Shift+V", keys.Paste)),
            Command(tr("&Catalogue…"), self.show_catalogue, ("Ctrl+Shift+K",)),
            Command(tr("&Import a model…"), self.choose_model),
            Command(tr("&Load your own cell…"), self.choose_cell),
            Submenu(tr("&Recent files"), self._recent_entries),
            None,
            Command(tr("Ans&wer a file…"), self.answering.choose_file),
            None,
            Command(tr("&Save"), partial(self._with_run, saving.save), (keys.Save,)),
            Command(
                tr("Save &as…"),
                partial(self._with_run, saving.save_as),
                (keys.SaveAs, "Ctrl+Shift+S"),
            ),
            Command(tr("Save with its &moments…"), partial(self._with_run, saving.save_handout)),
            None,
            Command(tr("&Export a view…"), self.export_view, ("Ctrl+Shift+E", "Ctrl+E")),
            Command(tr("Export a we&b page…"), partial(self._export, ".html")),
            Command(
                tr("Export a web pa&ge with its moments…"), partial(self._export, ".html", True)
            ),
            Command(tr("Export for Py&Torch…"), partial(self._export, ".safetensors")),
        ]

    def open_actions(self) -> dict[str, Callable[[], object]]:
        """The last entries of the corpus list, by their label."""
        return {
            tr("Open a file…"): self.choose_file,
            tr("Open a folder…"): self.choose_folder,
            tr("Paste text…"): self.paste,
            tr("Catalogue…"): self.show_catalogue,
        }

    def choose_file(self) -> None:
        kinds = f"{tr('All files')} (*)", f"{tr('Texts')} ({_TEXTS})", f"{tr('Runs')} (*{SUFFIX})"
        choose_file(self._window, tr("Open a text or a run"), self.open, *kinds)

    def choose_folder(self) -> None:
        choose_folder(self._window, tr("Open a folder of texts"), self.open)

    def choose_model(self) -> None:
        kinds = f"{tr('Models')} (*{' *'.join(MODEL_SUFFIXES)})", f"{tr('All files')} (*)"
        choose_file(self._window, tr("Import a model"), self.import_model, *kinds)

    def import_model(self, path: Path) -> None:
        from rnnviz.gui.files.import_dialog import ImportDialog

        why = Message("“{name}” takes this run's place.", name=path.name)
        dialog = ImportDialog(self._window, self._session, path)
        dialog.imported.connect(
            lambda built: self._session.runs.replace(why, lambda _: built, running=False)
        )
        dialog.open()

    def choose_cell(self) -> None:
        title = tr("Load your own cell. This runs the file's code.")
        choose_file(self._window, title, self.load_cell, "Python (*.py)")

    def load_cell(self, path: Path) -> None:
        """Checks it in the background, and then starts a model with it."""
        from rnnviz.model.cells.own import read_cell

        session = self._session

        def announce(name: str) -> None:
            text = Message("The cell “{name}” passed the check of its backward step.", name=name)
            session.notices.tell("corpus", text)

        def loaded(cell: Cell) -> None:
            register(cell)
            session.runs.change("cell", cell.name, partial(announce, cell.name))

        session.loading.submit(self, lambda _: read_cell(path), loaded)

    def open(self, path: Path) -> None:
        """A run opens paused, as it was saved; a text or a folder is previewed first."""
        if is_run(path):
            why = Message("“{name}” takes this run's place.", name=path.name)
            self._session.runs.replace(why, partial(open_run, path), running=False)
        elif path.name.lower().endswith(MODEL_SUFFIXES):
            self.import_model(path)
        else:
            self._preview(path)

    def paste(self, text: str = "") -> None:
        """With no `text`, it shows what was left in the dialog last time, or the clipboard."""
        self._preview(PastedText(text or self._draft or QApplication.clipboard().text()))

    def show_catalogue(self) -> None:
        from rnnviz.gui.files.catalogue import CatalogueDialog

        dialog = CatalogueDialog(self._window, self._session)
        dialog.chosen.connect(self._session.runs.start)
        dialog.open()

    def export_view(self) -> None:
        from rnnviz.gui.files.export import ExportDialog

        if self._session.inspection.frame is not None:
            ExportDialog(self._window, self._session, self._window.view_in_use()).open()

    def save_to(self, path: Path) -> None:
        """Saves the current run in the background."""
        self._with_run(partial(self.saving.save_to, path=path))

    def offer_recovery(self) -> None:
        """Called once, when the first run has started."""
        self.autosave.offer_recovery()

    def may_close(self) -> bool:
        """If there is unsaved work, says no and asks the user, who may then close the window."""
        if self._session.writer.pending:  # the save may fail, so try again when it has ended
            QTimer.singleShot(50, self._window, self._window.close)
            return False
        unsaved = [work for work in self._own_work() if work.has_unsaved_work]
        if unsaved:
            self.saving.confirm(unsaved, Message("rnnviz is about to close."), self._close)
        return not unsaved

    def on_closing(self) -> None:
        """Called when the window closes normally."""
        unsaved = [w for w in self._own_work() if w.has_unsaved_work and not w.discarded]
        # Keep the copy of a run that has --out, because the last write to that file may fail.
        self.autosave.close(
            [w for w in unsaved if self.keep_on_exit or (isinstance(w, LiveRun) and w.out)]
        )

    def wait_for_saves(self) -> None:
        """Called after the event loop has ended, before the threads are stopped."""
        self._session.writer.wait()
        self.autosave.wait()

    def _own_work(self) -> list[Work]:
        """The user's sweeps and runs, including any runs that a lesson has set aside."""
        session = self._session
        runs = [*session.runs.set_aside, session.run, *session.runs.kept]
        own = [run for run in dict.fromkeys(runs) if run is not None and not run.disposable]
        return [*own, *session.sweeps.jobs]

    def _export(self, suffix: str, moments: bool = False) -> None:
        self._with_run(partial(self.saving.export_model, suffix=suffix, moments=moments))

    def _with_run(self, action: Callable[[LiveRun], object]) -> None:
        if self._session.run is not None:
            action(self._session.run)

    def _confirm_discard(self, why: Message, proceed: Then) -> None:
        self._with_run(lambda run: self.saving.confirm([run], why, proceed))

    def _close(self) -> None:
        self._window.close_without_asking()

    def _preview(self, source: Path | PastedText) -> None:
        from rnnviz.gui.files.preview import PreviewDialog

        remembered = self.recent.choices(source) if isinstance(source, Path) else {}

        def keep_draft() -> None:
            if dialog.box is not None:
                self._draft = dialog.box.text

        dialog = PreviewDialog(self._window, self._session, source, remembered)
        dialog.finished.connect(keep_draft)
        dialog.chosen.connect(self._session.runs.start)
        dialog.open()

    def _open_dropped(self, paths: list[Path]) -> None:
        self._session.notices.dismiss("open")
        if len(paths) > 1:
            text = Message(
                "Drop one file at a time. To train on several, drop the folder that holds them."
            )
            self._session.notices.tell("open", text, kind="warning")
        elif self.answering.might_be_meant_for(paths[0]):
            self.answering.ask(paths[0], train=partial(self.open, paths[0]))
        else:
            self.open(paths[0])

    def _recent_entries(self) -> list[MenuItem]:
        entries: list[MenuItem] = [
            Command(
                f"{path.name}  –  {path.parent}".replace("&", "&&").replace("\t", " "),
                partial(self._open_recent, path),
            )
            for path in self.recent.paths
        ]
        return [*entries, None, Command(tr("&Clear the list"), self.recent.clear)]

    def _open_recent(self, path: Path) -> None:
        if os.path.exists(path):  # noqa: PTH110 (never raises)
            self.open(path)
            return
        self.recent.remove(path)
        text = Message(
            "{path} is no longer there, so it was taken off the list of recent files.", path=path
        )
        self._session.notices.tell("open", text, kind="warning")

    def _on_saved(self, run: LiveRun) -> None:
        assert run.path is not None
        self.recent.add(run.path)
        self.autosave.tidy()
        self._window.show_title()
        self._session.runs.kept_changed.emit()  # the run has a new name

    def _on_new_run(self) -> None:
        run = self._session.run
        notices = self._session.notices
        assert run is not None
        origin = run.path or run.source
        if isinstance(origin, PastedText):
            if origin.text == self._draft:
                self._draft = ""
        elif origin is not None and os.path.exists(origin) and not run.disposable:  # noqa: PTH110
            self.recent.add(Path(origin), {} if run.path else run.choices)
        notices.dismiss("font", "open")
        if warning := font_warning(run.snapshot.corpus):
            notices.tell("font", warning, kind="warning")
