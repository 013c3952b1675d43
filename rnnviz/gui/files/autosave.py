"""Autosaves unsaved runs and sweeps, and offers to recover them and the runs `train` kept."""

import contextlib
import secrets
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from rnnviz.errors import RnnvizError
from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.files.copies import Copy
from rnnviz.gui.files.saving import Work
from rnnviz.gui.session.runs import MOST_KEPT, Then
from rnnviz.gui.session.session import Session
from rnnviz.gui.session.writer import Writer
from rnnviz.i18n import Message
from rnnviz.locator import user_folder
from rnnviz.storage import unnamed
from rnnviz.storage.run_file import load_run

_LEAST_SECONDS = 15
_MOST_SECONDS = 900
_REST_FACTOR = 100  # wait this many times as long as the last autosave took
_WORTH_KEEPING_AFTER = 120  # seconds of training, for a run that nobody touched
_EXIT_SECONDS = 0.3


class Autosave(QObject):
    def __init__(
        self, session: Session, own_work: Callable[[], list[Work]], parent: QObject
    ) -> None:
        super().__init__(parent)
        self._session = session
        self._own_work = own_work
        self._folder = user_folder("state") / "autosave"
        # Not the session's writer, because an exit waits only briefly for an autosave.
        self._writer = Writer(session, self)
        self._copies: dict[Work, Copy] = {}
        # Copies left by windows that are gone. We lock them, so no other window offers them too.
        self._orphans: list[Copy] = []
        self._unnamed: dict[Path, float] = {}  # what `train` kept, and when; the newest first
        self._warned = False
        self._closed = False
        self._deadline = 0.0  # when an exit stops waiting for the last autosave
        self._took = 0.0  # seconds that the last autosave took
        self._timer = QTimer(self, interval=_LEAST_SECONDS * 1000)
        self._timer.timeout.connect(self.save)
        self._timer.start()
        session.run_changed.connect(self._save_soon)
        session.runs.kept_changed.connect(self._save_soon)
        session.sweeps.changed.connect(self._save_soon)

    def save(self) -> None:
        if not self._writer.pending and not self._closed:
            for work in self._worth_keeping():
                self._write(work)
            self.tidy()

    def tidy(self) -> None:
        """Removes the copies of work that has since been saved or dropped.

        It does nothing during a write, as the new copy may be the one that replaces an old one.
        """
        if not self._writer.pending and not self._closed:
            self._keep_only(self._worth_keeping())

    def close(self, unsaved: list[Work]) -> None:
        """Keeps copies of `unsaved` only. Writes them again if that is quick, or one is missing."""
        self._timer.stop()
        self._closed = True
        self._deadline = time.monotonic() + _EXIT_SECONDS
        self._keep_only(unsaved)
        for work in unsaved:
            if work not in self._copies or self._copies[work].version is None:
                self._deadline = float("inf")
            if self._took < _EXIT_SECONDS or self._deadline == float("inf"):
                self._write(work)

    def wait(self) -> None:
        """Waits for the last autosave. If that is too slow, the one before it stays on disk."""
        if self._copies:
            self._writer.wait(self._deadline)

    def release(self) -> None:
        """Unlocks the copies after the last save. The next launch offers those that are left."""
        self._keep_only([work for work in self._copies if work.has_unsaved_work])
        for copy in (*self._copies.values(), *self._orphans):
            copy.lock.unlock()

    def offer_recovery(self) -> None:
        with contextlib.suppress(OSError):
            for copy in [Copy(path) for path in self._folder.iterdir() if path.is_dir()]:
                if copy.lock.tryLock(0):
                    if copy.saved_at is None:
                        copy.discard()
                    else:
                        self._orphans.append(copy)
        self._unnamed = unnamed.saved_times()
        self._orphans.sort(key=lambda copy: copy.saved_at or 0)
        self._offer_newest()

    def _worth_keeping(self) -> list[Work]:
        def long_trained(work: Work) -> bool:
            if not isinstance(work, LiveRun):
                return False
            return work.seconds > _WORTH_KEEPING_AFTER and work.saved != work.progress

        return [work for work in self._own_work() if work.has_unsaved_work or long_trained(work)]

    def _keep_only(self, works: list[Work]) -> None:
        for work in self._copies.keys() - set(works):
            self._copies.pop(work).discard()

    def _write(self, work: Work) -> None:
        try:
            if work not in self._copies:
                self._copies[work] = self._new_copy()
        except OSError as error:
            self._warn(error)
            return
        copy = self._copies[work]
        began = time.monotonic()

        def done(version: object) -> None:
            copy.version = version
            self._warned = False
            self._took = time.monotonic() - began
            self._session.notices.dismiss("autosave")
            rest = max(_LEAST_SECONDS, min(_MOST_SECONDS, _REST_FACTOR * self._took))
            self._timer.setInterval(int(rest * 1000))
            self.tidy()

        def failed(error: Exception) -> None:
            if copy is self._copies.get(work):
                self._warn(error)

        if isinstance(work, LiveRun):
            labels = work.name, work.sentence
            if copy.version != (work.progress, labels):
                write = partial(copy.write_run, work.name)
                self._writer.write_run(work, write, lambda at: done((at, labels)), failed)
        elif copy.version != work.trials_done:
            trials = work.trials_done
            self._writer.write(partial(copy.write_sweep, work), partial(done, trials), failed)

    def _new_copy(self) -> Copy:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)  # it holds the user's text
        copy = Copy(self._folder / secrets.token_hex(6))
        copy.lock.tryLock(0)
        copy.folder.mkdir()
        return copy

    def _save_soon(self) -> None:
        # Wait for the event loop, as a branch or a lesson has yet to set the old run aside.
        QTimer.singleShot(0, self, self.save)

    def _warn(self, error: Exception) -> None:
        if not self._warned:
            self._warned = True
            text = Message("Autosave is not working, so save your run yourself.")
            self._session.notices.tell("autosave", text, error, kind="warning")

    def _offer_newest(self) -> None:
        """Offers the copies that windows left first, and then the runs that `train` kept."""
        self._session.notices.dismiss("recovery")
        if self._orphans:
            copy = self._orphans[-1]
            text = Message(
                "rnnviz closed before “{name}” was saved. There is a copy from {time}.",
                name=copy.name,
                time=_format_time(copy.saved_at),
            )
            recover = self._recover_sweep if copy.is_sweep else self._recover_copy
            self._offer(text, partial(recover, copy), partial(self._discard, copy))
        elif self._unnamed:
            path, saved_at = next(iter(self._unnamed.items()))
            text = Message(
                "“rnnviz train” kept a run on “{name}” from {time}.",
                name=unnamed.corpus_name(path),
                time=_format_time(saved_at),
            )
            self._offer(
                text, partial(self._recover_unnamed, path), partial(self._discard_unnamed, path)
            )

    def _offer(self, text: Message, recover: Then, discard: Then) -> None:
        others = len(self._orphans) + len(self._unnamed) - 1
        more = [Message("More copies after this one: {count}.", count=others)] if others else []
        offers = ((Message("Recover"), recover), (Message("Discard"), discard))
        self._session.notices.tell("recovery", text, *more, offers=offers)

    def _recover_copy(self, copy: Copy) -> None:
        self._recover_run(copy.read_run, lambda run: self._take_over(run, copy))

    def _recover_unnamed(self, path: Path) -> None:
        """Its file becomes this window's copy, so that no later training pushes it out."""

        def take_over(run: LiveRun) -> None:
            with contextlib.suppress(OSError):  # it stays where it is, and autosave makes a copy
                copy = self._copies[run] = self._new_copy()
                copy.move_in(path, run.name)
                copy.version = ()
            self._unnamed.pop(path, None)
            self._offer_newest()

        self._recover_run(lambda: LiveRun.from_state(load_run(path)), take_over)

    def _discard_unnamed(self, path: Path) -> None:
        with contextlib.suppress(OSError):
            path.unlink()
        del self._unnamed[path]
        self._offer_newest()

    def _recover_run(
        self, read: Callable[[], LiveRun], take_over: Callable[[LiveRun], object]
    ) -> None:
        session = self._session
        old = self._session.run
        keep_old = old and old.has_unsaved_work and len(session.runs.kept) < MOST_KEPT

        def recovered() -> None:
            assert session.run is not None
            if old and keep_old:
                session.runs.keep(old)
            take_over(session.run)

        why = Message("The recovered run takes this one's place.")
        load = session.runs.load if keep_old else partial(session.runs.replace, why)
        load(lambda _: (read(), ()), False, recovered)

    def _recover_sweep(self, copy: Copy) -> None:
        try:
            sweep = copy.read_sweep()
        except RnnvizError as error:
            self._session.notices.report(error)
            return
        self._session.sweeps.add_ended(sweep)
        self._session.inspection.view_requested.emit("sweep")
        self._take_over(sweep, copy)

    def _take_over(self, work: Work, copy: Copy) -> None:
        """The copy stays until the work is saved or dropped."""
        self._copies[work] = copy
        copy.version = ()
        self._orphans.remove(copy)
        self._offer_newest()

    def _discard(self, copy: Copy) -> None:
        copy.discard()
        self._orphans.remove(copy)
        self._offer_newest()


def _format_time(seconds: float | None) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
