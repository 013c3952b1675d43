"""A sample of the states that the network really visits, from which the search sets out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rnnviz.analysis.dynamics.system import System
from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats
from rnnviz.model.batch import Batch
from rnnviz.model.network import read
from rnnviz.progress import Progress

_STATES = 1200
_SEQUENCES = 32
_VALUES_AT_ONCE = 1 << 21
_RANDOM_STEPS = 40


def visited_states(system: System, progress: Progress) -> Floats:
    """The same steps of the same data at every update, so that two samples can be compared."""
    model = system.model
    shape = model.architecture
    rng = np.random.default_rng(0)
    steps = max(model.task.longest, model.settings.window)
    width = len(shape.chains) * max(shape.stacked, shape.state_depth * shape.hidden)
    sequences = int(np.clip(_VALUES_AT_ONCE // (steps * width), 1, _SEQUENCES))
    found: list[Floats] = []
    for states in _readings(system, sequences, rng):
        found.append(states)
        count = sum(map(len, found))
        progress(min(1.0, count / _STATES))
        if count >= _STATES or len(found) == _SEQUENCES:
            break
    states = rng.permutation(np.concatenate(found))[:_STATES]
    if not np.isfinite(np.square(states).sum()):
        raise RnnvizError("The state overflows on this text, so there is no map.")
    return states


def _readings(system: System, sequences: int, rng: np.random.Generator) -> Iterator[Floats]:
    """Batch after batch, as training draws them."""
    model = system.model
    shape = model.architecture
    batches = None
    if Has.CORPUS in model.has:
        batches = model.task.batches(replace(model.settings, batch=sequences))
    state = shape.zero_state(batches.size if batches else sequences, np.float64)
    while True:
        batch = batches.draw(rng, state)[0] if batches else _at_random(model, sequences, rng)
        record = read(model.weights, batch, model.hold())
        state = record.final_state()
        real = np.arange(len(batch.inputs))[:, None] < record.lengths
        if model.chains[model.chain].role == "decoder":
            every_step = np.ones(record.features.shape[:2], bool)
            real = every_step if batch.scored is None else batch.scored
        yield system.joined({i: record.chains[i].after[:, real] for i in system.chains})


def _at_random(model: Model, sequences: int, rng: np.random.Generator) -> Batch:
    """For an imported model that came with no data."""
    size = (_RANDOM_STEPS, sequences)
    inputs = rng.integers(len(model.vocabulary), size=size)
    return Batch(inputs, inputs, decoder_inputs=rng.integers(len(model.outputs), size=size))
