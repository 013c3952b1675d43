"""Facts about the inspected text, and its selected step."""

import numpy as np

from rnnviz.analysis.agreement import plural_share_after
from rnnviz.analysis.prediction import Candidate, predict
from rnnviz.gui.lessons.facts.state import Facts, WindowState, once


def _hardest(s: WindowState) -> int:
    return int(s.frame.trace.loss.argmax())


def _easiest(s: WindowState) -> int:
    return int(np.where(s.frame.trace.scored, s.frame.trace.loss, np.inf).argmin())


@once
def _next_token(s: WindowState) -> Candidate:
    return predict(s.frame.model, s.options.prefix, 1).predictions[0]


def _sentence(s: WindowState) -> str:
    """Without its final stop, which a student may or may not type."""
    model = s.frame.model
    tokens = [x for x in s.frame.passage.inputs if x != model.tokenizer.boundary]
    return model.tokenizer.join(tokens).strip(" .!。！")


FACTS: Facts = {
    "sentence": _sentence,
    "steps": lambda s: len(s.frame.passage),
    "t": lambda s: s.t,
    "input": lambda s: s.frame.passage.inputs[s.t],
    "target": lambda s: s.frame.passage.targets[s.t],
    "guess": lambda s: s.frame.trace.guesses[s.t],
    "probability": lambda s: s.frame.trace.target_probability[s.t],
    "error": lambda s: s.frame.trace.target_probability[s.t] - 1,
    "loss": lambda s: s.frame.trace.loss[s.t],
    "mean_loss": lambda s: s.frame.trace.loss[s.frame.trace.scored].mean(),
    "hardest": lambda s: s.frame.passage.targets[_hardest(s)],
    "hardest_step": _hardest,
    "hardest_loss": lambda s: s.frame.trace.loss[_hardest(s)],
    "easiest": lambda s: s.frame.passage.targets[_easiest(s)],
    "easiest_loss": lambda s: s.frame.trace.loss[_easiest(s)],
    "gradient_here": lambda s: s.frame.trace.grad_state[s.t, s.t],
    "gradient_first": lambda s: s.frame.trace.grad_state[s.t, 0],
    "gradient_next": lambda s: max(row.grad_state[s.t, s.t + 1] for row in s.frame.traces),
    "previous_guess": lambda s: s.frame.trace.guesses[: s.t][-1],
    "previous_target": lambda s: s.frame.passage.targets[: s.t][-1],
    "prefix": lambda s: s.options.prefix.strip().lower(),
    "next_token": lambda s: _next_token(s).token,
    "next_plural": lambda s: plural_share_after(s.frame.model, s.options.prefix),
    "next_probability": lambda s: _next_token(s).probability,
    "keep_gate": lambda s: s.frame.trace.signals[s.frame.model.cell.keep_gate].mean(),
}
