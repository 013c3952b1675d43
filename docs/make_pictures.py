"""Regenerates docs/pictures from the real window. Run it with `make pictures`."""

import os
import tempfile
from pathlib import Path

from rnnviz.gui.app import display

PICTURES = Path(__file__).parent / "pictures"


def main() -> None:
    application = display.application()
    from PySide6.QtCore import QEventLoop, QPoint, QRect, Qt, QTimer

    from rnnviz.gui.app.application import Application
    from rnnviz.gui.app.launch import Launch
    from rnnviz.gui.engine.worker import FLAT_OUT
    from rnnviz.gui.session.runs import build_run
    from rnnviz.training.period import Length

    application = Application(Launch(choices={"truncate": 8}, paused=True, language="en"))
    window, session, inspection = (
        application.window,
        application.session,
        application.session.inspection,
    )

    def wait(until=lambda: True) -> None:
        calm = 0
        while calm < 8:
            loop = QEventLoop()
            QTimer.singleShot(50, loop.quit)
            loop.exec()
            calm = calm + 1 if until() and session.idle and not session.running else 0

    def train(updates: int) -> None:
        session.ask(lambda: session.run.end_after(Length(steps=updates)))
        session.set_speed(FLAT_OUT)
        session.set_running(True)
        wait()
        session.set_speed(40)
        session.notices.dismiss("halt")
        inspection.fit_scales()

    def save(name: str, widget) -> None:
        wait()
        place = QRect(widget.mapTo(window, QPoint()), widget.size())
        window.grab(place).save(str(PICTURES / f"{name}.png"))

    window.setWindowState(Qt.WindowState.WindowNoState)
    window.resize(1440, 900)
    window.show()
    wait(lambda: inspection.frame)
    train(700)
    inspection.set_option("prefix", "The old man looked at the")
    window.workspace.prediction.field.setFocus()
    save("window", window)
    for name in ("triangle", "maths", "norms", "vanishing", "truncation", "units", "weights"):
        save(name, window.show_view(name))
    window.show_view("curve")
    inspection.set_option("baselines", True)
    save("curve", window.workspace.history)

    session.runs.branch(
        session.live.checkpoints[8], {"lr": 0.001}, lambda: session.set_running(False)
    )
    wait(lambda: session.runs.kept)
    train(700 - session.live.update)
    save("compare", window.show_view("compare"))

    session.runs.discard_requested.disconnect()
    session.runs.discard_requested.connect(lambda why, proceed: proceed())
    session.runs.change("cell", "lstm")
    wait(lambda: session.live.settings.cell == "lstm")
    train(400)
    inspection.set_option("network", "inside")
    save("inside", window.show_view("network"))

    window.lessons.start_named("bptt")
    wait(lambda: window.lessons.player.facts[0])
    save("lesson", window)
    inspection.set_option("walk_stage", ("term", 2))
    save("walk", window.show_view("walk"))
    window.lessons.leave()

    window.set_look(language="zh")
    window.restore_layout()
    session.runs.replace_kept([])
    session.runs.load(lambda progress: build_run("stories-zh", {}, progress), running=False)
    wait(lambda: session.live.corpus.name == "stories-zh")
    train(500)
    inspection.set_option("network", "unrolled")
    inspection.set_option("prefix", "第二天")
    save("window-zh", window)
    window.close_without_asking()
    session.close()
    application.quit()


if __name__ == "__main__":
    PICTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ["RNNVIZ_HOME"] = home
        main()
