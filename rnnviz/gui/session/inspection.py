"""What the views look at: one text, its trace under the shown weights, and a selected step."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from rnnviz.analysis.model import Model
from rnnviz.analysis.pairing import patched, pinned_passage
from rnnviz.analysis.prediction import Suggestion, suggest
from rnnviz.analysis.stretch import Stretch
from rnnviz.analysis.trace import traces
from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.gui.engine.jobs import Job
from rnnviz.gui.engine.run import Snapshot
from rnnviz.gui.kit.scales import Ceiling, LogScale
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.options import WHAT_IFS, ViewOptions
from rnnviz.gui.session.playback import Playback
from rnnviz.i18n import Message
from rnnviz.model.arrays import Ints
from rnnviz.model.intervention import Clamp
from rnnviz.progress import Progress
from rnnviz.tasks.passage import Passage
from rnnviz.training.divergence import DivergedError

MOST_CANDIDATES = 24
_STAND_IN_TOKENS = 40
_HOLD = 0.8  # seconds for which a training batch stays on show


def suggest_for(model: Model, typed: str) -> Suggestion:
    """The guesses for a typed text. Any answer that follows an arrow is not read."""
    found = suggest(model, model.without_answer(typed), MOST_CANDIDATES)
    return replace(found, text=typed)


def _stand_in(model: Model, text: str) -> str:
    """A text to inspect in place of one that cannot be, such as a very long recall sequence."""
    if Has.ONE_VOCABULARY not in model.has:  # an example cannot be cut without its answer
        return model.corpus.sentence
    tokens = model.tokenizer.split(text) or model.tokenizer.split(model.corpus.sentence)
    if len(tokens) > _STAND_IN_TOKENS:
        del tokens[_STAND_IN_TOKENS - 2 : -2]
    return model.tokenizer.join(tokens)


def _step_to_select(frame: Frame) -> int:
    """The one that tells most about a new text."""
    passage = frame.passage
    last = len(passage) - 1
    if frame.model.architecture.bidirectional and passage.scored.all():
        return last // 2  # from where the gradient goes both ways
    if passage.numbers is not None:
        return int(np.flatnonzero(passage.scored).max(initial=0))
    if passage.targets[last].isalnum() or passage.scored.sum() == 1:
        return last
    return max(0, last - 1)  # the last token is punctuation


def _chains_match(one: Model, other: Model) -> bool:
    """Whether a chain's index means the same in both."""
    both_stacks = one.architecture.is_stack and other.architecture.is_stack
    return both_stacks or one.chains == other.chains


def _same_rows(one: Model, other: Model) -> bool:
    """Whether a place in a table of numbers means the same in both."""
    return one.corpus.name == other.corpus.name


def _in_decoder(frame: Frame) -> bool:
    return frame.model.chain in frame.model.architecture.decoder_chains


