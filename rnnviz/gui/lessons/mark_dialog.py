"""Marks a folder of handed-in files, as `rnnviz mark` does."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from rnnviz.gui.dialogs.working import WorkingDialog
from rnnviz.gui.kit.choosers import choose_target
from rnnviz.gui.kit.formatting import plain_tip
from rnnviz.gui.kit.widgets import button, column, describe, label
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.session import Session
from rnnviz.i18n import tr
from rnnviz.progress import Progress
from rnnviz.storage.kinds import CSV
from rnnviz.storage.marking import MarkedFile, handed_in, mark_files, marks_summary, marks_table
from rnnviz.storage.tables import save_csv


class MarkDialog(WorkingDialog):
    def __init__(self, parent: QWidget, session: Session, folder: Path, frame: Frame) -> None:
        super().__init__(parent, session, tr("Mark a folder"))
        self._rows: list[MarkedFile] = []
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setHeaderLabels([tr("File"), tr("Student"), tr("Score"), tr("Remarks")])
        describe(self.list, tr("Marks"))
        self.summary = label(wrap=True)
        self.save = button(tr("Save as CSV…"), self._ask_where_to_save)
        self.save.setEnabled(False)
        subject = tr(
            "Gradients are checked against the run on show, at update {update:,}, for “{text}”.",
            update=frame.snapshot.update,
            text=session.inspection.text[:80],
        )
        body = column(label(subject, "caption", wrap=True), self.list, self.summary, gap=8)
        self.cancel.setText(tr("Close"))
        self.lay_out(body, self.save)
        self.fit(820, 440)
        model = frame.snapshot.model  # without any what-ifs
        text = session.inspection.text

        def work(progress: Progress) -> list[MarkedFile]:
            return mark_files(folder, handed_in(folder), (model, model.passage(text)), progress)

        self.start_work(tr("Checking…"), work, self._show)

    def _show(self, rows: list[MarkedFile]) -> None:
        self._rows = rows
        for row in rows:
            score = "–" if row.problem else f"{row.score} / {row.out_of}"
            remarks = row.problem or row.mistakes or row.lesson
            cells = [row.file, row.student, score, remarks]
            item = QTreeWidgetItem(self.list, [" ".join(cell[:300].split()) for cell in cells])
            item.setToolTip(3, plain_tip(remarks[:1000]))
        for index in range(3):
            self.list.resizeColumnToContents(index)
            self.list.setColumnWidth(
                index, min(self.list.columnWidth(index) + 12, self.width() // 4)
            )
        self.summary.setText(marks_summary(rows))
        self.save.setEnabled(True)

    def _ask_where_to_save(self) -> None:
        save = partial(save_csv, marks_table(self._rows))
        choose_target(
            self, self.windowTitle(), "marks", ".csv", lambda to: self.write(to, CSV, save)
        )
