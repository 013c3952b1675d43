"""Exports a view as a picture or as numbers. Training pauses, so all files show one moment."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from rnnviz.analysis.traits import Has
from rnnviz.gui.dialogs.working import WorkingDialog
from rnnviz.gui.files import png
from rnnviz.gui.files.animation import Animation
from rnnviz.gui.files.figure_form import FigureForm
from rnnviz.gui.files.figures import Figure
from rnnviz.gui.files.saving import stem_for
from rnnviz.gui.kit.choosers import choose_target
from rnnviz.gui.kit.widgets import STRETCH, Choice, button, card, column, describe, label, row
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.registry import FIGURES
from rnnviz.i18n import tr
from rnnviz.storage.kinds import FIGURE_KINDS


class ExportDialog(WorkingDialog):
    def __init__(self, parent: QWidget, session: Session, name: str) -> None:
        super().__init__(parent, session, tr("Export a view"))
        self.figure: Figure | None = None
        self._animation: Animation | None = None
        has = session.shown.model.has if session.shown else Has.NOTHING
        self.views = Choice({key: tr(v.label) for key, v in FIGURES.items() if v.suits(has)})
        describe(self.views, tr("View to export"))
        # Just after a change of run, the window may still show a view that the new one lacks.
        self.views.setCurrentIndex(max(self.views.findData(name), 0))
        self.form = FigureForm(session)
        self.views.currentIndexChanged.connect(self._change_view)
        self.form.changed.connect(self._prepare)
        self.preview = label(style="caption")
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        describe(self.preview, tr("Preview"))
        formats = {
            ".png": (tr("Save PNG…"), tr("A picture at 300 dots an inch.")),
            ".pdf": (tr("Save PDF…"), tr("One page that scales to any size, for print.")),
            ".svg": (tr("Save SVG…"), tr("A drawing that scales to any size, and can be edited.")),
            ".gif": (tr("Save GIF…"), tr("An animation over training, or of the step-through.")),
            ".csv": (tr("Save CSV…"), tr("The numbers behind the picture.")),
        }
        self.buttons = {
            suffix: button(text, partial(self._choose_file, suffix), explanation)
            for suffix, (text, explanation) in formats.items()
        }
        self.buttons["stages"] = button(
            tr("Save all stages…"),
            partial(self._choose_file, ".pdf", stages=True),
            tr("A PDF with a page for each stage of the step-through."),
        )
        self.buttons["copy"] = button(tr("Copy"), self._copy, tr("Put it on the clipboard."))
        self.cancel.setText(tr("Close"))
        self.cancel.setAccessibleName(tr("Close"))
        self._resume = session.running
        hint = label(tr("Training waits until you close this.") if self._resume else "", "hint")
        head = row(self.views, STRETCH, hint)
        body = column(head, self.form, card(self.preview, margin=4), gap=8)
        body.setStretch(2, 1)
        self.lay_out(body, *self.buttons.values())
        self.fit(940, 580)

        session.halted.connect(self._stay_paused)
        session.run_changed.connect(self._on_new_run)
        self.finished.connect(self._finish)
        if self._resume:
            session.set_running(False)
        self._clear()
        session.ask(lambda: None, self._on_paused)

    def _on_paused(self, _: None) -> None:
        if self.still_open:
            self._prepare()

    def _clear(self) -> None:
        if self._animation is not None:
            self._animation.stop()
        if self.figure is not None:
            self.figure.close_for_good()
        self.figure = None
        self._animation = None
        self.stop_work()
        self.preview.setText(tr("Drawing…"))
        self._enable(False)

    def _enable(self, enabled: bool) -> None:
        self.buttons["stages"].setVisible(self.views.currentData() == "walk")
        for each in self.buttons.values():
            each.setEnabled(enabled)

    def _change_view(self) -> None:
        self.form.clear_labelling()
        self._prepare()

    def _prepare(self) -> None:
        self._clear()
        try:
            name = self.views.currentData()
            self.figure = Figure(self.session, name, self, self.form.labelling())
        except Exception as error:  # shown in the dialog
            self._on_failure(error)
            return
        self.figure.ready.connect(self._on_ready)
        self.figure.failed.connect(self._on_failure)

    def _on_ready(self) -> None:
        assert self.figure is not None
        self.form.show_figure(self.figure)
        if notices := self.figure.notices:
            self.problem.setText("\n".join(map(str, notices)))
            self.problem.show()
        if layout := self.layout():
            layout.activate()  # what has just appeared takes room from the preview
        view = self.figure.view
        room = self.preview.size()
        ratio = self.devicePixelRatioF()
        scale = min(1, room.width() / view.width(), room.height() / view.height()) * ratio
        # Drawn large and then shrunk, as small text is drawn out of proportion.
        picture = png.image(view, max(1, ratio)).scaledToWidth(
            int(view.width() * scale), Qt.TransformationMode.SmoothTransformation
        )
        picture.setDevicePixelRatio(ratio)
        self.preview.setPixmap(QPixmap.fromImage(picture))
        self._enable(self._animation is None)

    def _on_failure(self, error: Exception) -> None:
        self.preview.clear()
        self.refuse(error)

    def _copy(self) -> None:
        if self.figure is not None:
            QApplication.clipboard().setImage(self.figure.image())
            self.status.setText(tr("Copied."))

    def _choose_file(self, suffix: str, stages: bool = False) -> None:
        assert self.session.run is not None
        stem = f"{stem_for(self.session.run)}-{self.views.currentData()}"
        capture = partial(self._capture, suffix, stages=stages)
        choose_target(self, self.windowTitle(), stem, suffix, capture)

    def _capture(self, suffix: str, path: Path, stages: bool = False) -> None:
        if self.figure is None:
            return
        self.stop_work()
        try:
            if suffix != ".gif" and not stages:
                self._write(path, suffix, self.figure.capture(suffix))
                return
            self._animation = Animation(self.session, self.figure, suffix)
        except Exception as error:  # shown in the dialog
            self.refuse(error)
            return
        self._enable(False)
        self.progress.show()
        self._animation.progressed.connect(lambda share: self.progress.setValue(int(1000 * share)))
        self._animation.finished.connect(partial(self._write, path, suffix))

    def _write(self, path: Path, suffix: str, write: Callable[[Path], object]) -> None:
        if self._animation is not None and self.figure is not None:
            self._animation = None
            self.figure.redraw()  # back at the moment that it showed before
        self.progress.hide()
        self.status.setText(tr("Saving {path}…", path=path.name))
        self.write(path, FIGURE_KINDS[suffix], write)

    def _stay_paused(self) -> None:
        self._resume = False

    def _on_new_run(self) -> None:
        self._stay_paused()
        self.reject()

    def _finish(self) -> None:
        self._clear()
        self.form.restore()
        if self._resume:
            self.session.set_running(True)
