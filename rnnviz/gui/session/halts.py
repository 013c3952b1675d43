"""What the window says, and offers, when training stops by itself."""

from collections.abc import Callable
from functools import partial

from rnnviz.errors import CancelledError
from rnnviz.gui.engine.run import LiveRun, Snapshot
from rnnviz.gui.engine.worker import Stop
from rnnviz.gui.session.notices import Offer
from rnnviz.gui.session.playback import Playback
from rnnviz.gui.session.runs import Runs
from rnnviz.i18n import Message
from rnnviz.progress import Progress
from rnnviz.training.divergence import DivergedError
from rnnviz.training.evaluation import Score, evaluate
from rnnviz.training.settings import Settings


def explain_halt(playback: Playback, runs: Runs, why: Stop | Exception) -> None:
    run = playback.run
    if run is None:
        return
    if isinstance(why, DivergedError):
        _offer_remedies(playback, runs, run, why)
    elif isinstance(why, Exception):
        playback.notices.report(why)
    elif why is Stop.OVERFITTING:
        text, offers = _best_and_latest(playback, run.snapshot)
        go_on = (Message("Go on"), partial(playback.set_running, True))
        overfit = Message("The model has begun to overfit.")
        playback.notices.tell("halt", overfit, *text, offers=(go_on, *offers))
    elif not run.disposable:  # a lesson says so in its own words
        _announce_finish(playback, run.snapshot)


def _announce_finish(playback: Playback, now: Snapshot) -> None:
    text, offers = _best_and_latest(playback, now)
    parts = (Message("Finished at update {update:,}.", update=now.update), *text)
    playback.notices.tell("halt", *parts, offers=offers)
    notice = playback.notices.current

    def score(progress: Progress) -> Score:
        def check(share: float) -> None:
            progress(share)
            if playback.live is None or playback.live.model is not now.model:
                raise CancelledError  # the run has moved on

        return evaluate(now.model.stored, now.model.task.held_out(now.settings), check)

    def add(whole: Score) -> None:
        # The curve scores a sample of a long text, where `rnnviz train` reports all of it.
        if playback.notices.current is notice:
            more = Message("Over all the held-out data, the loss is {loss:.3f}.", loss=whole.loss)
            playback.notices.tell("halt", *parts, more, offers=offers)

    if now.corpus.has_text:
        playback.analyses.submit(playback, score, add)


def _best_and_latest(
    playback: Playback, shown: Snapshot
) -> tuple[list[Message], tuple[Offer, ...]]:
    """The best and latest held-out losses, if they differ, and an offer to go back to the best."""
    use_best = (Message("Use the best weights"), playback.use_best_weights)
    if shown.model.task.stopping_data() is not None:  # the curve does not show which are best
        text = Message(
            "The best weights are chosen without the held-out rows, so they may do worse there."
        )
        return [text], (use_best,)
    curves = shown.curves
    best = curves.best
    now = curves.evaluations[-1]
    # A run that went back to its best weights has two scores at this update. This is the first.
    latest = curves.held_out_near(now.update)
    if not latest.loss > best.loss:
        return [], ()
    scores = {"update": best.update, "best": best.loss, "latest": latest.loss}
    if latest is not now:
        text = Message(
            "It is back on its best weights, from update {update:,}: held-out loss was "
            "{best:.3f} there, and had risen to {latest:.3f}.",
            **scores,
        )
        return [text], ()
    text = Message(
        "Held-out loss was lowest at update {update:,} ({best:.3f}) and is now {latest:.3f}.",
        **scores,
    )
    return [text], (use_best,)


def _offer_remedies(playback: Playback, runs: Runs, run: LiveRun, error: DivergedError) -> None:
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
