"""How a model does on each held-out example. review.py lists the mistakes themselves."""

from dataclasses import dataclass

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.model.arrays import Flags, Floats, Ints
from rnnviz.progress import Progress, no_progress
from rnnviz.training.evaluation import mark


@dataclass(frozen=True, eq=False)
class Results:
    """Each array but the last two has an entry for each example."""

    rows: Ints  # among the held-out examples
    lengths: Ints
    all_right: Flags
    truths: Ints  # of every scored step
    guesses: Ints

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.truths == self.guesses))

    def by_length(self, fewest: int = 10) -> tuple[Floats, Floats]:
        """Lengths, and the share that is wholly right. Rare lengths are pooled with the next."""
        points = []
        first = 0
        for end in [*np.flatnonzero(np.diff(self.lengths)) + 1, len(self.lengths)]:
            if end - first >= min(fewest, len(self.lengths)):
                points.append((self.lengths[first:end].mean(), self.all_right[first:end].mean()))
                first = end
        lengths, shares = np.array(points).T
        return lengths, shares


def held_out_results(model: Model, progress: Progress = no_progress) -> Results:
    """Shortest first; of a large held-out part, the sample that the learning curve scores."""
    held_out = model.task.held_out_examples()
    assert held_out is not None
    pieces = []
    for marked in mark(model.stored, held_out, progress):
        truths = marked.batch.targets
        pieces.append(
            {
                "all_right": marked.all_right,
                "truths": truths[marked.scored],
                "guesses": marked.guesses[marked.scored],
            }
        )
    joined = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
    return Results(held_out.rows, held_out.examples.texts.lengths[held_out.rows], **joined)


def example_text(model: Model, row: int) -> str:
    """A held-out example with its answer, as it would be typed."""
    examples = model.corpus.examples[1]
    text = model.vocabulary.decode(examples.texts[row])
    return model.task.written(text, model.outputs.decode(examples.answers[row]))
