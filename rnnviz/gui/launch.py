"""What the command line asks of the window. Free of Qt."""

from dataclasses import dataclass, field
from pathlib import Path

from rnnviz.gui.views.registry import ACROSS_RUNS, VIEWS
from rnnviz.locator import resource
from rnnviz.text.sources import Source
from rnnviz.training.settings import Choices
from rnnviz.training.stint import Length

DEFAULT_SOURCE = "stories"
VIEW_NAMES = tuple(name for name in VIEWS if name not in ACROSS_RUNS)


@dataclass(frozen=True)
class Launch:
    source: Source | None = None
    choices: Choices = field(default_factory=dict)
    length: Length = field(default_factory=Length)
    out: Path | None = None
    paused: bool = False
    lesson: str | None = None
    language: str | None = None
    quit_when_done: bool = False
    summarise: bool = False


def lesson_files() -> dict[str, Path]:
    """By name, in order: resources/lessons/1-unfold.toml is the lesson "unfold"."""
    paths = sorted(resource("lessons").glob("*.toml"))
    return {path.stem.partition("-")[2]: path for path in paths}


def lesson_names() -> list[str]:
    return list(lesson_files())
