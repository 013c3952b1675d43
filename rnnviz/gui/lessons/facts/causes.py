"""Facts about what a prediction depends on."""

import numpy as np

from rnnviz.analysis.agreement import plural_share
from rnnviz.analysis.influence import Outcome, affordable_reach, influence
from rnnviz.analysis.maps import state_map
from rnnviz.analysis.pairing import matching_step, without_patch
from rnnviz.gui.lessons.facts.state import Facts, WindowState, once
from rnnviz.model.arrays import Floats
from rnnviz.model.output import logits, prediction


@once
def _influences(s: WindowState) -> Floats:
    model = s.frame.model
    question = Outcome.at(model, s.frame.passage, s.t)
    return influence(model, question, reach=affordable_reach(model))


def _line_verdict(s: WindowState) -> float:
    """How closely the map's main axis follows the choice between two labels."""
    found = state_map(s.frame.model)
    if found.guesses is None:
        raise LookupError("an encoder predicts nothing")
    along = found.points[:, found.projection.shares.argmax()]
    return float(abs(np.corrcoef(along, found.guesses)[0, 1]))


@once
def _pinned_state(s: WindowState) -> Floats:
    """What the head reads of the pinned sentence, at the selected step."""
    model = without_patch(s.frame.model)
    pinned = model.passage(s.options.pinned)
    step = matching_step(s.frame.passage, s.t, pinned)
    if step is None or step < pinned.source:
        raise LookupError("the pinned sentence has no output at this step")
    state: Floats = model.record_of(pinned).all_features[step, 0]
    return state


def _rival_probability(s: WindowState) -> float:
    model = s.frame.model
    rival = without_patch(model).passage(s.options.pinned).targets[s.t]
    probabilities = prediction(model.weights, s.frame.record.all_features[s.t, 0])
    return float(probabilities[model.outputs.tokens.index(rival)])


FACTS: Facts = {
    "plural": lambda s: plural_share(s.frame.model, s.frame.record.all_features[s.t, 0]),
    "cause": lambda s: s.frame.passage.inputs[np.nanargmax(_influences(s))],
    "cause_influence": lambda s: np.fmax.reduce(_influences(s)),
    "pinned_guess": lambda s: s.frame.model.outputs.tokens[
        logits(s.frame.model.weights, _pinned_state(s)).argmax()
    ],
    "rival_probability": _rival_probability,
    "distance": lambda s: np.linalg.norm(_pinned_state(s) - s.frame.record.all_features[s.t, 0]),
    "silenced": lambda s: len(s.frame.model.intervention.clamps),
    "line_share": lambda s: state_map(s.frame.model).projection.shares.max(),
    "line_verdict": _line_verdict,
    "map_share": lambda s: state_map(s.frame.model).projection.shares.sum(),
}
