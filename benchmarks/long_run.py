"""Memory and frame time over a long run in a real window, flat out on the default corpus.

    xvfb-run -a -s "-screen 0 1440x900x24" python benchmarks/long_run.py [MINUTES]

Frame time is the GUI thread's processor time for each painted frame. Linux only.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from rnnviz.gui.app import display


def resident_megabytes() -> float:
    pages = int(Path("/proc/self/statm").read_bytes().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def main(minutes: float) -> None:
    qt = display.application()
    from PySide6.QtCore import Qt, QTimer

    from rnnviz.gui.app.application import Application
    from rnnviz.gui.app.launch import Launch
    from rnnviz.gui.views.network.unrolled import UnrolledCanvas
    from rnnviz.training.period import Length

    application = Application(Launch(length=Length(seconds=60 * minutes + 2), quit_when_done=True))
    frames, rows, draw = [0], [], UnrolledCanvas.draw

    def counted(canvas, painter):
        frames[0] += 1
        draw(canvas, painter)

    def sample():
        before = rows[-1] if rows else (0, 0, 0.0)
        rows.append((resident_megabytes(), frames[0], time.thread_time()))
        frame_ms = 1e3 * (rows[-1][2] - before[2]) / (rows[-1][1] - before[1])
        cells = (
            len(rows),
            f"{application.session.live.update:,}",
            f"{rows[-1][0]:.1f}",
            f"{frame_ms:.1f}",
        )
        print("| {} | {} | {} | {} |".format(*cells), flush=True)

    UnrolledCanvas.draw = counted
    timer = QTimer(interval=60_000, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(sample)
    timer.start()
    print("| Minute | Updates | Memory, MB | Frame, ms |\n|---|---|---|---|")
    application.run(qt)
    if len(rows) > 5:
        print(f"Growth after minute 5: {max(row[0] for row in rows[4:]) / rows[4][0] - 1:.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["RNNVIZ_HOME"] = home
        main(float(sys.argv[1]) if len(sys.argv) > 1 else 30)
