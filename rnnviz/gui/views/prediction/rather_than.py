"""The row that asks why the highlighted guess comes, rather than another answer."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.fields import LONGEST_TEXT, LineField
from rnnviz.gui.kit.formatting import shown
from rnnviz.gui.kit.widgets import describe, label, restyle, row
from rnnviz.gui.session.inspection import Inspection
from rnnviz.i18n import tr


class RatherThan(QWidget):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self.question = label(style="hint")
        self.field = LineField(LONGEST_TEXT)
        self.field.setText(inspection.options.rather_than)
        self.field.setPlaceholderText(tr("another answer…"))
        explanation = tr("Type another answer, to shade the tokens that decide between the two.")
        describe(self.field, tr("Rather than"), explanation)
        self.field.textEdited.connect(partial(inspection.set_option, "rather_than"))
        self.problem = label(tr("unknown"), "problem")
        self.setLayout(row(self.question, self.field, self.problem))
        self.problem.hide()

    def show_question(self, token: str, unknown: bool = False) -> None:
        """With `unknown`, the field holds no answer that the model can give."""
        metrics = self.question.fontMetrics()
        name = metrics.elidedText(shown(token), Qt.TextElideMode.ElideRight, theme.px(64))
        self.question.setText(tr("Why “{token}” rather than", token=name))
        self.problem.setVisible(unknown)
        restyle(self.field, "wrong", unknown)
