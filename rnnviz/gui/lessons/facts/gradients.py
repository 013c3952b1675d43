"""Facts about gradients, and the update that they make."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from rnnviz.analysis import cliff
from rnnviz.analysis.flow import gradient_flow
from rnnviz.analysis.spectrum import spectrum
from rnnviz.analysis.truncation import truncation_cost
from rnnviz.analysis.update import Rehearsal
from rnnviz.analysis.walk.numbers import entry_sum
from rnnviz.gui.lessons.facts.state import Facts, WindowState, once
from rnnviz.model.arrays import Floats


@once
def _flow(s: WindowState) -> Floats:
    return gradient_flow(s.frame.model).by_distance


@once
def _entry(s: WindowState) -> Any:
    return entry_sum(s.frame.model, s.frame.passage, s.t, *s.options.walk_entry)


@once
def _update(s: WindowState) -> Rehearsal:
    snapshot = s.frame.snapshot
    if snapshot.checkpoint is None:
        raise LookupError("only while paused")
    return Rehearsal(s.frame.model, s.frame.passage, snapshot.checkpoint)


def _descent(s: WindowState, clip: float | None) -> Floats:
    return cliff.descend(s.options.cliff_start or cliff.START, clip)


def _truncation_error(s: WindowState, limit: int) -> float:
    return float(truncation_cost(s.frame.model).error.take(limit, mode="clip"))


def _flow_ratio(s: WindowState, distance: int) -> float:
    return float(_flow(s)[distance] / _flow(s)[0])


def _largest(values: Iterable[float]) -> float:
    """NaN if there are none, as for a cell without W."""
    return max(values, default=np.nan)


FACTS: Facts = {
    # The step-through
    "stage": lambda s: s.options.walk_stage and s.options.walk_stage[0],
    "stage_step": lambda s: s.options.walk_stage and s.options.walk_stage[1],
    "matrix": lambda s: s.options.walk_entry[0],
    "first_term": lambda s: _entry(s).terms[0],
    "last_term": lambda s: _entry(s).terms[s.t],
    "nonzero_terms": lambda s: np.count_nonzero(_entry(s).terms),
    "sum_of_terms": lambda s: _entry(s).total,
    "finite_difference": lambda s: _entry(s).finite_difference,
    # One update on the inspected text, and the cliff
    "norm": lambda s: _update(s).norm,
    "clip_factor": lambda s: _update(s).scale,
    "total_loss": lambda s: s.frame.trace.loss.sum(),
    "loss_after": lambda s: _update(s).losses_with(_update(s).after).sum(),
    "loss_unclipped": lambda s: _update(s).losses_with(_update(s).unclipped).sum(),
    "cliff_norm": lambda s: _descent(s, None)[:, 3].max(),
    "cliff_clipped": lambda s: _descent(s, cliff.CLIP)[-1, 2],
    "cliff_unclipped": lambda s: _descent(s, None)[-1, 2],
    # Gradients over held-out text
    **{f"flow_{n}": partial(_flow_ratio, distance=n) for n in (5, 10, 30, 50)},
    "spectral_radius": lambda s: _largest(
        block.radius for block in spectrum(s.frame.model.weights)
    ),
    "singular_value": lambda s: _largest(
        b.largest_singular for b in spectrum(s.frame.model.weights)
    ),
    "truncation_error": lambda s: _truncation_error(s, s.frame.reach),
    "truncation_error_1": lambda s: _truncation_error(s, 1),
}
