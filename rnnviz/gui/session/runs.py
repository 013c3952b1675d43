"""Starts, replaces and keeps runs. The current one stays until its successor is ready."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from rnnviz.errors import RnnvizError
from rnnviz.gui.engine.jobs import Job
from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.kit import theme
from rnnviz.gui.session.playback import Playback
from rnnviz.i18n import Message
from rnnviz.model.cells.registry import CELLS
from rnnviz.progress import Progress
from rnnviz.storage.outputs import Outputs
from rnnviz.storage.run_file import load_run
from rnnviz.tasks.registry import TASKS, poses_same_task, task_of
from rnnviz.text.corpora.builtin import BUILT_IN, default_source
from rnnviz.text.corpora.catalogue import CATALOGUE
from rnnviz.text.corpus import Corpus
from rnnviz.text.reading.document import free_encoding_models
from rnnviz.text.sources import Source
from rnnviz.training import recipe
from rnnviz.training.settings import SPECS, Choices, Settings, checked
from rnnviz.training.state import Checkpoint
from rnnviz.training.trainer import Trainer

Built = tuple[LiveRun, tuple[Message, ...]]  # a run, and what the user should be told about it
Then = Callable[[], object]
MOST_KEPT = 6
_KEPT_MOMENTS = 6


def nothing() -> None:
    """The default for what to do afterwards."""


def build_run(
    source: Source, choices: Choices, progress: Progress, corpus: Corpus | None = None
) -> Built:
    trainer, notices = recipe.start_run(source, choices, progress, corpus)
    free_encoding_models()
    return LiveRun(trainer, source, dict(choices)), notices


def open_run(path: Path, progress: Progress, changes: Choices | None = None) -> Built:
    outputs = Outputs.of_training(path, changes or {})  # first, as the file may change meanwhile
    run = LiveRun.from_state(load_run(path), path, changes)
    outputs.trained_on(run.trainer.corpus.name)
    run.outputs = outputs
    return run, recipe.run_notices(run.trainer)


class Runs(QObject):
    loading_changed = Signal()
    kept_changed = Signal()
    discard_requested = Signal(object, object)  # why, and what to call if the user agrees

    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self._playback = playback
        self.kept: list[LiveRun] = []  # for comparison; never the current one
        self.loading: Job | None = None
        self.set_aside: list[LiveRun] = []  # the user's own, while a lesson plays
        playback.run_changed.connect(self._colour_current)

    def load(
        self,
        build: Callable[[Progress], Built],
        running: bool = True,
        then: Then = nothing,
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """Builds a run in the background and makes it current, without asking."""
        playback = self._playback

        def done(built: Built) -> None:
            run, notices = built
            self._set_loading(None, replaced=True)
            if playback.run is not None and playback.run.disposable:
                run.disposable |= run.source == playback.run.source or run.source in BUILT_IN
            run.colour = playback.run.colour if playback.run else 0
            playback.adopt(run, running)
            if notices:
                playback.notices.tell("reading", *notices)
            then()

        def refused(error: Exception) -> None:
            self._set_loading(None)
            (failed or playback.refuse)(error)

        playback.loading.cancel(self)
        self._set_loading(playback.loading.submit(self, build, done, refused))

    def cancel_loading(self) -> None:
        self._playback.loading.cancel(self)
        self._set_loading(None)
        self._playback.controls_changed.emit()
        if self._playback.run is None:
            self.load(partial(build_run, default_source(), {}))

    def replace(
        self,
        why: Message,
        build: Callable[[Progress], Built],
        running: bool = True,
        then: Then = nothing,
    ) -> None:
        """Like `load`, but asks first if that would drop unsaved work."""
        proceed = partial(self.load, build, running, then)
        if self._playback.run is not None and self._playback.run.has_unsaved_work:
            self.discard_requested.emit(why, proceed)
            self._playback.controls_changed.emit()
        else:
            proceed()

    def start(
        self, source: Source, text: Choices | None = None, corpus: Corpus | None = None
    ) -> None:
        """A new run on another corpus. `text` are the choices for reading it."""
        task = corpus.task if corpus else (text or {}).get("task")
        choices = self.choices_for(source, task) | dict(text or {})
        if corpus and task_of(corpus).split_by_seed and choices.get("seed"):
            corpus = None  # it was read for a preview, and another seed holds out other examples
        why = Message("Another corpus needs a new model.")
        self.replace(why, lambda progress: build_run(source, choices, progress, corpus))

    def start_preset(self, name: str) -> None:
        """On the user's own text if one is open, and otherwise on the corpus it was tuned for."""
        preset = recipe.find_preset(name)
        run = self._playback.run
        source: Source = preset.source
        reading: dict[str, Any] = {}
        if run and run.source and run.source not in (*BUILT_IN, *CATALOGUE):
            source = run.source
            reading = {n: value for n, value in run.choices.items() if SPECS[n].group == "text"}
        build = partial(build_run, source, reading | dict(preset.settings))
        self.replace(Message("A preset needs a new model."), build)

    def choices_for(self, source: Source, task: str | None = None) -> dict[str, Any]:
        """The current choices that still make sense for another source."""
        run = self._playback.run
        if run is None:
            return {}
        if not poses_same_task(run.snapshot.corpus, source, task):
            return {name: run.choices[name] for name in ("cell", "seed") if name in run.choices}
        return {name: v for name, v in run.choices.items() if SPECS[name].group != "text"}

    def reset(self, then: Then = nothing) -> None:
        """Back to update 0: the same settings and seed, so the same weights."""
        if (run := self._playback.run) is None:
            return
        now = run.snapshot
        first = run.snapshot.checkpoints[0]
        # An imported model's first weights come from no seed.
        start = first.weights if run.source is None and first.update == 0 else None

        def build(progress: Progress) -> Built:
            vectors = run.trainer.vectors
            trainer = Trainer(now.corpus, now.settings, vectors, progress=progress, start=start)
            return LiveRun(trainer, run.source, dict(run.choices), sentence=run.sentence), ()

        self.replace(
            Message("Reset starts again from update 0."), build, self._playback.running, then
        )

    def change(self, name: str, value: Any, then: Then = nothing) -> None:
        """One setting: in mid-run or by a branch if it can be, or else with a new model."""
        playback = self._playback
        if (run := playback.run) is None:
            return
        rewound = playback.rewound if SPECS[name].live else None
        now = rewound or run.snapshot
        try:
            value = checked(name, value)
            edited = name == "cell" and CELLS[value] is not now.model.cell  # its file, loaded again
            if value == getattr(now.settings, name) and not edited:
                playback.controls_changed.emit()
                then()
                return
            now.corpus.require_text()
            if name == "task" and run.source is not None:
                self._change_task(run, value, then)
                return
            choices = run.choices | {name: value}
            settings = recipe.settings_for(now.corpus, now.settings, choices)
            if SPECS[name].group == "text" and run.source is None:
                raise RnnvizError(
                    "A run file holds tokens, not the source text. Open the text itself to "
                    "change how it is read."
                )
        except RnnvizError as error:
            playback.refuse(error)
            return
        if not SPECS[name].live:
            self._change_model(run, name, choices, settings, then)
            return
        # The rate that suits Adam is far too small for SGD, and weight decay goes with it.
        names = (name, "lr", "weight_decay") if name in ("optimizer", "lr") else (name,)
        changes = {n: getattr(settings, n) for n in names}

        def changed() -> None:
            run.choices[name] = value
            then()

        def branched() -> None:
            text = Message(
                "This is a branch from update {update:,}; “{old}” is kept.",
                update=now.update,
                old=run.name,
            )
            playback.notices.tell("corpus", text)
            then()

        if rewound:  # the controls show that moment, so that is what the user is changing
            self.branch(rewound.checkpoints[-1], changes, branched)
        else:
            playback.change_live(changes, changed)

    def _change_task(self, run: LiveRun, task: str, then: Then) -> None:
        """The user's own file is read again. A named corpus is replaced by one for the task."""
        source = run.source
        text = {n: v for n, v in run.choices.items() if SPECS[n].group == "text"}
        if source is None or source in (*BUILT_IN, *CATALOGUE):
            source = default_source(TASKS[task].example_corpus)
            text = {}
        choices = self.choices_for(source, task) | text | {"task": task}
        why = Message("Another task needs a new model.")
        self.replace(why, partial(build_run, source, choices), self._playback.running, then)

    def _change_model(
        self, run: LiveRun, name: str, choices: dict[str, Any], settings: Settings, then: Then
    ) -> None:
        corpus = run.snapshot.corpus

        def build(progress: Progress) -> Built:
            splits_again = name == "seed" and task_of(corpus).split_by_seed
            reread = SPECS[name].group == "text" or splits_again
            if reread and run.source is not None:
                return build_run(run.source, choices, progress)
            vectors = run.trainer.vectors
            notices: tuple[Message, ...] = ()
            if name == "vectors":
                vectors, notices = recipe.load_vectors(corpus, settings, progress)
            trainer = Trainer(corpus, settings, vectors, progress=progress)
            notices += recipe.run_notices(trainer)
            return LiveRun(trainer, run.source, choices, sentence=run.sentence), notices

        why = Message("Changing “{label}” needs a new model.", label=Message(SPECS[name].label))
        self.replace(why, build, self._playback.running, then)

    def branch(
        self, moment: Checkpoint, changes: Choices, then: Then = nothing, running: bool = True
    ) -> None:
        """Goes on from a stored moment with other settings, and keeps the current run."""
        if (old := self._playback.run) is None:
            return

        def build(progress: Progress) -> Built:
            self.require_room()
            run = old.branched(moment, {name: checked(name, v) for name, v in changes.items()})
            changed = run.snapshot.settings.differences(moment.settings)
            detail = ", ".join(f"{n} {'off' if v is None else v}" for n, v in changed.items())
            run.name = f"{detail or old.name} @{moment.update}"
            return run, tuple(recipe.limit_notices(run.trainer.settings, run.trainer.batches))

        def keep_old() -> None:
            self.keep(old)
            then()

        self.load(build, running, keep_old)

    def require_room(self) -> None:
        if len(self.kept) >= MOST_KEPT:
            raise RnnvizError(
                "At most {most} runs can be kept. Remove one under Compare runs.", most=MOST_KEPT
            )

    def keep(self, run: LiveRun) -> None:
        """Adds a run that is not the current one to those compared."""

        def thin_moments() -> None:
            if run.trainer.moments:  # they are part of what it saves
                return
            kept = run.checkpoints.kept
            run.checkpoints.kept = kept[:: -(-len(kept) // _KEPT_MOMENTS)]
            run.snapshot = replace(run.snapshot, checkpoints=run.checkpoints.kept)

        if run.colour in {other.colour for other in self.kept}:
            run.colour = self.free_colour()
        self.kept.append(run)
        self._colour_current()
        self._playback.ask(thin_moments, lambda _: self.kept_changed.emit())

    def colour_of(self, run: LiveRun) -> str:
        """The same in every view, and whether the run is the current one or is kept."""
        colours = theme.colours
        # The blues come last, as the training loss is blue.
        choices = (colours.held_out, *(colours.series[i] for i in (2, 3, 5, 7, 1, 0)))
        return choices[run.colour % len(choices)]

    def free_colour(self) -> int:
        taken = {run.colour for run in (*self.kept, self._playback.run) if run}
        return min(set(range(len(taken) + 1)) - taken)

    def _colour_current(self) -> None:
        run = self._playback.run
        if run and run.colour in {other.colour for other in self.kept if other is not run}:
            run.colour = self.free_colour()

    def replace_kept(self, runs: list[LiveRun]) -> None:
        self.kept = runs
        self.kept_changed.emit()

    def drop(self, run: LiveRun) -> None:
        self.kept.remove(run)
        self.kept_changed.emit()

    def switch_to(self, run: LiveRun) -> None:
        """Makes a kept run the current one, and keeps that in its place."""
        old = self._playback.run
        self.drop(run)
        self._playback.adopt(run, running=False)
        if old is not None:
            self.keep(old)

    def _set_loading(self, job: Job | None, replaced: bool = False) -> None:
        self.loading = job
        if job is None and self._playback.run is not None:
            self._playback.run.discarded &= replaced  # a run that stays is wanted after all
        self.loading_changed.emit()
