"""A copy of unsaved work, and its recovery after a crash."""

import contextlib
import secrets
import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from rnnviz.gui.run import Run
from rnnviz.gui.runs import Built
from rnnviz.gui.session import Session
from rnnviz.gui.writer import Writer
from rnnviz.i18n import Message
from rnnviz.locator import user_folder
from rnnviz.progress import Progress
from rnnviz.storage.run_file import load_run, save_run
from rnnviz.training.state import RunState

_LEAST_SECONDS, _MOST_SECONDS = 15, 900
_REST = 100  # times as long as the last autosave took
_WORTH_KEEPING_AFTER = 120  # seconds of training, for a run that nobody touched
_EXIT_SECONDS = 0.3


class Slot:
    """A folder for one window's autosave. Its lock is free once that window's process is gone."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path, self._name = folder, folder / "run.rnnviz", folder / "name.txt"
        self.lock = QLockFile(f"{folder}.lock")
        self.lock.setStaleLockTime(0)  # never by age alone

    @property
    def name(self) -> str:
        with contextlib.suppress(OSError):
            return self._name.read_text(encoding="utf-8", errors="replace")
        return ""

    @property
    def saved_at(self) -> float | None:
        with contextlib.suppress(OSError):
            return self.path.stat().st_mtime
        return None

    def write(self, name: str, state: RunState) -> None:
        save_run(state, self.path)
        self._name.write_text(name, encoding="utf-8", errors="replace")

    def discard(self) -> None:
        """A write that is under way then fails, for want of its folder."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.lock.unlock()


class Autosave(QObject):
    def __init__(
        self, session: Session, own_runs: Callable[[], list[Run]], parent: QObject
    ) -> None:
        super().__init__(parent)
        self._session, self._own_runs = session, own_runs
        self._folder = user_folder("state") / "autosave"
        self._writer = Writer(session, self)  # its own, as an exit does not wait long for it
        self._slot: Slot | None = None
        self._written: tuple[object, ...] = ()
        self._orphans: list[Slot] = []  # locked, so that no other window offers them too
        self._warned = False
        self._deadline = self._took = 0.0
        self._timer = QTimer(self, interval=_LEAST_SECONDS * 1000)
        self._timer.timeout.connect(self.save)
        self._timer.start()
        session.run_changed.connect(self._tidy_soon)

    def save(self) -> None:
        if not self._writer.pending:
            self._write(self._worth_keeping())

    def tidy(self) -> None:
        """Removes the copy of work that has since been saved or dropped."""
        if self._worth_keeping() is None:
            self._remove()

    def close(self, keep: bool) -> None:
        """With `keep`, leaves a copy of unsaved work: a fresh one if that is quick to write."""
        self._timer.stop()
        unsaved = [run for run in self._own_runs() if keep and run.has_unsaved_work]
        if not unsaved:
            self._remove()
        elif self._took < _EXIT_SECONDS or self._written[:1] != (unsaved[0],):
            self._deadline = time.monotonic() + _EXIT_SECONDS
            self._write(unsaved[0])

    def wait(self) -> None:
        """A last autosave that is too slow is left; the one before it stays whole."""
        if self._slot is not None:
            self._writer.wait(self._deadline)
        for slot in filter(None, (self._slot, *self._orphans)):
            slot.lock.unlock()

    def offer_recovery(self) -> None:
        with contextlib.suppress(OSError):
            for slot in [Slot(path) for path in self._folder.iterdir() if path.is_dir()]:
                if slot.lock.tryLock(0):
                    if slot.saved_at is None:
                        slot.discard()
                    else:
                        self._orphans.append(slot)
        self._orphans.sort(key=lambda slot: slot.saved_at or 0)
        self._offer_newest()

    def _worth_keeping(self) -> Run | None:
        runs = self._own_runs()
        long = [r for r in runs[:1] if r.seconds > _WORTH_KEEPING_AFTER and r.saved != r.progress]
        return next(iter([run for run in runs if run.has_unsaved_work] or long), None)

    def _write(self, run: Run | None) -> None:
        if run is None:
            self._remove()
            return
        if self._written == (run, run.progress, run.sentence):
            return
        try:
            slot = self._slot = self._slot or self._new_slot()
        except OSError as error:
            self._warn(error)
            return
        began, sentence = time.monotonic(), run.sentence

        def done(progress: tuple[int, int]) -> None:
            if slot is self._slot:
                self._written, self._warned = (run, progress, sentence), False
                self._session.notices.dismiss("autosave")
                self._took = time.monotonic() - began
                rest = max(_LEAST_SECONDS, min(_MOST_SECONDS, _REST * self._took))
                self._timer.setInterval(int(rest * 1000))

        def failed(error: Exception) -> None:
            if slot is self._slot:
                self._warn(error)

        self._writer.write_run(run, partial(slot.write, run.name), done, failed)

    def _new_slot(self) -> Slot:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)  # it holds the user's text
        slot = Slot(self._folder / secrets.token_hex(6))
        slot.lock.tryLock(0)
        slot.folder.mkdir()
        return slot

    def _remove(self) -> None:
        if self._slot is not None:
            self._slot.discard()
        self._slot, self._written = None, ()

    def _tidy_soon(self) -> None:
        # Not at once: a branch or a lesson sets the old run aside only afterwards.
        QTimer.singleShot(0, self, self.tidy)

    def _warn(self, error: Exception) -> None:
        if not self._warned:
            self._warned = True
            text = Message("Autosave is not working, so save your run yourself.")
            self._session.notices.tell("autosave", text, error, kind="warning")

    def _offer_newest(self) -> None:
        self._session.notices.dismiss("recovery")
        if self._orphans:
            slot = self._orphans[-1]
            text = Message(
                "rnnviz closed before “{name}” was saved. There is a copy from {time}.",
                name=slot.name,
                time=time.strftime("%Y-%m-%d %H:%M", time.localtime(slot.saved_at)),
            )
            offers = (
                (Message("Recover"), partial(self._recover, slot)),
                (Message("Discard"), partial(self._discard, slot)),
            )
            self._session.notices.tell("recovery", text, offers=offers)

    def _recover(self, slot: Slot) -> None:
        def build(progress: Progress) -> Built:
            run = Run.from_state(load_run(slot.path))
            run.name = slot.name or run.name
            return run, ()

        def take_over() -> None:
            self._remove()
            self._slot = slot  # the copy stays until the run is saved or dropped
            self._orphans.remove(slot)
            self._offer_newest()

        why = Message("The recovered run takes this one's place.")
        self._session.runs.replace(why, build, running=False, then=take_over)

    def _discard(self, slot: Slot) -> None:
        slot.discard()
        self._orphans.remove(slot)
        self._offer_newest()
