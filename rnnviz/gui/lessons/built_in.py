"""The lessons that come with rnnviz. No Qt is imported, so --help can list them."""

from pathlib import Path

from rnnviz.locator import resource


def lesson_names() -> list[str]:
    """In the order of the course."""
    return resource("lessons", "order.txt").read_text(encoding="utf-8").split()


def lesson_files() -> dict[str, Path]:
    return {name: resource("lessons", f"{name}.toml") for name in lesson_names()}
