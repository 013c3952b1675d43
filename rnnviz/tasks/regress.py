"""Give some numbers at each step, from the others that have been read so far."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import tr, translatable
from rnnviz.model.cells.registry import CELLS
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.numbers.batches import FreshExamples
from rnnviz.tasks.numbers.task import SHOWN_STEPS, NumberTask
from rnnviz.tasks.passage import Passage
from rnnviz.tasks.scores import HeldOut
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.task import Network, require_tokens
from rnnviz.text.corpora.signals import PROBLEMS, Problem
from rnnviz.text.corpus import Corpus, TextOptions
from rnnviz.text.examples import ARROW
from rnnviz.text.limits import MAX_INSPECTED_TOKENS
from rnnviz.text.number_sources import read_columns
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.numbers.scaling import Scale
from rnnviz.text.numbers.table import NumberColumns, Values
from rnnviz.text.numbers.written import read_steps, split_steps, write_steps
from rnnviz.text.reading.document import Document
from rnnviz.text.sources import Source, corpus_name

_EXAMPLES = 256  # that are held out, and as many again for the baselines to learn from


class Regress(NumberTask):
    name = "regress"
    example_corpus = "flip-flop"
    ahead = False
    usual_scaling = "levels"
    unused = (*NumberTask.unused, "column")
    title = translatable("regress")
    prefix_hint = translatable("Type each step's numbers, such as: 1,0,0 0,0,-1")
    prediction_title = translatable("Outputs")

    # The data

    @classmethod
    def read(
        cls, source: Source, options: TextOptions, progress: Progress, unchosen: Collection[str]
    ) -> Corpus:
        if options.scaling == "changes":
            raise RnnvizError("Only a forecast can be scaled by changes. Choose levels or none.")
        if (name := corpus_name(source)) in PROBLEMS:
            return Generated.corpus_of(Generated.made(name, options), Document(name))
        return super().read(source, options, progress, unchosen)

    @classmethod
    def read_table(
        cls, source: Source, options: TextOptions, progress: Progress
    ) -> tuple[Document, NumberColumns, int]:
        if not options.label:
            raise RnnvizError("Name the columns that the network is to give (--label).")
        document, table, outputs = read_columns(source, options, progress)
        if outputs == len(table.names):
            raise RnnvizError("Name the columns that the network is to read (--inputs).")
        return document, table, outputs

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


class Generated(Regress):
    """A built-in problem. Its examples are separate, and made afresh for every batch."""

    endless = True
    read_whole = True
    patience = 1500  # the loss may stay flat for a long time before it drops
    solved_loss = 0.0003
    unused = (
        *Regress.unused, "encoding", "label", "inputs", "time", "missing", "header", "valid",
        "window", "state", "restarts",
    )  # fmt: skip

    @property
    def problem(self) -> Problem:
        return PROBLEMS[self.numbers.generator]

    @classmethod
    def made(cls, name: str, options: TextOptions) -> Numbers:
        problem = PROBLEMS[name]
        length = problem.length
        table = problem.examples(np.random.default_rng(0), length, 2 * _EXAMPLES)
        split = length * _EXAMPLES
        scale = Scale.fitted(
            "none" if options.scaling == "auto" else options.scaling, table[:split]
        )
        return Numbers(cls.name, table, split, scale, len(problem.outputs), False, name, length)

    def with_data(self, source: Source, options: TextOptions, progress: Progress) -> Corpus:
        if corpus_name(source) != self.numbers.generator:
            return super().with_data(source, options, progress)
        numbers = replace(self.made(self.numbers.generator, options), scale=self.numbers.scale)
        return self.corpus_of(numbers, Document(numbers.generator))

    def with_held_out(self, source: Source, options: TextOptions) -> Corpus:
        if corpus_name(source) != self.numbers.generator:
            return super().with_held_out(source, options)
        other = replace(self.made(self.numbers.generator, options), scale=self.numbers.scale)
        return self.scored_on(other, Document(other.generator))

    def is_sound(self) -> bool:
        numbers = self.numbers
        if numbers.generator not in PROBLEMS or numbers.length < 2:
            return False
        whole = numbers.split % numbers.length == len(numbers.table) % numbers.length == 0
        names = numbers.output_names, numbers.input_names
        return whole and names == (self.problem.outputs, self.problem.inputs) and super().is_sound()

    def opening_text(self) -> str:
        """The inputs alone, so that the targets follow when they are edited."""
        length = min(self.numbers.length, MAX_INSPECTED_TOKENS)
        if self.numbers.steps.scored[0]:  # with a target at every step, a part is enough
            length = min(length, SHOWN_STEPS)
        x = self.problem.draw(np.random.default_rng(1), length, 1)
        return " ".join(write_steps(x[:, 0]))

    def unstated_targets(self, x: Values) -> Values:
        return self.problem.answer(x[:, None])[:, 0]

    def corpus_summary(self) -> str:
        return tr("fresh sequences for every batch")

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        suited = super().suited_settings(chosen) | {"window": self.numbers.length}
        if self.numbers.steps.scored[0]:  # with a target at every step, it learns quickly
            return suited | {"input_range": 2.0, "decay_steps": 1500}
        if CELLS[chosen.cell].keep_gate and chosen.bias:
            suited["init"] = "chrono"
        return suited

    def batches(self, settings: TaskSettings) -> Batches:
        return FreshExamples(self.numbers, settings)

    def stopping_data(self) -> HeldOut | None:
        return None

    @property
    def longest(self) -> int:
        return self.numbers.length
