"""`rnnviz figure`: one view of a saved run, with no window."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from rnnviz.analysis.language_model import LanguageModel
from rnnviz.errors import RnnvizError
from rnnviz.gui.app import display
from rnnviz.gui.views.registry import VIEWS
from rnnviz.training.state import RunState

if TYPE_CHECKING:
    from rnnviz.gui.session.session import Session


def save_figure(
    state: RunState,
    text: str,
    view: str,
    out: Path,
    step: int | None = None,
    layer: int | None = None,
) -> None:
    model = LanguageModel.of(state).with_layer(layer)
    if not VIEWS[view].suits(model.offers):
        raise RnnvizError(
            "The view “{view}” does not apply to this model. These do: {views}.",
            view=view,
            views=", ".join(name for name, spec in VIEWS.items() if spec.suits(model.offers)),
        )
    display.application(offscreen=True)
    # Only now is Qt known to load.
    from rnnviz.gui.engine.run import Run
    from rnnviz.gui.kit import theme
    from rnnviz.gui.session.session import Session

    theme.apply(dark=False)
    session = Session()
    try:
        session.adopt(Run.from_state(state), running=False)
        session.inspection.set_option("layer", model.layer_number)
        _inspect(session, text, step)
        _draw(session, view, out)
    finally:
        session.close()


def _inspect(session: "Session", text: str, step: int | None) -> None:
    session.inspection.set_text(text)
    _wait_until(lambda: session.idle)
    if (frame := session.inspection.frame) is None:
        raise RnnvizError("{cause}", cause=session.notices.current)
    if step is not None:
        if not 0 <= step < len(frame.passage):
            raise RnnvizError(
                "The text has steps 0 to {last}, so there is no step {step}.",
                last=len(frame.passage) - 1,
                step=step,
            )
        session.inspection.select(step)


def _draw(session: "Session", view: str, out: Path) -> None:
    from rnnviz.gui.files.figures import Figure

    outcomes: list[Exception | None] = []
    figure = Figure(session, view)
    figure.ready.connect(lambda: outcomes.append(None))
    figure.failed.connect(outcomes.append)
    try:
        _wait_until(lambda: bool(outcomes))
        if outcomes[0] is not None:
            raise outcomes[0]
        figure.capture(out.suffix.lower())(out)
    finally:
        figure.close_for_good()


def _wait_until(condition: Callable[[], bool]) -> None:
    """Not in an event loop of Qt's, which would not hear Ctrl-C."""
    from PySide6.QtCore import QCoreApplication

    while not condition():
        QCoreApplication.processEvents()
        time.sleep(0.002)
