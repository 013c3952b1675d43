"""How much each input matters to a later prediction."""

import numpy as np

from rnnviz.model.arrays import Floats, norms
from rnnviz.model.bptt import chains
from rnnviz.model.cells.base import for_U
from rnnviz.model.network import Record


def influence(record: Record, t: int, token_id: int) -> Floats:
    """‖∂z_t[token]/∂x_k‖ = ‖Uᵀ δ_k‖ for k = 0 … t."""
    first = record.layers[0]
    with np.errstate(all="ignore"):
        links = chains(record, np.array([t]), record.weights.V[None, token_id])
        deltas = for_U(first.cell, np.concatenate([link.delta[0] for link in links])[::-1])
        # At unit length δ fits U's own precision, which spares a float64 copy of U.
        lengths, U = norms(deltas), first.weights.U
        directions = deltas / np.where(lengths > 0, lengths, 1)[:, None]
        return lengths * norms((directions.astype(U.dtype) @ U).astype(np.float64))
