"""Predict the next value of a series from those before it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message, tr, translatable
from rnnviz.progress import Progress
from rnnviz.tasks.measures import TaskScores
from rnnviz.tasks.numbers.reading import root_mean_square
from rnnviz.tasks.numbers.simple_forecasts import SimpleForecasts
from rnnviz.tasks.numbers.task import NumberTask
from rnnviz.tasks.passage import Passage
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.task import Network
from rnnviz.text.corpus import TextOptions
from rnnviz.text.number_sources import read_columns
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.numbers.table import NumberColumns, Values
from rnnviz.text.numbers.written import read_steps, write_steps
from rnnviz.text.reading.document import Document
from rnnviz.text.sources import Source

# A network only copies if its forecasts leave the last value by less than this share of the real
# changes. Its squared error can then be at most about 5% below that of repeating the last value.
_COPYING = 0.22
_MOST_WEIGHT_DECAY = 2.0


class Forecast(NumberTask):
    name = "forecast"
    example_corpus = "waves"
    ahead = True
    unused = (*NumberTask.unused, "label")
    title = translatable("forecast")
    prefix_hint = translatable("Type numbers, such as: 0.2 0.5 0.9")
    prediction_title = translatable("Forecast")

    @classmethod
    def read_table(
        cls, source: Source, options: TextOptions, progress: Progress
    ) -> tuple[Document, NumberColumns, int]:
        document, table, _ = read_columns(source, replace(options, label=None), progress)
        first_value = int(np.isnan(table.values[:, 0]).argmin())  # nothing can fill a gap before it
        if first_value:
            document.notices.append(
                Message("Gaps before the first value, left out: {count:,}.", count=first_value)
            )
        return document, table[first_value:], 1

    @classmethod
    def usual_scaling(cls, train: NumberColumns) -> str:
        """Changes hide the level, and so the value that a series of spikes falls back to."""
        values = train.values[~np.isnan(train.values[:, 0]), 0]
        mostly_one_value = (values == np.median(values)).mean() > 0.5
        mean_beats_naive = values.var() < np.square(np.diff(values)).mean()
        return "levels" if mostly_one_value and mean_beats_naive else "changes"

    def own_columns(self, options: TextOptions) -> TextOptions:
        column, *inputs = self.numbers.table.names
        inputs_text = options.inputs or ",".join(inputs) or None
        return replace(options, column=options.column or column, inputs=inputs_text)

    def rows_to_start(self, table: NumberColumns) -> int:
        """The baselines need a past too, or the network would have an unfair lead."""
        needed = self.simple.history if self.corpus.has_text else 1
        return max(1, min(needed, len(table) // 2))

    def with_past(self, table: NumberColumns) -> NumberColumns:
        """Rows whose dates follow straight on from this series have it for their past."""
        own = self.numbers.table
        if own.times is not None and table.times is not None:
            pause = table.times[0] - own.times[-1]
            if np.timedelta64(0, "s") < pause <= np.diff(own.times).max():
                return own.followed_by(table)
        return table

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        """A short, noisy series is soon learnt by heart. It gets more decay, of both kinds."""
        noise = self.simple.noise
        if self.numbers.scale.method != "changes":
            # Beside the range of a wandering series its noise is tiny. Decay that suited its
            # changes would keep the network from even copying the level.
            noise = min(noise, self.simple.level_noise)
        noise = max(noise, 0.01)
        rows = self.numbers.split
        weight_decay = min(_MOST_WEIGHT_DECAY, 4000 * noise / rows)
        updates = np.clip(rows / noise / 8, 300, 3000)
        return super().suited_settings(chosen) | {
            "batch": 16,
            "input_range": 0.4,
            "early_boost": 2.0,
            "weight_decay": float(f"{weight_decay:.1g}"),
            "decay_steps": int(round(updates, -2)),
        }

    # Scores and baselines

    @property
    def simple(self) -> SimpleForecasts:
        return SimpleForecasts.of(self.numbers)

    def simple_outputs(self) -> dict[str, Values]:
        return self.simple.onward(self.numbers.held_out.table, self.held_out_steps(), 1)

    def scores_of(self, outputs: Values) -> TaskScores:
        numbers = self.numbers.held_out
        at = self.held_out_steps()
        last = numbers.table.filled[at, :1]
        moved = root_mean_square(outputs - last)
        real = root_mean_square(numbers.steps.wanted[at] - last)
        scores = super().scores_of(outputs)
        if not moved < _COPYING * real:
            return scores
        warning = tr(
            "The network does little more than copy its input. Its forecast is the series "
            "shifted by one step, which looks right on a plot but foresees almost nothing."
        )
        return replace(scores, copy_warning=warning)

    # From typed text to a passage, and back

    def typed(self, tokens: Sequence[str], answer: Sequence[str] = ()) -> Numbers:
        names = self.numbers.table.names
        values = read_steps(tokens, names)
        if not len(values) or np.isnan(values[0, 0]):
            raise RnnvizError("The series must begin with a number.")
        return self.unseen(NumberColumns(names, values))

    def passage(self, network: Network, tokens: Sequence[str], answer: Sequence[str]) -> Passage:
        """n values give n - 1 steps, as the first is no target and the last is not read."""
        steps = self.typed(tokens).steps[:-1]
        if not steps.scored.any():
            raise RnnvizError("Give at least two values: one to read, and one to predict.")
        return Passage.of_steps(steps)

    def text_of(self, passage: Passage) -> str:
        steps = passage.numbers
        assert steps is not None
        last = np.full((1, steps.read.shape[1]), np.nan)
        last[0, 0] = steps.wanted[-1, 0]
        values = np.vstack((steps.read, last))
        return " ".join(write_steps(values[np.isnan(values[:, 0]).argmin() :]))
