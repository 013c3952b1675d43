"""Any network on a batch, in the plain form: one stack as a Record, and the others wired."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.batch import Batch
from rnnviz.model.bptt import add_gradient, step_back, summed_deltas
from rnnviz.model.intervention import Hold
from rnnviz.model.network import LayerRecord, Record, run_layer, unroll
from rnnviz.model.weights import Weights
from rnnviz.model.wiring import Wiring


class PlainSteps:
    def __init__(self, record: LayerRecord) -> None:
        self.record = record
        self.before = np.stack(list(record.before.values()))
        self.after = np.stack([record.signals[part] for part in record.before])

    def back(self, rows: slice, grad: Floats) -> tuple[Floats, Floats]:
        """Several gradients may stand at one row."""
        at = np.resize(np.arange(rows.start, rows.stop), grad.shape[1])
        return step_back(self.record, at, grad)


@dataclass(frozen=True, eq=False)
class WiredRecord(Record):
    """`layers` has every chain, each in its own order of reading."""

    wiring: Wiring

    @property
    def s(self) -> Floats:
        """What the head reads, on one time axis: zeros for an encoder's steps."""
        features = self.wiring.features
        return np.pad(features, ((self.inputs.size * bool(self.wiring.decoder), 0), (0, 0)))


def read(weights: Weights, batch: Batch, hold: Hold | None = None) -> Record:
    shape, layers = weights.architecture, list[LayerRecord]()
    if not shape.wired:
        return unroll(weights, batch.inputs, batch.start, hold=hold)

    def run(index: int, drive: Floats, start: Floats) -> PlainSteps:
        held = hold and partial(hold, index)
        record = run_layer(shape.cell, weights.layers[index], drive, start, None, held)
        layers[index : index + 1] = [record]
        return PlainSteps(record)

    wiring = Wiring(weights, batch, run)
    return WiredRecord(weights, batch.inputs, tuple(layers), wiring)


def backpropagate(record: Record, grad_s: Floats, truncate: int | None, into: Weights) -> Weights:
    """Adds the gradients of all but the head's weights, given that at `record.s`."""
    if not isinstance(record, WiredRecord):
        return add_gradient(record, summed_deltas(record, grad_s, truncate), into)
    wiring = record.wiring
    flows = wiring.backward(grad_s[None, -len(wiring.features) :], truncate)
    np.add.at(into.table, *wiring.add_gradient(flows, into))
    return into
