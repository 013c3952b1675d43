"""Training speed with the views live against the views held still, in turns within one window.

    xvfb-run -a -s "-screen 0 1440x900x24" python -m benchmarks.watching

window.py compares two processes, seconds apart. Turns this short cancel a machine's drift.
"""

import os
import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from benchmarks.window import SHAPES, write_text
from rnnviz.gui.app import display

PAIRS, TURN_MS = 40, 700


def main(text: Path) -> None:
    application = display.application()
    from PySide6.QtCore import QTimer

    from rnnviz.gui.app.application import Application
    from rnnviz.gui.app.launch import Launch
    from rnnviz.training.period import Length

    write_text(text, SHAPES["words"]["vocab"])
    choices = SHAPES["words"] | {"tokens": "whitespace"}
    application, samples = Application(Launch(text, choices, Length(seconds=3600))), []
    frames = application.session._frames

    def take_turn() -> None:
        samples.append((time.perf_counter(), application.session.run.trainer.update))
        (frames.stop if len(samples) % 2 else frames.start)()
        if len(samples) > 2 * PAIRS:
            application.window.close_without_asking()

    turns = QTimer(interval=TURN_MS)
    turns.timeout.connect(take_turn)
    QTimer.singleShot(3000, turns.start)
    application.run(application)
    rates = [(n - m) / (end - start) for (start, m), (end, n) in pairwise(samples)]
    kept = [live / still for still, live in zip(rates[::2], rates[1::2], strict=False)]
    low, middle, high = statistics.quantiles(kept)
    print(f"Speed kept over {len(kept)} pairs: {middle:.0%} (quartiles {low:.0%} and {high:.0%})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["RNNVIZ_HOME"] = home
        main(Path(home, "text.txt"))
