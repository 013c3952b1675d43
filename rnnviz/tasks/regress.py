"""Give some numbers at each step, from the others that have been read so far."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message, translatable
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.numbers.task import NumberTask
from rnnviz.tasks.passage import Passage
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.task import Network, require_tokens
from rnnviz.text.corpus import TextOptions
from rnnviz.text.examples import ARROW
from rnnviz.text.number_sources import read_columns
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.numbers.table import NumberColumns, Values
from rnnviz.text.numbers.written import read_steps, split_steps, write_steps
from rnnviz.text.reading.document import Document
from rnnviz.text.sources import Source


class Regress(NumberTask):
    name = "regress"
    example_corpus = "flip-flop"
    ahead = False
    unused = (*NumberTask.unused, "column")
    title = translatable("regress")
    prefix_hint = translatable("Type each step's numbers, such as: 1,0,0 0,0,-1")
    prediction_title = translatable("Outputs")

    # The data

    @classmethod
    def check_settings(cls, settings: TaskSettings) -> None:
        super().check_settings(settings)
        if settings.scaling == "changes":
            raise RnnvizError("Only a forecast can be scaled by changes. Choose levels or none.")

    @classmethod
    def read_table(
        cls, source: Source, options: TextOptions, progress: Progress
    ) -> tuple[Document, NumberColumns, int]:
        if not options.label:
            raise RnnvizError("Name the columns that the network is to give (--label).")
        document, table, outputs = read_columns(source, options, progress)
        if outputs == len(table.names):
            raise RnnvizError("Name the columns that the network is to read (--inputs).")
        document.notices.append(
            Message(
                "This is no forecast: the network gives {outputs} after reading the inputs of the "
                "same row. To forecast a column, name it with --column in place of --label.",
                outputs=", ".join(table.names[:outputs]),
            )
        )
        return document, table, outputs

    @classmethod
    def usual_scaling(cls, train: NumberColumns) -> str:
        return "levels"

    def read_inputs(self, source: Source, options: TextOptions) -> tuple[Document, NumberColumns]:
        numbers = self.numbers
        # The reader takes any list of columns as the targets, so the inputs go in their place.
        wanted = self.own_columns(options).inputs
        only_those = replace(options, label=wanted, inputs=wanted)
        document, read, count = read_columns(source, only_those, no_progress)
        if count != len(numbers.input_names):
            names = ", ".join(numbers.input_names)
            raise RnnvizError("The run needs one column for each of: {names}.", names=names)
        values = np.hstack((np.full((len(read), numbers.outputs), np.nan), read.values))
        return document, NumberColumns(numbers.table.names, values, read.times)

    def own_columns(self, options: TextOptions) -> TextOptions:
        label = options.label or ",".join(self.numbers.output_names)
        inputs = options.inputs or ",".join(self.numbers.input_names)
        return replace(options, label=label, inputs=inputs)

    def simple_outputs(self) -> dict[str, Values]:
        """Neither has any memory."""
        numbers = self.numbers
        train = numbers.steps[np.flatnonzero(numbers.steps.scored[: numbers.split])]
        steps = numbers.held_out.steps[self.held_out_steps()]
        mean_x = train.x.mean(axis=0)
        mean_y = train.y.mean(axis=0)
        slopes = np.linalg.lstsq(train.x - mean_x, train.y - mean_y, rcond=None)[0]
        return {
            translatable("mean"): steps.in_own_units(mean_y),
            translatable("linear"): steps.in_own_units(mean_y + (steps.x - mean_x) @ slopes),
        }

    # From typed text to a passage, and back

    def split_answer(self, typed: str) -> tuple[str, list[str]]:
        text, _, answer = typed.replace("->", ARROW).partition(ARROW)
        return text, split_steps(answer, self.numbers.outputs)

    def typed(self, tokens: Sequence[str], answer: Sequence[str] = ()) -> Numbers:
        require_tokens(tokens)
        if len(answer) > len(tokens) or 1 < len(answer) < len(tokens):
            raise RnnvizError(
                "There are {steps} steps and {targets} targets. Give a target for each step, or "
                "one for the last.",
                steps=len(tokens),
                targets=len(answer),
            )
        numbers = self.numbers
        x = read_steps(tokens, numbers.input_names)
        y = self.unstated_targets(x)
        if answer:
            y[:] = np.nan
            y[-len(answer) :] = read_steps(answer, numbers.output_names)
        return self.unseen(NumberColumns(numbers.table.names, np.hstack((y, x))))

    def unstated_targets(self, x: Values) -> Values:
        return np.full((len(x), self.numbers.outputs), np.nan)

    def passage(self, network: Network, tokens: Sequence[str], answer: Sequence[str]) -> Passage:
        steps = self.typed(tokens, answer).steps
        if not steps.scored.any():
            raise RnnvizError("Give the targets after ->: one for each step, or one for the last.")
        return Passage.of_steps(steps)

    def written(self, tokens: Sequence[str], answer: Sequence[str]) -> str:
        return " ".join([*tokens, ARROW, *answer] if answer else tokens)

    def text_of(self, passage: Passage) -> str:
        steps = passage.numbers
        assert steps is not None
        wanted = steps.wanted if steps.scored[:-1].any() else steps.wanted[-1:]
        return self.written(write_steps(steps.read), write_steps(wanted))
