"""Thousands of seeded random user actions in a real window, while it trains.

    xvfb-run -a -s "-screen 0 1440x900x24" python -m benchmarks.random_actions [ACTIONS] [SEED]

It fails on a crash, a hang, a stale picture, or a warning from Python or Qt, and then lists the
last actions. It says how far it has come after every 1,000.
"""

import faulthandler
import gc
import os
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

from rnnviz.gui.app import display

LONGEST_ROUND = 900  # seconds for 100 actions, after which the window itself must have frozen


def main(folder: Path, actions: int = 5000, seed: int = 0) -> None:
    faulthandler.enable()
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
    gc.freeze()  # so that each collection skips all that was imported
    try:
        for done in range(0, actions, 100):
            faulthandler.dump_traceback_later(LONGEST_ROUND, exit=True)
            monkey.play(min(100, actions - done))
            gc.collect()
            if monkey.done % 1000 == 0:
                cost = 1000 * time.process_time() / monkey.done
                print(
                    f"seed {seed}: {monkey.done:,} actions, {cost:.0f} ms of CPU each", flush=True
                )
    except BaseException:
        print(f"seed {seed} stopped. Its last actions:", *monkey.latest, sep="\n", flush=True)
        raise
    finally:
        sys.excepthook = sys.__excepthook__
        application.window.close_without_asking()
        application.session.close()
    print(f"{actions:,} actions with seed {seed}: no crash, hang, stale picture or warning")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["RNNVIZ_HOME"] = home
        main(Path(home), *map(int, sys.argv[1:]))
