"""Plays lessons as a student would, and counts how often each step gives its expected verdict.

    python benchmarks/lessons.py                   # every lesson, five seeds, both languages
    python benchmarks/lessons.py gates mine.toml --seeds 1 --languages en --shots FOLDER --cover

A step's first verdict is the expected one. Each seed replaces that of every run which the lesson
starts. Training is flat out and the window is painted only for a screenshot. Nothing is timed, so
a lesson in format 3 gives the same counts on a busy machine. It fails if any verdict is missed.
"""

import argparse
import gc
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from rnnviz.gui.app import display

qt = display.application(offscreen=True)

from PySide6.QtCore import QEvent, Qt, qInstallMessageHandler  # noqa: E402

from rnnviz.gui.app.application import Application  # noqa: E402
from rnnviz.gui.app.launch import Launch  # noqa: E402
from rnnviz.gui.engine.worker import FLAT_OUT  # noqa: E402
from rnnviz.gui.kit.typesetting import formula  # noqa: E402
from rnnviz.gui.lessons.built_in import lesson_files  # noqa: E402
from rnnviz.gui.lessons.lesson import Lesson, Setup  # noqa: E402
from rnnviz.gui.lessons.lesson_file import read_lesson  # noqa: E402
from rnnviz.text.sources import PastedText  # noqa: E402

MOST_UPDATES = 20_000  # a step that trains for longer will never stop


def with_seed(lesson: Lesson, seed: int) -> Lesson:
    def seeded(setup: Setup) -> Setup:
        if not setup.keys() & {"source", "text"}:
            return setup
        return {**setup, "settings": {**setup.get("settings", {}), "seed": seed}}

    steps = (replace(step, setup=seeded(step.setup), do=seeded(step.do)) for step in lesson.steps)
    return replace(lesson, steps=tuple(steps))


class Student:
    def __init__(self, language: str, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        launch = Launch(PastedText("a b c d. " * 40), {"hidden": 2}, paused=True, language=language)
        application = Application(launch)
        self.session = application.session
        self.window = application.window
        self.window.setWindowState(Qt.WindowState.WindowNoState)
        self.window.resize(*map(int, arguments.size.split("x")))
        self.session.set_watched(False)
        self.wait(lambda: self.session.inspection.frame)

    def wait(self, condition: Callable[[], object]) -> None:
        while not condition():
            qt.processEvents()
            time.sleep(0.05 if self.session.running else 0.002)

    def settle(self) -> None:
        """Waits until training has stopped and every job is done."""
        session = self.session
        for _ in range(3):
            self.wait(lambda: session.live.update > MOST_UPDATES or not session.running)
            if session.running:
                session.set_running(False)
            self.wait(lambda: session.idle)
            qt.processEvents()

    def play(self, lesson: Lesson, path: Path, label: str) -> list[bool]:
        """For each step, whether it was completed with the expected verdict."""
        self.window.lessons.play(lesson, path)
        player = self.window.lessons.player
        results = []
        for number, step in enumerate(lesson.steps, 1):
            self.settle()
            if player.director.busy or self.window.lessons.player is None:
                print(f"  {label}, step {number}: not set up. {self.session.notices.current}")
                break
            self.shoot(f"{label}-{number}-before")
            already = player.done[player.index] and step.do and not step.setup.get("running")
            if not step.pause:  # an older lesson's pause comes too late at full speed
                self.session.set_speed(FLAT_OUT)
            self.session.set_watched(step.pause)
            player.card.do.click()
            self.settle()
            self.shoot(f"{label}-{number}-after")
            expected = player.verdict is next(iter(step.verdicts), None)
            results.append(player.done[player.index] and expected and not already)
            if not results[-1] or self.arguments.facts:
                outcome = "as expected" if results[-1] else "ANOTHER VERDICT"
                if already or not player.done[player.index]:
                    outcome = "DONE BEFORE THE ACTION" if already else "NOT COMPLETED"
                print(f"  {label}, step {number}: {outcome}. {described(player)}", flush=True)
            if number < len(lesson.steps):
                self.session.set_speed(40 if lesson.steps[number].pause else FLAT_OUT)
                player.card.next.click()
        self.window.lessons.leave()
        self.settle()
        qt.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        return results

    def shoot(self, name: str) -> None:
        if self.arguments.shots is None:
            return
        card = self.window.lessons.player.card
        card.page.setVisible(not self.arguments.cover)
        self.window.show()
        for _ in range(2):  # painting asks for formulas, and the ring follows on a timer
            self.settle()
            self.window.grab()
            ends = time.monotonic() + 0.2
            self.wait(lambda ends=ends: time.monotonic() > ends)
            formula.__wrapped__("x")  # takes its turn after those that are being set
        self.settle()
        self.arguments.shots.mkdir(parents=True, exist_ok=True)
        self.window.grab().save(str(self.arguments.shots / f"{name}.png"))
        self.window.hide()

    def close(self) -> None:
        self.window.close_without_asking()
        self.window.files.autosave.release()
        self.session.close(30)


def described(player) -> str:
    facts = sorted(player.facts[player.index].items())
    text = ", ".join(f"{n} = {v:.4g}" if isinstance(v, float) else f"{n} = {v!r}" for n, v in facts)
    attempt = player.attempts.get(player.index)
    if attempt and attempt.facts and attempt.question.choices:
        choices = enumerate(attempt.question.choices, 1)
        text += f"; right choices: {[n for n, c in choices if c.when.holds(attempt.facts)]}"
    return text


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("lessons", nargs="*", help="names or files; by default, the whole course")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2, 3, 4])
    parser.add_argument("--languages", nargs="+", default=["en", "zh"])
    parser.add_argument("--shots", type=Path, help="save the first seed's steps in this folder")
    parser.add_argument("--cover", action="store_true", help="hide the card's text in those")
    parser.add_argument("--size", default="1440x900", help="of the window")
    parser.add_argument("--facts", action="store_true", help="print the facts of every step")
    arguments = parser.parse_args()
    shots = arguments.shots
    files = lesson_files()
    missed = 0
    for language in arguments.languages:
        student = Student(language, arguments)
        for path in (files.get(name, Path(name)) for name in arguments.lessons or files):
            began = time.process_time()
            lesson = read_lesson(path)
            for words in (words for step in lesson.steps for words in step.texts):
                for latex in words.formulas:
                    formula(latex, True)  # raises if it cannot be set
            counts: Counter[int] = Counter()
            for seed in arguments.seeds:
                arguments.shots = shots if seed == arguments.seeds[0] else None
                label = f"{path.stem}-{language}-seed{seed}"
                results = student.play(with_seed(lesson, seed), path, label)
                counts.update(index for index, expected in enumerate(results) if expected)
            seeds = len(arguments.seeds)
            missed += seeds * len(lesson.steps) - counts.total()
            steps = " ".join(f"{counts[index]}/{seeds}" for index in range(len(lesson.steps)))
            seconds = time.process_time() - began
            print(f"{path.stem} ({language}): {steps}  [{seconds:.0f} s of CPU]", flush=True)
        student.close()
    print(f"{missed} expected verdicts were missed.")
    return 1 if missed else 0


if __name__ == "__main__":
    gc.disable()  # as in the app: a worker must never collect Qt objects
    qInstallMessageHandler(lambda *_: None)  # the offscreen platform warns at every layout
    with tempfile.TemporaryDirectory() as home, threadpool_limits(1):
        os.environ |= {"XDG_CONFIG_HOME": home, "XDG_STATE_HOME": home}  # not the user's own
        sys.exit(main())
