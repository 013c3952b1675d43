"""What the model writes from one seed at update 0, 10, 100 and so on."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QApplication, QSpinBox

from rnnviz.analysis.model import Model
from rnnviz.analysis.prediction import continued, generate
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import fixed, html
from rnnviz.gui.kit.widgets import (
    STRETCH,
    column,
    describe,
    label,
    panel,
    row,
    scrolling,
    small_button,
)
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.i18n import tr
from rnnviz.progress import Progress
from rnnviz.storage.tables import Table
from rnnviz.training.checkpoints import is_milestone


class SamplesView(MeasuredView):
    least_rest = 2.0  # time enough to read

    def build(self) -> None:
        self.now = Measurement[dict[int, str]]()
        self.earlier = Measurement[dict[int, str]]()
        options = self.inspection.options
        change = self.inspection.set_option
        self.controls = row(STRETCH)  # on a line of their own, as there are many
        self.body.addLayout(self.controls)
        self.add_control(label(tr("Length"), "caption"))
        self.length = self.add_control(QSpinBox(minimum=1, maximum=2000, singleStep=10))
        self.length.setKeyboardTracking(False)
        self.length.setValue(options.sample_length)
        describe(self.length, tr("Length"), tr("The most tokens in a sample."))
        self.length.valueChanged.connect(partial(change, "sample_length"))
        whole = tr("End each sample with its first sentence, line or record.")
        self.whole = self.add_switch("whole_samples", {True: (tr("Stop at a boundary"), whole)})
        self.again = self.add_control(
            small_button(
                tr("Again"),
                lambda: change("sample_seed", options.sample_seed + 1),
                tr("Sample with another seed."),
            )
        )
        self.copy = self.add_control(small_button(tr("Copy"), self._copy))
        self.text = label(wrap=True, rich=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        page = panel(column(self.text, STRETCH))
        self.body.addWidget(page if self.figure else scrolling(page))
        self.inspection.prefix_changed.connect(self.request_refresh)

    @property
    def samples(self) -> dict[int, str]:
        return (self.earlier.result or {}) | (self.now.result or {})

    def refresh(self, frame: Frame) -> None:
        options = self.inspection.options
        snapshot = frame.snapshot
        question = (
            options.prefix,
            options.sample_length,
            options.sample_seed,
            options.temperature,
            options.whole_samples,
        )
        moments = [m for m in snapshot.checkpoints if is_milestone(m.update)]
        models = {m.update: Model(m.weights, snapshot.corpus, m.settings) for m in moments}
        now = partial(_write, {snapshot.update: frame.model}, *question)
        self.measure(self.now, frame, frame.model, now, question)
        self.measure(self.earlier, frame, (*models,), partial(_write, models, *question), question)
        self.text.setText(
            "".join(self._entry(frame, *each) for each in sorted(self.samples.items()))
        )
        hint = tr(
            "The same seed and start each time, at temperature {value:.1f}; only the weights "
            "differ. Type a start in the prediction box.",
            value=options.temperature,
        )
        if snapshot.update == 0 and not self.figure:
            hint = tr("An untrained network writes at random. Press Train to see it improve.")
        self.set_heading(tr("Samples as it learns"), hint, dated=False)

    def table(self, frame: Frame) -> Table:
        return Table(("update", "text"), sorted(self.samples.items()))

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(900, 80 + self.text.heightForWidth(870))

    def _entry(self, frame: Frame, update: int, text: str) -> str:
        heading = tr("update {update:,}", update=update)
        scored = frame.snapshot.curves.held_out_at(update)
        if scored and scored.update == update:
            heading += f", {tr('held-out loss')} {fixed(scored.loss)}"
        return html(
            "<p style='margin:10px 0 0; color:{colour}'><b>{heading}</b></p>"
            "<p style='margin:2px 0; white-space:pre-wrap'>{text}</p>",
            colour=theme.colours.muted,
            heading=heading,
            text=text,
        )

    def _copy(self) -> None:
        lines = (
            f"{tr('update {update:,}', update=n)}\n{s}" for n, s in sorted(self.samples.items())
        )
        QApplication.clipboard().setText("\n\n".join(lines))


def _write(
    models: dict[int, Model],
    prefix: str,
    length: int,
    seed: int,
    temperature: float,
    whole: bool,
    progress: Progress,
) -> dict[int, str]:
    def sample(model: Model) -> str:
        rng = np.random.default_rng(seed)
        tokens = generate(model, prefix, length, rng, temperature, None, progress, whole)
        return continued(model, prefix, tokens)

    return {update: sample(model) for update, model in models.items()}
