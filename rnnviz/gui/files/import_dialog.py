"""Imports a model from elsewhere, and asks for whatever its file does not say."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QWidget

from rnnviz.gui.dialogs.working import WorkingDialog
from rnnviz.gui.engine.run import LiveRun, choices_behind
from rnnviz.gui.kit.editors import FileChoice
from rnnviz.gui.kit.fields import LineField
from rnnviz.gui.kit.widgets import STRETCH, Choice, button, column, describe, label
from rnnviz.gui.session.runs import Built
from rnnviz.gui.session.session import Session
from rnnviz.i18n import tr
from rnnviz.progress import Progress
from rnnviz.storage.foreign.importing import open_model
from rnnviz.storage.outputs import Outputs
from rnnviz.training.settings import SPECS


class ImportDialog(WorkingDialog):
    imported = Signal(object)  # the run, and its notices

    def __init__(self, parent: QWidget, session: Session, path: Path) -> None:
        super().__init__(parent, session, tr("Import a model"))
        self._path = path
        self._files: dict[str, Path | None] = {"vocabulary": None, "text": None}
        self.vocabulary = self._file_choice("vocabulary", tr("Vocabulary"))
        self.text = self._file_choice("text", tr("Text"))
        self.tokens = _choice_of("tokens")
        self.cell = _choice_of("cell")
        self.boundary = LineField()
        self.boundary.setPlaceholderText(tr("automatic"))
        fields: dict[QWidget, tuple[str, str]] = {
            self.vocabulary: (
                tr("Vocabulary"),
                tr("A JSON list, or a token on each line, in the order of the model's rows."),
            ),
            self.tokens: (tr("Tokens"), tr("How text is cut for this model.")),
            self.boundary: (
                tr("Boundary"),
                tr("The token that it reads before any text, such as <s> or <eos>."),
            ),
            self.cell: (
                tr("Cell"),
                tr("Needed for a plain RNN, whose weights do not tell tanh from ReLU."),
            ),
            self.text: (
                tr("Text"),
                tr("To train on, and for the views that need one. It can be left out."),
            ),
        }
        form = QFormLayout()
        for field, (name, explanation) in fields.items():
            describe(field, name, explanation)
            form.addRow(name, field)
            form.addRow("", label(explanation, "hint", wrap=True))
        advice = label(tr("A file that rnnviz exported needs none of these."), "caption", True)
        body = column(label(path.name, "title", wrap=True), advice, form, STRETCH, gap=8)
        self.lay_out(body, button(tr("Import"), self._read))
        self.fit(600, 440)

    def _file_choice(self, key: str, title: str) -> FileChoice:
        def chosen(path: str | None) -> None:
            self._files[key] = Path(path) if path else None
            choice.show_value(path)

        choice = FileChoice(title, chosen)
        return choice

    def _read(self) -> None:
        path = self._path
        vocabulary = self._files["vocabulary"]
        text = self._files["text"]
        tokens = self.tokens.currentData()
        boundary = self.boundary.text() or None
        cell = self.cell.currentData()

        def build(progress: Progress) -> Built:
            trainer, notices, _ = open_model(
                path, vocabulary, tokens, boundary, cell, text, progress
            )
            run = LiveRun(trainer, None, choices_behind(trainer), path.stem)
            run.outputs = Outputs(path, vocabulary, text)
            return run, notices

        def done(built: Built) -> None:
            self.accept()
            self.imported.emit(built)

        self.start_work(tr("Reading…"), build, done)


def _choice_of(setting: str) -> Choice:
    options = {value: tr(name) for value, name in SPECS[setting].options.items()}
    return Choice({None: tr("automatic")} | options)
