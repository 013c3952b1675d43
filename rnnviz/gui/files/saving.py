"""Saves runs and sweeps, and asks before unsaved ones are dropped."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from rnnviz.errors import RnnvizError
from rnnviz.gui.dialogs.sweep_csv import save_sweep
from rnnviz.gui.dialogs.writing import Writing
from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.kit.choosers import choose_target
from rnnviz.gui.session.runs import Then, nothing
from rnnviz.gui.session.session import Session
from rnnviz.gui.session.sweeps import SweepJob
from rnnviz.i18n import Message, tr
from rnnviz.storage.exports import FORMATS, Export, format_of
from rnnviz.storage.kinds import RUN
from rnnviz.storage.run_file import SUFFIX, save_run
from rnnviz.training.state import RunState

Work = LiveRun | SweepJob  # what the user would not want to lose
_NOTICE_MS = 4000


class Saving(QObject):
    saved = Signal(object)  # the run

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window = window
        self._session = session
        self._question: QMessageBox | None = None
        self._notice_timer = QTimer(self, singleShot=True, interval=_NOTICE_MS)
        self._notice_timer.timeout.connect(self._dismiss_notice)

    def save(self, run: LiveRun, then: Then = nothing) -> None:
        """Calls `then` only once the file is completely written."""
        if (path := run.out or run.path) is None:
            self.save_as(run, then)
        else:
            self.save_to(run, path, then)

    def save_as(self, run: LiveRun, then: Then = nothing) -> None:
        title = tr("Save “{name}”", name=run.name)
        save = partial(self.save_to, run, then=then)
        choose_target(self._window, title, stem_for(run), SUFFIX, save)

    def save_handout(self, run: LiveRun) -> None:
        """Saves the run with the moments to rewind to. Its later saves include them too."""

        def save(path: Path) -> None:
            self._session.ask(run.save_moments)
            self.save_to(run, path)

        choose_target(self._window, tr("Save “{name}”", name=run.name), stem_for(run), SUFFIX, save)

    def save_to(self, run: LiveRun, path: Path, then: Then = nothing) -> None:
        writing = Writing(self._session, path, RUN, run.outputs)

        def write(state: RunState) -> None:
            writing.write(partial(save_run, state))

        def done(progress: tuple[int, int]) -> None:
            run.path = path
            run.name = path.stem
            run.saved = progress
            self._say(Message("Saved {path} at update {update:,}.", path=path, update=progress[0]))
            writing.mention_backup()
            self.saved.emit(run)
            then()

        def failed(error: Exception) -> None:
            self._fail(error, partial(self.save_as, run, then))

        self._say(Message("Saving {path}…", path=path), briefly=False)
        self._session.writer.write_run(run, write, done, failed)

    def export_model(self, run: LiveRun, suffix: str, moments: bool = False) -> None:
        """Exports the weights that the views show now, in the format that `suffix` picks."""
        shown = self._session.shown
        assert shown is not None
        try:
            FORMATS[suffix].check(shown.model)
        except RnnvizError as error:
            self._session.notices.report(error)
            return
        exported = Export(shown.model, shown.update, shown.checkpoints if moments else ())

        def export(path: Path) -> None:
            text = Message(
                "Exported the weights of update {update:,} to {path}.",
                update=shown.update,
                path=path,
            )
            failed = partial(self._fail, again=choose)
            try:
                kind, save, _ = format_of(path)
            except RnnvizError as error:
                failed(error)
                return
            writing = Writing(self._session, path, kind, run.outputs)
            writing.start(partial(save, exported), partial(self._say, text), failed)

        def choose() -> None:
            title = tr("Export “{name}”", name=run.name)
            choose_target(self._window, title, stem_for(run), suffix, export)

        choose()

    def confirm(self, works: list[Work], why: Message, proceed: Then) -> None:
        """Asks whether to save or discard all of `works`, and then calls `proceed`."""
        if self._question is not None:
            self._question.reject()
        names = [work.name if isinstance(work, LiveRun) else work.title for work in works]
        if len(works) > 1:
            lines = [tr("Save these {count} first?", count=len(works)), *names]
        elif isinstance(works[0], LiveRun):
            lines = [tr("Save the training run on “{name}” first?", name=names[0])]
        else:
            lines = [tr("Save the results of the sweep “{name}” first?", name=names[0])]
        box = self._question = QMessageBox(self._window)
        box.setWindowTitle(tr("Unsaved work"))
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText("\n".join((str(why), *lines)))
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        save = box.addButton(tr("&Save"), QMessageBox.ButtonRole.AcceptRole)
        discard = box.addButton(tr("&Discard"), QMessageBox.ButtonRole.DestructiveRole)
        box.setEscapeButton(box.addButton(tr("Cancel"), QMessageBox.ButtonRole.RejectRole))
        box.setDefaultButton(save)

        def answered() -> None:
            self._question = None
            if box.clickedButton() is save:
                self._save_each(works, proceed)
            elif box.clickedButton() is discard:
                for work in works:
                    work.discarded = True
                proceed()

        box.finished.connect(answered)
        box.open()

    def _save_each(self, works: list[Work], then: Then) -> None:
        the_rest = partial(self._save_each, works[1:], then)
        if not works:
            then()
        elif isinstance(works[0], LiveRun):
            self.save(works[0], the_rest)
        else:
            save_sweep(self._window, self._session, works[0], the_rest)

    def _say(self, text: Message, briefly: bool = True) -> None:
        self._session.notices.dismiss("save-error")
        self._session.notices.tell("save", text)
        if briefly:
            self._notice_timer.start()
        else:
            self._notice_timer.stop()

    def _dismiss_notice(self) -> None:
        self._session.notices.dismiss("save")

    def _fail(self, error: Exception, again: Then) -> None:
        notices = self._session.notices
        notices.dismiss("save")
        notices.report(error, "save-error")
        assert notices.current is not None
        offer = (Message("Choose another place…"), again)
        notices.tell("save-error", *notices.current.parts, kind="error", offers=(offer,))


def stem_for(run: LiveRun) -> str:
    """A name for the run's files. A run named after book.txt gives “book”."""
    stem, _, suffix = run.name.removesuffix(".gz").rpartition(".")
    return stem if stem and suffix.isalpha() and run.path is None else run.name
