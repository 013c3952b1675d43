"""What caused a prediction: each earlier token, swapped, and each unit, silenced."""

import numpy as np

from rnnviz.analysis.language_model import LanguageModel
from rnnviz.model.arrays import Flags, Floats, Ints, norms
from rnnviz.model.bptt import chains
from rnnviz.model.cells.base import for_U
from rnnviz.model.head import log_probability, logits, softmax
from rnnviz.model.network import Record, unroll
from rnnviz.progress import Progress, no_progress

ALTERNATIVES = 10
_VALUES_AT_ONCE = 1 << 20


def likeliest_others(probabilities: Floats, real: int) -> tuple[Ints, Floats]:
    """The few tokens that could most easily have stood in the real one's place, and q of each."""
    others = probabilities + np.finfo(float).tiny
    others[real] = 0
    count = min(ALTERNATIVES, len(others) - 1)
    ids = np.argpartition(-others, count - 1)[:count]
    return ids, others[ids] / others[ids].sum()


def influence(
    model: LanguageModel,
    record: Record,
    t: int,
    y: int,
    progress: Progress = no_progress,
    reach: int | None = None,
) -> Floats:
    """ln P(y | text) − Σ_w q(w) ln P(y | text with w at k), for the inputs k = 0 … t.

    NaN for x_0, which no prediction precedes, and for all but the last `reach` inputs.
    """
    weights, ids = model.weights, record.inputs[: t + 1, 0]
    found, first = np.full(t + 1, np.nan), 1 if reach is None else max(1, t + 1 - reach)
    at_once = _lanes(model, t + 1 - first) // ALTERNATIVES + 1
    with np.errstate(all="ignore"):
        real = log_probability(weights, record.s[t : t + 1], y)[0]
        for k in range(first, t + 1, at_once):
            progress((k - first) / (t + 1 - first))
            places = np.arange(k, min(k + at_once, t + 1))
            expected = softmax(logits(weights, record.s[places - 1]))
            swaps, q = map(
                np.array, zip(*map(likeliest_others, expected, ids[places]), strict=True)
            )
            lanes = np.repeat(ids[k:, None], swaps.size, axis=1)  # a copy of the text for each swap
            lanes[np.repeat(places - k, swaps.shape[1]), np.arange(swaps.size)] = swaps.ravel()
            start = np.repeat(record.state_before(k), swaps.size, axis=1)
            s = model.network.unroll(lanes, start, k).s[-swaps.size :]
            found[places] = real - (q * log_probability(weights, s, y).reshape(q.shape)).sum(axis=1)
    return found


def silencing_effects(
    model: LanguageModel, record: Record, t: int, y: int, progress: Progress = no_progress
) -> tuple[float, Floats]:
    """ln P(y), and ln P(y) with each unit silenced in turn, (layers, H)."""
    H, ids, held = model.settings.hidden, record.inputs[: t + 1], model.network.hold(0)
    found, at_once = np.empty(model.depth * H), _lanes(model, t + 1)
    with np.errstate(all="ignore"):
        for first in range(0, len(found), at_once):
            progress(first / len(found))
            lanes = np.arange(first, min(first + at_once, len(found)))

            def hold(layer: int, step: int, lanes: Ints = lanes) -> tuple[Flags, Floats]:
                silenced = lanes[:, None] == layer * H + np.arange(H)  # one unit in each lane
                units, values = (held and held(layer, step)) or (False, 0.0)
                return silenced | units, np.where(silenced, 0.0, values)

            start = np.repeat(record.state_before(0), len(lanes), axis=1)
            s = unroll(model.weights, np.repeat(ids, len(lanes), axis=1), start, hold=hold).s
            found[lanes] = log_probability(model.weights, s[-len(lanes) :], y)
        real = log_probability(model.weights, record.s[t : t + 1], y)[0]
    return float(real), found.reshape(-1, H)


def input_gradient(record: Record, t: int, token_id: int) -> Floats:
    """‖∂z_t[token]/∂x_k‖ = ‖Uᵀ δ_k‖ for k = 0 … t. It misses what a saturated unit remembers."""
    first = record.layers[0]
    with np.errstate(all="ignore"):
        links = chains(record, np.array([t]), record.weights.V[None, token_id])
        deltas = for_U(first.cell, np.concatenate([link.delta[0] for link in links])[::-1])
        # At unit length δ fits U's own precision, which spares a float64 copy of U.
        lengths, U = norms(deltas), first.weights.U
        directions = deltas / np.where(lengths > 0, lengths, 1)[:, None]
        return lengths * norms((directions.astype(U.dtype) @ U).astype(np.float64))


def affordable_reach(model: LanguageModel) -> int:
    """How many of the latest inputs can be swapped in about a tenth of a second."""
    a_step = sum(layer.W.size + 40 * len(layer.W) for layer in model.stored.layers)
    return int(np.clip((1e8 / a_step / ALTERNATIVES) ** 0.5, 8, 48))


def _lanes(model: LanguageModel, steps: int) -> int:
    return max(1, _VALUES_AT_ONCE // (max(1, steps) * model.stored.architecture.stacked))
