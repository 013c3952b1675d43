"""Adds runs to those that are kept for comparison, and takes them away."""

from functools import partial
from pathlib import Path

from rnnviz.errors import RnnvizError
from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.session.runs import Built, Then, nothing, open_run
from rnnviz.gui.session.session import Session
from rnnviz.i18n import Message
from rnnviz.training.checkpoints import Checkpoints
from rnnviz.training.trainer import Trainer

LONGEST_NAME = 60


def compared(session: Session) -> list[LiveRun]:
    """The current run, then the kept ones."""
    return [session.run, *session.runs.kept] if session.run else []


def keep_copy(session: Session, name: str = "", then: Then = nothing) -> None:
    """Pauses, and keeps a frozen copy. Replacing the original then needs no confirmation."""
    run = session.run
    if run is None or not has_room(session):
        return

    def copy() -> LiveRun:
        trainer = Trainer.resume(run.trainer.state())
        moments = Checkpoints(run.checkpoints.kept)
        return LiveRun(
            trainer, run.source, dict(run.choices), "", run.sentence, checkpoints=moments
        )

    def keep(made: LiveRun, edits: int = run.edits) -> None:
        now = made.snapshot
        stem = now.settings.cell if run.name == now.corpus.name else run.name
        made.name = name or f"{stem} @{now.update}"
        made.edits = 1
        made.disposable = run.disposable
        made.colour = run.colour
        if _add(session, made):
            run.saved = (now.update, edits)
            then()

    session.set_running(False)
    session.ask(copy, keep)


def add_from_file(session: Session, path: Path) -> None:
    def opened(built: Built) -> None:
        built[0].colour = session.runs.free_colour()
        _add(session, built[0])

    if has_room(session):
        session.saving.submit(session.runs, partial(open_run, path), opened, key=path)


def remove(session: Session, run: LiveRun) -> None:
    """If the run was not saved, a notice offers to bring it back."""
    session.runs.drop(run)
    if not run.has_unsaved_work:
        return
    for other in compared(session):  # one may count as saved only because this copy was kept
        if other.saved is not None and other.saved[0] == run.snapshot.update:
            other.saved = None
    topic = f"removed {id(run)}"

    def undo() -> None:
        if _add(session, run):
            session.notices.dismiss(topic)
        else:
            offer()

    def offer() -> None:
        text = Message("Removed “{name}”, which was not saved.", name=run.name)
        session.notices.tell(topic, text, offers=((Message("Undo"), undo),))

    offer()


def has_room(session: Session) -> bool:
    """Whether one more run can be kept. If not, it tells the user."""
    try:
        session.runs.require_room()
    except RnnvizError as error:
        session.notices.report(error)
        return False
    return True


def _add(session: Session, run: LiveRun) -> bool:
    if not has_room(session):
        return False
    stem = run.name
    taken = {other.name for other in compared(session)}
    names = (stem, *(f"{stem} ({count})" for count in range(2, len(taken) + 2)))
    run.name = next(name for name in names if name not in taken)
    session.runs.keep(run)
    return True
