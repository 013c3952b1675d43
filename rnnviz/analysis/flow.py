"""How the gradient's size changes with the distance t - k, on held-out text."""

from collections.abc import Iterable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.model.arrays import Floats, Ints, norms
from rnnviz.model.bptt import ChainGradient, all_losses
from rnnviz.model.cells.packing import call_step_back, input_names
from rnnviz.model.cells.slopes import paths
from rnnviz.model.chain import ChainRecord
from rnnviz.model.output import read_out
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.labelled import Labelled
from rnnviz.tasks.spans import sentence_spans
from rnnviz.text.corpus import Corpus
from rnnviz.training.state import Checkpoint

WARM_UP = 20  # steps read first, so that a carried state is a typical one
BINS = 10
_FARTHEST = (40, 200)  # on running text: the window, within these bounds
_CHAINS = (4, 64)
_PRODUCTS, _VALUES = 1e9, 1e6  # bounds on one pass's time and memory
_MOMENTS_APART = 1.2  # each one's update is at least this many times the last
_of_moments: "WeakKeyDictionary[Weights, dict[int, Flow]]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class SlopeHistogram:
    """What lets a gradient through each unit: |∂s/∂a|, or the gate that keeps the state."""

    shares: Floats  # of all units at all steps, in BINS equal bins
    top: float  # where the last bin ends: 1, unless the slopes go beyond that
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
    slopes: SlopeHistogram | None  # None if the cell mixes its units, and so has no such slopes
    by_layer: Floats  # `by_distance` for every layer, (layers, distances)


def gradient_flow(model: Model, progress: Progress = no_progress) -> Flow:
    """Follows a fixed sample of held-out losses back, each on its own and never truncated."""
    inputs, lengths, targets, farthest = _sample(model)
    # A mean of one or two long sentences would be mostly chance.
    farthest = min(farthest, int(np.sort(lengths)[-max(1, len(lengths) // 12)]) - 1)
    last = lengths - 1
    sequences = np.arange(len(lengths))
    with np.errstate(all="ignore"):
        record = model.unroll(inputs)
        at_features = np.zeros_like(record.features)
        readout = read_out(model.weights, record.features[last, sequences], targets)
        at_features[last, sequences] = readout.gradient
        progress(0.4)
        gradients = all_losses(record, at_features)
        progress(0.8)
        distance = last - np.arange(len(inputs))[:, None]
        counts = (last >= np.arange(farthest + 1)[:, None]).sum(axis=1)
        sizes = np.array([_summed_norms(one, distance, farthest) for one in gradients]) / counts
        delta, after_W, joined, *parts = sizes[model.chain]
        # Below the top, the gradient from the layer above joins in at every step.
        plain = paths(model.cell).plain and model.at_top
        further = after_W if plain else np.append(joined[1:], np.nan)
        return Flow(
            by_distance=joined,
            state=parts[0],
            cell=parts[1] if len(parts) == 2 else None,
            counts=counts,
            step_factor=further / joined,
            activation_factor=delta / joined if plain else None,
            w_factor=after_W / delta if plain else None,
            slopes=_histogram(record.chains[model.chain], *np.nonzero(distance >= 0)),
            by_layer=sizes[:, 2],
        )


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


def side_by_side(starts: Ints, lengths: Ints) -> Ints:
    """The positions of stretches of a text, (T, B). A short one repeats its last position."""
    positions: Ints = starts + np.minimum(np.arange(lengths.max())[:, None], lengths - 1)
    return positions


def pick(among: int, count: int) -> Ints:
    """At most `count` different indices: at random, but the same ones every time."""
    return np.sort(np.random.default_rng(0).choice(among, min(among, count), replace=False))


def _sample(model: Model) -> tuple[Ints, Ints, Ints, int]:
    """Inputs side by side, their lengths, the target at the end of each, and how far to go back."""
    if isinstance(task := model.task, Labelled):
        examples = model.corpus.examples[1]
        batch = task.batch(
            examples, pick(len(examples), _affordable(model, task.longest)).astype(np.intp)
        )
        assert batch.lengths is not None
        targets = batch.targets[batch.lengths - 1, np.arange(len(batch.lengths))]
        return batch.inputs, batch.lengths, targets, len(batch.inputs)
    ids, settings, edge = model.corpus.valid, model.settings, model.vocabulary.boundary
    steps, last_only = len(ids) - 1, settings.outputs == "last"
    farthest = settings.window - 1 if last_only else int(np.clip(settings.window, *_FARTHEST))
    if model.task.read_whole or (last_only and settings.state == "reset"):
        starts, lengths = sentence_spans(ids, True, edge)
        chosen = pick(len(starts), _affordable(model, int(lengths.max())))
        starts, lengths = starts[chosen], lengths[chosen]
        farthest = int(lengths.max())
    else:
        longest = farthest + 1 + WARM_UP
        first = min(farthest, steps - 1) if settings.state == "carry" else 0
        last = first + pick(steps - first, _affordable(model, longest))
        starts = np.maximum(last + 1 - longest, 0)
        if settings.state == "reset":
            sentences, _ = sentence_spans(ids, False, edge)
            starts = np.maximum(starts, sentences[sentences.searchsorted(last, "right") - 1])
        lengths = last + 1 - starts
    return ids[side_by_side(starts, lengths)], lengths, ids[starts + lengths], farthest


def _affordable(model: Model, steps: int) -> int:
    shape = model.architecture
    rows = min(_PRODUCTS / shape.step_cost, _VALUES / shape.stacked)
    return int(np.clip(rows / (steps * len(shape.chains)), *_CHAINS))


def _summed_norms(gradient: ChainGradient, distance: Ints, farthest: int) -> Floats:
    """By distance: of δ, Wᵀδ, the whole state's gradient, that of s, and that of any more state."""
    k, b = np.nonzero((distance >= 0) & (distance <= farthest))
    parts = norms(gradient.state[:, k, b])
    sizes = [norms(gradient.delta[k, b]), norms(gradient.earlier[0, k, b])]
    sizes += [np.hypot.reduce(parts), parts[0]]
    if len(parts) > 1:
        sizes.append(np.hypot.reduce(parts[1:]))
    return np.array([np.bincount(distance[k, b], size, farthest + 1) for size in sizes])


def _histogram(chain: ChainRecord, t: Ints, b: Ints) -> SlopeHistogram | None:
    cell = chain.cell
    if cell.keep_gate:
        values = chain.signals[cell.keep_gate][t, b]
    elif paths(cell).unit_by_unit:
        at_state = np.zeros_like(chain.after[:, t, b])
        at_state[0] = 1
        by_s = call_step_back(cell, *chain.at(t, b), at_state)
        values = np.abs(np.hstack([by_s[name] for name in input_names(cell)]))
    else:
        return None
    top = float(np.ceil(values[np.isfinite(values)].max(initial=1)))
    counts, _ = np.histogram(values, BINS, (0, top))
    always_shut = (values < top / BINS).all(axis=0).mean()
    return SlopeHistogram(counts / values.size, top, float(values.mean()), float(always_shut))
