"""Kills a process at random moments while it saves, and checks that the run always opens.

Run it as: python benchmarks/kill_saves.py [--kills N]
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import rnnviz


def save_for_ever(path: str) -> None:
    run = rnnviz.load(path)
    run.train(steps=1)  # so that the old file and the new one differ
    print("ready", flush=True)
    while True:
        run.save(path)


def kill_during_saves(path: Path, kills: int) -> bool:
    run = rnnviz.train(text="One two three four. " * 50, steps=1, cell="lstm", hidden=256)
    began = time.perf_counter()
    run.save(path)
    save_seconds = time.perf_counter() - began
    rng, steps = random.Random(0), run.steps
    mid_write = most_drafts = 0
    seen: set[Path] = {path}
    for kill in range(kills):
        command = [sys.executable, __file__, "--child", str(path)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
            try:
                if not child.stdout.readline():
                    raise SystemExit("The saving process failed to start.")
                time.sleep(rng.uniform(0, 3 * save_seconds))
            finally:
                child.kill()
        earlier, steps = steps, rnnviz.load(path).steps
        if steps - earlier not in (0, 1):
            raise SystemExit(f"Kill {kill} left neither the old run nor the new one.")
        files = set(path.parent.iterdir())
        mid_write += bool(files - seen)
        most_drafts = max(most_drafts, len(files) - 1)
        seen |= files
    print(f"{kills} kills, {mid_write} of them in mid-write: the run opened every time.")
    print(f"The file is {path.stat().st_size / 1e6:.1f} MB. Most drafts left: {most_drafts}.")
    return most_drafts <= 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--child", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        save_for_ever(arguments.child)
    with tempfile.TemporaryDirectory() as folder:
        return 0 if kill_during_saves(Path(folder, "run.rnnviz"), arguments.kills) else 1


if __name__ == "__main__":
    raise SystemExit(main())
