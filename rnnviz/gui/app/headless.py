"""`rnnviz figure` and `Run.figure`: one view of a run, with no window."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rnnviz.analysis.model import Model
from rnnviz.errors import RnnvizError
from rnnviz.gui.app import display
from rnnviz.gui.views.registry import FIGURES, OF_RUN_FILES, OF_SEVERAL_RUNS
from rnnviz.i18n import Message
from rnnviz.training.state import RunState
from rnnviz.training.trainer import Trainer

if TYPE_CHECKING:
    from PySide6.QtCore import SignalInstance

    from rnnviz.gui.files.figures import Figure
    from rnnviz.gui.session.session import Session

SUFFIXES = (".png", ".svg", ".pdf", ".gif", ".csv")
_INLINE_DETAIL = 2  # pixels drawn for each pixel shown in a notebook


@dataclass(frozen=True)
class Request:
    view: str
    text: str | None = None  # None for the run's own sentence
    step: int | None = None
    layer: int | None = None
    unit: int | None = None
    steps: tuple[int, int] | None = None
    size: tuple[int, int] | None = None
    notes: bool = False
    name: str = ""  # the run's name
    others: Mapping[str, RunState] = field(default_factory=dict)  # runs to compare with, by name
    best: bool = False  # whether to show each run at its lowest held-out loss
    stages: bool = False  # whether a PDF of the step-through has a page for each stage
    signal: str | None = None  # such as "c" or a gate; None for the state
    title: str | None = None
    x_limits: tuple[float, float] | None = None
    y_limits: tuple[float, float] | None = None


def require_suffix(out: Path) -> None:
    if out.suffix.lower() not in SUFFIXES:
        raise RnnvizError(
            "The figure's name must end in .png, .svg, .pdf, .gif or .csv: {path}", path=out
        )


def save_figure(state: RunState, request: Request, out: Path) -> list[Message]:
    """Returns what the user should be told about the figure."""
    require_suffix(out)
    suffix = out.suffix.lower()
    if request.stages and (request.view, suffix) != ("walk", ".pdf"):
        raise RnnvizError("A page for each stage needs the view walk, and a name ending in .pdf.")
    with _drawn(state, request) as (session, figure):
        if suffix == ".gif" or request.stages:
            from rnnviz.gui.files.animation import Animation

            write = _outcome(Animation(session, figure, suffix).finished, figure.failed)
        else:
            write = figure.capture(suffix)
        write(out)
        return [] if suffix == ".csv" else figure.notices


def png_of(state: RunState, request: Request) -> tuple[bytes, int]:
    """Returns the picture, and the width at which to show it."""
    with _drawn(state, request) as (_, figure):
        from rnnviz.gui.files import png

        return png.encoded(figure.image(_INLINE_DETAIL)), figure.page.width()


@contextlib.contextmanager
def _drawn(state: RunState, request: Request) -> Iterator[tuple["Session", "Figure"]]:
    if threading.current_thread() is not threading.main_thread():
        raise RnnvizError(
            "A figure can be drawn only on the program's main thread, because Qt works nowhere "
            "else. Call figure there, or in a process of its own."
        )
    model = _checked_model(state, request)
    states = [state, *request.others.values()]
    if request.best:
        states = [_at_best(one) for one in states]
    display.application(offscreen=True)
    # Only now is Qt known to load.
    from PySide6.QtCore import QCoreApplication, QEvent

    from rnnviz.gui.engine.run import LiveRun
    from rnnviz.gui.files.figures import Figure, Labelling
    from rnnviz.gui.kit import theme
    from rnnviz.gui.session.session import Session

    theme.apply(dark=False)
    with contextlib.ExitStack() as afterwards:
        afterwards.callback(QCoreApplication.sendPostedEvents, None, QEvent.Type.DeferredDelete)
        session = Session()
        afterwards.callback(session.deleteLater)
        afterwards.callback(session.close)
        runs = [LiveRun.from_state(one) for one in states]
        for run, name in zip(runs, (request.name, *request.others), strict=True):
            run.name = name or run.name
        session.adopt(runs[0], running=False)
        for run in runs[1:]:
            session.runs.require_room()
            run.colour = session.runs.free_colour()
            session.runs.keep(run)
        _inspect(session, request, model)
        labelling = Labelling(request.title, request.x_limits, request.y_limits)
        figure = Figure(session, request.view, labelling=labelling)
        afterwards.callback(figure.close_for_good)
        if request.steps and not figure.has_steps:
            raise RnnvizError("The view “{view}” has no row of steps to cut.", view=request.view)
        if request.signal is not None and not figure.has_signal:
            raise RnnvizError("The view “{view}” has no signal to choose.", view=request.view)
        _outcome(figure.ready, figure.failed)
        yield session, figure


def _at_best(state: RunState) -> RunState:
    """The run with its best weights, as after “Use the best weights” in the window."""
    if state.best is None:
        return state
    trainer = Trainer.resume(state)
    trainer.use_best_weights()
    return trainer.state(state.sentence)


def _checked_model(state: RunState, request: Request) -> Model:
    model = Model.of(state).with_layer(request.layer)
    offered = [name for name in OF_RUN_FILES if FIGURES[name].suits(model.has)]
    if request.view not in offered:
        raise RnnvizError(
            "The view “{view}” does not apply to this model. These do: {views}.",
            view=request.view,
            views=", ".join(offered),
        )
    if request.others and request.view not in OF_SEVERAL_RUNS:
        raise RnnvizError(
            "The view “{view}” shows only one run. These can compare runs: {views}.",
            view=request.view,
            views=", ".join(OF_SEVERAL_RUNS),
        )
    if request.unit is not None and not 0 <= request.unit < model.settings.hidden:
        raise RnnvizError(
            "The model has units 0 to {last}, so there is no unit {unit}.",
            last=model.settings.hidden - 1,
            unit=request.unit,
        )
    return model


def _inspect(session: "Session", request: Request, model: Model) -> None:
    inspection = session.inspection
    step = request.step
    options = inspection.options
    options.figure_size = request.size
    options.figure_steps = request.steps
    options.figure_notes = request.notes
    inspection.set_option("layer", model.chain)
    if request.text is not None:
        if request.view == "prediction" and step is None:
            prefix = model.without_answer(request.text)
            if model.tokenizer.kind != "char":
                prefix += " "  # marks the last word as complete
            inspection.set_prefix(prefix)
        inspection.set_text(request.text)
    _wait_until(lambda: session.idle)
    frame = inspection.frame
    if frame is None:
        raise RnnvizError("{cause}", cause=session.notices.current)
    if request.signal is not None:
        if request.signal not in frame.trace.signals:
            raise RnnvizError(
                "This cell has no signal “{signal}”. It has these: {signals}.",
                signal=request.signal,
                signals=", ".join(frame.trace.signals),
            )
        inspection.set_option("signal", request.signal)
    if step is not None and not 0 <= step < len(frame.passage):
        raise RnnvizError(
            "The text has steps 0 to {last}, so there is no step {step}.",
            last=len(frame.passage) - 1,
            step=step,
        )
    if step is None and request.steps and frame.passage.scored.all():
        step = request.steps[1]
    inspection.select(inspection.selected if step is None else step)
    inspection.select_unit(request.unit or 0)


def _outcome(done: "SignalInstance", failed: "SignalInstance") -> Any:
    """Waits for either signal. Returns what `done` sends, or raises what `failed` sends."""
    outcomes: list[Any] = []
    done.connect(lambda result=None: outcomes.append(result))
    failed.connect(outcomes.append)
    _wait_until(lambda: bool(outcomes))
    if isinstance(outcomes[0], Exception):
        raise outcomes[0]
    return outcomes[0]


def _wait_until(condition: Callable[[], bool]) -> None:
    """Polls, because Ctrl-C could not interrupt an event loop of Qt's."""
    from PySide6.QtCore import QCoreApplication

    while not condition():
        QCoreApplication.processEvents()
        time.sleep(0.002)
