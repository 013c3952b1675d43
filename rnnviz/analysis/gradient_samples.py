"""The fixed samples of held-out data on which gradients are measured."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.model.arrays import Flags, Floats, Ints, Sequences
from rnnviz.model.batch import Batch
from rnnviz.model.network import Record
from rnnviz.model.output import read_out
from rnnviz.tasks.spans import scored_steps, sentence_spans

_WARM_UP = 20  # steps read first, so that a carried state is a typical one
_FARTHEST = (40, 200)  # a loss in running text is followed for a window, within these bounds

Affordable = Callable[[int], int]  # how many sequences of that many steps there is time for


def reads_running_text(model: Model) -> bool:
    """Whether its targets are its own next inputs, so that its data can be cut anywhere."""
    return Has.ONE_VOCABULARY in model.has and model.task.held_out_examples() is None


def single_losses(model: Model, affordable: Affordable) -> tuple[Batch, int]:
    """Sequences that have one loss each, and the most steps to follow a loss back."""
    if reads_running_text(model):
        return _stretches(model, affordable)
    if _reads_one_series(model):
        farthest = int(np.clip(model.settings.window, *_FARTHEST))
        batch = _series_windows(model, farthest + 1 + _WARM_UP, affordable)
        scored = scored_in(batch).copy()
        scored[:-1] = False
        return replace(batch, scored=scored), min(farthest, len(scored) - 1)
    batch = _examples(model, affordable)
    scored = scored_in(batch)
    rng = np.random.default_rng(0)
    steps = np.array([rng.choice(np.flatnonzero(column)) for column in scored.T])
    one_each = np.arange(len(scored))[:, None] == steps
    return replace(batch, scored=one_each), max(len(batch.inputs), len(scored))


def training_like_batch(model: Model, affordable: Affordable) -> Batch:
    """Windows as training cuts them, or else whole examples."""
    if reads_running_text(model):
        return _windows(model, affordable)
    if _reads_one_series(model):
        batch = _series_windows(model, model.settings.window + _WARM_UP, affordable)
        cut = max(0, len(batch.inputs) - model.settings.window)
        start = model.unroll(batch.inputs[:cut]).final_state() if cut else None
        return Batch(batch.inputs[cut:], batch.targets[cut:], scored_in(batch)[cut:], start)
    return _examples(model, affordable)


def scored_in(batch: Batch) -> Flags:
    """Which steps have a loss, (T, B)."""
    return np.ones(batch.targets.shape[:2], bool) if batch.scored is None else batch.scored


def last_losses(batch: Batch) -> Ints:
    """The step of each sequence's last loss."""
    scored = scored_in(batch)
    return np.asarray(len(scored) - 1 - scored[::-1].argmax(axis=0))


def gradient_at_features(record: Record, batch: Batch) -> Floats:
    """Where the walk back starts from. It is zero where there is no loss."""
    scored = scored_in(batch)
    gradient = np.zeros_like(record.features)
    readout = read_out(record.weights, record.features[scored], batch.targets[scored])
    gradient[scored] = readout.gradient
    return gradient


def _pick(among: int, count: int) -> Ints:
    """At most `count` different indices: at random, but the same ones every time."""
    return np.sort(np.random.default_rng(0).choice(among, min(among, count), replace=False))


def _reads_one_series(model: Model) -> bool:
    return Has.NUMBERS in model.has and not model.task.longest


