"""BPTT done wrongly on purpose, in the ways that students do it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from rnnviz.analysis.language_model import LanguageModel
from rnnviz.analysis.passage import Passage
from rnnviz.analysis.trace import read_passage, text_gradient
from rnnviz.i18n import Message
from rnnviz.model.arrays import Floats
from rnnviz.model.bptt import add_gradient, add_link, chains, summed_deltas
from rnnviz.model.cells.base import Named, Values
from rnnviz.model.cells.vanilla import Tanh
from rnnviz.model.network import LayerRecord, Record
from rnnviz.model.weights import Weights

Gradient = Mapping[str, Floats]


class _NoSlope(Tanh):
    def step_back(self, now: Values, before: Values, ds: Floats, dc: Floats) -> Named:
        return {"a": ds}


class _SlopeOfTheState(Tanh):
    def step_back(self, now: Values, before: Values, ds: Floats, dc: Floats) -> Named:
        return {"a": ds * (1 - np.tanh(now.s) ** 2)}


def wrong_gradients(model: LanguageModel, passage: Passage) -> Iterator[tuple[Message, Gradient]]:
    """Each mistake, and the gradient that it gives."""
    if model.settings.bias:
        unbiased = Message("The forward pass leaves out biases: a has b_s added, and z has b_o.")
        for names in (("b_",), ("b_s", "b_n"), ("b_o",)):
            weights = model.stored.in_float64()
            for name, array in weights.named.items():
                if name.startswith(names):
                    array[:] = 0
            yield unbiased, text_gradient(replace(model, stored=weights), passage).named
    if model.wired:
        return
    record, reading = read_passage(model, passage)

    def altered(change: Callable[[LayerRecord], LayerRecord]) -> Record:
        return replace(record, layers=tuple(map(change, record.layers)))

    def gradient(walked: Record, summed: Record = record) -> Gradient:
        into = Weights.zeros(model.stored.architecture, np.float64)
        return add_gradient(summed, summed_deltas(walked, reading.grad_s), into).named

    yield (
        Message("It has s_t where the previous state belongs: W's term is δ_t s_(t−1)ᵀ."),
        gradient(record, altered(lambda one: replace(one, before={"s": one.signals["s"]}))),
    )
    if model.cell.blocks:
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
        gradient(
            altered(lambda one: replace(one, weights=one.weights._replace(W=one.weights.W.T)))
        ),
    )


def truncated_gradients(model: LanguageModel, passage: Passage) -> Iterator[Gradient]:
    """For K = 0, 1, … in turn, each for the price of one more link of the chains."""
    record, reading = read_passage(model, passage)
    deltas = [np.zeros_like(layer.a) for layer in record.layers]
    for link in chains(record, np.arange(len(passage)), reading.grad_s):
        add_link(deltas, link)
        gradient = Weights.zeros(model.stored.architecture, np.float64)
        yield add_gradient(record, deltas, gradient).named
