"""How soon the views of meaning answer, and how long they hold the window up meanwhile.

xvfb-run -a -s "-screen 0 1440x900x24" python -m benchmarks.analyses
"""

import os
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from benchmarks.window import SHAPES, write_text
from rnnviz.gui.app import display


def measure(name: str, source: object, choices: dict[str, object]) -> None:
    from PySide6.QtCore import QTimer

    from rnnviz.gui.app.application import Application
    from rnnviz.gui.app.launch import Launch
    from tests.gui.monkey import wait

    application = Application(Launch(source, choices, paused=True))
    window = application.window
    session = application.session
    ticks = []
    window.show()

    def until_idle() -> float:
        idle_checks = 0
        while idle_checks < 10:  # in a row, as one job may start another
            wait(2)
            idle_checks = idle_checks + 1 if session.idle and session.inspection.frame else 0
        return time.perf_counter()

    until_idle()
    prefix = session.inspection.text
    pulse = QTimer(interval=5)
    pulse.timeout.connect(lambda: ticks.append(time.perf_counter()))
    pulse.start()
    asked = {"influence": lambda: window.workspace.prediction.field.setPlainText(prefix)}
    asked |= {view: lambda view=view: window.show_view(view) for view in ("map", "words", "finder")}
    for what, ask in asked.items():
        ticks[:] = [time.perf_counter()]
        ask()
        took = until_idle() - ticks[0]
        gap = max(b - a for a, b in pairwise(ticks))
        print(f"| {name} | {what} | {took * 1e3:,.0f} | {gap * 1e3:.0f} |", flush=True)
    window.close_without_asking()
    session.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["RNNVIZ_HOME"] = home
        display.application()
        print("| Model | Asked for | Answered after, ms | Longest gap, ms |\n|---|---|--:|--:|")
        measure("default", "stories", {})
        text = Path(home, "text.txt")
        write_text(text, SHAPES["Penn Treebank"]["vocab"])
        measure("Penn Treebank", text, SHAPES["Penn Treebank"] | {"tokens": "whitespace"})
