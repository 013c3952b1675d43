"""The numbers inside one step."""

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Named
from rnnviz.model.cells.packing import input_names, split_state
from rnnviz.model.chain import ChainRecord


def from_input(chain: ChainRecord, k: int, rows: slice = slice(None)) -> Floats:
    """Those rows of U x_k, where k counts the chain's own steps."""
    return np.asarray(chain.x.times_U(chain.weights.U[rows], k)[0])


def cell_values(chain: ChainRecord, k: int, units: slice = slice(None)) -> Named:
    """By the symbols of the cell's equations. A cell of one block has `Ws`, `Ux` and `b` too.

    Each has a row for each unit. That is one number, unless it is a matrix of the state.
    With every unit, the cell's parameters of other shapes are there too.
    """
    cell = chain.cell
    weights = chain.weights
    H = chain.s.shape[-1]
    names = input_names(cell)
    values = dict(zip(names, np.split(chain.a[k, 0], len(names)), strict=True))
    values |= {symbol: signal[k, 0] for symbol, signal in chain.signals.items()}
    values |= vars(split_state(cell, chain.after[:, k, 0]))
    before = vars(split_state(cell, chain.before[:, k, 0]))
    values |= {f"{part}_before": state for part, state in before.items()}
    for name, parameter in weights.own.items():
        if parameter.shape in ((), (1,), (H,)):
            values[name] = np.broadcast_to(parameter, H)
    values = {symbol: vector[units] for symbol, vector in values.items()}
    if units == slice(None):  # the rest cannot be cut down to some of the units
        values = weights.own | values
    if not cell.blocks:
        with np.errstate(all="ignore"):
            values["Ux"] = from_input(chain, k, units)
            if weights.W is not None:
                values["Ws"] = weights.W[units] @ before["s"]
        if weights.b_s is not None:
            values["b"] = weights.b_s[units]
    return values
