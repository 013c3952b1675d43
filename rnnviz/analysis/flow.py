"""How the gradient's size changes as it goes back along a chain, on held-out data.

Distance is counted against the chain's own direction of reading, from the step at which a loss's
gradient enters it. In a translator's encoder, that is the state that the decoder starts from.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from rnnviz.analysis.gradient_samples import gradient_at_features, last_losses, single_losses
from rnnviz.analysis.model import Model
from rnnviz.model.architecture import Architecture
from rnnviz.model.arrays import Floats, Ints, norms
from rnnviz.model.bptt import (
    Gradients,
    all_losses,
    from_the_head,
    one_step_earlier,
    step_back,
    walk_back,
)
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.packing import call_step_back, input_names
from rnnviz.model.cells.slopes import paths, s_is_only_output
from rnnviz.model.chain import ChainRecord
from rnnviz.model.network import Record, read
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.text.corpus import Corpus
from rnnviz.training.state import Checkpoint

BINS = 10
_FEWEST_LOSSES = 4
_MOST_LOSSES = 64
_MOST_PRODUCTS = 1e9  # bounds one pass's time
_MOST_VALUES = 1e6  # and its memory
_MOMENTS_APART = 1.2  # each one's update is at least this many times the last
_of_moments: "WeakKeyDictionary[Weights, dict[int, Flow]]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class SlopeHistogram:
    """What lets a gradient through each unit.

    That is the gate that keeps the state, if the cell names one. Otherwise it is |∂s/∂a|, or in a
    cell without W the share of its old state that a unit keeps.
    """

    shares: Floats  # of all units at all steps, in BINS equal bins
    bottom: float  # where the first bin begins: 0, unless a unit can flip its state's sign
    top: float  # where the last bin ends: 1, unless the slopes go beyond that
    mean: float  # of their sizes
    always_shut: float  # the share of units that never leave the lowest bin


@dataclass(frozen=True, eq=False)
class Flow:
    """Each array is indexed by distance, and is a mean over the losses that reach that far.

    The means are adjusted for how large those losses' gradients were when they left V.
    """

    by_distance: Floats  # the norm at the whole state: for an LSTM, s and c joined into one vector
    state: Floats  # ‖∂E_t/∂s_k‖
    cell: Floats | None  # the same for the rest of the state, such as an LSTM's c
    without_attention: Floats | None  # `state` by way of the decoder's first state alone
    counts: Ints  # how many of the losses have a step that far back
    step_factor: Floats  # what the next step back multiplies the gradient by
    # For a plain RNN, the two factors whose product that is.
    activation_factor: Floats | None  # mean ‖δ(t,k)‖ / mean ‖g(t,k)‖
    w_factor: Floats | None  # mean ‖Wᵀ δ(t,k)‖ / mean ‖δ(t,k)‖
    slopes: SlopeHistogram | None  # None if the cell mixes its units, and so has no such slopes
    by_layer: Floats  # `by_distance` for this direction in every layer, (layers, distances)


def feeds_decoder(model: Model) -> bool:
    """Whether the inspected chain is part of a translator's encoder."""
    return model.architecture.decoder and model.chains[model.chain].role != "decoder"


def gradient_flow(model: Model, progress: Progress = no_progress) -> Flow:
    """Follows a fixed sample of held-out losses back, each on its own and never truncated."""
    shape = model.architecture
    batch, farthest = single_losses(model, partial(_affordable, shape))
    with np.errstate(all="ignore"):
        record = read(model.weights, batch, model.hold())
        at_features = gradient_at_features(record, batch)
        progress(0.4)
        gradients = all_losses(record, at_features)
        progress(0.8)

        distance = _distances(model, record, last_losses(batch))
        steps = _Steps(distance, farthest, norms(at_features).sum(axis=0))
        chain = record.chains[model.chain]
        gradient = gradients[model.chain]
        carried = _carried(model.cell)
        whole = steps.mean_of_state(gradient.state[carried])

        activation_factor = w_factor = None
        step_factor: Floats
        if paths(model.cell).plain:
            delta = steps.mean(gradient.delta)
            after_W = steps.mean(gradient.earlier[0])
            activation_factor = delta / whole
            w_factor = after_W / delta
            step_factor = after_W / whole
        else:
            step_factor = _step_factor(record, gradients, model.chain, steps)

        without_attention = None
        if shape.attention and feeds_decoder(model):
            alone = walk_without_attention(record, at_features)
            without_attention = steps.mean(alone[model.chain].state[0])

        role = model.chains[model.chain].role
        layers = [gradients[i] for i, other in enumerate(model.chains) if other.role == role]
        return Flow(
            by_distance=whole,
            state=steps.mean(gradient.state[0]),
            cell=steps.mean_of_state(gradient.state[1:]) if shape.state_depth > 1 else None,
            without_attention=without_attention,
            counts=steps.counts,
            step_factor=step_factor,
            activation_factor=activation_factor,
            w_factor=w_factor,
            slopes=_histogram(chain, *np.nonzero(distance >= 0)),
            by_layer=np.array([steps.mean_of_state(layer.state[carried]) for layer in layers]),
        )


def followed_losses(model: Model) -> tuple[Record, Ints, int]:
    """The same sample: its record, the distance of each of its steps, and the last distance."""
    batch, farthest = single_losses(model, partial(_affordable, model.architecture))
    record = read(model.weights, batch, model.hold())
    distance = _distances(model, record, last_losses(batch))
    return record, distance, _last_distance(distance, farthest)


