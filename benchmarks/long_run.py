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
    draw = UnrolledCanvas.draw
    megabytes = []  # after each minute
    frames = 0  # in this minute
    minute_began = 0.0

    def counted(canvas, painter):
        nonlocal frames
        frames += 1
        draw(canvas, painter)

    def sample():
        nonlocal frames, minute_began
        megabytes.append(resident_megabytes())
        now = time.thread_time()
        frame_ms = 1e3 * (now - minute_began) / frames
        frames = 0
        minute_began = now
        minute = len(megabytes)
        update = application.session.live.update
        print(f"| {minute} | {update:,} | {megabytes[-1]:.1f} | {frame_ms:.1f} |", flush=True)

    UnrolledCanvas.draw = counted
    timer = QTimer(interval=60_000, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(sample)
    timer.start()
    print("| Minute | Updates | Memory, MB | Frame, ms |\n|---|---|---|---|")
    application.run(qt)
    if len(megabytes) > 5:
        print(f"Growth after minute 5: {max(megabytes[4:]) / megabytes[4] - 1:.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["RNNVIZ_HOME"] = home
        main(float(sys.argv[1]) if len(sys.argv) > 1 else 30)
