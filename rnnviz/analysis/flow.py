"""How the gradient's size changes with the distance t - k, on held-out text."""

from collections.abc import Iterable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from rnnviz.analysis.language_model import LanguageModel
from rnnviz.model.arrays import Flags, Floats, Ints, norms
from rnnviz.model.cell import Cell
from rnnviz.model.cells import CELLS
from rnnviz.model.network import forward
from rnnviz.model.output import read_out
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.text.corpus import Corpus
from rnnviz.training.batches import sentence_spans
from rnnviz.training.state import Checkpoint

WARM_UP = 20  # steps read first, so that a carried state is a typical one
BINS = 10
KEEP_GATES = {
    name: cell.block_names[cell.keep_gate]
    for name, cell in CELLS.items()
    if cell.keep_gate is not None
}
_FARTHEST = (40, 200)  # on running text: the window, within these bounds
_CHAINS = (4, 64)
_PRODUCTS, _VALUES = 1e9, 1e6  # bounds on one pass's time and memory
_MOMENTS_APART = 1.2  # each one's update is at least this many times the last
_of_moments: "WeakKeyDictionary[Weights, Flow]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Valves:
    """What lets a gradient through each unit, from 0 to 1: f', or the gate that keeps the state."""

    shares: Floats  # of all units at all steps, in BINS equal bins
    mean: float
    always_shut: float  # the share of units that never leave the lowest bin


@dataclass(frozen=True, eq=False)
class Flow:
    """Each array is indexed by the distance t - k, and is a mean over the losses followed."""

    by_distance: Floats  # ‖∂E_t/∂s_k‖; for an LSTM, of s and c joined into one vector
    state: Floats  # ‖∂E_t/∂s_k‖
    cell: Floats | None  # ‖∂E_t/∂c_k‖, for an LSTM
    counts: Ints  # how many of the losses have a step that far back
    step_factor: Floats  # what the next step back multiplies the mean by
    # For a plain RNN, the two factors whose product that is.
    activation_factor: Floats | None  # mean ‖δ(t,k)‖ / mean ‖g(t,k)‖
    w_factor: Floats | None  # mean ‖Wᵀ δ(t,k)‖ / mean ‖δ(t,k)‖
    valves: Valves


def gradient_flow(model: LanguageModel, progress: Progress = no_progress) -> Flow:
    """Follows a fixed sample of held-out losses back, each on its own and never truncated."""
    ids, weights = model.corpus.valid, model.weights
    starts, lengths, farthest = _sample(model)
    last, lanes = lengths - 1, np.arange(len(starts))
    with np.errstate(all="ignore"):
        cell = forward(weights, ids[side_by_side(starts, lengths)])
        s = cell.by_step(cell.after[0])[last, lanes]
        grad_s = read_out(weights, s, ids[starts + lengths]).grad_s
        sizes = _follow(cell, last, grad_s, farthest, progress)
        counts = (last >= np.arange(farthest + 1)[:, None]).sum(axis=1)
        delta, after_W, joined, *parts = sizes / counts
        plain = cell.blocks == 1
        further = after_W if plain else np.append(joined[1:], np.nan)
        return Flow(
            by_distance=joined,
            state=parts[0],
            cell=parts[1] if cell.parts == 2 else None,
            counts=counts,
            step_factor=further / joined,
            activation_factor=delta / joined if plain else None,
            w_factor=after_W / delta if plain else None,
            valves=_valves(model, cell, np.arange(cell.steps)[:, None] <= last),
        )


def flow_over_training(
    moments: Iterable[Checkpoint], corpus: Corpus, progress: Progress = no_progress
) -> dict[int, Flow]:
    """By update, for moments that are not too close together. Each is measured only once."""
    flows: dict[int, Flow] = {}
    for moment in moments:
        if moment.update >= _MOMENTS_APART * max(flows, default=0):
            if moment.weights not in _of_moments:
                model = LanguageModel(moment.weights, corpus, moment.settings)
                _of_moments[moment.weights] = gradient_flow(model, progress)
            flows[moment.update] = _of_moments[moment.weights]
    return flows


