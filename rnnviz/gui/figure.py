"""`rnnviz figure`: one view of a saved run, with no window."""

from pathlib import Path

from rnnviz.errors import RnnvizError
from rnnviz.gui import display
from rnnviz.training.state import RunState


def save_figure(state: RunState, text: str, view: str, out: Path, step: int | None = None) -> None:
    display.application(offscreen=True)
    # Only now is Qt known to load.
    from rnnviz.gui import theme
    from rnnviz.gui.files.export import export_view, settle
    from rnnviz.gui.run import Run
    from rnnviz.gui.session import Session

    theme.apply(dark=False, large=False)
    session = Session()
    try:
        session.adopt(Run.from_state(state), running=False)
        session.inspection.set_text(text)
        settle(session)
        if step is not None and (frame := session.inspection.frame) is not None:
            if not 0 <= step < len(frame.passage):
                raise RnnvizError(
                    "The text has steps 0 to {last}, so there is no step {step}.",
                    last=len(frame.passage) - 1,
                    step=step,
                )
            session.inspection.select(step)
        export_view(session, view, out)
    finally:
        session.close()
