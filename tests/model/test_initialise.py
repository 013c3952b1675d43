import numpy as np
import pytest

from rnnviz.model.architecture import Architecture
from rnnviz.model.cells.registry import CELLS
from rnnviz.model.initialise import initial_weights


def make(cell, **options):
    architecture = Architecture(CELLS[cell], 20, 16)
    return initial_weights(architecture, np.random.default_rng(0), np.float64, **options)


def test_orthogonal_blocks_have_the_gain_as_every_singular_value():
    for block in make("gru", init="orthogonal", gain=1.5).chains[0].W.reshape(3, 16, 16):
        np.testing.assert_allclose(np.linalg.svd(block, compute_uv=False), 1.5)


def test_identity():
    np.testing.assert_array_equal(
        make("relu", init="identity", gain=0.5).chains[0].W, np.eye(16) / 2
    )


@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_chrono_spreads_memory_up_to_the_horizon(cell):
    biases = make(cell, init="chrono", horizon=200).chains[0].b_s.reshape(-1, 16)
    assert 100 < np.exp(biases[1]).max() < 200
    np.testing.assert_array_equal(biases[0], -biases[1] if cell == "lstm" else 0)
