"""The forward pass of any network: input → chains → attention → what the head reads.

A plain RNN is the simplest case, with one chain. Every view reads the record that this gives.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnviz.model.arrays import Flags, Floats, Ints, Sequences
from rnnviz.model.attention import Attention, attend
from rnnviz.model.batch import Batch
from rnnviz.model.cells.packing import with_parameters
from rnnviz.model.chain import ChainHold, ChainRecord, run_chain
from rnnviz.model.inputs import Input, Vectors, first_layer_input
from rnnviz.model.intervention import Held, Hold
from rnnviz.model.weights import Weights


@dataclass(frozen=True, eq=False)
class Record:
    """Every value that the network computed for B sequences.

    The views share one time axis, on which a decoder's steps follow the encoder's.
    """

    weights: Weights
    lengths: Ints  # of each input sequence, without its padding
    chains: tuple[ChainRecord, ...]  # in the order of the architecture's
    attention: Attention | None
    features: Floats  # what the head reads, (T, B, F), at the decoder's steps if there is one

    def columns(self, index: int) -> slice:
        """Where a chain's steps lie on the time axis."""
        is_decoder = self.weights.architecture.chains[index].role == "decoder"
        first = len(self.chains[0].steps) if is_decoder else 0
        return slice(first, first + len(self.chains[index].steps))

    @property
    def first_output(self) -> int:
        """The column of the first step that the head reads."""
        return int(self.columns(-1).start)

    @cached_property
    def all_features(self) -> Floats:
        """`features` on the time axis, with zeros for any steps before `first_output`."""
        if not self.first_output:
            return self.features
        return np.pad(self.features, ((self.first_output, 0), (0, 0), (0, 0)))

    def last_steps(self, index: int) -> Ints:
        """For each sequence, the step at which a chain that reads the input finishes."""
        return _last_steps(self.chains[index], self.lengths)

    def final_state(self) -> Floats:
        """The last state of a stack or a decoder, to go on reading from. (layers · P, B, H)."""
        layers = self.weights.architecture.layers
        return np.concatenate([chain.after[:, -1] for chain in self.chains[-layers:]])

    def state_before(self, t: int) -> Floats:
        """The state that a stack's step t started from. (layers · P, B, H)."""
        return np.concatenate([chain.before[:, t] for chain in self.chains])


def read(
    weights: Weights,
    batch: Batch,
    hold: Hold | None = None,
    offsets: Sequence[Floats] | None = None,
) -> Record:
    """The forward pass. `hold` fixes some units, and `offsets` are added to each chain's `a`."""
    shape = weights.architecture
    T, B = batch.inputs.shape[:2]
    lengths = np.full(B, T) if batch.lengths is None else batch.lengths
    real = np.arange(T)[:, None] < lengths  # false for padding, (T, B)
    start = shape.zero_state(B, np.float64) if batch.start is None else batch.start
    starts = start.reshape(shape.layers, -1, B, shape.hidden)

    chains: list[ChainRecord] = []
    for index, chain in enumerate(shape.chains):
        inputs = batch.inputs
        state = starts[chain.layer]
        held = _of_chain(hold, index, first_step=0)
        if chain.role == "reverse":
            held = _waiting_in_padding(held, real)
        elif chain.role == "decoder":
            assert batch.decoder_inputs is not None
            inputs = batch.decoder_inputs
            state = np.sum([_last_state(chains[i], lengths) for i in chain.starts_from], axis=0)
            held = _of_chain(hold, index, first_step=T)
        offset = None if offsets is None else offsets[index]
        chains.append(_run(weights, index, inputs, chains, state, held, offset))
    return _finished(weights, lengths, chains)


def read_on(record: Record, inputs: Sequences, start: Floats, hold: Hold | None = None) -> Record:
    """Lets a stack or a decoder take further steps, from a state such as its `final_state`.

    If the record is of one sequence, any number can go on from it side by side.
    """
    weights = record.weights
    shape = weights.architecture
    chains = list(record.chains[: -shape.layers])  # the encoder, if any, stays as it is
    for state in np.split(start, shape.layers):
        index = len(chains)
        chains.append(_run(weights, index, inputs, chains, state, _of_chain(hold, index, 0)))
    return _finished(weights, record.lengths, chains)


def unroll(
    weights: Weights, inputs: Sequences, start: Floats | None = None, hold: Hold | None = None
) -> Record:
    """`read`, for sequences that have no targets and no padding."""
    return read(weights, Batch(inputs, inputs, start=start), hold)


def _run(
    weights: Weights,
    index: int,
    inputs: Sequences,
    done: list[ChainRecord],
    start: Floats,
    hold: ChainHold | None,
    offset: Floats | None = None,
) -> ChainRecord:
    chain = weights.architecture.chains[index]
    own = weights.chains[index]
    x: Input
    if chain.below:
        x = Vectors(np.concatenate([done[i].s for i in chain.below], axis=-1))
    else:
        x = first_layer_input(inputs, own)
    cell = with_parameters(weights.architecture.cell, own.own)
    return run_chain(cell, own, x, start, chain.role == "reverse", hold, offset)


def _finished(weights: Weights, lengths: Ints, chains: list[ChainRecord]) -> Record:
    """Gathers what the head reads."""
    shape = weights.architecture
    parts = [chains[index].s for index in shape.head_chains]
    if shape.one_verdict and shape.bidirectional:
        # The reverse chain has read the whole text only when it reaches step 0.
        parts[1] = np.broadcast_to(parts[1][0], parts[1].shape)
    attention = None
    if shape.attention:
        # The decoder has H units, so it looks at the sum of the encoder's two directions.
        h = np.sum([chains[index].s for index in shape.encoder_top], axis=0)
        real = np.arange(len(h)) < lengths[:, None]
        attention = attend(parts[0].swapaxes(0, 1), h.swapaxes(0, 1), real)
        parts.append(attention.context.swapaxes(0, 1))
    return Record(weights, lengths, tuple(chains), attention, np.concatenate(parts, axis=-1))


def _last_steps(chain: ChainRecord, lengths: Ints) -> Ints:
    return np.zeros_like(lengths) if chain.reverse else lengths - 1


def _last_state(chain: ChainRecord, lengths: Ints) -> Floats:
    return chain.after[:, _last_steps(chain, lengths), np.arange(len(lengths))]


def _of_chain(hold: Hold | None, index: int, first_step: int) -> ChainHold | None:
    """One chain's part of a hold, in which the decoder's steps are numbered after the encoder's."""
    if hold is None:
        return None
    return lambda t: hold(index, first_step + t)


def _waiting_in_padding(hold: ChainHold | None, real: Flags) -> ChainHold | None:
    """A reverse chain meets the padding first, so its state stays at zero until the text begins."""
    if real.all():
        return hold

    def waiting(t: int) -> Held:
        return Held(~real[t, :, None], 0.0).over(hold(t) if hold else None)

    return waiting
