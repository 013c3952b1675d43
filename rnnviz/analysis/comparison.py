"""Several runs set against each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from rnnviz.analysis.flow import gradient_flow
from rnnviz.analysis.model import Model
from rnnviz.analysis.prediction import Candidate, suggest, top_candidates
from rnnviz.analysis.stretch import Stretch
from rnnviz.analysis.trace import read_passage
from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.model.arrays import Floats
from rnnviz.model.output import prediction
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.passage import Passage
from rnnviz.tasks.registry import task_of
from rnnviz.text.corpus import Corpus
from rnnviz.training.settings import SPECS, Settings

TOP = 5
# Weak, so that neither keeps a dropped run's text or weights alive.
_verdicts: WeakKeyDictionary[Corpus, WeakKeyDictionary[Corpus, Message | None]]
_verdicts = WeakKeyDictionary()
_gradients: WeakKeyDictionary[Model, Floats] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class TextScore:
    """One model's reading of a text."""

    passage: Passage
    loss: Floats  # E_t
    guesses: tuple[Candidate, ...]
    step: int | None  # the step that the guesses are for, if they are for one of this passage


def comparable(one: Corpus, other: Corpus) -> bool:
    """Whether held-out losses on the two measure the same thing. Cheap when repeated."""
    return _obstacle(one, other) is None


def why_incomparable(models: Sequence[Model]) -> Message | None:
    for model in models[1:]:
        if obstacle := _obstacle(models[0].corpus, model.corpus):
            return obstacle
    if len({model.settings.outputs for model in models}) > 1:
        return Message(
            "These losses cannot be compared: some runs are scored at every step, and others "
            "only at the last."
        )
    return None


def differing_settings(settings: Sequence[Settings]) -> list[str]:
    return [name for name in SPECS if len({getattr(one, name) for one in settings}) > 1]


def gradient_by_distance(model: Model, progress: Progress = no_progress) -> Floats:
    """Worked out once for each model."""
    if model not in _gradients:
        _gradients[model] = gradient_flow(model, progress).by_distance
    return _gradients[model]


def score_text(
    models: Sequence[Model],
    text: str,
    prefix: str,
    step: int,
    progress: Progress = no_progress,
    stretch: Stretch | None = None,
) -> list[TextScore | RnnvizError]:
    """Each with its own tokens, or why it cannot read the text.

    The guesses are for what follows `prefix`, or without one for the first model's `step`.
    If the text is a `stretch` of numbers, the models of those numbers read its past too.
    """
    first = models[0].passage(text)
    step = max(first.source, min(step, len(first) - 1))
    before = prefix or models[0].task.prompt_for(text, first, step)

    def score(model: Model) -> TextScore:
        passage = model.passage(text)
        numbers = model.corpus.numbers
        if stretch and numbers and numbers.whole.table.equals(stretch.numbers.table):
            passage = replace(stretch, numbers=numbers.whole).passage(model)
        record, reading = read_passage(model, passage)
        same = passage.inputs == first.inputs and (
            passage.scored[step] or model.architecture.is_stack
        )
        if Has.NUMBERS in model.has:  # there are no candidates to rank
            return TextScore(passage, reading.loss, (), None)
        if not prefix and same and np.isfinite(reading.largest_logit[step]):
            probabilities = prediction(model.weights, record.all_features[step, 0])
            guesses = top_candidates(model, probabilities, TOP)
            return TextScore(passage, reading.loss, guesses, step)
        guesses = suggest(model, before, TOP).prediction.predictions
        return TextScore(passage, reading.loss, guesses, None)

    scores: list[TextScore | RnnvizError] = []
    for model in models:
        progress(len(scores) / len(models))
        try:
            scores.append(score(model))
        except RnnvizError as error:
            scores.append(error)
    return scores


def _obstacle(one: Corpus, other: Corpus) -> Message | None:
    known = _verdicts.setdefault(one, WeakKeyDictionary())
    if other not in known:
        known[other] = _find_obstacle(one, other)
    return known[other]


def _find_obstacle(one: Corpus, other: Corpus) -> Message | None:
    if one.task != other.task:
        return Message("These losses cannot be compared: the tasks differ.")
    if one.tokenizer != other.tokenizer:
        return Message("These losses cannot be compared: the runs cut text into different tokens.")
    if set(one.outputs.tokens) != set(other.outputs.tokens):
        return Message(
            "These losses cannot be compared: the vocabularies differ, and a smaller one is "
            "easier to guess from."
        )
    if not task_of(one).has_same_held_out(other):
        return Message("These losses cannot be compared: the held-out texts differ.")
    return None
