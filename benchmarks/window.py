"""What watching costs: frames, speed kept, typing latency, idle load, first picture and memory.

    xvfb-run -a -s "-screen 0 1440x900x24" python benchmarks/window.py

Each figure comes from a real window in a process of its own, on generated Zipf-distributed text.
"""

import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

SHAPES = {
    "words": {"vocab": 1000, "hidden": 64, "batch": 16, "window": 20},
    "Penn Treebank": {"vocab": 10_000, "hidden": 200, "batch": 20, "window": 35},
}
SECONDS = 8
ROUNDS = 5
TYPED = "w1 w7 w20 w3 w115 w2 w48 "


def write_text(path: Path, vocab: int) -> None:
    rng = random.Random(0)
    words = [f"w{n}" for n in range(vocab)]
    weights = [1 / (n + 1) for n in range(vocab)]
    tokens = rng.choices(words, weights, k=30 * vocab + 30_000)
    lines = (" ".join(tokens[at : at + 14]) for at in range(0, len(tokens), 14))
    path.write_text("\n".join(lines), encoding="utf-8")


def watch(mode: str, source: str, choices: dict[str, object]) -> None:
    """Runs in the child: opens the window, measures, and prints JSON."""
    from rnnviz.gui.app import display

    qt = display.application()
    from PySide6.QtCore import QEvent, Qt, QTimer
    from PySide6.QtGui import QKeyEvent

    from rnnviz.gui.app.application import Application
    from rnnviz.gui.app.launch import Launch
    from rnnviz.gui.views.network.unrolled import UnrolledCanvas
    from rnnviz.gui.views.prediction.candidates import CandidateBars
    from rnnviz.training.period import Length

    length = Length(seconds=SECONDS * (3 if mode == "typing" else 1))
    timed = mode in ("speed", "typing")
    application = Application(
        Launch(
            source,
            choices,
            length if timed else Length(),
            paused=mode == "idle",
            quit_when_done=timed,
            summarise=timed,
        )
    )
    panel = application.window.workspace.prediction
    found = {}
    frames = {}
    ticks = []
    latencies = []
    waiting = []

    def after(owner, note):
        draw = owner.draw

        def draw_and_note(self, painter):
            draw(self, painter)
            note(self)

        owner.draw = draw_and_note

    def painted_network(canvas):
        if not frames:
            found["first_picture"] = time.time()
            if not timed:
                QTimer.singleShot(1500, begin_idle)
        frames.setdefault(canvas.frame.snapshot.update, time.perf_counter())

    def under_way():
        """From a second after the first picture: opening the window is measured apart."""
        return frames and application.session.running and time.time() > found["first_picture"] + 1

    def painted_bars(_):
        if waiting and panel.suggestion and panel.suggestion.text == panel.field.toPlainText():
            latencies.append(time.perf_counter() - waiting.pop())

    def press_a_key():
        # Counted from when the key was due, so time spent waiting for the event loop is in it.
        due = found.pop("due", None)
        delay = random.uniform(0.03, 0.07)
        if due and under_way() and not waiting:
            if len(panel.field.toPlainText()) >= len(TYPED):
                panel.field.clear()
            character = TYPED[len(panel.field.toPlainText())]
            waiting.append(due)
            key = QKeyEvent(QEvent.Type.KeyPress, 0, Qt.KeyboardModifier.NoModifier, character)
            qt.sendEvent(panel.field, key)
        found["due"] = time.perf_counter() + delay
        typist.start(round(delay * 1000))

    def tick():
        if under_way():
            ticks.append(time.perf_counter())

    def begin_idle():
        began = time.process_time()
        QTimer.singleShot(SECONDS * 1000, lambda: end_idle(began))

    def end_idle(began):
        found["load"] = (time.process_time() - began) / SECONDS
        application.window.close_without_asking()

    after(UnrolledCanvas, painted_network)
    if mode == "typing":
        after(CandidateBars, painted_bars)
        typist = QTimer(singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        typist.timeout.connect(press_a_key)
        pulse = QTimer(interval=5)
        pulse.timeout.connect(tick)
        pulse.start()
        press_a_key()
    summary = application.run(qt)
    times = list(frames.values())
    found |= {
        "fps": (len(times) - 1) / (times[-1] - times[0] or 1),
        "speed": summary and summary.tokens_per_second,
        "latencies": latencies,
        "gap": max((b - a for a, b in pairwise(ticks)), default=0),
        "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }
    print(json.dumps(found))


def child(*arguments: str) -> dict:
    with tempfile.TemporaryDirectory() as home:
        began = time.time()
        done = subprocess.run(
            [sys.executable, *arguments],
            capture_output=True,
            check=True,
            env=os.environ | {"RNNVIZ_HOME": home},
        )
    return json.loads(done.stdout) | {"began": began}


def window(mode: str, source: object, choices: dict[str, object]) -> dict:
    return child(__file__, mode, str(source), json.dumps(choices))


def main() -> None:
    print("| Measure | Result |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, shape in SHAPES.items():
            text = Path(folder, "text.txt")
            write_text(text, shape["vocab"])
            choices = shape | {"tokens": "whitespace"}
            if name == "words":
                flags = [f"--{setting}={value}" for setting, value in choices.items()]
                flags += [f"--seconds={SECONDS}", "--json"]
                watched = []
                kept = []
                for _ in range(ROUNDS):
                    unwatched = child("-m", "rnnviz", "train", str(text), *flags)
                    watched.append(window("speed", text, choices))
                    kept.append(watched[-1]["speed"] / unwatched["tokens_per_second"])
                fps = statistics.median(run["fps"] for run in watched)
                megabytes = max(run["megabytes"] for run in watched)
                median = statistics.median(kept)
                print(f"| Frames a second, flat out | {fps:.1f} |")
                print(f"| Speed kept | {median:.0%} ({min(kept):.0%} to {max(kept):.0%}) |")
                print(f"| Peak memory, flat out | {megabytes:.0f} MB |")
            typing = window("typing", text, choices)
            slowest = statistics.quantiles(typing["latencies"], n=100, method="inclusive")[-1]
            keys = len(typing["latencies"])
            print(f"| Key to picture, {name}, 99% of {keys} keys | {slowest * 1e3:.0f} ms |")
            print(f"| Longest event-loop gap, {name} | {typing['gap'] * 1e3:.0f} ms |")
    default = window("default", "stories", {})
    idle = window("idle", "stories", {})
    first = max(run["first_picture"] - run["began"] for run in (default, idle))
    print(f"| Frames a second, default launch | {default['fps']:.1f} |")
    print(f"| First picture, slower of two launches | {first:.2f} s |")
    print(f"| Load while paused | {idle['load']:.1%} of a core |")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        watch(sys.argv[1], sys.argv[2], json.loads(sys.argv[3]))
    else:
        main()