def flow_over_training(
    checkpoints: Iterable[Checkpoint],
    corpus: Corpus,
    progress: Progress = no_progress,
    chain: int | None = None,
) -> dict[int, Flow]:
    """By update, for moments that are not too close together. Each is measured only once."""
    flows: dict[int, Flow] = {}
    for moment in checkpoints:
        if moment.update >= _MOMENTS_APART * max(flows, default=0):
            known = _of_moments.setdefault(moment.weights, {})
            model = Model(moment.weights, corpus, moment.settings, inspected=chain)
            if model.chain not in known:
                known[model.chain] = gradient_flow(model, progress)
            flows[moment.update] = known[model.chain]
    return flows


def walk_without_attention(record: Record, at_features: Floats) -> Gradients:
    """The walk back, leaving out what attention hands straight to the encoder's states."""
    gradients = from_the_head(record, at_features)
    for index in record.weights.architecture.encoder_top:
        gradients[index].state[:] = 0
    return walk_back(record, gradients)


def _carried(cell: Cell) -> slice:
    """An s that no step reads would add to distance 0 alone, and so look like a sudden fall."""
    return slice(int(s_is_only_output(cell)), None)


def _affordable(shape: Architecture, steps: int) -> int:
    width = max(shape.stacked, shape.state_depth * shape.hidden // 2)
    rows = min(_MOST_PRODUCTS / shape.step_cost, _MOST_VALUES / width)
    return int(np.clip(rows / (steps * len(shape.chains)), _FEWEST_LOSSES, _MOST_LOSSES))


def _distances(model: Model, record: Record, losses: Ints) -> Ints:
    """Of each step of the inspected chain, (T, B). It is negative for those that do not count."""
    k = np.arange(len(record.chains[model.chain].steps))[:, None]
    entry = losses
    if feeds_decoder(model) or model.architecture.one_verdict:
        entry = record.last_steps(model.chain)
    if model.chains[model.chain].role == "reverse":
        return np.where(k < record.lengths, k - entry, -1)
    return np.asarray(entry - k)


def _last_distance(distance: Ints, farthest: int) -> int:
    """A mean of one or two long sentences would be mostly chance."""
    reaches = distance.max(axis=0)
    return min(farthest, int(np.sort(reaches)[-max(1, len(reaches) // 12)]))


class _Steps:
    """The steps of one chain that are measured, for taking means by distance."""

    def __init__(self, distance: Ints, farthest: int, from_V: Floats) -> None:
        """`from_V` is the norm of each loss's gradient as it leaves V."""
        reaches = distance.max(axis=0)
        farthest = _last_distance(distance, farthest)
        self.k, self.b = np.nonzero((distance >= 0) & (distance <= farthest))
        self.distance = distance[self.k, self.b]
        self.goes_further = self.distance < reaches[self.b]
        self.counts = np.bincount(self.distance)
        # The few losses that reach far may have begun small, which would look like vanishing.
        began = self.total(from_V[self.b]) / self.counts
        adjustment = began[0] / began
        self._weights = np.where(np.isfinite(adjustment), adjustment, 1) / self.counts

    def total(self, sizes: Floats) -> Floats:
        return np.bincount(self.distance, sizes).astype(np.float64)

    def mean(self, vectors: Floats) -> Floats:
        """The mean norm at each distance. `vectors` is (T, B, n)."""
        return self.total(norms(vectors[self.k, self.b])) * self._weights

    def state_norms(self, state: Floats) -> Floats:
        """With its parts joined into one vector. `state` is (P, T, B, H)."""
        return np.asarray(np.hypot.reduce(norms(state[:, self.k, self.b])))

    def mean_of_state(self, state: Floats) -> Floats:
        return self.total(self.state_norms(state)) * self._weights


def _step_factor(record: Record, gradients: Gradients, index: int, steps: _Steps) -> Floats:
    """What each step hands back, over what it was given, for the losses that have both steps.

    This leaves out any gradient that joins from the layer above or from attention.
    """
    handed = one_step_earlier(record, gradients)[index]
    # This adds the paths within a state, such as from an LSTM's s to its c.
    step_back(record.chains[index], handed, steps.k, steps.b)
    carried = _carried(record.chains[index].cell)
    after = steps.total(steps.state_norms(handed.state[carried]))
    given = steps.state_norms(gradients[index].state[carried])
    before = steps.total(np.where(steps.goes_further, given, 0))
    return np.append(after[1:] / before[:-1], np.nan)


def _histogram(chain: ChainRecord, t: Ints, b: Ints) -> SlopeHistogram | None:
    cell = chain.cell
    at_state = np.zeros_like(chain.after[:, t, b])
    if cell.keep_gate:
        values = chain.signals[cell.keep_gate][t, b]
    elif not paths(cell).unit_by_unit:
        return None
    elif cell.has_W:
        at_state[0] = 1
        slopes = call_step_back(cell, *chain.at(t, b), at_state)
        values = np.abs(np.hstack([slopes[name] for name in input_names(cell)]))
    else:
        at_state[-1] = 1
        slopes = call_step_back(cell, *chain.at(t, b), at_state)
        values = slopes.get(f"{cell.state[-1]}_before", np.zeros_like(at_state[0]))
    sizes = np.abs(values)
    top = float(np.ceil(sizes[np.isfinite(sizes)].max(initial=1)))
    bottom = -top if (values < 0).any() else 0.0
    counts, _ = np.histogram(values, BINS, (bottom, top))
    always_shut = float((sizes < top / BINS).all(axis=0).mean())
    return SlopeHistogram(counts / values.size, bottom, top, float(sizes.mean()), always_shut)
