"""Opens the window, starts its first run, and saves and cleans up when it closes."""

import contextlib
import gc
import os
import signal
import socket
import sys
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QObject, QSocketNotifier, QTimer
from PySide6.QtWidgets import QApplication

from rnnviz import streams
from rnnviz.errors import RnnvizError
from rnnviz.gui.app.launch import Launch
from rnnviz.gui.app.window import MainWindow
from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.engine.worker import FLAT_OUT, Stop
from rnnviz.gui.session.runs import Built, build_run, open_run
from rnnviz.gui.session.session import Session
from rnnviz.progress import Progress
from rnnviz.storage.rescue import TrainingSaves
from rnnviz.storage.run_file import is_run
from rnnviz.text.corpora.builtin import default_source
from rnnviz.training.divergence import DivergedError
from rnnviz.training.interrupts import stop_signals
from rnnviz.training.period import Summary

_EXIT_WAIT = 0.5  # seconds


class Application:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.session = Session()
        self._error: Exception | None = None
        self._launched: LiveRun | None = None  # --out and --json are about this run, and no other
        self._diverged_at: int | None = None  # the update that the launched run went back to
        self.notices: list[str] = []
        self.status = 0  # the exit status of the process
        if launch.length or launch.quit_when_done:
            self.session.speed = FLAT_OUT
        self.window = MainWindow(self.session, launch.language)
        self.window.files.keep_on_exit = not launch.quit_when_done
        self.window.files.saving.saved.connect(self._on_saved)
        self.session.halted.connect(self._on_halt)
        to_look_at = is_run(launch.source) or "walk" in self.window.workspace.scene.views
        waits = to_look_at and not (launch.length or launch.quit_when_done)
        running = not (launch.paused or waits) and launch.lesson is None
        self.session.runs.load(self._first_run, running, self._on_started, self._fail)

    def run(self, application: QApplication) -> Summary | None:
        self.window.show()
        with _collecting_in_this_thread(self.window), self._closing_on_signals():
            sys.excepthook = lambda kind, error, trace: self.session.notices.report(error)
            application.exec()
            sys.excepthook = sys.__excepthook__
            summary = self.wrap_up()
        if self._error is not None:
            raise self._error
        return summary

    def wrap_up(self) -> Summary | None:
        """After the window has closed: stops the threads, and saves the launched run."""
        files = self.window.files
        run = self._launched
        files.wait_for_saves()
        try:
            must_wait = self.launch.summarise or self.launch.out or self._error
            if not self.session.close(None if must_wait else _EXIT_WAIT):
                # A thread is still in a long matrix product, and a normal exit could crash it.
                files.autosave.release()
                sys.stdout.flush()
                os._exit(self.status)
            summary = run.period.summary() if run and self.launch.summarise else None
            if run and run.out and self._should_save(run, run.out):
                self._save_last(run, run.out)
            return summary
        finally:
            files.autosave.release()

    def _save_last(self, run: LiveRun, out: Path) -> None:
        run.trainer.evaluate_last()
        saves = TrainingSaves(lambda: run.trainer.state(run.sentence), out, run.outputs)
        if run.trainer.update == self._diverged_at:
            for note in saves.finish_diverged(run.seconds):
                streams.write_status(f"{note}\n")
        else:
            saves.finish(run.seconds)
        run.saved = run.progress

    def _should_save(self, run: LiveRun, out: Path) -> bool:
        """A model that was never trained replaces no file, unless an end option asked for it."""
        if run.saved == run.progress and run.outputs.has_changed(out):
            return False  # this run has nothing new, and another window has saved to the file
        untrained = run.trainer.update == 0 and not self.launch.length
        return not (run.discarded or (untrained and out.expanduser().is_file()))

    def _on_saved(self, saved: LiveRun) -> None:
        """If the user saves another run to the --out file, do not overwrite it on exit."""
        run = self._launched
        if run and run.out and saved is not run and saved.path:
            with contextlib.suppress(OSError):
                if saved.path.samefile(run.out.expanduser()):
                    run.out = None

    def _first_run(self, progress: Progress) -> Built:
        launch = self.launch
        source = default_source() if launch.source is None else launch.source
        if isinstance(source, str | Path) and is_run(source):
            run, notices = open_run(Path(source), progress, launch.choices)
        else:
            run, notices = build_run(source, launch.choices, progress)
        if launch.length or launch.quit_when_done:
            run.end_after(launch.length)
        if launch.moments:
            run.save_moments()
        run.out = launch.out
        self.notices = [str(notice) for notice in notices]
        return run, notices

    def _on_started(self) -> None:
        self._launched = self.session.run
        if self.launch.lesson is not None:
            try:
                self.window.lessons.start_named(self.launch.lesson)
            except RnnvizError as error:
                self._fail(error)
        elif not self.launch.quit_when_done:
            self.window.files.offer_recovery()

    def _fail(self, error: Exception) -> None:
        """Closes the window, so that the error is reported on the command line."""
        self._error = error
        self._close()

    def _on_halt(self, why: Stop | Exception) -> None:
        run = self.session.run
        if isinstance(why, DivergedError) and run and run is self._launched:
            self._diverged_at = run.trainer.update
        if self.launch.quit_when_done:
            self._error = why if isinstance(why, Exception) else None
            self._close()
        elif why is Stop.FINISHED and run and run.out:
            self.window.files.saving.save(run)

    def _close(self) -> None:
        while (dialog := QApplication.activeModalWidget()) is not None:
            dialog.hide()
        self.window.close_without_asking()
        QApplication.exit()

    def _note_signal(self, number: int, frame: object) -> None:
        self.status = self.status or 128 + number  # as a shell reports a signal

    @contextlib.contextmanager
    def _closing_on_signals(self) -> Iterator[None]:
        """Python handles a signal only while it runs; the socket wakes it from Qt's loop."""
        reader, writer = socket.socketpair()
        with reader, writer:
            writer.setblocking(False)
            notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read)
            notifier.activated.connect(lambda: reader.recv(64))
            notifier.activated.connect(self._close)
            signal.set_wakeup_fd(writer.fileno())
            before = {s: signal.signal(s, self._note_signal) for s in stop_signals()}
            try:
                yield
            finally:
                notifier.setEnabled(False)
                signal.set_wakeup_fd(-1)
                for number, handler in before.items():
                    signal.signal(number, handler)


@contextlib.contextmanager
def _collecting_in_this_thread(parent: QObject) -> Iterator[None]:
    """Left to itself, the collector could run in a worker and destroy Qt objects there."""

    def collect() -> None:
        young, middle, old = gc.get_count()
        if young <= 500 and middle <= 10:
            return
        if old > 10:
            gc.collect(generation=2)
        elif middle > 10:
            gc.collect(generation=1)
        else:
            gc.collect(generation=0)

    gc.disable()
    gc.freeze()  # objects made at start-up live to the end, so the collector can skip them
    timer = QTimer(parent, interval=1000)
    timer.timeout.connect(collect)
    timer.start()
    try:
        yield
    finally:
        timer.stop()
        gc.enable()
