"""How far the truncated gradient lies from the full one, for each limit K.

K counts every step through time on a gradient's way: along a chain in either direction, and from a
decoder's first step into the encoder. Going down a layer, or along attention, takes no step.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from rnnviz.analysis.gradient_samples import gradient_at_features, last_losses, training_like_batch
from rnnviz.analysis.model import Model
from rnnviz.model.architecture import Architecture
from rnnviz.model.arrays import Floats, as_rows, norms
from rnnviz.model.batch import Batch
from rnnviz.model.bptt import Gradients, all_losses, by_distance, from_the_head, one_step_earlier
from rnnviz.model.cells.packing import for_U, for_W
from rnnviz.model.network import Record, read
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.passage import Passage

_SAMPLE_PRODUCTS = 1e9  # fewer windows are read beyond this much work,
_MOST_PRODUCTS = 3e10  # and beyond this, fewer limits are tried
_FEWEST_LIMITS = 16
_MOST_WINDOWS = 32


@dataclass(frozen=True, eq=False)
class TruncationCost:
    """Indexed by K, up to `longest_path`, or less far for a long text in a large model.

    The gradients of every W and U, and of the cell's own parameters, are joined into one vector.
    A value is NaN where that vector is zero or overflows.
    """

    error: Floats  # ‖truncated - full‖ / ‖full‖
    angle: Floats  # between the two, in degrees
    chain_error: Floats  # the same two for the inspected chain's weights alone
    chain_angle: Floats
    windows: int  # how many sequences the gradient sums over
    steps: int  # in the longest of them
    longest_path: int  # from this K on, nothing is dropped


def truncation_cost(
    model: Model, passage: Passage | None = None, progress: Progress = no_progress
) -> TruncationCost:
    """For the passage, or else for one fixed batch of held-out data."""
    with np.errstate(all="ignore"):
        if passage is None:
            batch = held_out_batch(model)
            record = read(model.weights, batch, model.hold())
        else:
            batch = passage.as_batch()
            record = model.record_of(passage)
        steps, windows = record.all_features.shape[:2]
        at_features = gradient_at_features(record, batch)
        gradient = _JoinedGradient(record)

        # Taking every step's total gradient back once more leaves only the terms from further away.
        # Subtracting the kept terms from the whole would lose any tail below 1e-16 of it.
        whole = all_losses(record, at_features)
        full = gradient(whole)
        tails = map(gradient, by_distance(record, one_step_earlier(record, whole)))
        terms = map(gradient, by_distance(record, from_the_head(record, at_features)))

        longest_path = _longest_path(record, batch)
        work = steps * windows * _row_cost(model.architecture)
        limits = min(longest_path + 1, max(_FEWEST_LIMITS, int(_MOST_PRODUCTS / work)))
        own = gradient.place_of(model.chain)
        nothing = np.zeros_like(full)
        kept = nothing
        costs = []
        for limit in range(limits):
            progress(limit / limits)
            kept = kept + next(terms, nothing)
            dropped = next(tails, nothing)
            of_network = _compare(kept, dropped, full)
            of_chain = of_network
            if len(model.chains) > 1:
                of_chain = _compare(kept[own], dropped[own], full[own])
            costs.append((*of_network, *of_chain))
    error, angle, chain_error, chain_angle = np.array(costs).T
    return TruncationCost(error, angle, chain_error, chain_angle, windows, steps, longest_path)


def held_out_batch(model: Model) -> Batch:
    return training_like_batch(model, partial(_affordable, model))


class _JoinedGradient:
    """Gives the gradients of each chain's W, U and own parameters as one vector."""

    def __init__(self, record: Record) -> None:
        self._shape = record.weights.architecture
        self._states = [_narrowed(as_rows(chain.before[0])) for chain in record.chains]
        self._inputs = [
            _narrowed(as_rows(chain.x.entries(chain.x.used_columns()))) for chain in record.chains
        ]

    def __call__(self, gradients: Gradients) -> Floats:
        cell = self._shape.cell
        parts = []
        for gradient, states, inputs in zip(gradients, self._states, self._inputs, strict=True):
            delta = as_rows(gradient.delta)
            if cell.has_W:
                parts.append(for_W(cell, delta).T @ states)
            parts.append(for_U(cell, delta).T @ inputs)
            parts += [terms.sum(axis=(0, 1)) for terms in gradient.own.values()]
        return np.concatenate([part.reshape(-1) for part in parts])

    def place_of(self, index: int) -> slice:
        """Where one chain's part lies in the vector."""
        first = sum(self._size_of(earlier) for earlier in range(index))
        return slice(first, first + self._size_of(index))

    def _size_of(self, index: int) -> int:
        columns: int = self._inputs[index].shape[1]
        if self._shape.cell.has_W:
            columns += self._states[index].shape[1]
        own = sum(math.prod(shape) for shape in self._shape.own_parameters.values())
        return self._shape.stacked * columns + own


def _longest_path(record: Record, batch: Batch) -> int:
    """The most steps through time that any part of the gradient takes."""
    shape = record.weights.architecture
    steps = record.lengths - 1
    if shape.bidirectional:  # it can turn round in each layer, and cross the text again
        steps = steps * shape.layers
    if shape.decoder:
        steps = steps + last_losses(batch) + 1
    return int(steps.max())


def _affordable(model: Model, steps: int) -> int:
    windows = _SAMPLE_PRODUCTS / (steps**2 / 2 * _row_cost(model.architecture))
    return int(np.clip(windows, 1, min(model.settings.batch, _MOST_WINDOWS)))


def _row_cost(shape: Architecture) -> int:
    """Roughly, the multiplications for one step of every chain."""
    return len(shape.chains) * (shape.step_cost + 128 * shape.stacked)


def _narrowed(rows: Floats) -> Floats:
    """The rows in an orthonormal basis of their own span, which keeps all lengths and angles."""
    if rows.shape[1] <= len(rows) or not np.isfinite(rows).all():
        return rows
    return np.asarray(np.linalg.qr(rows.T, mode="r")).T


def _compare(kept: Floats, dropped: Floats, full: Floats) -> tuple[float, float]:
    size, kept_size, dropped_size = (float(norms(vector)) for vector in (full, kept, dropped))
    if not 0 < size < math.inf:
        return math.nan, math.nan
    direction = full / size
    # Both parts have the same length across that direction. The shorter gives it more precisely.
    shorter = kept if kept_size < dropped_size else dropped
    across = float(norms(shorter - (shorter @ direction) * direction))
    angle = math.degrees(math.atan2(across, float(kept @ direction))) if kept_size else math.nan
    return dropped_size / size, angle
