"""How much of a decoder's gradient reaches each of the encoder's states."""

import numpy as np

from rnnviz.analysis.flow import walk_without_attention
from rnnviz.analysis.model import Model
from rnnviz.analysis.trace import at_features, read_passage
from rnnviz.model.arrays import Floats, norms
from rnnviz.model.bptt import all_losses
from rnnviz.tasks.passage import Passage


def gradient_at_inputs(
    model: Model, passage: Passage, t: int, through_attention: bool = True
) -> Floats:
    """‖∂E_t/∂h_k‖ at each of the encoder's top states, with its directions joined."""
    record, readout = read_passage(model, passage)
    top = model.architecture.encoder_top
    readout.gradient[np.arange(len(passage)) != t] = 0
    with np.errstate(all="ignore"):
        walk = all_losses if through_attention else walk_without_attention
        gradients = walk(record, at_features(record, readout))
        return norms(np.hstack([gradients[index].state[0, :, 0] for index in top]))
