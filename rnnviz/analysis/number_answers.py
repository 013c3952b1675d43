"""Gives each row of a user's file of numbers the network's outputs for it."""

from dataclasses import dataclass

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import Progress
from rnnviz.tasks.numbers.reading import read_stretch
from rnnviz.tasks.numbers.task import with_numbers
from rnnviz.text.corpus import TextOptions
from rnnviz.text.numbers.table import Values
from rnnviz.text.reading.document import Document
from rnnviz.text.sources import Source


@dataclass(frozen=True, eq=False)
class NumberAnswers:
    document: Document
    rows: list[list[str]]  # the file's own, in its order
    names: tuple[str, ...]  # of the outputs
    values: Values  # for each row, with NaN if it has no answer


def answer_numbers(
    model: Model, source: Source, options: TextOptions, progress: Progress
) -> NumberAnswers:
    task = with_numbers(model.task)
    document, table = task.read_inputs(source, options)
    if document.placed_rows is None:
        raise RnnvizError("“{name}” is built in, and is no file to answer.", name=document.name)
    numbers = task.unseen(task.with_past(table))
    found = read_stretch(
        model.weights, numbers, 0, len(numbers.table), hold=model.hold(), progress=progress
    ).outputs
    if numbers.ahead:  # the forecast of a row is made at the row before
        found = np.vstack(([[np.nan]], found[:-1]))
        found[numbers.table.last_known + 2 :] = np.nan  # these are more than one step ahead
    if task.rows_trained_on(table):
        document.notices.append(
            Message(
                "The network was trained on rows of this file, so its predictions for them "
                "flatter it. Use eval for a fair score."
            )
        )
    placed = list(document.placed_rows())
    values = np.full((len(placed), numbers.outputs), np.nan)
    for row, (_, step) in enumerate(placed):
        if step is not None and step >= -len(table):
            values[row] = found[step]
    return NumberAnswers(document, [cells for cells, _ in placed], numbers.output_names, values)
