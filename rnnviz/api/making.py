"""The ways to get a run."""

import inspect
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rnnviz.api.arguments import takes_text
from rnnviz.api.questions import Data, FileName, announce, source_of, with_array_choices
from rnnviz.api.run import Run
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.own import checked_cell, read_cell
from rnnviz.model.cells.registry import register
from rnnviz.storage.foreign.importing import open_model
from rnnviz.storage.opening import open_source, with_preset
from rnnviz.storage.outputs import Outputs
from rnnviz.storage.run_file import load_run
from rnnviz.training.blas import threads_restored
from rnnviz.training.period import Length


@takes_text
def train(
    source: Data | None = None,
    *,
    text: str | None = None,
    steps: int | None = None,
    epochs: float | None = None,
    seconds: float | None = None,
    preset: str | None = None,
    moments: bool = False,
    progress: bool | None = None,
    **settings: Any,
) -> Run:
    """Trains on a file, a folder, a corpus by name, a saved run, an array, or `text` itself.

    It ends at the first of `steps` (updates), `epochs` and `seconds`. With none of them it runs
    the preset's length, or until held-out loss no longer improves.
    """
    choices, length = with_preset(preset, settings, Length(steps, epochs, seconds))
    run = object.__new__(Run)
    data = source_of(source, text)
    choices = with_array_choices(data, choices)
    run._outputs = Outputs.of_training(data, choices)
    with threads_restored():
        run._train(open_source(data, choices), length, moments, progress)
    return run


def load(path: FileName) -> Run:
    """Opens a .rnnviz file."""
    run = object.__new__(Run)
    run._outputs = Outputs.of_training(Path(path), {})
    run._state = load_run(Path(path))
    run._outputs.trained_on(run._state.corpus.name)
    return run


def import_model(
    model: Any,
    *,
    vocabulary: FileName | Sequence[str] | Mapping[str, int] | None = None,
    tokens: str | None = None,
    boundary: str | None = None,
    cell: str | None = None,
    source: FileName | None = None,
    text: str | None = None,
) -> Run:
    """Makes a run of a model file, an nn.Module or a dict of arrays.

    A module is checked against its own forward pass. The weights of a plain RNN need `cell`,
    "tanh" or "relu". With a `source` or `text` it can train on, and every view works.
    """
    corpus = None if source is None and text is None else source_of(source, text)
    with threads_restored():
        trainer, notices, sentence = open_model(model, vocabulary, tokens, boundary, cell, corpus)
    run = object.__new__(Run)
    run._outputs = Outputs(model, vocabulary, source)
    run._state = trainer.state(sentence)
    run._notices = announce(notices)
    return run


def load_cell(source: FileName | type[Cell]) -> str:
    """Runs a file that defines a `Cell`, or takes the class itself, and checks its backward step.

    Gives the cell's name, for `cell=`. Runs that were trained with it can then be loaded.
    """
    if isinstance(source, type):
        cell = checked_cell(source, inspect.getfile(source.step))
    else:
        cell = read_cell(Path(source))
    register(cell)
    return cell.name
