"""benchmarks/random_actions.py plays the long version."""

from tests.gui.monkey import Monkey


def test_random_actions_while_training(open_lab, tmp_path):
    lab = open_lab("stories", launch={"paused": False})
    monkey = Monkey(lab.window, tmp_path, seed=0)
    monkey.play(200)
    assert monkey.unexpected == []
