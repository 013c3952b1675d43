"""Gives every row of a file its answer, in the background, and saves them as CSV."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QMessageBox, QWidget

from rnnviz.errors import RnnvizError
from rnnviz.gui.dialogs.reading import ask_how_to_read
from rnnviz.gui.dialogs.writing import Writing
from rnnviz.gui.engine.jobs import Job
from rnnviz.gui.kit.choosers import choose_file, choose_target
from rnnviz.gui.session.session import Session
from rnnviz.i18n import Message, tr
from rnnviz.storage.kinds import CSV
from rnnviz.storage.pytorch import MODEL_SUFFIXES
from rnnviz.storage.run_file import is_run
from rnnviz.storage.tables import TABLE_SUFFIXES, save_csv
from rnnviz.text.corpus import TextOptions
from rnnviz.text.reading.rows import UnsettledError

if TYPE_CHECKING:
    from rnnviz.storage.answers import Answers

_TOPIC = "answers"
_PROGRESS_MS = 500


class Answering(QObject):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window = window
        self._session = session
        self._job: Job | None = None
        self._timer = QTimer(self, interval=_PROGRESS_MS)
        self._timer.timeout.connect(self._show_progress)

    def might_be_meant_for(self, path: Path) -> bool:
        """Whether to ask about a dropped file. A next-token model just trains on a plain text."""
        shown = self._session.shown
        if shown is None or not os.path.isfile(path):  # noqa: PTH113 (never raises)
            return False
        if is_run(path) or path.name.lower().endswith(MODEL_SUFFIXES):
            return False
        return shown.model.task.answer_form is not None or path.suffix.lower() in TABLE_SUFFIXES

    def ask(self, path: Path, train: Callable[[], object]) -> None:
        box = QMessageBox(self._window)
        box.setWindowTitle(tr("Answer or train?"))
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(
            tr("Should this model answer each row of “{name}”, or a new one train on it?").format(
                name=path.name
            )
        )
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        answer_it = box.addButton(tr("&Answer it…"), QMessageBox.ButtonRole.AcceptRole)
        train_on_it = box.addButton(tr("&Train on it…"), QMessageBox.ButtonRole.AcceptRole)
        box.setEscapeButton(box.addButton(tr("Cancel"), QMessageBox.ButtonRole.RejectRole))
        box.setDefaultButton(answer_it)

        def answered() -> None:
            if box.clickedButton() is answer_it:
                self._choose_target(path)
            elif box.clickedButton() is train_on_it:
                train()

        box.finished.connect(answered)
        box.open()

    def choose_file(self) -> None:
        choose_file(self._window, tr("Answer each row of a file"), self._choose_target)

    def answer(self, source: Path, out: Path, options: TextOptions) -> None:
        """With the weights that the views show now."""
        from rnnviz.storage.answers import answers_for

        session = self._session
        if session.run is None or session.shown is None:
            return
        outputs = session.run.outputs
        outputs.also_reads(source)
        try:
            outputs.check(out, CSV)
        except RnnvizError as error:
            session.notices.report(error, _TOPIC)
            return
        # What stood for a gap in the run's own data does so in other data too.
        options = replace(options, missing=options.missing or session.shown.model.settings.missing)
        work = partial(answers_for, session.shown.model, source, options)
        save = partial(self._save, Writing(session, out, CSV, outputs), out)
        self._stop()
        self._job = session.loading.submit(
            self, work, save, partial(self._fail, source, out, options)
        )
        self._timer.start()
        self._show_progress()

    def _choose_target(self, source: Path) -> None:
        stem = f"{source.stem}-answers"
        answer = partial(self.answer, source, options=TextOptions())
        choose_target(self._window, tr("Save the answers"), stem, ".csv", answer)

    def _show_progress(self) -> None:
        if self._job is None or self._job.cancelled:
            self._stop()
            return
        text = Message("Answering: {share:.0%}", share=self._job.share)
        self._session.notices.tell(_TOPIC, text, offers=((Message("Cancel"), self._stop),))

    def _stop(self) -> None:
        self._session.loading.cancel(self)
        self._job = None
        self._timer.stop()
        self._session.notices.dismiss(_TOPIC)

    def _save(self, writing: Writing, out: Path, found: "Answers") -> None:
        from rnnviz.storage.answers import answers_saved

        self._stop()
        notices = self._session.notices
        saved = answers_saved(found.answered, found.column, out)
        writing.start(
            lambda path: save_csv(found.table, path),
            partial(notices.tell, _TOPIC, saved, *found.notices),
            partial(notices.report, topic=_TOPIC),
        )

    def _fail(self, source: Path, out: Path, options: TextOptions, error: Exception) -> None:
        self._stop()
        if isinstance(error, UnsettledError):
            again = partial(self.answer, source, out)
            ask_how_to_read(self._window, source.name, error, options, again)
        else:
            self._session.notices.report(error, _TOPIC)
