"""Facts about a classifier, a tagger or a translator."""

import math

import numpy as np

from rnnviz.analysis.bottleneck import gradient_at_inputs
from rnnviz.analysis.mistakes import Results, held_out_results
from rnnviz.analysis.pairing import without_patch
from rnnviz.gui.lessons.facts.state import Facts, WindowState, once
from rnnviz.model.arrays import Floats
from rnnviz.model.output import logits


@once
def _results(s: WindowState) -> Results:
    return held_out_results(s.frame.model)


@once
def _kept_results(s: WindowState) -> Results:
    return held_out_results(s.kept_model)


def _attention(s: WindowState) -> Floats:
    if s.frame.trace.attention is None:
        raise LookupError("no attention")
    if s.t < s.frame.passage.source:
        raise LookupError("only the decoder attends")
    weights: Floats = s.frame.trace.attention[s.t - s.frame.passage.source]
    return weights


def _attended(s: WindowState, rank: int) -> tuple[float, float]:
    """The score and the share of the step that gets the most attention, or the next most."""
    k = np.argsort(-_attention(s))[rank]
    attention = s.frame.record.attention
    assert attention is not None
    return attention.scores[0, s.t - s.frame.passage.source, k], _attention(s)[k]


def _at_inputs(s: WindowState, through_attention: bool = True) -> Floats:
    return gradient_at_inputs(s.frame.model, s.frame.passage, s.t, through_attention)


def _twin_gap(s: WindowState) -> float:
    """The largest difference in attention between two steps that read the same token."""
    tokens = s.frame.passage.inputs[: s.frame.passage.source]
    first_places = [tokens.index(token) for token in tokens]
    return float(np.abs(_attention(s) - _attention(s)[first_places]).max())


def _best_translation(s: WindowState, width: int) -> float:
    """Its probability."""
    passage = s.frame.passage
    if not passage.source:
        raise LookupError("only for a translator")
    beams = s.frame.model.beams(passage.inputs[: passage.source], width)
    return math.exp(beams[-1][0].score)


@once
def _pinned_guesses(s: WindowState) -> list[str]:
    model = without_patch(s.frame.model)
    features = model.record_of(model.passage(s.options.pinned)).all_features[:, 0]
    return model.outputs.decode(logits(model.weights, features).argmax(axis=1))


FACTS: Facts = {
    # Tasks with answers
    "bayes": lambda s: s.frame.model.task.accuracy_baselines()["naive Bayes"],
    "verdict": lambda s: s.frame.trace.guesses[-1],
    "pinned_verdict": lambda s: _pinned_guesses(s)[-1],
    "first_guess": lambda s: s.frame.trace.guesses[0],
    "pinned_first_guess": lambda s: _pinned_guesses(s)[0],
    "exact": lambda s: _results(s).all_right.mean(),
    "exact_shortest": lambda s: _results(s).by_length()[1][0],
    "exact_longest": lambda s: _results(s).by_length()[1][-1],
    "kept_exact": lambda s: _kept_results(s).all_right.mean(),
    "kept_exact_shortest": lambda s: _kept_results(s).by_length()[1][0],
    # Attention and beam search
    "attended_step": lambda s: _attention(s).argmax(),
    "attended_share": lambda s: _attention(s).max(),
    "attended_score": lambda s: _attended(s, 0)[0],
    "second_score": lambda s: _attended(s, 1)[0],
    "second_share": lambda s: _attended(s, 1)[1],
    "encoder_flow": lambda s: _at_inputs(s)[0] / _at_inputs(s)[-1],
    "shortcut": lambda s: _at_inputs(s)[0] / _at_inputs(s, through_attention=False)[0],
    "twin_gap": _twin_gap,
    "greedy_probability": lambda s: _best_translation(s, 1),
    "beam_probability": lambda s: _best_translation(s, s.options.beam),
}
