"""How a model does on examples that are shorter or longer than those that it trained on."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from rnnviz.analysis.model import Model
from rnnviz.model.cells.packing import state_places
from rnnviz.model.cells.slopes import carried_parts
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.lengths import LengthTrial
from rnnviz.training.evaluation import evaluate

EXAMPLES = 128  # of each length
_BEYOND = 10  # times the longest length in training
_ROUND = [first * 10**power for power in range(5) for first in (1, 2, 3, 5)]
_known: WeakKeyDictionary[Weights, dict[int, float]] = WeakKeyDictionary()


def trial_of(model: Model) -> LengthTrial:
    trial = model.task.length_trial(model.settings)
    if trial is None:
        raise LookupError("its corpus cannot make examples")
    return trial


def lengths_to_try(trials: Sequence[LengthTrial]) -> list[int]:
    """Round ones, where training ends, twice that, and the longest."""
    possible = trials[0].possible
    ends = [trial.trained[-1] for trial in trials]
    longest = min(_BEYOND * max(ends), possible[-1])
    wanted = {*_ROUND, *ends, 2 * ends[0], longest}
    return sorted(length for length in wanted if length <= longest and length in possible)


def score_at(model: Model, length: int, progress: Progress = no_progress) -> float:
    """Of the weights as they were trained. Every run is given the same examples."""
    trial = trial_of(model)
    if length not in trial.possible:
        raise LookupError("no example has that length")
    known = _known.setdefault(model.stored, {})
    if length not in known:
        score = evaluate(model.stored, trial.examples(length, EXAMPLES), progress)
        known[length] = getattr(score, trial.measure)
    return known[length]


def state_size(model: Model) -> int:
    """How many numbers one step hands to the next, in all the chains that read the input."""
    shape = model.architecture
    places = state_places(model.cell, shape.hidden)
    carried = [places[part] for part in carried_parts(model.cell)]
    depth = sum(place.stop - place.start if isinstance(place, slice) else 1 for place in carried)
    return shape.layers * shape.directions * depth * shape.hidden
