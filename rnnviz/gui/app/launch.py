"""What the command line asks of the window. This module does not import Qt."""

from dataclasses import dataclass, field
from pathlib import Path

from rnnviz.text.sources import Source
from rnnviz.training.period import Length
from rnnviz.training.settings import Choices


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
    moments: bool = False
