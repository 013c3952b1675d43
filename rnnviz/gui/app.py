"""Opens the window for a command line, and ends the process cleanly."""

from rnnviz.gui import display
from rnnviz.gui.launch import Launch
from rnnviz.training.stint import Summary


def run_window(launch: Launch) -> Summary | None:
    application = display.application()
    from rnnviz.gui.visit import Visit  # only now is Qt known to load

    return Visit(launch).run(application)
