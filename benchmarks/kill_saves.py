"""Kills a process at random moments as it saves or autosaves, and checks that the run opens.

Run it as: python benchmarks/kill_saves.py [--kills N]
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import rnnviz
from rnnviz.locator import user_folder


def save_for_ever(path: str) -> None:
    run = rnnviz.load(path)
    run.train(steps=1)  # so that the old file and the new one differ
    print("ready", flush=True)
    while True:
        run.save(path)


def autosave_for_ever(path: str) -> None:
    """In a window, with no rest between its autosaves."""
    from rnnviz.gui.app import display

    qt = display.application(offscreen=True)
    from rnnviz.gui.app.application import Application
    from rnnviz.gui.app.launch import Launch

    application = Application(Launch(path, paused=True))
    ready = False
    while True:
        qt.processEvents()
        if application.session.run and application.session.idle:
            if not ready and autosaves():
                ready = True
                print("ready", flush=True)
            application.session.run.edits += 1
            application.window.files.autosave.save()
        time.sleep(0.001)


def autosaves() -> list[Path]:
    return [*user_folder("state").glob("autosave/*/run.rnnviz")]


def kill(seconds: float, *arguments: str) -> None:
    with subprocess.Popen([sys.executable, __file__, *arguments], stdout=subprocess.PIPE) as child:
        try:
            if not child.stdout.readline():
                raise SystemExit("The saving process failed to start.")
            time.sleep(seconds)
        finally:
            child.kill()


def kill_during_autosaves(path: Path, kills: int) -> None:
    rng = random.Random(0)
    mid_write = 0
    for _ in range(kills):
        kill(rng.uniform(0, 0.1), "--autosaver", str(path))
        (copy,) = autosaves()
        rnnviz.load(copy)
        if any(copy.parent.glob(".*-part")):
            mid_write += 1
        shutil.rmtree(user_folder("state"))
    print(f"{kills} kills of a window, {mid_write} of them in mid-write: its autosave opened.")


def kill_during_saves(path: Path, kills: int) -> bool:
    run = rnnviz.train(text="One two three four. " * 50, steps=1, cell="lstm", hidden=256)
    began = time.perf_counter()
    run.save(path)
    save_seconds = time.perf_counter() - began
    rng = random.Random(0)
    steps = run.steps
    mid_write = most_drafts = 0
    seen: set[Path] = {path}
    for count in range(kills):
        kill(rng.uniform(0, 3 * save_seconds), "--child", str(path))
        earlier = steps
        steps = rnnviz.load(path).steps
        if steps - earlier not in (0, 1):
            raise SystemExit(f"Kill {count} left neither the old run nor the new one.")
        files = set(path.parent.iterdir())
        if files - seen:  # a new draft was left behind
            mid_write += 1
        most_drafts = max(most_drafts, len(files) - 1)
        seen |= files
    print(f"{kills} kills, {mid_write} of them in mid-write: the run opened every time.")
    print(f"The file is {path.stat().st_size / 1e6:.1f} MB. Most drafts left: {most_drafts}.")
    return most_drafts <= 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=300, help="half of them in autosaves")
    parser.add_argument("--autosaver", help=argparse.SUPPRESS)
    parser.add_argument("--child", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        save_for_ever(arguments.child)
    if arguments.autosaver:
        autosave_for_ever(arguments.autosaver)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
        os.environ["RNNVIZ_HOME"] = home
        path = Path(folder, "run.rnnviz")
        tidy = kill_during_saves(path, arguments.kills // 2)
        kill_during_autosaves(path, arguments.kills // 2)
    return 0 if tidy else 1


if __name__ == "__main__":
    raise SystemExit(main())
