"""The `setup` and `do` tables of a lesson file: their keys, and the files that they read."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rnnviz.errors import RnnvizError
from rnnviz.gui.lessons.lesson import Setup
from rnnviz.gui.session.options import LESSON_OPTIONS
from rnnviz.gui.views.registry import VIEWS
from rnnviz.training.settings import SPECS, checked

_SETUP_TYPES: dict[str, type | tuple[type, ...]] = {
    "source": str,
    "text": str,
    "run": str,
    "settings": dict,
    "name": str,
    "keep": bool,
    "kept": list,
    "clear": bool,
    "branch": dict,
    "rewind": (int, str),
    "silence": int,
    "updates": int,
    "running": bool,
    "speed": int,
    "sentence": str,
    "select": (int, str),
    "view": str,
    "options": dict,
}
_WORDS_FOR_NUMBERS = {"select": "hardest", "rewind": "previous"}


def read_setup(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    check_table(table, _SETUP_TYPES)
    check_names({table.get("view")} - {None}, VIEWS)
    check_names(table.get("options", {}), LESSON_OPTIONS)
    setup = dict(table)
    for name, value in table.get("options", {}).items():
        if not LESSON_OPTIONS[name](value):
            raise RnnvizError("“{name}” cannot be {value}.", name=name, value=repr(value))
    for name in table.keys() & {"updates", "speed", "rewind", "select", "silence"}:
        is_number = isinstance(table[name], int) and table[name] >= 0
        if not is_number and table[name] != _WORDS_FOR_NUMBERS.get(name):
            raise RnnvizError("“{name}” cannot be {value}.", name=name, value=table[name])
    for name in table.keys() & {"settings", "branch"}:
        setup[name] = {key: checked(key, value) for key, value in table[name].items()}
        for key, value in setup[name].items():
            if SPECS[key].path and value:
                setup[name][key] = str(folder / value)
    if "source" in table and "\0" not in table["source"] and (folder / table["source"]).exists():
        setup["source"] = folder / table["source"]  # a file that is handed out with the lesson
    if "run" in table:
        setup["run"] = folder / table["run"].replace("\0", "")
    if "kept" in table:
        setup["kept"] = [_kept_run(each, folder) for each in table["kept"]]
    return setup


def _kept_run(table: Any, folder: Path) -> Setup:
    check_table(table, {"run": str, "name": str})
    return read_setup({"run": ""} | table, folder)


def sources_of(setup: Setup) -> list[str | Path]:
    """The files and corpora that a setup names."""
    chosen = [*setup.get("settings", {}).items(), *setup.get("branch", {}).items()]
    names = [setup.get("source"), setup.get("run"), *(k["run"] for k in setup.get("kept", ()))]
    names += [value for key, value in chosen if SPECS[key].path]
    return [name for name in names if name]


def real_paths(source: str | Path, folder: Path) -> Iterator[Path]:
    """The paths that a source would read, with links followed. A corpus's name gives none."""
    expanded = os.path.expanduser(source)  # noqa: PTH111 (never raises)
    if not os.path.lexists(expanded):
        return
    real = Path(os.path.realpath(expanded))
    yield real
    if real.is_relative_to(folder):
        for path in real.rglob("*"):
            if path.is_symlink():
                yield Path(os.path.realpath(path))


def check_table(table: Any, types: Mapping[str, type | tuple[type, ...]]) -> None:
    if not isinstance(table, dict):
        raise RnnvizError("{value} should be a table.", value=repr(table)[:80])
    check_names(table, types)
    for name, value in table.items():
        if not isinstance(value, types[name]):
            raise RnnvizError("“{name}” cannot be {value}.", name=name, value=repr(value)[:80])


def check_names(used: Any, known: Any) -> None:
    from difflib import get_close_matches

    unknown = set(used) - set(known)
    if unknown:
        name = min(unknown)
        raise RnnvizError(
            "“{name}” is not known here. The nearest names are: {nearest}.",
            name=name,
            nearest=", ".join(get_close_matches(name, list(known), n=4, cutoff=0)),
        )
