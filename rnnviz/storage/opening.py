"""Makes a trainer from the text or the saved run that the user named."""

from pathlib import Path
from typing import NamedTuple

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import Progress, no_progress
from rnnviz.storage.pytorch import MODEL_SUFFIXES
from rnnviz.storage.run_file import is_run, load_run, without_folders
from rnnviz.text.sources import Source
from rnnviz.training.period import Length
from rnnviz.training.recipe import find_preset, run_notices, start_run
from rnnviz.training.settings import SPECS, Choices, checked
from rnnviz.training.state import RunState
from rnnviz.training.trainer import Trainer


class Opened(NamedTuple):
    trainer: Trainer
    notices: tuple[Message, ...]
    sentence: str


def with_preset(name: str | None, choices: Choices, length: Length) -> tuple[Choices, Length]:
    """The preset fills in what was not chosen."""
    if name is None:
        return choices, length
    return find_preset(name).fill_in(choices, length)


def open_source(source: Source, choices: Choices, progress: Progress = no_progress) -> Opened:
    if isinstance(source, str | Path) and is_run(source):
        return resume(load_run(source), choices)
    if isinstance(source, str | Path) and str(source).lower().endswith(MODEL_SUFFIXES):
        raise RnnvizError(
            "{path} holds a model. Make a run of it with “rnnviz import”.", path=source
        )
    trainer, notices = start_run(source, choices, progress)
    return Opened(trainer, notices, trainer.corpus.sentence)


def resume(state: RunState, choices: Choices) -> Opened:
    """Accepts choices that the run already has, so that its first command can be repeated."""
    wanted = {name: checked(name, value) for name, value in choices.items()}
    saved = without_folders({name: getattr(state.settings, name) for name in wanted})
    comparable = without_folders(wanted)
    changes = {name: wanted[name] for name in wanted if comparable[name] != saved[name]}
    if fixed := [name for name in changes if not SPECS[name].live]:
        raise RnnvizError(
            "This run began with {settings}, which cannot change now. Leave that out, or start a "
            "new run from the text.",
            settings=", ".join(f"{name} = {saved[name]}" for name in fixed),
        )
    trainer = Trainer.resume(state, changes)
    return Opened(trainer, run_notices(trainer), state.sentence)
