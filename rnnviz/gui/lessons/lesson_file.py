"""A lesson file, read and checked. docs/lessons.md describes the format."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rnnviz import i18n
from rnnviz.errors import RnnvizError
from rnnviz.gui.lessons.expressions import Condition
from rnnviz.gui.lessons.lesson import NEW_RUN, Lesson, Question, Step, Verdict
from rnnviz.gui.lessons.setups import check_names, check_table, read_setup, real_paths, sources_of
from rnnviz.gui.lessons.words import Words
from rnnviz.gui.views.registry import VIEWS
from rnnviz.text.corpora import catalogue
from rnnviz.text.sources import corpus_name
from rnnviz.training.settings import SPECS

FORMAT = 3
_LARGEST_FILE = 4 << 20
CONTROLS = ("train", "sentence")  # what a step can point at, besides views and settings
_PARTS = ("counters", "settings", "sentence", "status", "hints")  # and those it can hide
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
    "hide": list,
    "explain": (str, dict),
}
_QUESTION_TYPES: dict[str, type | tuple[type, ...]] = {
    "text": (str, dict),
    "choices": list,
    "number": str,
    "within": (int, float),
    "hint": (str, dict),
    "at_once": bool,
}
_TEXT_KEYS = ("title", "text", "action", "hint", "explain")


@dataclass(frozen=True)
class _File:
    folder: Path
    format: int

    def words(self, table: Mapping[str, Any], key: str) -> Words:
        return Words(_translations(table.get(key, "")), self.format >= 3, self.folder)


@cache
def read_title(path: Path) -> Words:
    """The title of a built-in lesson. Those files never change, and need no checks."""
    return Words(_translations(tomllib.loads(path.read_text(encoding="utf-8"))["title"]))


def read_lesson(path: Path, language: str | None = None) -> Lesson:
    """By default, in the window's language. Its other languages are checked too."""
    return checked_lesson(read_text(path), path, language)


def checked_lesson(text: str, path: Path, language: str | None = None) -> Lesson:
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise _unreadable(path, error) from error
    if not _varies(data):
        return _lesson(data, path)
    versions = {each: _lesson(_in_language(data, each), path) for each in i18n.LANGUAGES}
    return versions[language or i18n.language()]


def _is_by_language(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and value.keys() <= i18n.LANGUAGES.keys()


def _varies(value: Any, texts: tuple[str, ...] = _TEXT_KEYS) -> bool:
    """Whether anything but the card's texts depends on the language."""
    if isinstance(value, list):
        return any(_varies(each, texts) for each in value)
    if not isinstance(value, dict):
        return False
    return _is_by_language(value) or any(
        _varies(each, () if key in ("setup", "do") else texts)
        for key, each in value.items()
        if key not in texts
    )


def _in_language(value: Any, language: str) -> Any:
    if _is_by_language(value):
        return _in_language(value.get(language, next(iter(value.values()))), language)
    if isinstance(value, list):
        return [_in_language(each, language) for each in value]
    if isinstance(value, dict):
        return {key: _in_language(each, language) for key, each in value.items()}
    return value


def _lesson(data: dict[str, Any], path: Path) -> Lesson:
    where = ""
    try:
        check_table(data, {"format": int, "title": (str, dict), "step": list})
        file = _File(path.parent, data.get("format", 1))
        if not 1 <= file.format <= FORMAT:
            raise RnnvizError("It is in a newer format. Upgrade rnnviz to open it.")
        if not data.get("step"):
            raise RnnvizError("It has no [[step]].")
        title = Words(_translations(data.get("title", path.stem)))
        steps = []
        for number, table in enumerate(data["step"], 1):
            where = i18n.tr(", step {number}", number=number)
            steps.append(_step(table, file))
        if not steps[0].setup.keys() & NEW_RUN:
            where = ""
            raise RnnvizError("The first step's setup needs a source, a text or a saved run.")
    except RnnvizError as error:
        raise RnnvizError(
            "Lesson {name}{where}: {cause}", name=path.name, where=where, cause=error
        ) from error
    setups = [setup for step in steps for setup in (step.setup, step.do)]
    sources = dict.fromkeys(source for setup in setups for source in sources_of(setup))
    folder = Path(os.path.realpath(path.parent))
    reads = dict.fromkeys(real for source in sources for real in real_paths(source, folder))
    outside = tuple(real for real in reads if not real.is_relative_to(folder))
    public = filter(catalogue.find, map(corpus_name, sources))
    downloads = tuple(name for name in public if not catalogue.is_cached(name))
    return Lesson(title, tuple(steps), file.format >= 3, outside, downloads)


def read_text(path: Path) -> str:
    from rnnviz.text.reading.decoding import decode  # start-up does not need chardet

    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE + 1)
        if len(content) > _LARGEST_FILE:
            raise RnnvizError(
                "{name} is too large for a lesson: the limit is 4 MB.", name=path.name
            )
        text = decode(content, path.name).text
        return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from error


