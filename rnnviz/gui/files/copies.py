"""One autosaved run or sweep on disk."""

import contextlib
import json
import shutil
from dataclasses import asdict
from pathlib import Path

from PySide6.QtCore import QLockFile

from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.session.sweeps import SweepJob
from rnnviz.storage.atomic import atomic_write
from rnnviz.storage.container import damaged
from rnnviz.storage.run_file import load_run, save_run
from rnnviz.training.state import RunState
from rnnviz.training.sweep import SweepResults


class Copy:
    """A folder that holds the copy. It is locked while the window that made it is open."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._name = folder / "name.txt"
        self._run = folder / "run.rnnviz"
        self._sweep = folder / "sweep.json"
        self._discarded_mark = Path(f"{folder}.discarded")
        self.version: object = None  # how far the work had got when it was last written
        self.lock = QLockFile(f"{folder}.lock")
        self.lock.setStaleLockTime(0)  # a lock does not become stale merely by being old

    @property
    def name(self) -> str:
        with contextlib.suppress(OSError):
            return self._name.read_text(encoding="utf-8", errors="replace")
        return ""

    @property
    def is_sweep(self) -> bool:
        return self._sweep.exists()

    @property
    def saved_at(self) -> float | None:
        """None if there is nothing to recover."""
        if self._discarded_mark.exists():
            return None
        with contextlib.suppress(OSError):
            return (self._sweep if self.is_sweep else self._run).stat().st_mtime
        return None

    def write_run(self, name: str, state: RunState) -> None:
        save_run(state, self._run)
        self._name.write_text(name, encoding="utf-8", errors="replace")

    def move_in(self, run_file: Path, name: str) -> None:
        run_file.replace(self._run)
        self._name.write_text(name, encoding="utf-8", errors="replace")

    def read_run(self) -> LiveRun:
        run = LiveRun.from_state(load_run(self._run))
        run.name = self.name or run.name
        return run

    def write_sweep(self, sweep: SweepJob) -> None:
        assert sweep.results is not None
        plan = [sweep.name, sweep.values, sweep.seeds, sweep.updates]
        saved = {
            "plan": [*plan, sweep.corpus_name, sweep.with_accuracy, sweep.in_nats],
            **asdict(sweep.results),
        }
        with atomic_write(self._sweep) as file:
            file.write(json.dumps(saved).encode())
        self._name.write_text(sweep.title, encoding="utf-8", errors="replace")

    def read_sweep(self) -> SweepJob:
        try:
            saved = json.loads(self._sweep.read_bytes())
            sweep = SweepJob(*saved["plan"])
            sweep.results = SweepResults.from_dict(saved)
            sweep.ended = True
            sweep.share = sweep.trials_done / sweep.trial_count
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise damaged(self._sweep) from error
        return sweep

    def discard(self) -> None:
        """Deletes the folder, which also makes a write that is under way fail.

        Windows cannot delete an open file, so what is left is marked for the next launch to clear.
        """
        shutil.rmtree(self.folder, ignore_errors=True)
        with contextlib.suppress(OSError):
            if self.folder.exists():
                self._discarded_mark.touch()
            else:
                self._discarded_mark.unlink()
        self.lock.unlock()
