"""Training speed with the views live, and minimised, against no snapshots at all.

    xvfb-run -a -s "-screen 0 1440x900x24" python -m benchmarks.watching

window.py compares two processes, seconds apart. Here the three take short turns within one
window, which cancels a machine's drift.
"""

import os
import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from benchmarks.window import SHAPES, write_text
from rnnviz.gui.app import display

ROUNDS = 30
TURN_MS = 700


def main(text: Path) -> None:
    qt = display.application()
    from PySide6.QtCore import QTimer

    from rnnviz.gui.app.application import Application
    from rnnviz.gui.app.launch import Launch
    from rnnviz.gui.views.network.unrolled import UnrolledCanvas
    from rnnviz.training.period import Length

    write_text(text, SHAPES["words"]["vocab"])
    choices = SHAPES["words"] | {"tokens": "whitespace"}
    application = Application(Launch(text, choices, Length(seconds=3600)))
    samples = []
    window = application.window
    frames = application.session._frames
    painted = set()
    draw = UnrolledCanvas.draw

    def counted(canvas, painter):
        painted.add(canvas.frame.snapshot.update)
        draw(canvas, painter)

    def sample() -> None:
        samples.append((time.perf_counter(), application.session.run.trainer.update, len(painted)))

    def take_turn() -> None:
        turn = len(samples) // 2
        if turn == 3 * ROUNDS:
            window.close_without_asking()
            return
        if turn % 3 == 0:  # no snapshots
            frames.stop()
            window.showNormal()
        elif turn % 3 == 1:  # watched
            frames.start()
        else:
            window.showMinimized()
        QTimer.singleShot(200, sample)  # once the window has changed
        QTimer.singleShot(200 + TURN_MS, end_turn)

    def end_turn() -> None:
        sample()
        take_turn()

    UnrolledCanvas.draw = counted
    QTimer.singleShot(3000, take_turn)
    application.run(qt)
    turns = [
        (end[0] - start[0], end[1] - start[1], end[2] - start[2])
        for start, end in pairwise(samples)
    ][::2]
    rates = [updates / seconds for seconds, updates, _ in turns]
    for name, first in (("watched", 1), ("minimised", 2)):
        kept = [rate / still for still, rate in zip(rates[::3], rates[first::3], strict=True)]
        low, middle, high = statistics.quantiles(kept)
        print(f"Speed kept, {name}: {middle:.0%} (quartiles {low:.0%} and {high:.0%})")
    seconds, _, pictures = map(sum, zip(*turns[1::3], strict=True))
    print(f"Frames a second, watched: {pictures / seconds:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["RNNVIZ_HOME"] = home
        main(Path(home, "text.txt"))
