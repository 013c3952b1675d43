"""Regenerates docs/pictures from the real window. Run it with `make pictures`."""

import os
import tempfile
from pathlib import Path

from rnnviz.analysis.properties import Property
from rnnviz.gui.app import display

PICTURES = Path(__file__).parent / "pictures"
VIEWS = (
    "triangle",
    "norms",
    "vanishing",
    "truncation",
    "units",
    "weights",
    "map",
    "finder",
    "surface",
)


def main() -> None:
    display.application()
    from PySide6.QtCore import QEventLoop, QPoint, QRect, Qt, QTimer

    from rnnviz.gui.app.application import Application
    from rnnviz.gui.app.launch import Launch
    from rnnviz.gui.engine.worker import FLAT_OUT
    from rnnviz.gui.files import gif
    from rnnviz.gui.kit.typesetting import Typesetter
    from rnnviz.gui.session.kept import keep_copy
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
        while calm < 5:
            loop = QEventLoop()
            QTimer.singleShot(50, loop.quit)
            loop.exec()
            calm = calm + 1 if until() and session.idle and not session.running else 0

    def train(updates: int, fit: bool = True) -> None:
        session.ask(lambda: session.run.end_after(Length(steps=updates)))
        session.set_speed(FLAT_OUT)
        session.set_running(True)
        wait()
        session.set_speed(40)
        session.notices.dismiss("halt")
        if fit:
            inspection.fit_scales()
        wait()

    def start(source: str, **choices: str) -> None:
        session.runs.load(lambda progress: build_run(source, choices, progress), running=False)
        wait(lambda: session.live.corpus.name == source)
        train(500)

    def save(name: str, widget) -> None:
        wait(lambda: all(typesetter.idle for typesetter in window.findChildren(Typesetter)))
        place = QRect(widget.mapTo(window, QPoint()), widget.size())
        window.grab(place).save(str(PICTURES / f"{name}.png"))

    window.setWindowState(Qt.WindowState.WindowNoState)
    window.resize(1440, 900)
    window.show()
    wait(lambda: inspection.frame)
    film = []
    for updates in (0, 1, 1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 10, 14, 20, 25, 35, 45, 55, 70, 90):
        train(updates, fit=False)
        film.append(window.grab().toImage())
    gif.save(film, 400, PICTURES / "learning.gif")
    train(300)
    save("window", window)
    inspection.set_option("looked_for", Property("between", ('"', '"')))
    inspection.set_option("surface", "cliff")
    for name in VIEWS:
        save(name, window.show_view(name))
    window.show_view("norms")
    inspection.set_option("baselines", True)
    save("curve", window.show_view("curve"))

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

    session.runs.replace_kept([])
    inspection.set_option("network", "unrolled")
    for source, view in (("reviews", "mistakes"), ("dates", "attention")):
        start(source, cell="gru")
        window.show_view(view)
        save(view, window)

    start("flip-flop")
    save("dynamics", window.show_view("dynamics"))

    start("mackey-glass", cell="gru")
    window.show_view("series")
    save("series", window)

    start("parity", cell="mingru-signed")
    save("scan", window.show_view("scan"))

    start("pairs", cell="gru")
    keep_copy(session)
    wait(lambda: session.runs.kept)
    session.runs.change("cell", "delta")
    wait(lambda: session.live.settings.cell == "delta")
    train(200)
    save("table", window.show_view("table"))
    save("lengths", window.show_view("lengths"))
    session.runs.replace_kept([])

    window.set_look(language="zh")
    window.restore_layout()
    start("stories-zh")
    save("window-zh", window)
    window.close_without_asking()
    session.close()


def web_page(folder: Path) -> None:
    """This one needs Chromium."""
    import rnnviz
    from tests.browser import start_browser

    path = folder / "page.html"
    rnnviz.train("stories", steps=700, moments=True).export(path)
    with start_browser() as browser:
        browser.get(
            f"{path.as_uri()}#The little girl went down to the river, and there she saw the"
        )
        browser.find_element("css selector", "body").screenshot(str(PICTURES / "page.png"))


if __name__ == "__main__":
    PICTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ["RNNVIZ_HOME"] = home
        web_page(Path(home))
        main()
