"""How far the truncated gradient of W and U lies from the full one, for each limit K."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from rnnviz.analysis.flow import WARM_UP, pick, side_by_side
from rnnviz.analysis.language_model import LanguageModel, Passage
from rnnviz.model.arrays import Floats, Ints, norms
from rnnviz.model.bptt import chains
from rnnviz.model.cell import Cell
from rnnviz.model.network import Batch, forward
from rnnviz.model.output import read_out
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.training.batches import scored_steps, sentence_spans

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
    model: LanguageModel, passage: Passage | None = None, progress: Progress = no_progress
) -> TruncationCost:
    """For the passage, or else for one fixed batch of held-out windows."""
    weights = model.weights
    with np.errstate(all="ignore"):
        batch = _held_out_batch(model) if passage is None else passage.as_batch()
        cell = forward(weights, batch.inputs, batch.start)
        grad_s = _at_own_step(weights, cell, batch)
        states, inputs = _narrowed(cell.before[0]), _narrowed(_inputs(weights, batch))

        def gradient(deltas: Floats) -> Floats:
            of_W = cell.recurrent_delta(deltas).T @ states[: len(deltas)]
            of_U = cell.input_delta(deltas).T @ inputs[: len(deltas)]
            return np.concatenate((of_W.reshape(-1), of_U.reshape(-1)))

        tails = map(gradient, _tails(cell, grad_s))
        full = next(tails)
        limits = max(_FEWEST_LIMITS, int(_MOST_PRODUCTS / (cell.rows * _row_cost(weights))))
        kept_deltas, costs = np.zeros((cell.rows, cell.delta_blocks * cell.hidden)), []
        for link, dropped in islice(zip(chains(cell, grad_s), tails, strict=True), limits):
            progress(link.lag / min(limits, cell.steps))
            kept_deltas[: len(link.delta)] += link.delta
            costs.append(_compare(gradient(kept_deltas), dropped, full))
    error, angle = np.array(costs).T
    return TruncationCost(error, angle, cell.batch, cell.steps)


def _row_cost(weights: Weights) -> int:
    """Roughly, the multiplications for one step of one chain."""
    return weights.W.size + 128 * len(weights.W)


def _held_out_batch(model: LanguageModel) -> Batch:
    """Windows as training cuts them."""
    ids, settings, task = model.corpus.valid, model.settings, model.corpus.task
    last_only, steps = settings.outputs == "last", len(ids) - 1
    carried = task is None and settings.state == "carry"
    starts: Ints
    lengths: Ints
    if carried:
        window = min(settings.window, steps)
        warm_up = min(WARM_UP, steps - window)
        starts = np.arange(warm_up, steps - window + 1, window)
        lengths = np.full(len(starts), window)
    else:
        starts, lengths = sentence_spans(ids, last_only)
        lengths = np.minimum(lengths, settings.window) if task is None else lengths
    affordable = _SAMPLE_PRODUCTS / (int(lengths.max()) ** 2 / 2 * _row_cost(model.weights))
    chosen = pick(len(starts), int(np.clip(affordable, 1, min(settings.batch, _MOST_WINDOWS))))
    starts, lengths, start = starts[chosen], lengths[chosen], None
    if carried and warm_up:
        start = forward(model.weights, ids[starts + np.arange(-warm_up, 0)[:, None]]).final_state()
    at = side_by_side(starts, lengths)
    return Batch(ids[at], ids[at + 1], scored_steps(len(at), lengths, last_only), start)


def _at_own_step(weights: Weights, cell: Cell, batch: Batch) -> Floats:
    """g(t,t), zero where there is no loss."""
    rows = np.arange(cell.rows) if batch.scored is None else np.flatnonzero(batch.scored)
    grad_s = np.zeros((cell.rows, cell.hidden))
    grad_s[rows] = read_out(weights, cell.after[0, rows], batch.targets.reshape(-1)[rows]).grad_s
    return grad_s


def _inputs(weights: Weights, batch: Batch) -> Floats:
    """x_k in rows, without the columns of tokens that were not read."""
    ids = batch.inputs.reshape(-1)
    rows = (
        weights.table[ids] if weights.architecture.vector_size else ids[:, None] == np.unique(ids)
    )
    return np.asarray(rows, np.float64)


def _narrowed(rows: Floats) -> Floats:
    """The rows in an orthonormal basis of their own span, which keeps all lengths and angles."""
    if rows.shape[1] <= len(rows) or not np.isfinite(rows).all():
        return rows
    return np.asarray(np.linalg.qr(rows.T, mode="r")).T


def _tails(cell: Cell, grad_s: Floats) -> Iterator[Floats]:
    """Σ δ(t,k) over t ≥ k + lag, for lag = 0 … T.

    Taking every step's total gradient back once more leaves only the terms from further away.
    Subtracting the kept terms from the whole would lose any tail below 1e-16 of it.
    """
    B, H = cell.batch, cell.hidden
    cell.prepare_backward()
    grad = np.zeros((cell.parts, B + cell.rows, H))  # begins with the start state's
    deltas = np.empty((cell.rows, cell.delta_blocks * H))
    for k in reversed(range(cell.steps)):
        rows, own = slice(k * B, (k + 1) * B), grad[:, (k + 1) * B : (k + 2) * B]
        own[0] += grad_s[rows]
        cell.step_back(rows, own.copy(), deltas[rows], grad[:, rows])
    for n in range(cell.rows, 0, -B):
        earlier = np.empty((cell.parts, n, H))
        cell.step_back(slice(0, n), grad[:, B:], deltas[:n], earlier)
        yield deltas[:n]
        grad = earlier
    yield deltas[:0]


def _compare(kept: Floats, dropped: Floats, full: Floats) -> tuple[float, float]:
    size, kept_size, dropped_size = (float(norms(vector)) for vector in (full, kept, dropped))
    if not 0 < size < math.inf:
        return math.nan, math.nan
    # The two parts lean equally far off the whole, and the shorter shows it more precisely.
    direction, shorter = full / size, kept if kept_size < dropped_size else dropped
    across = float(norms(shorter - (shorter @ direction) * direction))
    angle = math.degrees(math.atan2(across, float(kept @ direction))) if kept_size else math.nan
    return dropped_size / size, angle
