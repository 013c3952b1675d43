"""Asks where to save a sweep, and saves it."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from rnnviz.gui.dialogs.writing import Writing
from rnnviz.gui.kit.choosers import choose_target
from rnnviz.gui.session.runs import Then, nothing
from rnnviz.gui.session.session import Session
from rnnviz.gui.session.sweeps import SweepJob
from rnnviz.i18n import Message, tr
from rnnviz.storage.kinds import CSV
from rnnviz.storage.tables import Table, save_csv


def save_sweep(parent: QWidget, session: Session, job: SweepJob, then: Then = nothing) -> None:
    """Saves the trials that have finished, as CSV."""

    def write(path: Path) -> None:
        results = job.results
        assert results is not None

        def done() -> None:
            job.trials_saved = len(results.rows)
            text = Message("Saved the sweep as {name}.", name=path.name)
            session.notices.tell("sweep done", text)
            then()

        work = partial(save_csv, Table(results.columns, results.rows))
        Writing.of_current_run(session, path, CSV).start(work, done, session.notices.report)

    choose_target(parent, tr("Sweep"), "sweep", ".csv", write)
