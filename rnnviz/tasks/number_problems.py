"""The built-in problems of the task regress: flip-flop and adding."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import tr, translatable
from rnnviz.model.cells.base import has_memory_gate
from rnnviz.model.cells.registry import CELLS
from rnnviz.progress import Progress
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.lengths import LengthTrial
from rnnviz.tasks.numbers.batches import FreshExamples, Stretches
from rnnviz.tasks.regress import Regress
from rnnviz.tasks.scores import HeldOut
from rnnviz.tasks.settings import TaskSettings
from rnnviz.text.corpora.signals import PROBLEMS, Problem
from rnnviz.text.corpus import Corpus, TextOptions
from rnnviz.text.limits import MAX_INSPECTED_TOKENS, MAX_LAG
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.numbers.scaling import Scale
from rnnviz.text.numbers.table import Values
from rnnviz.text.numbers.written import write_steps
from rnnviz.text.reading.document import Document
from rnnviz.text.sources import Source, corpus_name

_EXAMPLES = 256  # that are held out, and as many again for the baselines to learn from


class NumberProblem(Regress):
    """Its examples are separate, and made afresh for every batch."""

    endless = True
    read_whole = True
    patience = 1500  # the loss may stay flat for a long time before it drops
    solved_loss = 0.0003
    unused = (
        *(name for name in Regress.unused if name != "items"),
        "decimal", "encoding", "label", "inputs", "time", "missing", "header", "valid", "window",
        "state", "restarts",
    )  # fmt: skip

    @property
    def problem(self) -> Problem:
        return PROBLEMS[self.numbers.generator]

    @classmethod
    def read(
        cls, source: Source, options: TextOptions, progress: Progress, unchosen: Collection[str]
    ) -> Corpus:
        name = corpus_name(source)
        return cls.corpus_of(cls.made(name, options), Document(name))

    @classmethod
    def made(cls, name: str, options: TextOptions) -> Numbers:
        problem = PROBLEMS[name]
        length = options.items
        if length < 2:
            raise RnnvizError("An example of this corpus needs at least 2 items.")
        table = problem.examples(np.random.default_rng(0), length, 2 * _EXAMPLES)
        split = length * _EXAMPLES
        scale = Scale.fitted(
            "none" if options.scaling == "auto" else options.scaling, table[:split]
        )
        return Numbers(cls.name, table, split, scale, len(problem.outputs), False, name, length)

    def with_data(self, source: Source, options: TextOptions, progress: Progress) -> Corpus:
        if corpus_name(source) != self.numbers.generator:
            return super().with_data(source, options, progress)
        return self.corpus_of(self._more(options), Document(self.numbers.generator))

    def with_held_out(self, source: Source, options: TextOptions) -> Corpus:
        if corpus_name(source) != self.numbers.generator:
            return super().with_held_out(source, options)
        return self.scored_on(self._more(options), Document(self.numbers.generator))

    def _more(self, options: TextOptions) -> Numbers:
        return replace(self.made(self.numbers.generator, options), scale=self.numbers.scale)

    def length_trial(self, settings: TaskSettings) -> LengthTrial:
        def examples(length: int, count: int) -> HeldOut:
            table = self.problem.examples(np.random.default_rng(length), length, count)
            return Stretches.over(replace(self.numbers, table=table, length=length), 0, len(table))

        steps = self.numbers.steps
        return LengthTrial(
            translatable("steps"),
            range(self.numbers.length, self.numbers.length + 1),
            range(2, MAX_LAG + 1),
            translatable("loss"),
            0.5 * float(steps.y[steps.scored].var(axis=0).sum()),
            examples,
            measure="loss",
        )

    def is_sound(self) -> bool:
        numbers = self.corpus.numbers
        if numbers is None or numbers.generator not in PROBLEMS or numbers.length < 2:
            return False
        whole = numbers.split % numbers.length == len(numbers.table) % numbers.length == 0
        names = numbers.output_names, numbers.input_names
        return whole and names == (self.problem.outputs, self.problem.inputs) and super().is_sound()

    def opening_text(self) -> str:
        """The inputs alone, so that the targets follow when they are edited."""
        length = min(self.numbers.length, MAX_INSPECTED_TOKENS)
        if self.numbers.steps.scored[0]:  # with a target at every step, a part is enough
            length = min(length, self.shown_steps)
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
        if has_memory_gate(CELLS[chosen.cell]) and chosen.bias:
            suited["init"] = "chrono"
        return suited

    def batches(self, settings: TaskSettings) -> Batches:
        return FreshExamples(self.numbers, settings)

    def stopping_data(self) -> HeldOut | None:
        return None

    @property
    def longest(self) -> int:
        return self.numbers.length
