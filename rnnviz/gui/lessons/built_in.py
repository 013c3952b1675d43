"""The lessons that come with rnnviz. No Qt is imported, so --help can list them."""

from pathlib import Path

from rnnviz.locator import resource


def lesson_files() -> dict[str, Path]:
    """The files by name, in order. resources/lessons/1-unfold.toml is the lesson "unfold"."""
    paths = sorted(resource("lessons").glob("*.toml"), key=lambda p: int(p.name.split("-")[0]))
    return {path.stem.partition("-")[2]: path for path in paths}


def lesson_names() -> list[str]:
    return list(lesson_files())
