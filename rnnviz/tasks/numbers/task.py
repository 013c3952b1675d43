"""What the tasks share whose inputs and outputs are numbers."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message, translatable
from rnnviz.model.arrays import Flags
from rnnviz.model.batch import Batch
from rnnviz.model.heads import SQUARED_ERROR
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.measures import TaskScores
from rnnviz.tasks.numbers.batches import NumberBatch, SeriesWindows, Stretches
from rnnviz.tasks.numbers.loading import NumberData
from rnnviz.tasks.numbers.reading import read_stretch, root_mean_square
from rnnviz.tasks.passage import Passage
from rnnviz.tasks.scores import QUICK_TOKENS, HeldOut, Marked
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.task import Guess, Network, Task
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.numbers.table import Values
from rnnviz.text.numbers.written import split_steps

_QUICK_STRETCH = 128
_CHECK_EVERY = 7  # one training target in this many tells when to stop


class NumberTask(NumberData):
    baseline_measure = "rmse"
    unused: ClassVar[tuple[str, ...]] = (
        "tokens", "vocab", "lag", "items", "keep_case", "layout", "outputs", "bidirectional",
        "attention", "embedding", "tie", "vectors", "tune_vectors", "input_boost",
    )  # fmt: skip
    target_name = translatable("target y<sub>t</sub>")

    # What each such task must say, besides how it reads a table

    @abstractmethod
    def typed(self, tokens: Sequence[str], answer: Sequence[str] = ()) -> Numbers:
        """The numbers of a typed text."""

    @abstractmethod
    def simple_outputs(self) -> dict[str, Values]:
        """What each baseline gives at the held-out steps, in own units, by a name to translate."""

    # The network and its training

    @classmethod
    def check_settings(cls, settings: TaskSettings) -> None:
        if settings.bidirectional:
            raise RnnvizError("A bidirectional network would read the future of a series.")
        if settings.tie or settings.embedding or settings.vectors:
            raise RnnvizError(
                "This task reads numbers, which are vectors already. Leave out the embedding, "
                "the tie and the pre-trained vectors."
            )

    def setting_notices(self, chosen: Collection[str]) -> list[Message]:
        return self.unused_notices(chosen)

    def shape(self, settings: TaskSettings) -> dict[str, Any]:
        numbers = self.numbers
        inputs = len(numbers.input_names)
        return {"vector_size": inputs, "answers": numbers.outputs, "head": SQUARED_ERROR}

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        return {
            "hidden": 32,
            "window": 40,
            "batch": 32,
            "lr": 0.01,
            "clip": 1.0,
            "dropout": 0.0,
            "weight_decay": 0.0,
            "early_boost": 1.0,
            "input_boost": 1.0,
            "bias_boost": 1.0,
        }

    def batches(self, settings: TaskSettings) -> Batches:
        return SeriesWindows(self.numbers, self._trained(), settings)

    def _trained(self) -> Flags:
        return self.numbers.trainable & ~self._checked()

    def _checked(self) -> Flags:
        """One target at random in each run of a few, so that they follow no season."""
        steps = np.flatnonzero(self.numbers.trainable)
        runs = np.arange(0, len(steps) - _CHECK_EVERY + 1, _CHECK_EVERY)
        checked = np.zeros(self.numbers.first_held_out, bool)
        checked[steps[runs + np.random.default_rng(0).integers(0, _CHECK_EVERY, len(runs))]] = True
        return checked

    def stopping_data(self) -> HeldOut | None:
        """The held-out rows are the future, so even the choice of weights must not see them."""
        numbers = self.numbers
        stretches = Stretches.over(numbers, 0, numbers.first_held_out, _QUICK_STRETCH)
        return replace(stretches, scored=self._checked()).sampled(QUICK_TOKENS)

    # Scores and baselines

    def held_out(self, settings: TaskSettings, quick: bool = False) -> HeldOut:
        numbers = self.numbers.held_out
        span = numbers.first_held_out, len(numbers.table)
        if quick:
            return Stretches.over(numbers, *span, _QUICK_STRETCH).sampled(QUICK_TOKENS)
        return Stretches.over(numbers, *span)

    def held_out_outputs(self, weights: Weights, progress: Progress = no_progress) -> Values:
        """The network's, at those steps, in their own units."""
        numbers = self.numbers.held_out
        first = numbers.first_held_out
        found = read_stretch(
            weights.in_float64(), numbers, first, len(numbers.table), progress=progress
        )
        return found.outputs[self.held_out_steps() - first]

    def real_gain(self, loss: float) -> float:
        return max(0.005 * loss, 1e-5)

    @cached_property
    def blind_loss(self) -> float:
        """That of an output which is always zero."""
        steps = self.numbers.steps[: min(self.numbers.first_held_out, QUICK_TOKENS)]
        return 0.5 * float(np.square(steps.y).sum() / max(1, steps.scored.sum())) or 0.5

    def baselines(self, settings: TaskSettings) -> dict[str, float]:
        steps = self.numbers.held_out.steps[self.held_out_steps()]
        losses = {}
        for name, outputs in self.simple_outputs().items():
            loss, _ = SQUARED_ERROR.loss_and_error((outputs - steps.offset) / steps.unit, steps.y)
            losses[name] = float(loss.mean())
        return losses

    def scores(self, weights: Weights, marked: Iterable[Marked], progress: Progress) -> TaskScores:
        return self.scores_of(self.held_out_outputs(weights, progress))

    def scores_of(self, outputs: Values) -> TaskScores:
        errors = outputs - self._held_out_targets()
        mae = float(np.abs(errors).mean())
        return TaskScores(rmse=root_mean_square(errors), mae=mae, held_out=len(errors))

    def final_baselines(self, settings: TaskSettings, progress: Progress) -> dict[str, float]:
        wanted = self._held_out_targets()
        return {name: root_mean_square(v - wanted) for name, v in self.simple_outputs().items()}

    def _held_out_targets(self) -> Values:
        return self.numbers.held_out.steps.wanted[self.held_out_steps()]

    # From typed text to a passage, and back

    def split(self, text: str) -> list[str]:
        return split_steps(text, len(self.numbers.input_names))

    def passage_of(self, batch: Batch) -> Passage:
        assert isinstance(batch, NumberBatch) and batch.first is not None
        assert batch.start is not None
        return Passage.of_steps(batch.first, batch.start[:, :1].astype(np.float64))

    # Predictions

    def predict(self, network: Network, tokens: Sequence[str], top: int) -> Guess:
        steps = self.typed(tokens).steps
        z = network.outputs_of(Passage.of_steps(steps))
        return Guess(z[-1], values=steps.in_own_units(z))

    def predict_many(
        self, network: Network, texts: Sequence[Sequence[str]], top: int
    ) -> Iterator[tuple[int, Guess]]:
        return enumerate(self.predict(network, tokens, top) for tokens in texts)

    def question(
        self, network: Network, tokens: Sequence[str], answer: str
    ) -> tuple[Passage, Sequence[int]]:
        raise RnnvizError("This network gives numbers, so no answer has a probability.")


def with_numbers(task: Task) -> NumberTask:
    """The same task, if its data is numbers."""
    if not isinstance(task, NumberTask):
        raise RnnvizError("This network reads tokens, and not numbers.")
    return task
