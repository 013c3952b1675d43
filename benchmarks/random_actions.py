"""Thousands of seeded random user actions in a real window, while it trains.

    xvfb-run -a -s "-screen 0 1440x900x24" python -m benchmarks.random_actions [ACTIONS] [SEED]

It fails on a crash, a hang, a stale picture, or a warning from Python or Qt.
"""

import gc
import os
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

from rnnviz.gui.app import display


def main(folder: Path, actions: int = 5000, seed: int = 0) -> None:
    display.application()
    from PySide6.QtCore import qInstallMessageHandler

    from rnnviz.gui.app.application import Application
    from rnnviz.gui.app.launch import Launch
    from tests.gui.monkey import Monkey, wait

    application = Application(Launch())
    application.window.show()
    while application.session.inspection.frame is None:
        wait(20)
    monkey = Monkey(application.window, folder, seed)
    warnings.simplefilter("error")
    qInstallMessageHandler(lambda kind, context, text: monkey.unexpected.append(text))
    sys.excepthook = lambda *error: monkey.unexpected.append(
        "".join(traceback.format_exception(*error))
    )
    gc.disable()  # as in the app, only this thread collects
    try:
        for done in range(0, actions, 100):
            monkey.play(min(100, actions - done))
            gc.collect()
    finally:
        sys.excepthook = sys.__excepthook__
        application.window.close_without_asking()
        application.session.close()
    print(f"{actions:,} actions with seed {seed}: no crash, hang, stale picture or warning")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["RNNVIZ_HOME"] = home
        main(Path(home), *map(int, sys.argv[1:]))
