"""The network view: unrolled over the text, folded into its loop, or one cell opened."""

from collections.abc import Iterable

from PySide6.QtCore import QEasingCurve, QVariantAnimation
from PySide6.QtWidgets import QStackedLayout

from rnnviz.analysis.influence import Outcome, affordable_reach, influence, input_gradient
from rnnviz.analysis.traits import Has
from rnnviz.gui.kit.formatting import html, shown
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.gui.views.common.network_parts import least_height
from rnnviz.gui.views.common.terms import COLUMNS
from rnnviz.gui.views.common.time_axis import RowView
from rnnviz.gui.views.network.folded import FoldedCanvas
from rnnviz.gui.views.network.inside import Inside
from rnnviz.gui.views.network.unrolled import UnrolledCanvas
from rnnviz.i18n import tr
from rnnviz.model.architecture import in_layer
from rnnviz.model.arrays import Floats
from rnnviz.progress import Progress
from rnnviz.storage.tables import Table

_FOLD_MS = 350


class NetworkView(RowView):
    def build(self) -> None:
        kinds = {
            "swap": (tr("Swap"), tr("By how much swapping the word changes the prediction.")),
            "gradient": (
                tr("Gradient norm"),
                tr("By the gradient at that input, which misses what a saturated unit holds."),
            ),
        }
        self.kind = self.add_switch("influence", kinds)
        memory = tr("Shade each input by its influence on the selected prediction.")
        self.memory = self.add_switch("memory", {True: (tr("Influence"), memory)})
        self.inside = Inside(self)
        forms = {
            "unrolled": (tr("Unrolled"), tr("One copy of the network for each step.")),
            "folded": (tr("Folded"), tr("The single loop that every step reuses.")),
            "inside": (tr("Inside"), tr("Open the cell at the selected step.")),
        }
        self.form = self.add_switch("network", forms)
        self.unrolled = UnrolledCanvas(self.inspection, self.time_axis())
        self._pages: dict[str, Canvas] = {}
        self._stack = QStackedLayout()
        self.body.addLayout(self._stack)
        self._add_page("unrolled", self.unrolled)
        self._shown = self.inspection.options.network
        self.unrolled.folding = float(self._shown == "folded")
        self._fold = QVariantAnimation(self)
        self._fold.setDuration(_FOLD_MS)
        self._fold.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self._fold.valueChanged.connect(self._on_fold)
        self._fold.finished.connect(self._turn_page)

    def refresh(self, frame: Frame) -> None:
        t = self.inspection.selected
        form = self.inspection.options.network
        if form != self._shown:
            self._fold.stop()
            goal = float(form == "folded")
            if {form, self._shown} == {"unrolled", "folded"}:
                self._fold.setStartValue(self.unrolled.folding)
                self._fold.setEndValue(goal)
                self._fold.start()
            else:
                self.unrolled.folding = goal
            self._shown = form
        self._turn_page()
        self.unrolled.setMinimumHeight(least_height(frame.model))
        self.memory.setEnabled(form == "unrolled")
        self.memory.setVisible(form != "inside" and Has.TOKENS in frame.model.has)
        self.inside.refresh(frame)
        shading = form == "unrolled" and self.inspection.options.memory
        shading = shading and Has.TOKENS in frame.model.has
        self.kind.setVisible(shading and Has.STACK in frame.model.has)
        if form == "folded":
            hint = tr("one loop, used again at every step")
            if len(frame.model.chains) > 1:
                hint = tr("each loop is used again at every step")
            self.set_heading(tr("The network, folded"), hint)
        elif form == "inside":
            title, hint = self.inside.heading(frame)
            if self.figure and not self.notes:  # it has no hint, and must say whose numbers it has
                title = f"{title} – {hint}"
            self.set_heading(title, hint)
        elif shading:
            swapping = self.unrolled.swapping
            hint = (
                tr("gold raises “{y}”, red lowers it") if swapping else tr("gold: steep for “{y}”")
            )
            hint = html(hint, y=shown(frame.passage.targets[max(t, frame.passage.source)])[:12])
            self.set_heading(tr("Unrolled network"), hint)
            self._find_influence(frame, t)
        else:
            hint = tr("green: a right guess; orange: the gradient")
            if Has.ATTENTION in frame.model.has:
                hint = tr("gold arcs: attention; orange: the gradient")
            elif frame.model.architecture.one_verdict:
                hint = tr("above each word: the verdict so far")
            elif frame.passage.own or frame.model.has & (Has.LABELS | Has.NUMBERS):
                hint = tr("orange: the gradient")
            self.set_heading(tr("Unrolled network"), hint)

    def needs_every_frame(self) -> bool:
        options = self.inspection.options
        return options.memory or options.network == "inside"

    def table(self, frame: Frame) -> Table:
        trace = frame.trace
        columns: tuple[str, ...]
        outputs: Iterable[tuple[object, ...]]
        columns = ("t", "input", "target", "target_probability", "guess", "guess_probability")
        outputs = zip(
            trace.targets, trace.target_probability, trace.guesses, trace.guess_probability,
            strict=True,
        )  # fmt: skip
        if trace.prediction is not None:  # numbers have no probabilities
            columns = ("t", "input", "target", "guess")
            outputs = zip(trace.targets, trace.guesses, strict=True)
        gradients = [
            frame.gradients(frame.carried_term, row)[self.inspection.selected]
            for row in range(len(frame.traces))
        ]
        rows = [
            (
                t,
                trace.inputs[t],
                *(output if frame.guessed[t] else [None] * len(output)),
                *(g[t] for g in gradients),
            )
            for t, output in enumerate(outputs)
        ]
        name = f"{COLUMNS[frame.carried_term]}_of_E{self.inspection.selected}"
        return Table((*columns, *(in_layer(name, n) for n in range(len(gradients)))), rows)

    def _find_influence(self, frame: Frame, t: int) -> None:
        model = frame.model
        swapping = self.unrolled.swapping

        def work(progress: Progress) -> Floats:
            if not swapping:
                return input_gradient(frame.record, t, int(frame.passage.target_ids[t]))
            question = Outcome.at(model, frame.passage, t)
            return influence(model, question, progress, affordable_reach(model))

        def done(found: Floats) -> None:
            self.unrolled.influence = frame.passage, t, found

        self.analyse((frame, t, swapping), work, done, quick=True)

    def _add_page(self, form: str, canvas: Canvas) -> None:
        self._pages[form] = canvas
        self.add_canvas(canvas, place=False)
        self._stack.addWidget(canvas)

    def _turn_page(self) -> None:
        moving = self._fold.state() == QVariantAnimation.State.Running
        form = "unrolled" if moving else self._shown
        if form == "folded" and form not in self._pages:
            self._add_page(form, FoldedCanvas(self.inspection))
        elif form not in self._pages:
            self._add_page(form, self.inside.canvas)
        if self._stack.currentWidget() is not self._pages[form]:
            self._stack.setCurrentWidget(self._pages[form])

    def _on_fold(self, folding: float) -> None:
        self.unrolled.folding = folding
        self.unrolled.update()
