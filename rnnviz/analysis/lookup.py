"""A memory that is a matrix: what one step writes and reads, and where each answer came from."""

from dataclasses import dataclass, replace

import numpy as np

from rnnviz.analysis.linear_steps import LinearSteps
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.equations import constants, equations_of
from rnnviz.model.cells.linear import table_form
from rnnviz.model.cells.packing import input_names, parameter_shapes
from rnnviz.model.chain import ChainRecord
from rnnviz.progress import Progress, no_progress

MOST_ANSWERS = 48  # that are traced to their sources together


@dataclass(frozen=True, eq=False)
class TableStep:
    """kept + written = matrix, and matrix · query = answer."""

    kept: Floats
    value: Floats
    key: Floats
    written: Floats  # value keyᵀ
    matrix: Floats
    query: Floats
    answer: Floats


@dataclass(frozen=True, eq=False)
class Sources:
    """An answer is a sum with a term for each step that wrote. A share is the part of the answer
    that lies along its term, term · answer / ‖answer‖². It can be negative.
    """

    steps: range  # whose answers these are
    shares: Floats  # (steps, T); NaN if the answer is zero
    from_start: Floats  # the share of what the matrix held before the first step


def table_step(chain: ChainRecord, t: int) -> TableStep:
    cell = chain.cell
    form = table_form(cell)
    assert form is not None
    _, before = chain.at(np.array([t]), np.array([0]))
    names = input_names(cell)
    values: dict[str, object] = {
        **constants(cell),
        **{name: getattr(cell, name) for name in parameter_shapes(cell, chain.s.shape[-1])},
        **dict(zip(names, np.split(chain.a[t, 0], len(names)), strict=True)),
        **{f"{part}_before": rows[0] for part, rows in vars(before).items()},
    }
    with np.errstate(all="ignore"):
        for symbol, term in equations_of(cell).items():
            values[symbol] = term.value(values)
        kept, value, key, query = (
            term.value(values) for term in (form.kept, form.value, form.key, form.query)
        )
        written = np.outer(value, key)
        matrix = kept + written
        return TableStep(kept, value, key, written, matrix, query, matrix @ query)


def answers_near(chain: ChainRecord, t: int) -> range:
    first = t // MOST_ANSWERS * MOST_ANSWERS
    return range(len(chain.a))[first : first + MOST_ANSWERS]


def sources(chain: ChainRecord, steps: range, progress: Progress = no_progress) -> Sources:
    """What a step wrote is b, and each later step multiplies that by its A.

    It is cheaper to carry the reading back through those A's than each b forward.
    """
    linear = LinearSteps(chain)
    shares = np.zeros((len(steps), len(chain.a)))
    readings = np.zeros((len(steps), *linear.shape))
    first = np.zeros(len(steps), int)  # the sequence
    with np.errstate(all="ignore"):
        for done, k in enumerate(chain.steps[::-1]):
            progress(done / len(chain.a))
            here = first + k
            shares[:, k] = np.tensordot(readings, linear.added(here[:1], first[:1])[0], 2)
            readings = linear.times_A(readings, here, first)
            if k in steps:  # its own answer is read before any what-if sets the state
                row = steps.index(k)
                readings[row], shares[row, k] = _own_reading(chain, k)
        from_start = np.tensordot(readings, linear.before[chain.steps[0], 0], 2)
    shares[np.isnan(from_start)] = np.nan
    return Sources(steps, shares, from_start)


def _own_reading(chain: ChainRecord, t: int) -> tuple[Floats, float]:
    """The reading at step t, carried back through that step, and that step's own share."""
    step = table_step(chain, t)
    reading = np.outer(step.answer, step.query) / (step.answer @ step.answer)
    linear = LinearSteps(replace(chain, held=None))
    at = np.array([t]), np.array([0])
    return linear.times_A(reading[None], *at)[0], float(np.vdot(reading, linear.added(*at)))
