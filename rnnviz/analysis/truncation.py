"""How far the truncated gradient of W and U lies from the full one, for each limit K."""

import math
from dataclasses import dataclass

import numpy as np

from rnnviz.analysis.flow import WARM_UP, pick, side_by_side
from rnnviz.analysis.model import Model
from rnnviz.analysis.passage import Passage
from rnnviz.model.architecture import Architecture
from rnnviz.model.arrays import Floats, Ints, as_rows, norms
from rnnviz.model.batch import Batch
from rnnviz.model.bptt import Gradients, all_losses, by_distance, from_the_head, one_step_earlier
from rnnviz.model.cells.packing import for_U, for_W
from rnnviz.model.network import Record, read
from rnnviz.model.output import read_out
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.spans import scored_steps, sentence_spans

_SAMPLE_PRODUCTS = 1e9  # fewer windows are read beyond this much work,
_MOST_PRODUCTS = 3e10  # and beyond this, fewer limits are tried
_FEWEST_LIMITS = 16
_MOST_WINDOWS = 32


@dataclass(frozen=True, eq=False)
class TruncationCost:
    """Indexed by K, up to `steps` - 1, or less far for a long text in a large model.

    The gradients of W and U are joined into one vector. NaN where it is zero or overflows.
    """

    error: Floats  # ‖truncated - full‖ / ‖full‖
    angle: Floats  # between the two, in degrees
    windows: int  # how many sequences the gradient sums over
    steps: int  # in the longest of them


def truncation_cost(
    model: Model, passage: Passage | None = None, progress: Progress = no_progress
) -> TruncationCost:
    """For the passage, or else for one fixed batch of held-out windows."""
    with np.errstate(all="ignore"):
        batch = _held_out_batch(model) if passage is None else passage.as_batch()
        record = read(model.weights, batch, model.hold(None if passage is None else 0))
        steps, windows = record.all_features.shape[:2]
        at_features = _at_features(record, batch)
        gradient = _JoinedGradient(record)

        # Taking every step's total gradient back once more leaves only the terms from further away.
        # Subtracting the kept terms from the whole would lose any tail below 1e-16 of it.
        whole = all_losses(record, at_features)
        full = gradient(whole)
        tails = map(gradient, by_distance(record, one_step_earlier(record, whole)))
        terms = map(gradient, by_distance(record, from_the_head(record, at_features)))

        work = steps * windows * _row_cost(model.architecture)
        limits = min(steps, max(_FEWEST_LIMITS, int(_MOST_PRODUCTS / work)))
        nothing = np.zeros_like(full)
        kept = nothing
        costs = []
        for limit in range(limits):
            progress(limit / limits)
            kept = kept + next(terms, nothing)
            costs.append(_compare(kept, next(tails, nothing), full))
    error, angle = np.array(costs).T
    return TruncationCost(error, angle, windows, steps)


class _JoinedGradient:
    """Gives the gradients of every W and U as one vector."""

    def __init__(self, record: Record) -> None:
        self._cell = record.weights.architecture.cell
        self._states = [_narrowed(as_rows(chain.before[0])) for chain in record.chains]
        self._inputs = [
            _narrowed(as_rows(chain.x.entries(chain.x.used_columns()))) for chain in record.chains
        ]

    def __call__(self, gradients: Gradients) -> Floats:
        parts = []
        for gradient, states, inputs in zip(gradients, self._states, self._inputs, strict=True):
            delta = as_rows(gradient.delta)
            if self._cell.has_W:
                parts.append(for_W(self._cell, delta).T @ states)
            parts.append(for_U(self._cell, delta).T @ inputs)
        return np.concatenate([part.reshape(-1) for part in parts])


def _row_cost(shape: Architecture) -> int:
    """Roughly, the multiplications for one step of every chain."""
    return len(shape.chains) * (shape.step_cost + 128 * shape.stacked)


def _held_out_batch(model: Model) -> Batch:
    """Windows as training cuts them."""
    ids, settings, whole = model.corpus.valid, model.settings, model.task.read_whole
    last_only, steps = settings.outputs == "last", len(ids) - 1
    carried = not whole and settings.state == "carry"
    starts: Ints
    lengths: Ints
    if carried:
        window = min(settings.window, steps)
        warm_up = min(WARM_UP, steps - window)
        starts = np.arange(warm_up, steps - window + 1, window)
        lengths = np.full(len(starts), window)
    else:
        starts, lengths = sentence_spans(ids, last_only, model.vocabulary.boundary)
        lengths = lengths if whole else np.minimum(lengths, settings.window)
    affordable = _SAMPLE_PRODUCTS / (int(lengths.max()) ** 2 / 2 * _row_cost(model.architecture))
    chosen = pick(len(starts), int(np.clip(affordable, 1, min(settings.batch, _MOST_WINDOWS))))
    starts, lengths, start = starts[chosen], lengths[chosen], None
    if carried and warm_up:
        start = model.unroll(ids[starts + np.arange(-warm_up, 0)[:, None]]).final_state()
    at = side_by_side(starts, lengths)
    return Batch(ids[at], ids[at + 1], scored_steps(len(at), lengths, last_only), start)


def _at_features(record: Record, batch: Batch) -> Floats:
    """g(t,t), zero where there is no loss."""
    scored = np.ones(batch.targets.shape, bool) if batch.scored is None else batch.scored
    gradient = np.zeros_like(record.features)
    readout = read_out(record.weights, record.features[scored], batch.targets[scored])
    gradient[scored] = readout.gradient
    return gradient


def _narrowed(rows: Floats) -> Floats:
    """The rows in an orthonormal basis of their own span, which keeps all lengths and angles."""
    if rows.shape[1] <= len(rows) or not np.isfinite(rows).all():
        return rows
    return np.asarray(np.linalg.qr(rows.T, mode="r")).T


def _compare(kept: Floats, dropped: Floats, full: Floats) -> tuple[float, float]:
    size, kept_size, dropped_size = (float(norms(vector)) for vector in (full, kept, dropped))
    if not 0 < size < math.inf:
        return math.nan, math.nan
    # The two parts lean equally far off the whole, and the shorter shows it more precisely.
    direction, shorter = full / size, kept if kept_size < dropped_size else dropped
    across = float(norms(shorter - (shorter @ direction) * direction))
    angle = math.degrees(math.atan2(across, float(kept @ direction))) if kept_size else math.nan
    return dropped_size / size, angle
