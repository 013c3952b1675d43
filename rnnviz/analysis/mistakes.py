"""How a model does on each held-out example."""

from dataclasses import dataclass

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.model.arrays import Flags, Floats, Ints
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.labelled import Labelled
from rnnviz.text.examples import written
from rnnviz.training.evaluation import mark


@dataclass(frozen=True, eq=False)
class Results:
    """Each array but the last two has an entry for each example."""

    rows: Ints  # among the held-out examples
    lengths: Ints
    all_right: Flags
    worst: Floats  # the largest loss of a wrong guess
    worst_step: Ints
    worst_guess: Ints
    worst_truth: Ints
    truths: Ints  # of every scored step
    guesses: Ints

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.truths == self.guesses))

    def confusion(self, classes: int) -> Ints:
        """Counts, with a row for each true class and a column for each guess."""
        counts = np.bincount(self.truths * classes + self.guesses, minlength=classes**2)
        return counts.reshape(classes, classes)

    def by_length(self, fewest: int = 10) -> tuple[Floats, Floats]:
        """Lengths, and the share that is wholly right. Rare lengths are pooled with the next."""
        points, first = [], 0
        for end in [*np.flatnonzero(np.diff(self.lengths)) + 1, len(self.lengths)]:
            if end - first >= min(fewest, len(self.lengths)):
                points.append((self.lengths[first:end].mean(), self.all_right[first:end].mean()))
                first = end
        lengths, shares = np.array(points).T
        return lengths, shares


def held_out_results(model: Model, progress: Progress = no_progress) -> Results:
    """Shortest first; of a large held-out part, the sample that the learning curve scores."""
    assert isinstance(model.task, Labelled)
    held_out, pieces = model.task.held_out(model.settings, quick=True), []
    for marked in mark(model.stored, held_out, progress):
        wrong, y = np.where(marked.right, 0, marked.loss), marked.batch.targets
        at = wrong.argmax(axis=0), np.arange(y.shape[1])
        worst = wrong[at], at[0], marked.guesses[at], y[at]
        pieces.append((marked.all_right, *worst, y[marked.scored], marked.guesses[marked.scored]))
    lengths = held_out.examples.texts.lengths[held_out.rows]
    return Results(held_out.rows, lengths, *map(np.concatenate, zip(*pieces, strict=True)))


def example_text(model: Model, row: int) -> str:
    """A held-out example with its answer, as it would be typed."""
    answers, examples = model.corpus.answers, model.corpus.examples[1]
    assert answers is not None
    text = model.vocabulary.decode(examples.texts[row])
    answer = model.outputs.decode(examples.answers[row])
    return written(text, answer, model.tokenizer, answers.tokenizer, answers.task)
