"""What the command line asks of the window. Free of Qt."""

from dataclasses import dataclass, field
from pathlib import Path

from rnnviz.gui.views.registry import ACROSS_RUNS, VIEWS
from rnnviz.text.sources import Source
from rnnviz.training.period import Length
from rnnviz.training.settings import Choices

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
