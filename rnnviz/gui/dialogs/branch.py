"""Go on from a stored moment with one setting changed."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QWidget

from rnnviz.errors import RnnvizError
from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.editors import Editor, Field, make_editor
from rnnviz.gui.kit.fields import LineField
from rnnviz.gui.kit.formatting import value_text
from rnnviz.gui.kit.widgets import Choice, column, describe, label, row
from rnnviz.gui.session.kept import LONGEST_NAME, has_room
from rnnviz.gui.session.session import Session
from rnnviz.i18n import Message, tr
from rnnviz.training.recipe import settings_for
from rnnviz.training.settings import SPECS, checked
from rnnviz.training.state import Checkpoint


def open_branch_dialog(parent: QWidget, session: Session) -> None:
    """Pauses first, so that the run does not move on while the user chooses."""
    run = session.run
    if run is None or not has_room(session):
        return
    was_running = session.running

    def show(present: Checkpoint) -> None:
        if session.run is run:
            dialog = BranchDialog(parent, session, run, present)
            if was_running:
                dialog.rejected.connect(partial(session.set_running, True))
            dialog.finished.connect(dialog.deleteLater)
            dialog.open()

    session.set_running(False)
    session.ask(run.trainer.checkpoint, show)


class BranchDialog(QDialog):
    def __init__(
        self, parent: QWidget, session: Session, run: LiveRun, present: Checkpoint
    ) -> None:
        super().__init__(parent)
        self._session = session
        self._run = run
        self.setWindowTitle(tr("Branch"))
        earlier = [moment for moment in run.snapshot.checkpoints if moment.update < present.update]
        self._moments = {moment.update: moment for moment in (*earlier, present)}
        self.moment = Choice({update: self._moment_text(update) for update in self._moments})
        self.moment.choose(session.rewound.update if session.rewound else present.update)
        self.setting = Choice({name: tr(spec.label) for name, spec in SPECS.items() if spec.live})
        self.setting.choose("lr")
        self.name = LineField(LONGEST_NAME)
        self._editor_row = row()
        self._typed: dict[str, Any] = {}  # the chosen setting's new value, once there is one
        self.editor: Editor | None = None
        self.effect = label(style="caption", wrap=True)
        self.problem = label(style="problem", wrap=True)
        form = QFormLayout()
        for text, control in (tr("Go on from"), self.moment), (tr("Change"), self.setting):
            describe(control, text)
            form.addRow(text, control)
        form.addRow(tr("New value"), self._editor_row)
        describe(self.name, tr("Name of the run"))
        form.addRow(tr("Name of the run"), self.name)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.go = buttons.addButton(tr("Branch"), QDialogButtonBox.ButtonRole.AcceptRole)
        self.go.setDefault(True)
        buttons.accepted.connect(self._branch)
        buttons.rejected.connect(self.reject)
        about = tr("The run so far is kept, and the learning curve shows both.")
        elsewhere = tr(
            "Settings such as the cell and the hidden units need a new model. To compare those, "
            "open Experiments ▸ Compare runs, press Keep this run, and then change the setting."
        )
        hint = label(elsewhere, "hint", wrap=True)
        parts = (label(about, wrap=True), form, self.effect, self.problem, hint, buttons)
        self.setLayout(column(*parts, gap=10, margin=14))
        self.setFixedWidth(theme.px(440))
        self.moment.activated.connect(self._show_value)
        self.setting.activated.connect(self._make_editor)
        self._make_editor().setFocus()

    @property
    def _chosen_moment(self) -> Checkpoint:
        return self._moments[self.moment.currentData()]

    def _moment_text(self, update: int) -> str:
        if update == max(self._moments):
            return tr("the present, update {update:,}", update=update)
        return tr("update {update:,}", update=update)

    def _make_editor(self) -> Editor:
        if self.editor is not None:
            self.editor.blockSignals(True)
            self.editor.hide()
            self.editor.deleteLater()
        editor = make_editor(self.setting.currentData(), self._choose)
        self.editor = editor
        self._editor_row.addWidget(editor)
        QWidget.setTabOrder(self.setting, editor)
        QWidget.setTabOrder(editor, self.name)
        if isinstance(editor, Field):
            editor.textEdited.connect(lambda: self._choose(editor.typed))
        self._typed = {}
        self._show_value()
        return editor

    def _show_value(self) -> None:
        if self.editor is not None and not self._typed:
            settings = self._chosen_moment.settings
            self.editor.show_value(getattr(settings, self.setting.currentData()))
        self._explain()

    def _choose(self, value: Any) -> None:
        self._typed = {self.setting.currentData(): value}
        self._explain()

    def _changes(self) -> dict[str, Any]:
        """Raises RnnvizError if the typed value is not allowed."""
        before = self._chosen_moment.settings
        changes = {name: checked(name, value) for name, value in self._typed.items()}
        if changes.get("optimizer", before.optimizer) != before.optimizer:
            # The rate that suits Adam is far too small for SGD, and weight decay goes with it.
            suited = settings_for(self._run.snapshot.corpus, before, self._run.choices | changes)
            changes |= {"lr": suited.lr, "weight_decay": suited.weight_decay}
        return before.changed(changes).differences(before)

    def _explain(self) -> None:
        self.problem.hide()
        try:
            changes = self._changes()
        except RnnvizError:  # perhaps only half typed
            self.effect.clear()
            return
        moment = self._chosen_moment
        descriptions = []
        for name, value in changes.items():
            old = value_text(name, getattr(moment.settings, name))
            descriptions.append(f"{tr(SPECS[name].label)}: {old} → {value_text(name, value)}")
        same = tr("Nothing is changed, so the branch will train exactly as the run did from there.")
        self.effect.setText("; ".join(descriptions) or same)
        name = self.setting.currentData()
        stem = f"{name} {value_text(name, changes[name])}" if name in changes else self._run.name
        self.name.setPlaceholderText(f"{stem} @{moment.update}"[-LONGEST_NAME:])

    def _branch(self) -> None:
        session = self._session
        try:
            changes = self._changes()
        except RnnvizError as error:
            self.problem.setText(str(error))
            self.problem.show()
            self.adjustSize()
            return
        name = self.name.text().strip() or self.name.placeholderText()
        old = self._run

        def announce() -> None:
            assert session.run is not None
            session.run.name = name
            session.inspection.view_requested.emit("curve")
            text = Message("This is the branch “{new}”; “{old}” is kept.", new=name, old=old.name)
            compare = partial(session.inspection.view_requested.emit, "compare")
            # Under this topic, the notice goes when another run becomes current.
            session.notices.tell("corpus", text, offers=((Message("Compare runs"), compare),))

        if session.run is old:
            session.runs.branch(self._chosen_moment, changes, announce)
        self.accept()
