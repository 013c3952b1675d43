"""Every task, by the name that settings and run files use."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rnnviz.progress import Progress
from rnnviz.tasks.classify import Classify
from rnnviz.tasks.forecast import Forecast
from rnnviz.tasks.next_token import NextToken
from rnnviz.tasks.number_problems import NumberProblem
from rnnviz.tasks.pairs import Pairs
from rnnviz.tasks.parity import Parity
from rnnviz.tasks.recall import Recall
from rnnviz.tasks.regress import Regress
from rnnviz.tasks.reverse import Reverse
from rnnviz.tasks.tag import Tag
from rnnviz.tasks.task import Task
from rnnviz.tasks.translate import Translate
from rnnviz.text.corpora import recall
from rnnviz.text.corpora.signals import PROBLEMS
from rnnviz.text.corpus import DEFAULT_TASK, Corpus, TextOptions
from rnnviz.text.number_sources import holds_numbers
from rnnviz.text.sources import Source, corpus_name, source_defaults
from rnnviz.text.user_records import likely_form

BUILT_IN_TASKS = (NextToken, Classify, Tag, Translate, Forecast, Regress)
TASKS: dict[str, type[Task]] = {}
TASK_TITLES: dict[str, str] = {}  # the choices of the `task` setting
# The built-in corpora that can make more examples. Each has its own form of a task.
_GENERATORS: dict[str, type[Task]] = {"pairs": Pairs, "parity": Parity, "reverse": Reverse}
_GENERATORS |= dict.fromkeys(PROBLEMS, NumberProblem)


def register(task: type[Task]) -> None:
    TASKS[task.name] = task
    TASK_TITLES[task.name] = task.title


for built_in in BUILT_IN_TASKS:
    register(built_in)


def has_answers(name: str) -> bool:
    """Whether this names a task in which each text comes with an answer."""
    return name in TASKS and TASKS[name].answer_form is not None


def read_for_task(
    source: Source, options: TextOptions, progress: Progress, unchosen: Collection[str]
) -> Corpus:
    name = corpus_name(source)
    kind = _kind_of(options.task, name)
    corpus = kind.read(source, options, progress, unchosen)
    return corpus if kind is TASKS[options.task] else replace(corpus, generator=name)


def _kind_of(task: str, generator: str) -> type[Task]:
    own = _GENERATORS.get(generator)
    return own if own and own.name == task else TASKS[task]


def task_of(corpus: Corpus) -> Task:
    """Recall has no name of its own: it is the next token, on sequences that are made afresh."""
    if corpus.lag is not None:
        return Recall(corpus)
    return _kind_of(corpus.task, corpus.generator)(corpus)


def poses_same_task(corpus: Corpus, source: Source, name: str | None) -> bool:
    """Whether a source, read for the task of that name or for its own, has this corpus's task."""
    name = name or str(source_defaults(source).get("task", DEFAULT_TASK))
    wanted = Recall if source == recall.NAME else _kind_of(name, corpus_name(source))
    return type(task_of(corpus)) is wanted


def task_for_numbers(choices: Mapping[str, object]) -> str:
    return Regress.name if choices.get("label") else Forecast.name


def with_task_found(source: Source, choices: Mapping[str, Any]) -> Mapping[str, Any]:
    """A table of numbers is read as numbers, unless a task or a way to cut text was chosen."""
    if choices.keys() & {"task", "tokens", "vocab", "keep_case", "layout"}:
        return choices
    asks_for_numbers = any(choices.get(name) for name in ("inputs", "time", "missing"))
    if asks_for_numbers or holds_numbers(source, choices.get("encoding")):
        return {**choices, "task": task_for_numbers(choices)}
    return choices


def likely_task(path: Path, options: TextOptions, progress: Progress) -> str | None:
    """The task that a file's columns, or a folder's files, seem made for."""
    form = likely_form(path, options, progress)
    if form is None:
        return None
    return next(name for name, task in TASKS.items() if task.answer_form is form)
