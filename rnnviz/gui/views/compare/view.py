"""The current run against the kept ones."""

import math
import time
from functools import partial

from PySide6.QtCore import QSize, Qt

from rnnviz.analysis import comparison
from rnnviz.analysis.agreement import has_verbs, verb_accuracy
from rnnviz.analysis.model import Model
from rnnviz.gui.engine.run import LiveRun, Snapshot
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.choosers import choose_file
from rnnviz.gui.kit.formatting import fixed, value_text
from rnnviz.gui.kit.widgets import label, scrolling, small_button
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.kept import add_from_file, compared, keep_copy
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.common.text_table import TextTable, take_what_is_left
from rnnviz.gui.views.compare.curves import Overlays
from rnnviz.gui.views.compare.runs import RunList
from rnnviz.gui.views.compare.text import TextBands
from rnnviz.i18n import tr, translatable
from rnnviz.model.arrays import Floats
from rnnviz.model.intervention import NO_INTERVENTION, Intervention
from rnnviz.progress import Progress
from rnnviz.storage.run_file import SUFFIX
from rnnviz.storage.tables import Table
from rnnviz.training.settings import SPECS

_GRADIENT_EVERY = 1.5  # seconds, while training
_PAGES = {
    "curves": (
        translatable("Curves"),
        translatable(
            "How each run learnt and, on the right, how much of a loss's gradient reaches back: a "
            "steeper line forgets sooner."
        ),
    ),
    "text": (
        translatable("Each step"),
        translatable(
            "Each run reads the same sequence; a shorter bar is a better guess. Any guesses on "
            "the right follow the selected step, or a typed prefix."
        ),
    ),
    "settings": (
        translatable("Settings"),
        translatable("Where each run stands, and just the settings that differ."),
    ),
}


