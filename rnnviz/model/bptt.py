"""Backpropagation through time: the one walk back through a record, which every view reads.

It is the sweep of textbook.py, for any cell and any number of chains. Each step back is linear in
the gradient, so the walk can carry G gradients side by side: one for each sequence of a batch,
or, for a single text, one for each loss.

In a name such as `at_state`, “at” means the gradient with respect to that value. As an index, g
picks one of the G gradients. The shapes T, B, P and H are as in chain.py.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from rnnviz.model.arrays import Floats, Ints, as_rows, times
from rnnviz.model.attention import attend_back
from rnnviz.model.cells.base import Named
from rnnviz.model.cells.packing import for_U, for_W, run_step_back
from rnnviz.model.chain import ChainRecord
from rnnviz.model.network import Record
from rnnviz.model.weights import Weights


@dataclass(frozen=True, eq=False)
class ChainGradient:
    """The gradient all along one chain. The walk fills it in."""

    state: Floats  # g(t,k): at the state that step k left, (P, T, G, H)
    delta: Floats  # δ(t,k): at a_k, (T, G, width)
    earlier: Floats  # what step k hands back to the step before it, (P, T, G, H)
    own: Named  # step k's term for each of the cell's own parameters, (T, G, …)

    def reached(self) -> tuple[Ints, Ints]:
        """The pairs of a step k and an index g at which the gradient is not zero."""
        k, g = np.nonzero(self.state.any(axis=(0, 3)))
        return k, g


Gradients = list[ChainGradient]  # one for each chain of a record


def step_back(chain: ChainRecord, gradient: ChainGradient, k: int | Ints, g: Ints) -> None:
    """From the gradient at the state to δ, and on to the state before, for each pair of k and g."""
    b = g % chain.a.shape[1]  # the sequence that each gradient belongs to
    at_state = gradient.state[:, k, g]
    # A unit that is held does not depend on anything, so no gradient passes it.
    passing = at_state if chain.held is None else np.where(chain.held[k, b], 0, at_state)
    found = run_step_back(chain.cell, *chain.at(k, b), passing)

    earlier = found.bypassing
    if chain.weights.W is not None:
        earlier[0] += for_W(chain.cell, found.delta) @ chain.weights.W  # g(t,k-1) = Wᵀ δ(t,k)
    gradient.delta[k, g] = found.delta
    gradient.earlier[:, k, g] = earlier
    for name, terms in gradient.own.items():
        terms[k, g] = found.own[name]
    if found.total is not None:  # such as ∂E/∂c in an LSTM, with the path through s added
        held = False if chain.held is None else chain.held[k, b]
        gradient.state[:, k, g] = np.where(held, at_state, found.total)


def walk_back(record: Record, gradients: Gradients, through_time: bool = True) -> Gradients:
    """Takes the gradients at the states back through every chain, from the top layer down.

    Without `through_time`, nothing passes from one step to another: it waits in `earlier`.
    """
    for index in reversed(range(len(record.chains))):
        chain = record.chains[index]
        gradient = gradients[index]
        if through_time:
            from_later: Floats | float = 0.0
            for k in reversed(chain.steps):
                gradient.state[:, k] += from_later
                g = np.flatnonzero(gradient.state[:, k].any(axis=(0, 2)))  # zeros need no work
                if len(g):
                    step_back(chain, gradient, k, g)
                from_later = gradient.earlier[:, k]
            _hand_to_encoder(record, index, gradient, gradients)
        else:
            step_back(chain, gradient, *gradient.reached())
        _hand_down(record, index, gradient, gradients)
    return gradients


def from_the_head(record: Record, at_features: Floats) -> Gradients:
    """Where the walk starts: each state's share of the gradient at the features, (T, G, F)."""
    shape = record.weights.architecture
    gradients = _zeros(record, at_features.shape[1])
    shares = np.split(at_features, shape.feature_size // shape.hidden, axis=-1)
    for index, share in zip(shape.head_chains, shares, strict=False):
        if shape.one_verdict and shape.chains[index].role == "reverse":
            gradients[index].state[0, 0] = share.sum(axis=0)
        else:
            gradients[index].state[0] = share
    if record.attention is not None:
        found = attend_back(record.attention, at_context=shares[-1].swapaxes(0, 1))
        gradients[-1].state[0] += found.s.swapaxes(0, 1)
        for index in shape.encoder_top:
            gradients[index].state[0] = (found.h_as_value + found.h_as_key).swapaxes(0, 1)
    return gradients


def all_losses(record: Record, at_features: Floats) -> Gradients:
    """The gradient of each sequence's whole loss. `at_features` is (T, B, F)."""
    return walk_back(record, from_the_head(record, at_features))


def each_loss(record: Record, steps: Ints, at_features: Floats) -> Gradients:
    """For one text, a gradient for the loss at each of these steps. `at_features` is (G, F)."""
    apart = np.zeros((len(record.features), *at_features.shape))
    apart[steps, np.arange(len(steps))] = at_features
    return walk_back(record, from_the_head(record, apart))


def by_distance(record: Record, arriving: Gradients) -> Iterator[Gradients]:
    """The same walk in parts: what has gone back 0 steps in time, then 1 step, and so on."""
    while any(gradient.state.any() for gradient in arriving):
        yield walk_back(record, arriving, through_time=False)
        arriving = one_step_earlier(record, arriving)


def one_step_earlier(record: Record, gradients: Gradients) -> Gradients:
    """Moves what each step handed back to the state of the step before it."""
    moved = _zeros(record, gradients[0].delta.shape[1])
    for index, chain in enumerate(record.chains):
        earlier = gradients[index].earlier
        if chain.reverse:
            moved[index].state[:, 1:] += earlier[:, :-1]
        else:
            moved[index].state[:, :-1] += earlier[:, 1:]
        _hand_to_encoder(record, index, gradients[index], moved)
    return moved


def add_gradient(record: Record, gradients: Gradients, into: Weights) -> Weights:
    """Adds every step's term to each weight's gradient. `read_out` does this for V and b_o."""
    for chain, gradient, total in zip(record.chains, gradients, into.chains, strict=True):
        at_Ux = for_U(chain.cell, gradient.delta)
        at_Ws = as_rows(for_W(chain.cell, gradient.delta))
        chain.x.add_gradient(at_Ux, chain.weights.U, total)  # ∂E/∂U = Σ_k δ_k x_kᵀ
        if total.W is not None:
            total.W[:] += at_Ws.T @ as_rows(chain.before[0])  # ∂E/∂W = Σ_k δ_k s_{k-1}ᵀ
        if total.b_s is not None:
            total.b_s[:] += at_Ux.sum(axis=(0, 1))
        if total.b_n is not None:
            total.b_n[:] += at_Ws[:, -len(total.b_n) :].sum(axis=0)
        for name, terms in gradient.own.items():
            total.own[name] += terms.sum(axis=(0, 1))
    return into


def backpropagate(
    record: Record, at_features: Floats, into: Weights, truncate: int | None = None
) -> Weights:
    """Adds the weights' gradients. With `truncate`, each loss goes back only that many steps."""
    if truncate is None or truncate >= sum(len(chain.steps) for chain in record.chains):
        return add_gradient(record, all_losses(record, at_features), into)
    parts = by_distance(record, from_the_head(record, at_features))
    for gradients in islice(parts, truncate + 1):
        add_gradient(record, gradients, into)
    return into


def _hand_down(record: Record, index: int, gradient: ChainGradient, to: Gradients) -> None:
    """Above the first layer, x is the states of the layer below, so they get Uᵀ δ."""
    below = record.weights.architecture.chains[index].below
    if below:
        chain = record.chains[index]
        at_x = times(for_U(chain.cell, gradient.delta), chain.weights.U)
        for source, share in zip(below, np.split(at_x, len(below), axis=-1), strict=True):
            to[source].state[0] += share


def _hand_to_encoder(record: Record, index: int, gradient: ChainGradient, to: Gradients) -> None:
    """A decoder starts from the encoder's last state, so its first step hands back to that."""
    g = np.arange(gradient.delta.shape[1])
    for source in record.weights.architecture.chains[index].starts_from:
        to[source].state[:, record.last_steps(source), g] += gradient.earlier[:, 0]


def _zeros(record: Record, G: int) -> Gradients:
    gradients = []
    for chain in record.chains:
        P, T, _, H = chain.after.shape
        gradient = ChainGradient(
            state=np.zeros((P, T, G, H)),
            delta=np.zeros((T, G, chain.a.shape[-1])),
            earlier=np.zeros((P, T, G, H)),
            own={name: np.zeros((T, G, *own.shape)) for name, own in chain.weights.own.items()},
        )
        gradients.append(gradient)
    return gradients
