"""How the gradient's size changes with the distance t - k, on held-out text."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from weakref import WeakKeyDictionary

import numpy as np

from rnnviz.analysis.language_model import LanguageModel
from rnnviz.model.arrays import Floats, Ints, norms
from rnnviz.model.bptt import chains
from rnnviz.model.cells.base import input_names
from rnnviz.model.cells.slopes import wiring
from rnnviz.model.head import read_out
from rnnviz.model.network import LayerRecord, Record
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


def gradient_flow(model: LanguageModel, progress: Progress = no_progress) -> Flow:
    """Follows a fixed sample of held-out losses back, each on its own and never truncated."""
    inputs, lengths, targets, farthest = _sample(model)
    # A mean of one or two long sentences would be mostly chance.
    farthest = min(farthest, int(np.sort(lengths)[-max(1, len(lengths) // 12)]) - 1)
    last = lengths - 1
    rows = last * len(lengths) + np.arange(len(lengths))
    with np.errstate(all="ignore"):
        record = model.network.unroll(inputs)
        grad_s = read_out(model.weights, record.s[rows], targets).grad_s
        counts = (last >= np.arange(farthest + 1)[:, None]).sum(axis=1)
        sizes = _summed_norms(record, rows, grad_s, farthest, progress) / counts
        delta, after_W, joined, *parts = sizes[model.layer]
        # Below the top, the gradient from the layer above joins in at every step.
        layer = record.layers[model.layer]
        plain = wiring(model.cell).plain and layer is record.layers[-1]
        further = after_W if plain else np.append(joined[1:], np.nan)
        real = np.arange(len(record.inputs))[:, None] <= last
        return Flow(
            by_distance=joined,
            state=parts[0],
            cell=parts[1] if len(parts) == 2 else None,
            counts=counts,
            step_factor=further / joined,
            activation_factor=delta / joined if plain else None,
            w_factor=after_W / delta if plain else None,
            slopes=_histogram(layer, np.flatnonzero(real)),
            by_layer=sizes[:, 2],
        )


def flow_over_training(
    checkpoints: Iterable[Checkpoint],
    corpus: Corpus,
    progress: Progress = no_progress,
    layer: int = -1,
) -> dict[int, Flow]:
    """By update, for moments that are not too close together. Each is measured only once."""
    flows: dict[int, Flow] = {}
    for moment in checkpoints:
        if moment.update >= _MOMENTS_APART * max(flows, default=0):
            known = _of_moments.setdefault(moment.weights, {})
            if layer not in known:
                model = LanguageModel(moment.weights, corpus, moment.settings, layer=layer)
                known[layer] = gradient_flow(model, progress)
            flows[moment.update] = known[layer]
    return flows


def side_by_side(starts: Ints, lengths: Ints) -> Ints:
    """The positions of stretches of a text, (T, B). A short one repeats its last position."""
    positions: Ints = starts + np.minimum(np.arange(lengths.max())[:, None], lengths - 1)
    return positions


def pick(among: int, count: int) -> Ints:
    """At most `count` different indices: at random, but the same ones every time."""
    return np.sort(np.random.default_rng(0).choice(among, min(among, count), replace=False))


def _sample(model: LanguageModel) -> tuple[Ints, Ints, Ints, int]:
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


def _affordable(model: LanguageModel, steps: int) -> int:
    W, steps = model.stored.layers[0].W, steps * len(model.stored.layers)
    return int(np.clip(min(_PRODUCTS / W.size, _VALUES / len(W)) / steps, *_CHAINS))


def _summed_norms(
    record: Record, rows: Ints, grad_s: Floats, farthest: int, progress: Progress
) -> Floats:
    """By layer and distance: of δ, Wᵀδ, the whole state's gradient, and each of its parts."""
    sums = np.zeros((len(record.layers), 3 + len(record.layers[0].before), farthest + 1))
    for link in islice(chains(record, rows, grad_s), farthest + 1):
        progress(link.lag / (farthest + 1))
        for total, grad, delta, earlier in zip(sums, *link[2:], strict=True):
            parts = norms(grad)
            sizes = np.vstack((norms(delta), norms(earlier[0]), np.hypot.reduce(parts), parts))
            total[:, link.lag] = sizes.sum(axis=1)
    return sums


def _histogram(layer: LayerRecord, rows: Ints) -> SlopeHistogram | None:
    cell = layer.cell
    if cell.keep_gate:
        values = layer.signals[cell.keep_gate][rows]
    elif wiring(cell).unit_by_unit:
        now, before = layer.at(rows)
        by_s = cell.step_back(now, before, np.ones_like(now.s), np.zeros_like(now.s))
        values = np.abs(np.hstack([by_s[name] for name in input_names(cell)]))
    else:
        return None
    top = float(np.ceil(values[np.isfinite(values)].max(initial=1)))
    counts, _ = np.histogram(values, BINS, (0, top))
    always_shut = (values < top / BINS).all(axis=0).mean()
    return SlopeHistogram(counts / values.size, top, float(values.mean()), float(always_shut))
