"""The line above the views: the inspected text, or else what the network is trying to do."""

from PySide6.QtWidgets import QCheckBox, QSizePolicy, QWidget

from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.gui.kit.fields import LONGEST_TEXT, LineField
from rnnviz.gui.kit.widgets import Choice, describe, label, restyle, row
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.network_parts import chain_name
from rnnviz.i18n import tr

_NEW_LINE = "↵"  # a one-line field cannot show the real thing


def goal_of(model: Model) -> str:
    if model.task.goal:
        return tr(model.task.goal)
    if Has.SERIES in model.has:
        return tr("This network is learning to forecast the next value from those before it.")
    if Has.NUMBERS in model.has:
        return tr("This network is learning to give the right numbers for those that it reads.")
    if Has.DECODER in model.has:
        return tr("This network is learning to read a text and write its translation.")
    if Has.LABELS in model.has and model.architecture.one_verdict:
        return tr("This network is learning to read a text and say which class it is in.")
    if Has.LABELS in model.has:
        return tr("This network is learning to give each token of a text its tag.")
    if model.settings.outputs == "last":
        return tr("This network is learning to read a text and guess its last token.")
    if model.tokenizer.kind == "char":
        return tr("This network is learning to guess the next character from those before it.")
    return tr("This network is learning to guess the next word from the words before it.")


class SentenceBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._inspection = session.inspection
        self._editing = False
        self._chains: tuple[object, ...] = ()
        self.field = LineField(LONGEST_TEXT)
        self.field.textEdited.connect(self._edited)
        self.field.editingFinished.connect(self._finished)
        self.follow = QCheckBox(tr("follow training"))
        explanation = tr("Show the first sequence of each training batch instead, without dropout.")
        describe(self.follow, self.follow.text(), explanation)
        self.follow.clicked.connect(
            lambda: self._inspection.set_option("follow", self.follow.isChecked())
        )
        self.layer = Choice()
        self.layer.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        describe(self.layer, tr("Layer"), tr("The layer whose states and gradients are shown."))
        self.layer.activated.connect(
            lambda: self._inspection.set_option("layer", self.layer.currentData())
        )
        self.layer.hide()
        self._caption = label(style="caption")
        self._name_field(numbers=False)
        self.goal = label(style="goal", wrap=True)
        self.goal.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = row(self._caption, self.field, self.goal, self.layer, self.follow, gap=8)
        layout.setStretchFactor(self.field, 1)
        layout.setStretchFactor(self.goal, 1)
        layout.insertStretch(3, 0)
        self.setLayout(layout)
        session.run_changed.connect(self._show_goal)
        self._show_goal()
        self._inspection.changed.connect(self._show_layer)
        self._show_layer()
        self._inspection.text_changed.connect(self._show_text)
        self._inspection.changed.connect(self._show_batch)
        self._show_text()

    def show_parts(self, field: bool, goal: bool) -> None:
        self._caption.setVisible(field)
        self.field.setVisible(field)
        self.goal.setVisible(goal)
        self._show_batch()

    def _show_goal(self) -> None:
        if (shown := self._session.shown) is not None:
            self.goal.setText(goal_of(shown.model))
            self._name_field(Has.NUMBERS in shown.model.has)

    def _name_field(self, numbers: bool) -> None:
        name = tr("Sentence")
        prompt = tr("Type a text to inspect")
        text = tr(
            "The text that the views show. A label, tags or a translation may follow -> in it."
        )
        if numbers:
            name = tr("Numbers")
            prompt = tr("Type numbers to inspect")
            text = tr("The numbers that the views show. Typed ones are read from a state of zero.")
        self._caption.setText(name)
        self.field.setPlaceholderText(prompt)
        describe(self.field, name, text)

    def _edited(self, text: str) -> None:
        self._editing = True
        try:
            self._inspection.edit_text(text.replace(_NEW_LINE, "\n"))
            self._session.notices.dismiss("sentence")
            restyle(self.field, "wrong", False)
        except RnnvizError as error:
            if text.strip():
                self._session.notices.report(error, "sentence")
                restyle(self.field, "wrong", True)
        finally:
            self._editing = False

    def _finished(self) -> None:
        if not self.field.text().strip():
            self._show_text()

    def _show_text(self) -> None:
        if not self._editing:
            self._session.notices.dismiss("sentence")
            restyle(self.field, "wrong", False)
            self._set(self._inspection.text)

    def _show_layer(self) -> None:
        if (frame := self._inspection.frame) is None:
            return
        chains = frame.model.chains
        if self._chains != chains:
            self._chains = chains
            self.layer.clear()
            for index in reversed(range(len(chains))):
                self.layer.addItem(chain_name(frame.model, index), index)
            self.layer.setVisible(len(chains) > 1)
        if self._inspection.awaited is None:
            self.layer.choose(frame.model.chain)

    def _show_batch(self) -> None:
        following = self._inspection.options.follow
        frame = self._inspection.frame
        if following != self.field.isReadOnly():
            self.follow.setChecked(following)
            self.field.setReadOnly(following)
            self._show_text()
        typing = self.field.hasFocus() and self.field.isModified()
        placed = self._inspection.stretch is not None and not typing
        if (following or placed) and frame is not None and self.field.isVisibleTo(self):
            self._set(frame.model.text_of(frame.passage))

    def _set(self, text: str) -> None:
        line = text.replace("\n", _NEW_LINE)
        if line != self.field.text():  # setting it would end an input method's composing
            self.field.setText(line)
            self.field.setCursorPosition(0)