class Inspection(QObject):
    changed = Signal()  # a new frame, selection or option
    awaited_changed = Signal()
    hover_changed = Signal()
    text_changed = Signal()
    prefix_changed = Signal()  # apart from `changed`, which would refresh every view at each key
    option_changed = Signal(str)
    view_requested = Signal(str)

    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self._playback = playback
        self.frame: Frame | None = None
        self.awaited: Job | None = None  # the next frame, if the one on show is out of date
        self.text = ""
        self._sentence = ""  # what the views go back to when the prediction box is emptied
        self.step_chosen = False  # by the user, since the text last changed
        self.selected = 0
        self.hovered: int | None = None
        self.unit = 0
        self.frame_chain = 0  # the inspected chain of the frame on show
        self.unit_order: Ints | None = None  # when the heatmap is sorted
        self.options = ViewOptions()
        self.log_scales: defaultdict[str, LogScale] = defaultdict(LogScale)
        self.ceilings: defaultdict[str, Ceiling] = defaultdict(Ceiling)
        self._scaled: dict[str, tuple[Frame, LogScale]] = {}
        self._usual_scales = deepcopy((self.log_scales, self.ceilings))  # to go back to
        self._passage: Passage | None = None
        self.stretch: Stretch | None = None  # which the views show in place of the text
        self._held: tuple[Passage, float] | None = None
        self._traced: tuple[object, ...] = ()
        self._wanted_step: int | None = None  # to select, once the new text has been read
        self._select_anew = True
        self._fit_anew = True
        playback.run_changed.connect(self._on_new_run)
        playback.advanced.connect(self._retrace)
        playback.halted.connect(self._on_halt)

    @property
    def sentence(self) -> str:
        """The inspected text, unless that was typed into the prediction box."""
        return self._sentence if self.options.prefix else self.text

    @property
    def asked(self) -> str:
        """The text that the prediction is for. If it is empty, that is for the selected step."""
        return "" if self.step_chosen else self.options.prefix

    def set_text(self, text: str, step: int | None = None) -> None:
        """Inspects a new sentence, and empties the prediction box if that holds another.

        Raises RnnvizError, and keeps the old text, if this one cannot be inspected.
        """
        self._inspect(text, step)
        self._keep_as_sentence()

    def edit_text(self, text: str) -> None:
        """Like `set_text`, but a text that was begun in the prediction box stays there too."""
        if not self.options.prefix:
            self.set_text(text)
            return
        self._inspect(text)
        self._put_in_box(text)

    def show_stretch(self, first: int, step: int | None = None) -> None:
        """Inspects the numbers from that row on."""
        if (shown := self._playback.shown) is None:
            return
        if first != self.options.stretch:
            # Without `changed`, or each step of a drag would first redraw the old frame.
            self.options.stretch = first
            self._retrace()
            self.option_changed.emit("stretch")
        if self.stretch is None or step is not None:
            self.set_text(shown.corpus.sentence, step)

    def set_prefix(self, text: str) -> None:
        """Takes what the prediction box holds. The views show it too, just after its guesses."""
        if text != self.options.prefix:
            self._playback.notices.dismiss("sentence")
            self._put_in_box(text)
            self._playback.predicting.submit(self, lambda _: None, lambda _: self._inspect_typed())

    def _put_in_box(self, text: str) -> None:
        self._playback.predicting.cancel(self)
        self.options.prefix = text
        self.step_chosen = False
        self.prefix_changed.emit()

    def _keep_as_sentence(self) -> None:
        self._playback.predicting.cancel(self)
        typed = self.options.prefix.strip()
        if typed and (shown := self._playback.shown) is not None:
            question = shown.model.without_answer(self.text)
            if typed in (self.text.strip(), question.strip()):
                return
        self._sentence = self.text
        if self.options.prefix:
            self._put_in_box("")

    def _inspect_typed(self) -> None:
        typed = self.options.prefix
        text = typed if typed.strip() else self._sentence
        if text and text != self.text:
            try:
                self._inspect(text)
            except RnnvizError as error:
                self._playback.notices.report(error, "sentence")

    def _inspect(self, text: str, step: int | None = None) -> None:
        shown = self._playback.shown
        run = self._playback.run
        if shown is None or run is None:
            return
        self._passage = shown.model.passage(text)
        self.text = text
        run.sentence = text
        self.options.span = None
        self._wanted_step = step
        self.step_chosen = step is not None
        self._select_anew = True
        self._fit_anew = True
        self._playback.tracing.cancel(self)
        self.set_option("follow", False)
        self._retrace()
        self.text_changed.emit()

    def select(self, step: int, by_user: bool = True) -> None:
        if self.frame is not None:
            if by_user and step != self.selected:
                self.step_chosen = True
            self.selected = max(0, min(step, len(self.frame.passage) - 1))
            self.changed.emit()

    def select_unit(self, unit: int) -> None:
        if self.frame is not None:
            self.unit = max(0, min(unit, self.frame.model.settings.hidden - 1))
            self.changed.emit()

    def hover(self, step: int | None) -> None:
        if step != self.hovered:
            self.hovered = step
            self.hover_changed.emit()

    def set_option(self, name: str, value: Any) -> None:
        shown = self._playback.shown
        if name == "w_scale" and shown is not None and Has.W not in shown.model.has:
            value = WHAT_IFS[name]  # there is no W to scale
        if name == "prefix":
            if value != self.options.prefix:
                self._put_in_box(value)
                self._inspect_typed()
        elif getattr(self.options, name) != value:
            setattr(self.options, name, value)
            self._retrace()
            self.option_changed.emit(name)
            self.changed.emit()

    def clamp(self, chain: int, unit: int, value: float | None) -> None:
        """None lets the unit go."""
        others = tuple(c for c in self.options.clamps if (c.chain, c.unit) != (chain, unit))
        self.set_option("clamps", others if value is None else (*others, Clamp(chain, unit, value)))

    def end_what_ifs(self) -> None:
        for name, value in WHAT_IFS.items():
            self.set_option(name, value)

    def after_tracing(self, owner: QObject, then: Callable[[], object]) -> None:
        """Calls `then` once any frame that is on its way has come."""
        self._playback.tracing.submit(owner, lambda _: None, lambda _: then(), key=then)

    def fit_scales(self) -> None:
        self._forget_scales()
        self.changed.emit()

    def _on_halt(self, why: object) -> None:
        if isinstance(why, DivergedError):  # the diverged weights' scales would flatten the rest
            self._playback.tracing.cancel(self)
            self._traced = ()
            self._fit_anew = True
            self._retrace()

    def _on_new_run(self) -> None:
        run = self._playback.run
        assert run is not None
        model = run.snapshot.model
        old = self.frame
        self.options.chains = model.chains
        if old is None or old.model.corpus is not model.corpus or run.sentence != self.text:
            self._select_anew = True
            self._fit_anew = True
            self._forget_places()
            if old is None or not _same_rows(old.model, model):
                self.options.stretch = None
            self.set_option("looked_for", ViewOptions().looked_for)
        elif old.model.architecture != model.architecture:
            self._fit_anew = True
        try:
            self._passage = model.passage(run.sentence)
            self.text = run.sentence
        except RnnvizError as error:
            self.text = _stand_in(model, run.sentence)
            self._passage = model.passage(self.text)
            instead = Message("The views show it with its middle left out.")
            self._playback.notices.tell("corpus", error, instead, kind="warning")
        self._playback.tracing.cancel(self)
        self._traced = ()
        self.unit_order = None
        self._held = None
        self.set_option("sort", False)
        if old is not None and not _chains_match(old.model, model):
            self.set_option("layer", None)
        self.end_what_ifs()
        self._keep_as_sentence()
        self.text_changed.emit()

    def _retrace(self) -> None:
        shown = self._playback.shown
        typed = self._passage
        if shown is None or typed is None:
            return
        options = self.options
        layer = options.layer
        intervention = options.intervention(shown.model)
        patch_step = options.patch
        pinned = "" if patch_step is None else options.pinned
        stretch = self._place_stretch(shown.model)
        wanted = (shown, typed, stretch, options.follow, intervention, patch_step, pinned, layer)
        if wanted == self._traced:
            return
        routine = wanted[1:] == self._traced[1:]  # only the weights have moved
        self._traced = wanted

        passage = typed
        if options.follow:
            passage = self._followed(shown) or typed
        prefix = self.asked
        text = self.text
        before = self.frame.passage if self.frame and routine else passage

        def work(progress: Progress) -> Frame:
            model = shown.model.what_if(intervention)
            if layer is not None:
                model = model.with_chain(min(layer, len(model.chains) - 1))
            if patch_step is not None:
                model = patched(model, passage, patch_step, pinned_passage(model, pinned, passage))
            suggestion = None
            if prefix:
                with contextlib.suppress(RnnvizError):  # the prediction panel says why
                    suggestion = suggest_for(model, prefix)
            now = stretch.passage(model) if stretch else passage
            if passage.own:  # the model's own answer changes as it learns
                now = model.passage(text)
                if now.targets == before.targets:
                    now = before
            return Frame(shown, model, now, *traces(model, now, progress), suggestion, stretch)

        def failed(error: Exception) -> None:
            self._await(None)
            self._playback.notices.report(error)

        run_between_updates = self._playback.worker.run_between_updates if routine else None
        job = self._playback.tracing.submit(
            self, work, self._show, failed, run_between_updates=run_between_updates
        )
        # While training, a frame is always a little behind, and says which update it shows.
        if self.awaited is None:
            self._await(None if routine and self._playback.running else job)
        elif self.awaited.cancelled or not self.awaited.share:  # else it lands before this one
            self._await(job)

    def _place_stretch(self, model: Model) -> Stretch | None:
        """A corpus of numbers is itself on show, until the user types or draws others."""
        corpus = model.corpus
        own = corpus.has_text and self.text == corpus.sentence and not self.options.follow
        found = None
        if own and corpus.numbers is not None:
            found = Stretch.at(corpus.numbers.whole, self.options.stretch)
        if found != self.stretch:  # an equal one keeps what it has worked out
            self.stretch = found
        return self.stretch

    def _await(self, job: Job | None) -> None:
        if job is not self.awaited:
            self.awaited = job
            self.awaited_changed.emit()

    def _followed(self, shown: Snapshot) -> Passage | None:
        """The latest batch's text; while training, each is held long enough to be read."""
        if shown.batch is None:
            return None
        if self._held is None or not self._playback.running or time.monotonic() > self._held[1]:
            self._held = shown.model.task.passage_of(shown.batch), time.monotonic() + _HOLD
        return self._held[0]

    def _show(self, frame: Frame) -> None:
        # The scales of an explosion that was only visited must not flatten what follows.
        before = self.frame.detour if self.frame else None
        if before is None and frame.detour is not None:
            self._usual_scales = deepcopy((self.log_scales, self.ceilings))
        elif before != frame.detour:
            self.log_scales, self.ceilings = deepcopy(self._usual_scales)
        if self.frame is not None and _in_decoder(self.frame) != _in_decoder(frame):
            self._forget_places()  # the texts and the answers each have their own positions
        self.frame = frame
        self._await(None)
        if self._wanted_step is not None:
            self.selected = self._wanted_step
            self._wanted_step = None
        elif self._select_anew:
            self.selected = _step_to_select(frame)
        if self.frame_chain != frame.model.chain:
            self.frame_chain = frame.model.chain
            self.unit_order = None
        if self._fit_anew:
            self._forget_scales()
        self._select_anew = False
        self._fit_anew = False
        self.selected = min(self.selected, len(frame.passage) - 1)
        self.unit = min(self.unit, frame.model.settings.hidden - 1)
        self.changed.emit()

    def _forget_places(self) -> None:
        self.options.corpus_place = 0
        self.options.span = None
        self.options.looked_for = replace(self.options.looked_for, spans=())

    def _forget_scales(self) -> None:
        self.log_scales.clear()
        self.ceilings.clear()
        self._scaled.clear()
        self._usual_scales = deepcopy((self.log_scales, self.ceilings))

    def gradient_scale(self, term: str) -> LogScale:
        """For one of the t × k tables. The state and the cell share one, to be read together."""
        frame = self.frame
        name = term
        if term == "c" or (term == "W" and frame is not None and frame.trace.grad_W is None):
            name = "s"
        scale = self.log_scales[name]
        if frame is not None and self._scaled.get(name) != (frame, scale):
            self._scaled[name] = frame, scale
            # All the layers share it too, so that depth can be read off.
            terms = ("s", "c") if name == "s" and frame.trace.grad_cell is not None else (name,)
            rows = range(len(frame.traces))
            tables = np.stack([frame.gradients(each, row) for row in rows for each in terms])
            scale.include(tables, patient=self._playback.running)
        return scale
