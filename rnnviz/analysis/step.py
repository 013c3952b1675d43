"""The numbers inside one step."""

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Named, input_names
from rnnviz.model.network import Record


def from_input(record: Record, layer: int, t: int, rows: slice = slice(None)) -> Floats:
    """Those rows of U x_t."""
    U, x = record.layers[layer].weights.U, record.layers[layer].x
    return U[rows, record.inputs[t, 0]].astype(np.float64) if x is None else U[rows] @ x[t]


def cell_values(record: Record, layer: int, t: int, units: slice = slice(None)) -> Named:
    """By the symbols of the cell's equations. A cell of one block has `Ws`, `Ux` and `b` too."""
    own, names = record.layers[layer], input_names(record.layers[layer].cell)
    values = dict(zip(names, np.split(own.a[t], len(names)), strict=True))
    values |= {symbol: signal[t] for symbol, signal in own.signals.items()}
    values |= {f"{part}_before": state[t] for part, state in own.before.items()}
    values = {symbol: vector[units] for symbol, vector in values.items()}
    if not own.cell.blocks:
        with np.errstate(all="ignore"):
            values["Ws"] = own.weights.W[units] @ own.before["s"][t]
            values["Ux"] = from_input(record, layer, t, units)
        if own.weights.b_s is not None:
            values["b"] = own.weights.b_s[units]
    return values