def _series_windows(model: Model, length: int, affordable: Affordable) -> Batch:
    """Windows that each end at a held-out target. They are shorter if the series is."""
    assert model.corpus.numbers is not None
    numbers = model.corpus.numbers.held_out
    steps = numbers.steps
    last = numbers.first_held_out + np.flatnonzero(steps.scored[numbers.first_held_out :])
    length = min(length, int(last[len(last) // 2]) + 1)
    last = last[last >= length - 1]
    at = last[_pick(len(last), affordable(length))] + np.arange(1 - length, 1)[:, None]
    return Batch(steps.x[at], steps.y[at], steps.scored[at])


def _examples(model: Model, affordable: Affordable) -> Batch:
    """Some of the sequences in the task's held-out batches, as one batch."""
    groups = model.task.held_out(model.settings, quick=True).groups()
    batches = [batch for group in groups for batch in group]
    places = [(batch, b) for batch in batches for b in range(batch.inputs.shape[1])]
    longest = max(len(batch.inputs) for batch in batches)
    chosen = [places[index] for index in _pick(len(places), affordable(longest))]

    inputs = []
    targets = []
    scored = []
    decoder_inputs = []
    for batch, b in chosen:
        length = len(batch.inputs) if batch.lengths is None else batch.lengths[b]
        inputs.append(batch.inputs[:length, b])
        if batch.decoder_inputs is not None:
            length = last_losses(batch)[b] + 1
            decoder_inputs.append(batch.decoder_inputs[:length, b])
        targets.append(batch.targets[:length, b])
        scored.append(scored_in(batch)[:length, b])
    return Batch(
        _padded(inputs),
        _padded(targets),
        _padded(scored).astype(bool),
        lengths=np.array([len(sequence) for sequence in inputs]),
        decoder_inputs=_padded(decoder_inputs).astype(np.intp) if decoder_inputs else None,
    )


def _padded(sequences: Sequence[Sequences | Flags]) -> Sequences:
    """Side by side, (T, B, …), with zeros after the shorter ones."""
    first = sequences[0]
    shape = (max(map(len, sequences)), len(sequences), *first.shape[1:])
    together: Sequences = np.zeros(shape, first.dtype)
    for b, sequence in enumerate(sequences):
        together[: len(sequence), b] = sequence
    return together


def _stretches(model: Model, affordable: Affordable) -> tuple[Batch, int]:
    """Stretches of running text, each of which ends at a loss."""
    ids = model.corpus.valid
    settings = model.settings
    boundary = model.vocabulary.boundary
    last_only = settings.outputs == "last"
    if model.task.read_whole or (last_only and settings.state == "reset"):
        starts, lengths = sentence_spans(ids, True, boundary)
        chosen = _pick(len(starts), affordable(int(lengths.max())))
        return _cut(ids, starts[chosen], lengths[chosen], True), int(lengths[chosen].max())

    farthest = settings.window - 1 if last_only else int(np.clip(settings.window, *_FARTHEST))
    longest = farthest + 1 + _WARM_UP
    steps = len(ids) - 1
    first = min(farthest, steps - 1) if settings.state == "carry" else 0
    last = first + _pick(steps - first, affordable(longest))
    starts = np.maximum(last + 1 - longest, 0)
    if settings.state == "reset":
        sentences, _ = sentence_spans(ids, False, boundary)
        starts = np.maximum(starts, sentences[sentences.searchsorted(last, "right") - 1])
    return _cut(ids, starts, last + 1 - starts, True), farthest


def _windows(model: Model, affordable: Affordable) -> Batch:
    ids = model.corpus.valid
    settings = model.settings
    last_only = settings.outputs == "last"
    warm_up = 0
    starts: Ints
    lengths: Ints
    if settings.state == "carry" and not model.task.read_whole:
        steps = len(ids) - 1
        window = min(settings.window, steps)
        warm_up = min(_WARM_UP, steps - window)
        starts = np.arange(warm_up, steps - window + 1, window)
        lengths = np.full(len(starts), window)
    else:
        starts, lengths = sentence_spans(ids, last_only, model.vocabulary.boundary)
        if not model.task.read_whole:
            lengths = np.minimum(lengths, settings.window)
    chosen = _pick(len(starts), affordable(int(lengths.max())))
    batch = _cut(ids, starts[chosen], lengths[chosen], last_only)
    if not warm_up:
        return batch
    before = ids[starts[chosen] + np.arange(-warm_up, 0)[:, None]]
    return replace(batch, start=model.unroll(before).final_state())


def _cut(ids: Ints, starts: Ints, lengths: Ints, last_only: bool) -> Batch:
    """Stretches of a text side by side. A short one repeats its last token."""
    at = starts + np.minimum(np.arange(lengths.max())[:, None], lengths - 1)
    return Batch(ids[at], ids[at + 1], scored_steps(len(at), lengths, last_only))
