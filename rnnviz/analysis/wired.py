"""Lays the chains of a bidirectional network or a translator out on the one time axis."""

from dataclasses import replace

import numpy as np

from rnnviz.analysis.language_model import LanguageModel
from rnnviz.analysis.passage import Passage
from rnnviz.model.arrays import Flags, Floats, Ints, norms
from rnnviz.model.cells.base import Named, for_U, for_W
from rnnviz.model.head import read_out
from rnnviz.model.network import Record
from rnnviz.model.reading import WiredRecord, read
from rnnviz.progress import Progress

_VALUES_AT_ONCE = 1 << 22


def wired_rows(
    model: LanguageModel, record: WiredRecord, losses: Ints, grad_s: Floats, progress: Progress
) -> tuple[list[Named], Floats]:
    """Each row's signals, and its t × k tables: of W's terms, U's, and each part of the state."""
    wiring, cell, T, H = record.wiring, model.cell, len(grad_s), model.settings.hidden
    source, count = T - len(wiring.features), model.depth - len(wiring.decoder)
    columns = [slice(source, T) if p.index >= count else slice(len(p.s)) for p in wiring.passes]
    signals: list[Named] = [
        {n: np.zeros((T, H)) for n in record.layers[0].signals} for _ in range(count)
    ]
    for p, layer, own in zip(wiring.passes, record.layers, columns, strict=True):
        for name, values in layer.signals.items():
            signals[model.row_of(p.index)][name][own] = values[p.order]

    tables = np.zeros((count, 2 + len(cell.state), T, T))
    at_once = max(1, _VALUES_AT_ONCE // (T * model.depth * model.stored.architecture.stacked))
    for first in range(0, len(losses), at_once):
        progress(first / len(losses))
        t = losses[first : first + at_once]
        apart = np.zeros((len(t), *wiring.features.shape))  # each loss on its own
        apart[np.arange(len(t)), t - source] = grad_s[t]
        for p, flow, own in zip(wiring.passes, wiring.backward(apart), columns, strict=True):
            by_W = norms(for_W(cell, flow.delta)) * norms(p.steps.before[0])
            by_U = norms(for_U(cell, flow.delta)) * (1 if p.x is None else norms(p.x))
            found = np.stack((by_W, by_U, *norms(flow.grad)))
            tables[model.row_of(p.index)][:, t, own] = found[..., p.order]
    return signals, tables


def add_running_verdicts(model: LanguageModel, passage: Passage, record: Record) -> Flags:
    """Which steps have a guess. A bidirectional classifier reads each beginning afresh for its."""
    steps, shape = np.arange(len(passage)), model.stored.architecture
    if not (isinstance(record, WiredRecord) and shape.one_verdict):
        return steps >= passage.source
    if len(steps) ** 2 * shape.stacked * model.depth > 2 * _VALUES_AT_ONCE:
        return passage.scored
    beginnings = replace(passage.as_batch(len(steps)), lengths=steps + 1)
    features = read(model.weights, beginnings, model.network.hold(0)).s
    record.wiring.features[:] = features[steps * len(steps) + steps]
    return steps >= 0


def gradient_at_inputs(
    model: LanguageModel, passage: Passage, t: int, through_attention: bool = True
) -> Floats:
    """‖∂E_t/∂h_k‖ at each of the encoder's top states, with its directions joined."""
    record = model.record_of(passage)
    assert isinstance(record, WiredRecord)
    with np.errstate(all="ignore"):
        alone = np.arange(len(passage)) == t
        grad_s = read_out(model.weights, record.s, passage.target_ids, alone).grad_s
        flows = record.wiring.backward(grad_s[None, passage.source :], None, through_attention)
        top = record.wiring.encoder[-1]
        return norms(np.hstack([flows[p.index].grad[0, 0, p.order] for p in top]))
