"""Opens the window for a command line, and ends the process cleanly."""

from rnnviz.gui import display
from rnnviz.gui.launch import Launch
from rnnviz.training.stint import Summary


def run_window(launch: Launch) -> tuple[Summary | None, list[str]]:
    """The launched run's summary, if that was asked for, and the notices about its text."""
    application = display.application()
    from rnnviz.gui.visit import Visit  # only now is Qt known to load

    visit = Visit(launch)
    return visit.run(application), visit.notices
