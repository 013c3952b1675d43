"""What the window says, and offers, when training stops by itself."""

from collections.abc import Callable
from functools import partial

from rnnviz.gui.engine.run import Run
from rnnviz.gui.engine.worker import Stop
from rnnviz.gui.session.playback import Playback
from rnnviz.gui.session.runs import Runs
from rnnviz.i18n import Message
from rnnviz.training.divergence import DivergedError
from rnnviz.training.settings import Settings


def explain_halt(playback: Playback, runs: Runs, why: Stop | Exception) -> None:
    if (run := playback.run) is None:
        return
    if isinstance(why, DivergedError):
        _offer_remedies(playback, runs, run, why)
    elif isinstance(why, Exception):
        playback.notices.report(why)
    elif why is Stop.FINISHED:
        done = Message("Finished at update {update:,}.", update=run.snapshot.update)
        if not run.disposable:  # a lesson says so in its own words
            playback.notices.tell("halt", done)
    else:
        _offer_best_weights(playback, run)


def _offer_best_weights(playback: Playback, run: Run) -> None:
    evaluations, best = run.snapshot.curves.evaluations, run.snapshot.curves.best
    text = Message(
        "The model has begun to overfit: held-out loss was lowest at update {update:,} "
        "({best:.2f}) and is now {now:.2f}.",
        update=best.update,
        best=best.loss,
        now=evaluations[-1].loss,
    )
    offers = (
        (Message("Go on"), partial(playback.set_running, True)),
        (Message("Use the best weights"), playback.use_best_weights),
    )
    playback.notices.tell("halt", text, offers=offers)


def _offer_remedies(playback: Playback, runs: Runs, run: Run, error: DivergedError) -> None:
    def remedy(name: str, value: float) -> Callable[[], None]:
        return partial(runs.change, name, value, partial(playback.set_running, True))

    settings = run.snapshot.settings
    safe = 0.1 if settings.optimizer == "sgd" else Settings.lr
    lower = float(f"{min(settings.lr / 10, safe):.2g}")
    offers = [(Message("Lower the rate to {rate:g}", rate=lower), remedy("lr", lower))]
    # Adam's step is about as long whatever the gradient's size, so clipping does little.
    if settings.clip is None or (settings.clip > 1 and settings.optimizer == "sgd"):
        offers.append((Message("Clip at {level:g}", level=1), remedy("clip", 1.0)))
    offers.append((Message("Show the explosion"), playback.rewind_once))
    playback.notices.tell("halt", error, kind="warning", offers=tuple(offers))
