"""BPTT done wrongly on purpose, in the ways that students do it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.analysis.trace import at_features, read_passage, text_gradient
from rnnviz.i18n import Message
from rnnviz.model.arrays import Floats
from rnnviz.model.bptt import add_gradient, all_losses, by_distance, from_the_head
from rnnviz.model.cells.base import Named, Values
from rnnviz.model.cells.slopes import paths
from rnnviz.model.cells.vanilla import Tanh
from rnnviz.model.chain import ChainRecord
from rnnviz.model.network import Record
from rnnviz.model.weights import Weights
from rnnviz.tasks.passage import Passage

Gradient = Mapping[str, Floats]


class _NoSlope(Tanh):
    def step_back(self, now: Values, before: Values, ds: Floats, dc: Floats) -> Named:
        return {"a": ds}


class _SlopeOfTheState(Tanh):
    def step_back(self, now: Values, before: Values, ds: Floats, dc: Floats) -> Named:
        return {"a": ds * (1 - np.tanh(now.s) ** 2)}


def wrong_gradients(model: Model, passage: Passage) -> Iterator[tuple[Message, Gradient]]:
    """Each mistake, and the gradient that it gives."""
    if model.settings.bias:
        unbiased = Message("The forward pass leaves out biases: a has b_s added, and z has b_o.")
        for names in (("b_",), ("b_s", "b_n"), ("b_o",)):
            weights = model.stored.in_float64()
            for name, array in weights.named.items():
                if name.startswith(names):
                    array[:] = 0
            yield unbiased, text_gradient(replace(model, stored=weights), passage).named
    record, reading = read_passage(model, passage)

    def altered(change: Callable[[ChainRecord], ChainRecord]) -> Record:
        return replace(record, chains=tuple(map(change, record.chains)))

    def gradient(walked: Record, summed: Record = record) -> Gradient:
        into = Weights.zeros(model.architecture, np.float64)
        return add_gradient(summed, all_losses(walked, at_features(record, reading)), into).named

    if model.cell.has_W:
        yield (
            Message("It has s_t where the previous state belongs: W's term is δ_t s_(t−1)ᵀ."),
            gradient(record, altered(lambda one: replace(one, before=one.after))),
        )
    if not paths(model.cell).plain:
        return
    yield (
        Message("It leaves out the slope of the activation: for tanh, δ_k = g_k ⊙ (1 − s_k²)."),
        gradient(altered(lambda one: replace(one, cell=_NoSlope()))),
    )
    yield (
        Message("It takes the slope as 1 − tanh²(s). But s is already tanh(a), so it is 1 − s²."),
        gradient(altered(lambda one: replace(one, cell=_SlopeOfTheState()))),
    )
    yield (
        Message("It goes back through W, where it should through the transpose: Wᵀ δ_k."),
        gradient(altered(_with_W_transposed)),
    )


def _with_W_transposed(chain: ChainRecord) -> ChainRecord:
    assert chain.weights.W is not None
    return replace(chain, weights=chain.weights._replace(W=chain.weights.W.T))


def truncated_gradients(model: Model, passage: Passage) -> Iterator[Gradient]:
    """For K = 0, 1, … in turn, each for the price of one more step back."""
    record, reading = read_passage(model, passage)
    gradient = Weights.zeros(model.architecture, np.float64)
    for terms in by_distance(record, from_the_head(record, at_features(record, reading))):
        yield add_gradient(record, terms, gradient).named
