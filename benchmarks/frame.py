"""The CPU time that one frame takes from training at full speed, and what it is spent on.

    xvfb-run -a -s "-screen 0 1440x900x24" python -m benchmarks.frame

Threads' own clocks are used, so a busy machine disturbs this less than it does watching.py.
"""

import os
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.window import SHAPES, write_text
from rnnviz.gui.app import display

WARM_UP_MS = 3000
MEASURE_MS = 6000


def main(text: Path) -> None:
    qt = display.application()
    from PySide6.QtCore import QTimer

    from rnnviz.gui.app.application import Application
    from rnnviz.gui.app.launch import Launch
    from rnnviz.gui.engine.run import LiveRun
    from rnnviz.gui.session import inspection
    from rnnviz.gui.views.common.base import View
    from rnnviz.gui.views.common.canvas import Canvas
    from rnnviz.training.period import Length

    seconds = Counter()
    calls = Counter()

    def time_calls(owner, name, by_class=False):
        function = getattr(owner, name)

        def timed(first, *others, **options):
            began = time.thread_time()
            result = function(first, *others, **options)
            label = f"{type(first).__name__}.{name}" if by_class else name
            seconds[label] += time.thread_time() - began
            calls[label] += 1
            return result

        setattr(owner, name, timed)

    time_calls(Canvas, "paintEvent", by_class=True)
    time_calls(View, "_refresh", by_class=True)
    time_calls(LiveRun, "take_snapshot")
    time_calls(inspection, "traces")
    time_calls(inspection, "suggest")
    write_text(text, SHAPES["words"]["vocab"])
    choices = SHAPES["words"] | {"tokens": "whitespace"}
    application = Application(Launch(text, choices, Length(seconds=3600)))

    def begin() -> None:
        seconds.clear()
        calls.clear()
        began = time.thread_time()
        QTimer.singleShot(MEASURE_MS, lambda: report(time.thread_time() - began))

    def report(gui_seconds: float) -> None:
        frames = calls["traces"]
        in_worker = seconds["traces"] + seconds["suggest"] + seconds["take_snapshot"]
        print(f"{frames} frames. CPU time of each, in ms:")
        print(f"{1000 * gui_seconds / frames:6.2f}  the GUI thread")
        print(f"{1000 * in_worker / frames:6.2f}  the worker, apart from training\nOf which:")
        for label, spent in seconds.most_common():
            print(f"{1000 * spent / frames:6.2f}  {label}, {calls[label]} calls")
        application.window.close_without_asking()

    QTimer.singleShot(WARM_UP_MS, begin)
    application.run(qt)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["RNNVIZ_HOME"] = home
        main(Path(home, "text.txt"))
