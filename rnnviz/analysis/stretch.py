"""The part of a table of numbers that the views show, and the network's score on the rest."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rnnviz.analysis.forecasting import NETWORK
from rnnviz.analysis.model import Model
from rnnviz.model.arrays import Floats
from rnnviz.model.output import prediction
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.measures import baseline_warning
from rnnviz.tasks.numbers.batches import Stretches
from rnnviz.tasks.numbers.reading import read_stretch
from rnnviz.tasks.numbers.task import with_numbers
from rnnviz.tasks.passage import Passage
from rnnviz.text.limits import MAX_INSPECTED_TOKENS
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.reading.timeline import Calendar

STEPS = 40
USUAL_HORIZON = 24


@dataclass(frozen=True)
class Stretch:
    """Step t of its passage reads row `first` + t."""

    numbers: Numbers
    first: int
    end: int

    @classmethod
    def at(cls, numbers: Numbers, first: int | None = None) -> "Stretch":
        """The nearest that fits and has a target. By default it is where the held-out rows are."""
        rows = len(numbers.table)
        steps = min(numbers.length or STEPS, rows, MAX_INSPECTED_TOKENS)
        if first is None:
            room = USUAL_HORIZON if numbers.ahead else 0  # to compare a forecast with
            first = min(numbers.first_held_out, rows - steps - room)
        first = max(0, min(first, rows - steps))
        if numbers.length:  # one whole example
            first -= first % numbers.length
        elif not numbers.steps.scored[first : first + steps].any():
            scored = np.flatnonzero(numbers.steps.scored)
            nearest = int(scored[np.abs(scored - first - steps // 2).argmin()])
            first = max(0, min(nearest - steps // 2, rows - steps))
        return cls(numbers, first, first + steps)

    def __len__(self) -> int:
        return self.end - self.first

    @cached_property
    def _from_zero(self) -> Passage:
        return Passage.of_steps(self.numbers.steps[self.first : self.end])

    def passage(self, model: Model) -> Passage:
        """From the state that the rows before it lead to, which depends on the weights."""
        if self.numbers.length or not self.first:
            return self._from_zero
        first = self.first
        past = read_stretch(
            model.weights, self.numbers, first, first + 1, np.array([first]), model.hold()
        )
        return replace(self._from_zero, start=past.states)

    @cached_property
    def target_names(self) -> list[str]:
        """The date or the row of each step's target."""
        rows = np.arange(self.first, self.end) + self.numbers.ahead
        return row_names(self.numbers, rows.tolist())


def row_names(numbers: Numbers, rows: list[int]) -> list[str]:
    """Their dates, or else their numbers from 1. A row may lie just past the end."""
    times = numbers.table.times
    if times is None:
        return [f"{row + 1:,}" for row in rows]
    latest = Calendar.of(times[-1000:])
    found = times.take(rows, mode="clip")
    found[np.array(rows) >= len(times)] = latest.following(1)[0]
    return [text.replace("T", " ").removesuffix(":00") for text in latest.iso(found)]


@np.errstate(all="ignore")
def held_out_states(
    model: Model, count: int, progress: Progress = no_progress
) -> tuple[Floats, Floats]:
    """The inspected chain's at the first held-out steps, and the outputs there in their own units.

    A forecast is given less the last value.
    """
    numbers = with_numbers(model.task).numbers.held_out
    first = numbers.first_held_out
    end = min(first + count, len(numbers.table))
    states = []
    outputs = []
    for group in Stretches.over(numbers, first, end).places():
        state = None
        for at, counts in group:
            progress(0.5)
            record = model.unroll(numbers.steps.x[at], state)
            state = record.final_state()
            states.append(record.chains[model.chain].s[counts])
            given = prediction(model.weights, record.features[counts])
            last = numbers.table.filled[at[counts], :1] if numbers.ahead else 0
            outputs.append(numbers.steps[at[counts]].in_own_units(given) - last)
    return np.concatenate(states), np.concatenate(outputs)


@dataclass(frozen=True, eq=False)
class Standing:
    """How the network does on the held-out rows, beside the simpler methods."""

    rmse: dict[str, float]  # by a name to translate
    copying: str | None  # a sentence, if it only copies its input

    @classmethod
    def of(cls, model: Model, progress: Progress = no_progress) -> "Standing":
        task = with_numbers(model.task)
        numbers = task.numbers.held_out
        first = numbers.first_held_out
        read = read_stretch(
            model.weights, numbers, first, len(numbers.table), hold=model.hold(), progress=progress
        )
        with np.errstate(all="ignore"):
            scores = task.scores_of(read.outputs[task.held_out_steps() - first])
        assert scores.rmse is not None
        baselines = task.final_baselines(model.settings, no_progress)
        return cls({NETWORK: scores.rmse, **baselines}, scores.copy_warning)

    @property
    def warning(self) -> str | None:
        baselines = dict(self.rmse)
        return self.copying or baseline_warning("rmse", baselines.pop(NETWORK), baselines)
