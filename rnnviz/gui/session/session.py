"""The controller: the one object that controls call and views listen to."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.halts import explain_halt
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.session.playback import Playback
from rnnviz.gui.session.runs import Runs
from rnnviz.gui.session.sweeps import Sweeps
from rnnviz.gui.session.writer import Writer


class Session(Playback):
    """Playback, with the parts that are built on it. None of those knows of the session."""

    def __init__(self) -> None:
        super().__init__()
        self.writer = Writer(self, self)  # an exit waits for whatever it is writing
        self.inspection = Inspection(self)
        self.runs = Runs(self)
        self.sweeps = Sweeps(self, self.inspection)
        self.halted.connect(partial(explain_halt, self, self.runs))

    def when_paused(self, owner: QObject, then: Callable[[Frame], object]) -> None:
        """Pauses, and calls `then` once the views show the weights that training stopped at."""

        def traced() -> None:
            if self.inspection.frame is not None:
                then(self.inspection.frame)

        self.set_running(False)
        self.ask(lambda: None, lambda _: self.inspection.after_tracing(owner, traced))