def side_by_side(starts: Ints, lengths: Ints) -> Ints:
    """The positions of stretches of a text, (T, B). A short one repeats its last position."""
    positions: Ints = starts + np.minimum(np.arange(lengths.max())[:, None], lengths - 1)
    return positions


def pick(among: int, count: int) -> Ints:
    """At most `count` different indices: at random, but the same ones every time."""
    return np.sort(np.random.default_rng(0).choice(among, min(among, count), replace=False))


def _sample(model: LanguageModel) -> tuple[Ints, Ints, int]:
    """Stretches that each end in a loss, as starts and lengths, and how far back to follow it."""
    ids, settings = model.corpus.valid, model.settings
    steps, last_only = len(ids) - 1, settings.outputs == "last"
    farthest = settings.window - 1 if last_only else int(np.clip(settings.window, *_FARTHEST))
    if model.corpus.task is not None or (last_only and settings.state == "reset"):
        starts, lengths = sentence_spans(ids, last_only=True)
        chosen = pick(len(starts), _affordable(model, int(lengths.max())))
        starts, lengths = starts[chosen], lengths[chosen]
        farthest = int(lengths.max())
    else:
        longest = farthest + 1 + WARM_UP
        first = min(farthest, steps - 1) if settings.state == "carry" else 0
        last = first + pick(steps - first, _affordable(model, longest))
        starts = np.maximum(last + 1 - longest, 0)
        if settings.state == "reset":
            sentences, _ = sentence_spans(ids, last_only=False)
            starts = np.maximum(starts, sentences[sentences.searchsorted(last, "right") - 1])
        lengths = last + 1 - starts
    # A mean of one or two long sentences would be mostly chance.
    reached = int(np.sort(lengths)[-max(1, len(lengths) // 12)]) - 1
    return starts, lengths, min(farthest, reached)


def _affordable(model: LanguageModel, steps: int) -> int:
    W = model.stored.W
    return int(np.clip(min(_PRODUCTS / W.size, _VALUES / len(W)) / steps, *_CHAINS))


def _follow(cell: Cell, last: Ints, grad_s: Floats, farthest: int, progress: Progress) -> Floats:
    """Summed norms by distance: of δ, Wᵀδ, the whole state's gradient, and each of its parts."""
    B, H = cell.batch, cell.hidden
    cell.prepare_backward()
    grad, earlier = np.zeros((2, cell.parts, B, H))
    delta = np.empty((B, cell.delta_blocks * H))
    sums = np.zeros((3 + cell.parts, farthest + 1))
    for k in range(cell.steps - 1, max(0, int(last.min()) - farthest) - 1, -1):
        progress(1 - k / cell.steps)
        starting = last == k
        grad[:, starting] = 0
        grad[0, starting] = grad_s[starting]
        cell.step_back(slice(k * B, (k + 1) * B), grad, delta, earlier)
        parts = norms(grad)
        sizes = np.vstack((norms(delta), norms(earlier[0]), np.hypot.reduce(parts), parts))
        followed = (k <= last) & (last <= k + farthest)
        np.add.at(sums.T, last[followed] - k, sizes.T[followed])
        grad, earlier = earlier, grad
    return sums


def _valves(model: LanguageModel, cell: Cell, real: Flags) -> Valves:
    kind = model.weights.architecture.cell
    values = cell.signals()[KEEP_GATES.get(kind, "s")][real.reshape(-1)]
    if kind not in KEEP_GATES:
        values = np.sign(values) if kind == "relu" else 1 - values**2
    counts, _ = np.histogram(values, BINS, (0, 1))
    always_shut = (values < 1 / BINS).all(axis=0).mean()
    return Valves(counts / values.size, float(values.mean()), float(always_shut))