def _unreadable(path: Path, error: Exception) -> RnnvizError:
    cause = error.strerror if isinstance(error, OSError) else error
    return RnnvizError("Cannot read the lesson {name}: {cause}", name=path.name, cause=cause)


def _step(table: Any, file: _File) -> Step:
    from rnnviz.gui.lessons.facts import NAMES

    check_table(table, _STEP_TYPES)
    setup = read_setup(table.get("setup", {}), file.folder)
    do = read_setup(table.get("do", {}), file.folder)
    if file.format >= 3:
        _settle_training(setup, do)
    step = Step(
        title=Words(_translations(table.get("title", ""))),
        text=file.words(table, "text"),
        action=file.words(table, "action"),
        setup=setup,
        do=do,
        point=table.get("point"),
        until=Condition(table.get("until", "True")),
        pause=table.get("pause", False),
        verdicts=tuple(_verdict(each, file) for each in table.get("verdict", ())),
        show=tuple(map(str, table.get("show", ()))),
        ask=_question(table["ask"], file, "until" in table) if "ask" in table else None,
        hide=tuple(map(str, table.get("hide", ()))),
        explain=file.words(table, "explain"),
    )
    check_names(step.show, (*VIEWS, "settings"))
    check_names(step.hide, (*VIEWS, *_PARTS))
    check_names(step.names | step.verdict_names, NAMES)
    views = (*VIEWS, *(f"view:{name}" for name in VIEWS))  # a setting may have the same name
    check_names({step.point} - {None}, (*views, *CONTROLS, *SPECS))
    if file.format >= 3:
        _check_format_3(step, file.folder)
    return step


def _settle_training(setup: dict[str, Any], do: dict[str, Any]) -> None:
    """The length holds whoever presses Train, and a branch waits until its length is set."""
    if "updates" in do:
        setup["updates"] = do.pop("updates")
    if "branch" in setup:
        setup.setdefault("running", False)
    if "branch" in do:
        do.setdefault("running", True)


def _check_format_3(step: Step, folder: Path) -> None:
    stops = "updates" in step.setup or step.until.names & {"diverged", "overfitting"}
    if step.pause or (step.trains and not stops):
        raise RnnvizError(
            "Say how long the step trains with “updates”, and leave out “pause”. The result is "
            "then the same on every computer."
        )
    if step.verdicts and step.verdicts[-1].when.names:
        raise RnnvizError("Add a last verdict without “when”, for when the others do not hold.")
    if step.hide and step.ask is None:
        raise RnnvizError("“hide” needs a question, as it lasts until that is answered.")
    for name in (name for words in step.texts for name in words.pictures):
        path = os.path.realpath(folder / name.replace("\0", ""))
        inside = Path(path).is_relative_to(os.path.realpath(folder))
        if not (inside and os.path.isfile(path)):  # noqa: PTH113 (never raises)
            raise RnnvizError("The picture {name} is not in the lesson's folder.", name=name[:80])


def _verdict(table: Any, file: _File) -> Verdict:
    check_table(table, {"when": str, "text": (str, dict), "hint": (str, dict)})
    when = Condition(table.get("when", "True"))
    return Verdict(when, file.words(table, "text"), file.words(table, "hint"))


def _question(table: dict[str, Any], file: _File, has_action: bool) -> Question:
    check_table(table, _QUESTION_TYPES)
    choices = tuple(_verdict(each, file) for each in table.get("choices", ()))
    if bool(choices) == ("number" in table):
        raise RnnvizError("“ask” needs either choices or a number.")
    return Question(
        text=file.words(table, "text"),
        choices=choices,
        number=Condition(table["number"]) if "number" in table else None,
        within=table.get("within"),
        hint=file.words(table, "hint"),
        tries=2 if file.format >= 3 else 1,
        at_once=table.get("at_once", not has_action),
    )


def _translations(value: Any) -> Mapping[str, str]:
    texts: dict[str, str] = {"en": value} if isinstance(value, str) else value
    check_table(texts, dict.fromkeys(i18n.LANGUAGES, str))
    return texts
