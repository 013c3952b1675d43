"""The window as a process of its own."""

import json
import os
import signal
import subprocess
import sys

import pytest

from rnnviz.storage.run_file import load_run
from tests.helpers import same_weights

COMMAND = [sys.executable, "-m", "rnnviz"]


def run(*arguments, **environment):
    merged = {k: v for k, v in (os.environ | environment).items() if v is not None}
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=merged,
        timeout=120,
    )


def test_the_window_and_train_give_the_same_weights(tmp_path):
    options = ("agreement", "--hidden", 16, "--steps", 120, "--json", "--out")
    window = run(*options, tmp_path / "window.rnnviz", "--quit-when-done")
    train = run("train", *options, tmp_path / "train.rnnviz")
    assert json.loads(window.stdout)["valid_loss"] == json.loads(train.stdout)["valid_loss"]
    assert json.loads(window.stdout)["steps"] == 120
    runs = [load_run(tmp_path / f"{name}.rnnviz") for name in ("window", "train")]
    assert same_weights(*(r.checkpoint.weights for r in runs))


def test_a_bad_source_ends_with_one_message(tmp_path):
    empty = tmp_path / "empty.txt"
    empty.touch()
    result = run(empty)
    assert result.returncode != 0
    assert "empty.txt" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only X11 can be without a display")
def test_no_display_is_explained():
    result = run(QT_QPA_PLATFORM=None, DISPLAY=None, WAYLAND_DISPLAY=None)
    assert result.returncode == 1
    assert "no display" in result.stderr


def test_a_platform_that_cannot_start_does_not_abort():
    result = run(QT_QPA_PLATFORM="no-such-platform")
    assert result.returncode == 1
    assert "no display" in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_in_mid_training_ends_cleanly_and_saves(tmp_path, stop, status):
    out = tmp_path / "run.rnnviz"
    script = (
        "import sys; from PySide6.QtCore import QTimer\n"
        "from rnnviz.gui.app.application import Application\n"
        "def say_when_trained(self):\n"
        "    if self.session.live and self.session.live.update: print(flush=True)\n"
        "    else: QTimer.singleShot(20, lambda: say_when_trained(self))\n"
        "started = Application._on_started\n"
        "Application._on_started = lambda self: (started(self), say_when_trained(self))\n"
        "from rnnviz.cli.main import main; sys.exit(main())"
    )
    command = [sys.executable, "-c", script, "stories", "--out", str(out)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(stop)
        _, errors = process.communicate(timeout=60)
    assert process.returncode == status
    assert b"Traceback" not in errors
    assert load_run(out).checkpoint.update > 0
