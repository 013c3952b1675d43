"""One step of the network with its input held still, h ← F(h), and the Jacobian of that step."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from rnnviz.analysis.chain_text import ChainText
from rnnviz.analysis.model import Model
from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats
from rnnviz.model.bptt import ChainGradient, step_back
from rnnviz.model.cells.packing import for_U, with_parameters
from rnnviz.model.chain import ChainRecord, run_chain
from rnnviz.model.inputs import Input, Vectors, first_layer_input

MOST_NUMBERS = 1200  # in a state. The work grows with their cube.


@dataclass(frozen=True, eq=False)
class System:
    """The inspected chain, and all those that feed it.

    Their whole state h is one row: chain after chain, and in each of them s before any other part.
    """

    model: Model
    token: int | None  # the input that is held; None for numbers, which are held at zero

    @classmethod
    def of(cls, model: Model, hold: str | None = None) -> "System":
        """By default it holds the commonest token."""
        if not model.architecture.vocab:
            if hold:
                raise RnnvizError("This model reads numbers, so they are held at 0, not a token.")
            system = cls(model, None)
        elif hold:
            system = cls(model, ChainText(model).token_id(hold))
        else:
            system = cls(model, _commonest_token(model))
        if system.size > MOST_NUMBERS:
            raise RnnvizError(
                "This state has {size:,} numbers, and fixed points are sought among at most "
                "{limit:,}. Use fewer units, or choose a lower layer.",
                size=system.size,
                limit=MOST_NUMBERS,
            )
        return system

    @property
    def hold(self) -> str | None:
        return None if self.token is None else ChainText(self.model).vocabulary.tokens[self.token]

    @cached_property
    def chains(self) -> list[int]:
        """From the bottom up, so the inspected one is last."""
        found = {self.model.chain}
        for index in range(self.model.chain, 0, -1):
            if index in found:
                found.update(self.model.chains[index].below)
        return sorted(found)

    @property
    def size(self) -> int:
        shape = self.model.architecture
        return len(self.chains) * shape.state_depth * shape.hidden

    def s(self, states: Floats) -> Floats:
        """The inspected chain's s, from whole states."""
        first = self.size - self.size // len(self.chains)
        return states[..., first : first + self.model.architecture.hidden]

    def joined(self, parts: Mapping[int, Floats]) -> Floats:
        """Each chain's states, (P, n, H), as rows of whole states, (n, size)."""
        return np.concatenate([part for index in self.chains for part in parts[index]], axis=-1)

    def step(self, states: Floats) -> Floats:
        """F of each row."""
        return self.joined({i: chain.after[:, 0] for i, chain in self._records(states).items()})

    def jacobians(self, states: Floats) -> Floats:
        """∂F/∂h at each row, (n, size, size).

        Its row i is what one step of BPTT makes of a gradient of 1 at number i of the new state.
        """
        records = self._records(states)
        count = len(states) * self.size
        arriving = self._parted(np.eye(self.size).repeat(len(states), axis=0))
        earlier = {}
        for index in reversed(self.chains):
            chain = records[index]
            gradient = ChainGradient(
                state=arriving[index][:, None],
                delta=np.empty((1, count, chain.a.shape[-1])),
                earlier=np.empty_like(arriving[index][:, None]),
                own={},
            )
            step_back(chain, gradient, np.zeros(count, int), np.arange(count))
            earlier[index] = gradient.earlier[:, 0]
            if below := self.model.chains[index].below:
                at_x = for_U(chain.cell, gradient.delta[0]) @ chain.weights.U
                for source, share in zip(below, np.split(at_x, len(below), axis=1), strict=True):
                    arriving[source][0] += share
        return self.joined(earlier).reshape(self.size, len(states), self.size).swapaxes(0, 1)

    def _parted(self, states: Floats) -> dict[int, Floats]:
        """The reverse of `joined`."""
        parts = states.reshape(len(states), len(self.chains), -1, self.model.architecture.hidden)
        return dict(zip(self.chains, parts.transpose(1, 2, 0, 3), strict=True))

    def _records(self, states: Floats) -> dict[int, ChainRecord]:
        model = self.model
        clamps = model.hold()
        records: dict[int, ChainRecord] = {}
        for index, start in self._parted(states).items():
            weights = model.weights.chains[index]
            x: Input
            if below := model.chains[index].below:
                x = Vectors(np.concatenate([records[i].s for i in below], axis=-1))
            elif self.token is None:
                x = Vectors(np.zeros((1, len(states), weights.U.shape[1])))
            else:
                x = first_layer_input(np.full((1, len(states)), self.token), weights)
            cell = with_parameters(model.cell, weights.own)
            hold = partial(clamps, index) if clamps else None
            records[index] = run_chain(cell, weights, x, start, hold=hold)
        return records


def _commonest_token(model: Model) -> int:
    """A vocabulary lists its tokens from the commonest on, after the special ones."""
    vocabulary = ChainText(model).vocabulary
    special = (vocabulary.unknown, vocabulary.boundary, vocabulary.end)
    return next((i for i in range(len(vocabulary)) if i not in special), 0)
