import numpy as np
import pytest

from tests.helpers import TAGGED, small_trainer

LINEAR = {"optimizer": "sgd", "clip": 0, "weight_decay": 0, "bias": False, "dtype": "float64"}
SHAPES = {
    "one layer": {"batch": 16, "window": 16},
    "two layers": {"batch": 16, "window": 16, "layers": 2},
    "two directions": {"text": TAGGED, "task": "tag", "batch": 24, "bidirectional": True},
}


def first_update_of_V(**choices):
    """With V = 0 and tiny weights, it is linear in every value that dropout can hide."""
    trainer = small_trainer(**{"hidden": 128, "dropout": 0, "input_dropout": 0} | LINEAR | choices)
    weights = trainer.weights.named
    for array in weights.values():
        array *= 0.01
    weights["V"][:] = 0
    trainer.step()
    return trainer.weights.named["V"].ravel()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("setting", ["dropout", "input_dropout"])
@pytest.mark.parametrize("rate", [0.25, 0.6])
def test_dropout_adds_noise_but_keeps_the_mean(shape, setting, rate):
    plain = first_update_of_V(**SHAPES[shape])
    dropped = first_update_of_V(**SHAPES[shape] | {setting: rate})
    assert np.linalg.norm(dropped - plain) > 0.05 * np.linalg.norm(plain)
    assert dropped @ plain / (plain @ plain) == pytest.approx(1, abs=0.1)
