"""How much each input matters to a later prediction."""

import numpy as np

from rnnviz.model.arrays import Floats, norms
from rnnviz.model.bptt import one_chain
from rnnviz.model.cell import Cell
from rnnviz.model.weights import Weights


def influence(weights: Weights, cell: Cell, t: int, token_id: int) -> Floats:
    """‖∂z_t[token]/∂x_k‖ = ‖Uᵀ δ_k‖ for k = 0 … t."""
    with np.errstate(all="ignore"):
        links = one_chain(cell, t, weights.V[None, token_id])
        deltas = cell.input_delta(np.concatenate([link.delta for link in links])[::-1])
        # At unit length δ fits U's own precision, which spares a float64 copy of U.
        lengths = norms(deltas)
        directions = deltas / np.where(lengths > 0, lengths, 1)[:, None]
        reached = directions.astype(weights.U.dtype) @ weights.U
        return lengths * norms(reached.astype(np.float64))
