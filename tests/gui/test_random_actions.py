"""benchmarks/random_actions.py plays the long version."""

from types import SimpleNamespace

from tests.gui import monkey as script
from tests.gui.monkey import Monkey


def test_random_actions_while_training(open_lab, tmp_path):
    lab = open_lab("stories", launch={"paused": False})
    monkey = Monkey(lab.window, tmp_path, seed=0)
    monkey.play(200)
    assert monkey.unexpected == []


def test_it_pauses_again_when_a_load_starts_training(monkeypatch):
    session = SimpleNamespace(running=True, idle=False)
    session.set_running = lambda running: setattr(session, "running", running)
    trained_during = []

    def wait(milliseconds):
        trained_during.append(session.running)
        loading = len(trained_during) < 30
        session.running |= len(trained_during) == 30
        session.idle = not (loading or session.running)

    monkeypatch.setattr(script, "wait", wait)
    Monkey.pause(SimpleNamespace(session=session))
    assert session.idle and not any(trained_during)
