"""A lesson file, read and checked. docs/lessons.md describes the format."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from rnnviz import i18n
from rnnviz.errors import RnnvizError
from rnnviz.gui.lessons.expressions import Condition, names_in
from rnnviz.gui.session.options import LESSON_OPTIONS
from rnnviz.gui.views.registry import VIEWS
from rnnviz.text.corpora import catalogue
from rnnviz.text.sources import corpus_name
from rnnviz.training.settings import SPECS, checked

FORMAT = 2
_LARGEST_FILE = 4 << 20
CONTROLS = ("train", "sentence")  # what a step can point at, besides views and settings
_SETUP_TYPES: dict[str, type | tuple[type, ...]] = {
    "source": str,
    "text": str,
    "settings": dict,
    "name": str,
    "keep": bool,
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
_STEP_TYPES: dict[str, type | tuple[type, ...]] = {
    "title": (str, dict),
    "text": (str, dict),
    "action": (str, dict),
    "setup": dict,
    "do": dict,
    "point": str,
    "until": str,
    "pause": bool,
    "verdict": list,
    "show": list,
    "ask": dict,
}
_WORDS_FOR_NUMBERS = {"select": "hardest", "rewind": "previous"}
Setup = Mapping[str, Any]


@dataclass(frozen=True)
class Words:
    """One text in one or more languages."""

    by_language: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        texts = self.by_language
        return texts.get(i18n.language()) or next(iter(texts.values()), "")

    @property
    def names(self) -> set[str]:
        return {name for text in self.by_language.values() for name in names_in(text)}


@dataclass(frozen=True)
class Verdict:
    when: Condition
    text: Words


@dataclass(frozen=True)
class Question:
    """Asked before the action, and checked against the run after it."""

    text: Words
    choices: tuple[Verdict, ...]  # a choice is right if its condition holds
    number: Condition | None  # the right number, for a question without choices
    within: float | None  # how far off an answer may be; by default 5% of the right number

    @property
    def names(self) -> set[str]:
        found = {name for choice in self.choices for name in choice.when.names | choice.text.names}
        return found | self.text.names | (self.number.names if self.number else set())

    def is_right(self, answer: float, facts: Mapping[str, Any]) -> bool:
        """`answer` is the number, or the index of the choice."""
        if self.number is None:
            return self.choices[int(answer)].when.holds(facts)
        truth = self.number.value(facts)
        if not isinstance(truth, int | float):
            return False
        tolerance = abs(truth) / 20 if self.within is None else self.within
        return abs(answer - truth) <= tolerance


@dataclass(frozen=True)
class Step:
    title: Words
    text: Words
    action: Words
    setup: Setup
    do: Setup  # what "Do it for me" does
    point: str | None
    until: Condition
    pause: bool  # whether training pauses once `until` holds
    verdicts: tuple[Verdict, ...]  # the first that holds is shown
    show: tuple[str, ...]  # the only panels to show; if empty, the whole page is shown
    ask: Question | None

    @property
    def names(self) -> set[str]:
        """The facts that it needs from the start."""
        asked = self.ask.names if self.ask else set()
        return self.text.names | self.action.names | self.until.names | asked

    @property
    def verdict_names(self) -> set[str]:
        return {name for v in self.verdicts for name in v.when.names | v.text.names}


@dataclass(frozen=True)
class Lesson:
    title: Words
    steps: tuple[Step, ...]
    outside: tuple[Path, ...]  # the files that it would read outside its own folder
    downloads: tuple[str, ...]  # the catalogue's corpora that it names and this computer lacks


@cache
def read_title(path: Path) -> Words:
    """The title of a built-in lesson. Those files never change, and need no checks."""
    return _words(tomllib.loads(path.read_text(encoding="utf-8"))["title"])


def read_lesson(path: Path) -> Lesson:
    data = _read(path)
    where = ""
    try:
        _check_table(data, {"format": int, "title": (str, dict), "step": list})
        if not 1 <= data.get("format", 1) <= FORMAT:
            raise RnnvizError("It is in a newer format. Upgrade rnnviz to open it.")
        if not data.get("step"):
            raise RnnvizError("It has no [[step]].")
        title = _words(data.get("title", path.stem))
        steps = []
        for number, table in enumerate(data["step"], 1):
            where = i18n.tr(", step {number}", number=number)
            steps.append(_step(table, path.parent))
        if not steps[0].setup.keys() & {"source", "text"}:
            where = ""
            raise RnnvizError("The first step's setup needs a source or a text to train on.")
    except RnnvizError as error:
        raise RnnvizError(
            "Lesson {name}{where}: {cause}", name=path.name, where=where, cause=error
        ) from error
    setups = [setup for step in steps for setup in (step.setup, step.do)]
    sources = dict.fromkeys(source for setup in setups for source in _sources(setup))
    folder = Path(os.path.realpath(path.parent))
    files = dict.fromkeys(file for source in sources for file in _real_paths(source, folder))
    outside = tuple(file for file in files if not file.is_relative_to(folder))
    public = filter(catalogue.find, map(corpus_name, sources))
    downloads = tuple(name for name in public if not catalogue.is_cached(name))
    return Lesson(title, tuple(steps), outside, downloads)


def _sources(setup: Setup) -> list[str | Path]:
    """The files and corpora that a setup names."""
    chosen = [*setup.get("settings", {}).items(), *setup.get("branch", {}).items()]
    names = [setup.get("source"), *(value for key, value in chosen if SPECS[key].path)]
    return [name for name in names if name]


def _real_paths(source: str | Path, folder: Path) -> Iterator[Path]:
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


def _read(path: Path) -> dict[str, Any]:
    from rnnviz.text.reading.decoding import decode  # start-up does not need chardet

    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE + 1)
        if len(content) > _LARGEST_FILE:
            raise RnnvizError(
                "{name} is too large for a lesson: the limit is 4 MB.", name=path.name
            )
        text = decode(content, path.name).text
        return tomllib.loads(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise RnnvizError(
            "Cannot read the lesson {name}: {cause}", name=path.name, cause=cause
        ) from error


def _step(table: Any, folder: Path) -> Step:
    from rnnviz.gui.lessons.facts import NAMES

    _check_table(table, _STEP_TYPES)
    shown = tuple(map(str, table.get("show", ())))
    step = Step(
        title=_words(table.get("title", "")),
        text=_words(table.get("text", "")),
        action=_words(table.get("action", "")),
        setup=_setup(table.get("setup", {}), folder),
        do=_setup(table.get("do", {}), folder),
        point=table.get("point"),
        until=Condition(table.get("until", "True")),
        pause=table.get("pause", False),
        verdicts=tuple(map(_verdict, table.get("verdict", ()))),
        show=shown,
        ask=_question(table["ask"]) if "ask" in table else None,
    )
    _check_names(shown, (*VIEWS, "settings"))
    _check_names(step.names | step.verdict_names, NAMES)
    _check_names({step.point} - {None}, (*VIEWS, *CONTROLS, *SPECS))
    return step


def _verdict(table: Any) -> Verdict:
    _check_table(table, {"when": str, "text": (str, dict)})
    return Verdict(Condition(table.get("when", "True")), _words(table.get("text", "")))


def _question(table: dict[str, Any]) -> Question:
    _check_table(
        table, {"text": (str, dict), "choices": list, "number": str, "within": (int, float)}
    )
    choices = tuple(map(_verdict, table.get("choices", ())))
    if bool(choices) == ("number" in table):
        raise RnnvizError("“ask” needs either choices or a number.")
    number = Condition(table["number"]) if "number" in table else None
    return Question(_words(table.get("text", "")), choices, number, table.get("within"))


def _setup(table: dict[str, Any], folder: Path) -> Setup:
    _check_table(table, _SETUP_TYPES)
    _check_names({table.get("view")} - {None}, VIEWS)
    _check_names(table.get("options", {}), LESSON_OPTIONS)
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
    return setup


def _words(value: Any) -> Words:
    texts = {"en": value} if isinstance(value, str) else value
    _check_table(texts, dict.fromkeys(i18n.LANGUAGES, str))
    return Words(texts)


def _check_table(table: Any, types: Mapping[str, type | tuple[type, ...]]) -> None:
    if not isinstance(table, dict):
        raise RnnvizError("{value} should be a table.", value=repr(table)[:80])
    _check_names(table, types)
    for name, value in table.items():
        if not isinstance(value, types[name]):
            raise RnnvizError("“{name}” cannot be {value}.", name=name, value=repr(value)[:80])


def _check_names(used: Any, known: Any) -> None:
    from difflib import get_close_matches

    unknown = set(used) - set(known)
    if unknown:
        name = min(unknown)
        raise RnnvizError(
            "“{name}” is not known here. The nearest names are: {nearest}.",
            name=name,
            nearest=", ".join(get_close_matches(name, list(known), n=4, cutoff=0)),
        )
