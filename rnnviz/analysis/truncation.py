"""How far the truncated gradient of W and U lies from the full one, for each limit K."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from rnnviz.analysis.flow import WARM_UP, pick, side_by_side
from rnnviz.analysis.language_model import LanguageModel
from rnnviz.analysis.passage import Passage
from rnnviz.model.arrays import Flags, Floats, Ints, norms
from rnnviz.model.batch import Batch
from rnnviz.model.bptt import add_link, chains, single_sweep, walk_back
from rnnviz.model.cells.base import for_U, for_W
from rnnviz.model.head import read_out
from rnnviz.model.network import LayerRecord, Record
from rnnviz.model.weights import Weights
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
    model: LanguageModel, passage: Passage | None = None, progress: Progress = no_progress
) -> TruncationCost:
    """For the passage, or else for one fixed batch of held-out windows."""
    weights = model.weights
    with np.errstate(all="ignore"):
        batch = _held_out_batch(model) if passage is None else passage.as_batch()
        record = model.network.unroll(batch.inputs, batch.start, None if passage is None else 0)
        steps, windows = batch.inputs.shape
        scored = None if batch.scored is None else batch.scored.reshape(-1)
        grad_s = _at_own_step(record, batch.targets.reshape(-1), scored)
        factors = [
            (_narrowed(layer.before["s"]), _narrowed(_inputs(record, layer)))
            for layer in record.layers
        ]

        def gradient(deltas: list[Floats]) -> Floats:
            parts = []
            for delta, (states, inputs) in zip(deltas, factors, strict=True):
                parts.append(for_W(model.cell, delta).T @ states[: len(delta)])
                parts.append(for_U(model.cell, delta).T @ inputs[: len(delta)])
            return np.concatenate([part.reshape(-1) for part in parts])

        tails = map(gradient, _tails(record, grad_s))
        full = next(tails)
        limits = max(_FEWEST_LIMITS, int(_MOST_PRODUCTS / (len(grad_s) * _row_cost(weights))))
        kept, costs = [np.zeros_like(layer.a) for layer in record.layers], []
        links = chains(record, np.arange(len(grad_s)), grad_s)
        for link, dropped in islice(zip(links, tails, strict=True), limits):
            progress(link.lag / min(limits, steps))
            add_link(kept, link)
            costs.append(_compare(gradient(kept), dropped, full))
    error, angle = np.array(costs).T
    return TruncationCost(error, angle, windows, steps)


def _row_cost(weights: Weights) -> int:
    """Roughly, the multiplications for one step of one chain."""
    return sum(layer.W.size + 128 * len(layer.W) for layer in weights.layers)


def _held_out_batch(model: LanguageModel) -> Batch:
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
    affordable = _SAMPLE_PRODUCTS / (int(lengths.max()) ** 2 / 2 * _row_cost(model.weights))
    chosen = pick(len(starts), int(np.clip(affordable, 1, min(settings.batch, _MOST_WINDOWS))))
    starts, lengths, start = starts[chosen], lengths[chosen], None
    if carried and warm_up:
        start = model.network.unroll(ids[starts + np.arange(-warm_up, 0)[:, None]]).final_state()
    at = side_by_side(starts, lengths)
    return Batch(ids[at], ids[at + 1], scored_steps(len(at), lengths, last_only), start)


def _at_own_step(record: Record, targets: Ints, scored: Flags | None) -> Floats:
    """g(t,t), zero where there is no loss."""
    rows = np.arange(len(targets)) if scored is None else np.flatnonzero(scored)
    grad_s = np.zeros_like(record.s)
    grad_s[rows] = read_out(record.weights, record.s[rows], targets[rows]).grad_s
    return grad_s


def _inputs(record: Record, layer: LayerRecord) -> Floats:
    """x_k in rows, without the columns of tokens that were not read."""
    ids = record.inputs.reshape(-1)
    return np.asarray(ids[:, None] == np.unique(ids), np.float64) if layer.x is None else layer.x


def _narrowed(rows: Floats) -> Floats:
    """The rows in an orthonormal basis of their own span, which keeps all lengths and angles."""
    if rows.shape[1] <= len(rows) or not np.isfinite(rows).all():
        return rows
    return np.asarray(np.linalg.qr(rows.T, mode="r")).T


def _tails(record: Record, grad_s: Floats) -> Iterator[list[Floats]]:
    """Σ δ(t,k) over t ≥ k + lag, for lag = 0 … T.

    Taking every step's total gradient back once more leaves only the terms from further away.
    Subtracting the kept terms from the whole would lose any tail below 1e-16 of it.
    """
    sweep = list(single_sweep(record, grad_s))[::-1]  # from step 0 on
    layers, B = range(len(record.layers)), record.batch
    whole = [np.concatenate([link.delta[layer] for link in sweep]) for layer in layers]
    yield whole
    if len(sweep) > 1:
        from_later = [np.concatenate([link.earlier[n] for link in sweep[1:]], 1) for n in layers]
        for link in walk_back(record, np.arange(len(grad_s) - B), from_later):
            yield link.delta
    yield [delta[:0] for delta in whole]


def _compare(kept: Floats, dropped: Floats, full: Floats) -> tuple[float, float]:
    size, kept_size, dropped_size = (float(norms(vector)) for vector in (full, kept, dropped))
    if not 0 < size < math.inf:
        return math.nan, math.nan
    # The two parts lean equally far off the whole, and the shorter shows it more precisely.
    direction, shorter = full / size, kept if kept_size < dropped_size else dropped
    across = float(norms(shorter - (shorter @ direction) * direction))
    angle = math.degrees(math.atan2(across, float(kept @ direction))) if kept_size else math.nan
    return dropped_size / size, angle
