"""Two texts step for step: how far apart their states run, and one's state put into the other."""

from dataclasses import dataclass, replace

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.analysis.trace import read_passage
from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats, norms
from rnnviz.model.cells.slopes import s_is_only_output
from rnnviz.model.intervention import Patch
from rnnviz.model.output import Readout
from rnnviz.tasks.passage import Passage


@dataclass(frozen=True, eq=False)
class Reading:
    passage: Passage
    states: Floats  # of the inspected row of the network, from the first step for as far as it goes
    memory: Floats  # the same, unless s is only an output: then the rest of the state, as one row
    outputs: Readout
    guesses: list[str]  # kept as words, as another run's frame may come before its readings


def read_row(model: Model, passage: Passage) -> Reading:
    """A decoder goes on along its encoder's forward row. A reverse row ends with the input."""
    record, outputs = read_passage(model, passage)
    row = model.row_of(model.chain)
    in_row = [chain for index, chain in enumerate(record.chains) if model.row_of(index) == row]
    states = np.concatenate([chain.s[:, 0] for chain in in_row])
    memory = states
    if s_is_only_output(model.cell):
        memory = np.concatenate([np.hstack(list(chain.after[1:, :, 0])) for chain in in_row])
    guesses = list(passage.name_guesses(outputs.guesses, model.outputs))
    return Reading(passage, states, memory, outputs, guesses)


def without_patch(model: Model) -> Model:
    return model.what_if(replace(model.intervention, patch=None))


def pinned_passage(model: Model, pinned: str, otherwise: Passage) -> Passage:
    try:
        return model.passage(pinned)
    except RnnvizError:  # it was pinned under a model with other tokens
        return otherwise


def matching_step(passage: Passage, t: int, other: Passage) -> int | None:
    """The other text's step that goes with step t. Decoders' steps count from their own start."""
    if t < passage.source:
        return t if t < other.source else None
    step = t - passage.source + other.source
    return step if step < len(other) else None


def distances(one: Reading, other: Reading) -> dict[int, float]:
    """Between their memories, for each of the first text's steps at which both have a state."""
    matches = {t: matching_step(one.passage, t, other.passage) for t in range(len(one.states))}
    shared = {t: step for t, step in matches.items() if step is not None}
    apart = norms(one.memory[list(shared)] - other.memory[list(shared.values())])
    return dict(zip(shared, apart.tolist(), strict=True))


def patched(model: Model, passage: Passage, t: int, pinned: Passage) -> Model:
    """Every chain that takes step t gets the pinned text's state, or its last if it is shorter."""
    record = model.record_of(pinned)
    decoding = 0 < passage.source <= t
    step = t - passage.source if decoding else t
    states = {}
    for index, chain in enumerate(record.chains):
        if (model.chains[index].role == "decoder") == decoding:
            states[index] = chain.after[:, min(step, len(chain.steps) - 1)]
    return model.what_if(replace(model.intervention, patch=Patch(t, states)))
