"""Opens the window for a command line, and ends the process cleanly."""

from rnnviz.gui.app import display
from rnnviz.gui.app.launch import Launch
from rnnviz.training.period import Summary


def run_window(launch: Launch) -> tuple[Summary | None, list[str], int]:
    """The launched run's summary, if that was asked for, its notices, and the exit status."""
    application = display.application()
    from rnnviz.gui.app.application import Application  # only now is Qt known to load

    lab = Application(launch)
    return lab.run(application), lab.notices, lab.status
