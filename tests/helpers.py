"""Small models and corpora for tests."""

from itertools import product

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.model.architecture import Architecture
from rnnviz.model.cells import registry
from rnnviz.model.weights import Weights
from rnnviz.text.sources import PastedText
from rnnviz.training.recipe import start_run

EVERY_CELL = tuple(cell.name for cell in registry.BUILT_IN_CELLS)
CELLS = tuple(cell.name for cell in registry.BUILT_IN_CELLS if cell.has_W)
CELLS_WITHOUT_W = tuple(name for name in EVERY_CELL if name not in CELLS)
TEXT = (
    "The cat sat on the mat. The dog ran to the park, and the cat ran home. "
    "A bird sang in the tree. The dog sat under the tree and slept. "
) * 12


TAGGED = "\n".join(
    f"the\tDET\n{a}\tNOUN\n{verb}\tVERB\nthe\tDET\n{b}\tNOUN\n"
    for a, verb, b in product(
        ("dog", "fish", "duck"), ("saw", "fish", "duck"), ("saw", "cat", "dog")
    )
)


def random_weights(cell, seed=0, vocab=7, hidden=4, bias=True, vector_size=0, **shape):
    rng = np.random.default_rng(seed)
    shape = Architecture(registry.CELLS[cell], vocab, hidden, bias, vector_size, **shape)
    weights = Weights.zeros(shape, np.float64)
    for array in (weights.table, weights.dense):
        array[:] = rng.normal(0, 0.6, array.shape)
    return weights


def small_trainer(updates=0, text=TEXT, **choices):
    trainer, _ = start_run(PastedText(text), {"hidden": 8, "batch": 4, "window": 8} | choices)
    for _ in range(updates):
        trainer.step()
    return trainer


def small_model(updates=30, **choices):
    return Model.of(small_trainer(updates, **choices).state())


def same_weights(a, b):
    return np.array_equal(a.table, b.table) and np.array_equal(a.dense, b.dense)
