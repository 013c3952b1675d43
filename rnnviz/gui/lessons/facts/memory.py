"""Facts about kinds of memory: longer inputs, linear recurrences and tables."""

from functools import partial

import numpy as np

from rnnviz.analysis.keeping import fixed_factors
from rnnviz.analysis.lengths import score_at, state_size, trial_of
from rnnviz.analysis.linear_steps import LinearSteps
from rnnviz.analysis.lookup import sources
from rnnviz.analysis.parallel_scan import ParallelScan, parallel_scan, piece_of
from rnnviz.gui.lessons.facts.state import Facts, WindowState, once
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.slopes import paths

_LENGTHS = (1, 2, 5, 8, 10, 16, 20, 26, 40, 50, 100, 200)


@once
def _scan(s: WindowState) -> ParallelScan:
    chain = s.frame.chain
    return parallel_scan(chain, piece_of(chain, s.frame.own_step(s.t)), unit=0)


@once
def _source(s: WindowState) -> tuple[int, float]:
    """The step that wrote the largest share of the selected step's answer, and that share."""
    t = s.frame.own_step(s.t)
    shares = sources(s.frame.chain, range(t, t + 1)).shares[0]
    return s.frame.chain_steps[int(np.nanargmax(shares))], float(np.nanmax(shares))


def _first_share(s: WindowState) -> float:
    sizes = s.frame.gradients(s.frame.carried_term)[s.t]
    return float(sizes[0] / sizes[s.t])


def _factors(s: WindowState) -> Floats:
    """Each unit's A at each step of the inspected text, where that is one number."""
    steps = np.arange(len(s.frame.chain_steps))
    linear = LinearSteps(s.frame.chain)
    if not paths(s.frame.model.cell).unit_by_unit:
        raise LookupError("its units act on each other")
    return linear.times_A(np.ones((len(steps), *linear.shape)), steps, 0 * steps)


def _score_at(s: WindowState, length: int, kept: bool) -> float:
    return score_at(s.kept_model if kept else s.frame.model, length)


FACTS: Facts = {
    **{f"score_at_{n}": partial(_score_at, length=n, kept=False) for n in _LENGTHS},
    **{f"kept_score_at_{n}": partial(_score_at, length=n, kept=True) for n in _LENGTHS},
    "chance": lambda s: trial_of(s.frame.model).chance,
    "state_size": lambda s: state_size(s.frame.model),
    "kept_state_size": lambda s: state_size(s.kept_model),
    "first_share": _first_share,
    "step_factor": lambda s: _first_share(s) ** (1 / s.t) if s.t else None,
    "lowest_factor": lambda s: _factors(s).min(),
    "highest_factor": lambda s: _factors(s).max(),
    "largest_lambda": lambda s: np.abs(fixed_factors(s.frame.chain))[0],
    "scan_steps": lambda s: len(_scan(s).steps),
    "scan_rounds": lambda s: _scan(s).rounds,
    "scan_difference": lambda s: _scan(s).difference,
    "source_step": lambda s: _source(s)[0],
    "source_token": lambda s: s.frame.passage.inputs[_source(s)[0]],
    "source_share": lambda s: _source(s)[1],
}
