"""Writes what the window shows as a new step at the end of a lesson file."""

import os
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Self

import tomlkit

from rnnviz.errors import RnnvizError
from rnnviz.gui.engine.run import LiveRun, Snapshot
from rnnviz.gui.lessons.lesson_file import FORMAT, checked_lesson, read_lesson, read_text
from rnnviz.gui.session.options import LESSON_OPTIONS, ViewOptions
from rnnviz.gui.workspace.shell import Shell
from rnnviz.i18n import Message
from rnnviz.storage.atomic import atomic_write
from rnnviz.storage.kinds import RUN, Kind
from rnnviz.storage.outputs import Outputs
from rnnviz.storage.run_file import SUFFIX, save_run
from rnnviz.text.sources import PastedText, corpus_name
from rnnviz.training.settings import SPECS
from rnnviz.training.state import RunState

_LESSON = Kind(Message("a lesson"), lambda head: True)  # reading it has shown that already


@dataclass(frozen=True)
class Screen:
    """Taken while training is paused. Any thread may then use it."""

    step: dict[str, Any]  # all but the words and the runs
    runs: tuple[tuple[LiveRun, Snapshot], ...]  # the current one, then any that it is compared with
    training: dict[str, Any] | None  # a setup that would train the run again, if any would

    @classmethod
    def of(cls, window: Shell) -> Self:
        session = window.session
        inspection = session.inspection
        assert session.run is not None and session.shown is not None
        scene = window.workspace.shown
        usual = ViewOptions()
        options = {
            name: _plain(value)
            for name, value in inspection.options.values().items()
            if name in LESSON_OPTIONS and value != getattr(usual, name)
        }
        setup = {"clear": True, "sentence": inspection.sentence, "options": options}
        if not inspection.options.prefix:
            setup["select"] = inspection.selected
        if (in_use := window.view_in_use()) in scene.views[1:]:
            setup["view"] = in_use  # the one that is presented
        step = {"show": [*scene.views, *["settings"] * scene.settings], "setup": setup}
        kept = session.runs.kept if "compare" in scene.views else []
        runs = ((session.run, session.shown), *((run, run.snapshot) for run in kept))
        return cls(step, runs, None if kept else _training(session.run, session.shown))


@dataclass(frozen=True)
class Added:
    """A step that has been added."""

    path: Path
    number: int
    screen: Screen
    files: dict[Any, str]  # the run files that have been saved beside the lesson, by their weights


def add_step(
    path: Path, screen: Screen, words: dict[str, str], save_runs: bool, last: Added | None
) -> Added:
    """Nothing is written unless the whole lesson can then be read."""
    outputs = Outputs()
    outputs.continue_from(path)
    text, steps = _beginning(path)
    last = last if last and last.path == path else None
    files = dict(last.files) if last else {}
    step: dict[str, Any] = {key: value for key, value in words.items() if value} | screen.step
    setup = step["setup"] = dict(step["setup"])
    to_save: dict[str, RunState] = {}

    def saved(run: LiveRun, shown: Snapshot) -> dict[str, str]:
        weights = shown.checkpoint
        if weights not in files or not (path.parent / files[weights]).exists():
            names = (f"{path.stem}-{number}{SUFFIX}" for number in count(1))
            free = (n for n in names if n not in to_save and not os.path.lexists(path.parent / n))
            files[weights] = next(free)
            to_save[files[weights]] = _state(run, shown)
        return {"run": files[weights], "name": run.name}

    if save_runs or screen.training is None:
        setup |= saved(*screen.runs[0])
        setup["kept"] = [saved(*each) for each in screen.runs[1:]]
    elif not (last and last.number == steps and last.screen.training == screen.training):
        setup |= screen.training
        if isinstance(source := setup.get("source"), Path):
            inside = source.is_relative_to(path.parent)
            setup["source"] = (source.relative_to(path.parent) if inside else source).as_posix()
        if updates := setup.get("updates"):
            step |= {"until": f"update >= {updates}", "do": {"running": True}}
    step["setup"] = {key: value for key, value in setup.items() if value not in ({}, [])}
    text = f"{text.rstrip()}\n\n{tomlkit.dumps({'step': [step]})}"
    checked_lesson(text, path)
    outputs.check(path, _LESSON)
    for name, state in to_save.items():
        outputs.write(path.parent / name, RUN, lambda to, state=state: save_run(state, to))  # type: ignore[misc]
    outputs.write(path, _LESSON, lambda to: _save_text(text, to))
    return Added(path, steps + 1, screen, files)


def _beginning(path: Path) -> tuple[str, int]:
    """The lesson's text so far, and its number of steps."""
    if not (path.exists() and path.stat().st_size):
        return tomlkit.dumps({"format": FORMAT, "title": path.stem}), 0
    lesson = read_lesson(path)
    if not lesson.restores:
        raise RnnvizError(
            "{name} is a lesson in an older format. Choose a new file, or change it to format 3.",
            name=path.name,
        )
    return read_text(path), len(lesson.steps)


def _training(run: LiveRun, shown: Snapshot) -> dict[str, Any] | None:
    """None if the run came from a file, or has been changed in any way but by training."""
    unusual = any(value is None or SPECS[name].path for name, value in run.choices.items())
    if run.source is None or run.edits or shown.curves.marks or unusual:
        return None
    setup: dict[str, Any] = {"name": run.name, "settings": dict(run.choices)}
    if isinstance(run.source, PastedText):
        setup["text"] = run.source.text
    else:
        setup["source"] = corpus_name(run.source) or Path(run.source).expanduser().absolute()
    if shown.update:
        setup |= {"updates": shown.update, "speed": 0, "running": True}
    return setup


def _state(run: LiveRun, shown: Snapshot) -> RunState:
    assert shown.checkpoint is not None
    return run.branched(shown.checkpoint, {}).trainer.state(run.sentence)


def _plain(value: Any) -> Any:
    return [_plain(each) for each in value] if isinstance(value, tuple) else value


def _save_text(text: str, path: Path) -> None:
    with atomic_write(path) as file:
        file.write(text.encode(errors="replace"))