class CompareView(View):
    interval = 300
    hint_below = True

    def build(self) -> None:
        self.keep = small_button(
            tr("Keep this run"),
            partial(keep_copy, self.session),
            tr("Pause and keep a frozen copy, to compare with whatever you try next."),
        )
        self.add = small_button(tr("Add from file…"), self._browse, tr("Compare a saved run."))
        self.add_control(self.keep)
        self.add_control(self.add)
        self.controls.addSpacing(10)
        pages = {name: (tr(text), tr(hint)) for name, (text, hint) in _PAGES.items()}
        self.switch = self.add_switch("compare", pages)
        self.runs = RunList(self.session, self.figure, brief=self.narrow)
        self.advice = label("", "caption", True)
        self.problem = label("", "problem", True)
        self.overlays = Overlays(self)
        self.bands = TextBands(self.session)
        self.add_canvas(self.bands, place=False)
        self.settings = TextTable(tr("Settings that differ"))
        self._pages = {
            "curves": self.overlays,
            "text": scrolling(self.bands),
            "settings": self.settings,
        }
        self._pages["text"].setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._pages["text"].setAccessibleName(self.bands.accessibleName())
        for widget in (self.runs, self.advice, self.problem):
            self.body.addWidget(widget)
        for page in self._pages.values():
            self.body.addWidget(page, 1)
            take_what_is_left(page)
            page.hide()
        self._gradient_due = 0.0
        self.session.runs.kept_changed.connect(self._on_other_runs)
        self.session.run_changed.connect(self._on_other_runs)
        self.session.controls_changed.connect(self.request_refresh)
        self.inspection.prefix_changed.connect(self._follow_prefix)

    @property
    def page(self) -> str:
        page: str = self.inspection.options.compare
        return page if page in _PAGES else "curves"

    def refresh(self, frame: Frame) -> None:
        runs = compared(self.session)
        self.set_heading(tr("Compare runs"), tr(_PAGES[self.page][1]))
        self.runs.show_runs(runs)
        problem = comparison.why_incomparable([run.snapshot.model for run in runs])
        for note, text in ((self.advice, self._advice(runs)), (self.problem, problem)):
            note.setText(str(text or ""))
            note.setVisible(bool(text))
        for name, page in self._pages.items():
            if name != self.page:
                page.hide()
        self._pages[self.page].show()
        if self.page == "curves":
            self._refresh_curves(runs)
        elif self.page == "text":
            self._refresh_text(runs)
        else:
            self._refresh_settings(runs)

    def table(self, frame: Frame) -> Table:
        if self.page == "curves":
            return super().table(frame)
        if self.page == "text":
            return self.bands.table()
        runs = compared(self.session)
        settings = [run.snapshot.settings for run in runs]
        names = comparison.differing_settings(settings)
        rows = [(name, *(getattr(one, name) for one in settings)) for name in names]
        return Table(("setting", *(run.name for run in runs)), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(900, max(520, theme.px(90 + 80 * len(self.bands.scores))))

    def _advice(self, runs: list[LiveRun]) -> str:
        if self.figure:
            return ""
        if len(runs) == 1:
            return tr(
                "For a second run, press Keep this run, change a setting such as the cell, and "
                "train again. Or branch from the Run menu, or add a saved run."
            )
        now = runs[0].snapshot
        newest = runs[-1].snapshot
        same_run = (now.corpus, now.settings) == (newest.corpus, newest.settings)
        if same_run and now.update == newest.update:
            return tr("The copy is kept. Now change a setting and press Train.")
        return ""

    def _models(self, runs: list[LiveRun]) -> tuple[tuple[Model, Intervention], ...]:
        """The current one follows a rewind or a what-if."""
        shown = self.session.shown or runs[0].snapshot
        current = (shown.model, self.inspection.options.intervention(shown.model))
        return current, *((run.snapshot.model, NO_INTERVENTION) for run in runs[1:])

    def _refresh_curves(self, runs: list[LiveRun]) -> None:
        for run, (model, change) in zip(runs, self._models(runs), strict=True):
            if run is runs[0] and self.session.running:
                if time.monotonic() < self._gradient_due:
                    continue
                self._gradient_due = time.monotonic() + _GRADIENT_EVERY
            work = partial(comparison.gradient_by_distance, model.what_if(change))
            if has_verbs(model):
                scores = partial(_verb_scores, run.snapshot)
                done = partial(self._show_verbs, run)
                self.analyse(run.snapshot.model, scores, done, key=(run, "verbs"))
            self.analyse((model, change), work, partial(self._show_gradient, run), key=run)
        self._draw_curves()

    def _show_verbs(self, run: LiveRun, scores: dict[int, float]) -> None:
        self.overlays.verb_scores[run] = scores
        self.overlays.draw()

    def _show_gradient(self, run: LiveRun, sizes: Floats) -> None:
        self.overlays.gradients[run] = sizes
        if self.page == "curves":
            self._draw_curves()

    def _draw_curves(self) -> None:
        self.overlays.draw()
        if len(self.overlays.gradients) < len(compared(self.session)):
            self.hint.setText(tr("Following each run's gradient back…"))
        else:
            self.hint.setText(tr(_PAGES["curves"][1]))

    def _refresh_text(self, runs: list[LiveRun]) -> None:
        typed = self.inspection.options.prefix
        prefix = typed if typed.strip() else ""
        models = self._models(runs)
        frame = self.inspection.frame
        stretch = frame.stretch if frame else None
        text = frame.model.text_of(frame.passage) if frame and stretch else self.inspection.text
        question = (text, prefix)
        scaled = [m.what_if(change) for m, change in models]
        step = self.inspection.selected
        self.analyse(
            (models, question, step),
            partial(comparison.score_text, scaled, *question, step, stretch=stretch),
            lambda scores: self.bands.show_scores(dict(zip(runs, scores, strict=True)), prefix),
            quick=True,
        )

    def _refresh_settings(self, runs: list[LiveRun]) -> None:
        states = [run.snapshot for run in runs]
        lines = [
            [tr("update"), *(f"{now.update:,}" for now in states)],
            [tr("held-out loss"), *(_latest_loss(now) for now in states)],
        ]
        if len({now.corpus.name for now in states}) > 1:
            lines.append([tr("Corpus"), *(now.corpus.name for now in states)])
        names = comparison.differing_settings([now.settings for now in states])
        for name in names:
            values = (value_text(name, getattr(now.settings, name)) for now in states)
            lines.append([tr(SPECS[name].label), *values])
        if len(runs) > 1 and not names:
            self.hint.setText(tr("These runs have the same settings."))
        colours = [self.session.runs.colour_of(run) for run in runs]
        self.settings.fill(["", *(run.name for run in runs)], lines, colours)

    def _follow_prefix(self) -> None:
        if self.page == "text":
            self.request_refresh()

    def _on_other_runs(self) -> None:
        self.forget_analyses()
        self._gradient_due = 0.0
        if list(self.bands.scores) != compared(self.session):
            self.bands.show_scores({}, "")
            self.inspection.log_scales.pop("compare", None)
            self.inspection.ceilings.pop("compare", None)
        self.request_refresh()

    def _browse(self) -> None:
        kind = f"{tr('Runs')} (*{SUFFIX})"
        add = partial(add_from_file, self.session)
        choose_file(self, tr("Compare runs"), add, kind, several=True)


def _verb_scores(now: Snapshot, progress: Progress) -> dict[int, float]:
    """At a dozen of the stored moments at most, and at present."""
    scores = {}
    for moment in now.checkpoints[:: math.ceil(len(now.checkpoints) / 12)]:
        progress(0)
        model = Model(moment.weights, now.corpus, moment.settings)
        scores[moment.update] = verb_accuracy(model)
    return scores | {now.update: verb_accuracy(now.model)}


def _latest_loss(now: Snapshot) -> str:
    latest = now.curves.evaluations[-1]
    return fixed(latest.loss, 3) + ("" if latest.update == now.update else f" @{latest.update}")
