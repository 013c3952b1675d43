"""The CPU time that the GUI thread spends on one step of a drag through a series.

    xvfb-run -a -s "-screen 0 1440x900x24" python -m benchmarks.dragging [--profile]

A million rows should cost about as much as a thousand. Each step moves the mouse along the strip
in Watch, and waits until every view has painted the new stretch. The thread's own clock is used,
so a busy machine disturbs the ratio little.
"""

import argparse
import cProfile
import gc
import os
import pstats
import tempfile
import time
from pathlib import Path

import numpy as np

from rnnviz.gui.app import display

qt = display.application()

from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer  # noqa: E402
from PySide6.QtTest import QTest  # noqa: E402

from rnnviz.gui.app.application import Application  # noqa: E402
from rnnviz.gui.app.launch import Launch  # noqa: E402
from rnnviz.gui.views.series.overview import Overview  # noqa: E402

STEPS = 40


def write_series(path: Path, rows: int) -> None:
    minutes = np.datetime64("2020-01-01T00:00") + np.arange(rows)
    values = 10 * np.sin(np.arange(rows) / 9) + np.random.default_rng(0).normal(size=rows).cumsum()
    pairs = zip(minutes.astype(str).tolist(), values.tolist(), strict=True)
    lines = (f"{when},{value:.2f}\n" for when, value in pairs)
    path.write_text("time,level\n" + "".join(lines), encoding="utf-8")


def pause(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def seconds_a_step(path: Path, profile: cProfile.Profile | None) -> float:
    application = Application(Launch(path, {"cell": "gru"}, paused=True))
    session = application.session
    window = application.window
    window.show()

    def settle() -> None:
        for _ in range(2):
            pause(20)
            while session.inspection.frame is None or not session.idle:
                pause(20)

    settle()
    pause(500)
    settle()
    strip = next(each for each in window.findChildren(Overview) if each.isVisible())
    plot = strip.plot()
    places = np.linspace(plot.left() + plot.width() / 10, plot.right(), STEPS + 1)
    first, *points = (QPoint(int(x), int(plot.center().y())) for x in places)
    QTest.mousePress(strip, Qt.MouseButton.LeftButton, pos=first)
    settle()
    shown = set()
    if profile:
        profile.enable()
    began = time.thread_time()
    for point in points:
        QTest.mouseMove(strip, point)
        settle()
        shown.add(session.inspection.frame.stretch.first)
    spent = time.thread_time() - began
    if profile:
        profile.disable()
    assert len(shown) >= STEPS - 1, "the views did not follow the mouse"
    QTest.mouseRelease(strip, Qt.MouseButton.LeftButton, pos=points[-1])
    window.close_without_asking()
    window.files.autosave.release()
    session.close(30)
    return spent / STEPS


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--profile", action="store_true", help="say where the time goes")
    profiling = parser.parse_args().profile
    seconds = []
    for rows in (1000, 1_000_000):
        path = folder / f"{rows}.csv"
        write_series(path, rows)
        profile = cProfile.Profile(time.thread_time) if profiling else None
        seconds.append(seconds_a_step(path, profile))
        print(f"{rows:>9,} rows: {1000 * seconds[-1]:.1f} ms a step", flush=True)
        if profile:
            pstats.Stats(profile).sort_stats("cumtime").print_stats("rnnviz", 25)
    print(f"A million rows cost {seconds[1] / seconds[0]:.2f} times as much.")


if __name__ == "__main__":
    gc.disable()  # as in the app: a worker must never collect Qt objects
    with tempfile.TemporaryDirectory() as home:
        os.environ["RNNVIZ_HOME"] = home
        main(Path(home))
