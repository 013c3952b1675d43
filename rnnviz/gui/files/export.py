"""Any view as a picture or as numbers. Training waits, so that every file shows one moment."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QSizePolicy, QWidget

from rnnviz.gui.dialogs.working import WorkingDialog
from rnnviz.gui.files import png
from rnnviz.gui.files.figures import Figure
from rnnviz.gui.files.saving import stem_for
from rnnviz.gui.kit.choosers import choose_target
from rnnviz.gui.kit.widgets import STRETCH, Choice, button, card, column, describe, label, row
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.registry import VIEWS
from rnnviz.i18n import tr


class ExportDialog(WorkingDialog):
    def __init__(self, parent: QWidget, session: Session, name: str) -> None:
        super().__init__(parent, session, tr("Export a view"))
        self.figure: Figure | None = None
        offers = session.shown.model.offers if session.shown else frozenset()
        self.views = Choice({key: tr(v.label) for key, v in VIEWS.items() if v.suits(offers)})
        describe(self.views, tr("View to export"))
        self.views.choose(name)
        self.views.currentIndexChanged.connect(self._prepare)
        self.preview = label(style="caption")
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        describe(self.preview, tr("Preview"))
        formats = {
            ".png": (tr("Save PNG…"), tr("A picture at 300 dots an inch.")),
            ".svg": (tr("Save SVG…"), tr("A drawing that scales to any size, and can be edited.")),
            ".csv": (tr("Save CSV…"), tr("The numbers behind the picture.")),
        }
        self.buttons = {
            suffix: button(text, partial(self._choose_file, suffix), explanation)
            for suffix, (text, explanation) in formats.items()
        }
        self.cancel.setText(tr("Close"))
        self.cancel.setAccessibleName(tr("Close"))
        self._resume = session.running
        hint = label(tr("Training waits until you close this.") if self._resume else "", "hint")
        body = column(row(self.views, STRETCH, hint), card(self.preview, margin=4), gap=8)
        body.setStretch(1, 1)
        self.lay_out(body, *self.buttons.values())
        self.fit(800, 540)

        session.halted.connect(self._stay_paused)
        session.run_changed.connect(self._on_new_run)
        self.finished.connect(self._finish)
        if self._resume:
            session.set_running(False)
        self._wait()
        session.ask(lambda: None, self._on_paused)

    def _on_paused(self, _: None) -> None:
        if self.still_open:
            self._prepare()

    def _wait(self) -> None:
        if self.figure is not None:
            self.figure.close_for_good()
        self.figure = None
        self.stop_work()
        self.preview.setText(tr("Drawing…"))
        for each in self.buttons.values():
            each.setEnabled(False)

    def _prepare(self) -> None:
        self._wait()
        try:
            self.figure = Figure(self.session, self.views.currentData(), self)
        except Exception as error:  # shown in place
            self._on_failure(error)
            return
        self.figure.ready.connect(self._on_ready)
        self.figure.failed.connect(self._on_failure)

    def _on_ready(self) -> None:
        assert self.figure is not None
        view, room, ratio = self.figure.view, self.preview.size(), self.devicePixelRatioF()
        scale = min(1, room.width() / view.width(), room.height() / view.height()) * ratio
        # Drawn large and then shrunk, as small text is drawn out of proportion.
        picture = png.image(view, max(1, ratio)).scaledToWidth(
            int(view.width() * scale), Qt.TransformationMode.SmoothTransformation
        )
        picture.setDevicePixelRatio(ratio)
        self.preview.setPixmap(QPixmap.fromImage(picture))
        for each in self.buttons.values():
            each.setEnabled(True)

    def _on_failure(self, error: Exception) -> None:
        self.preview.clear()
        self.refuse(error)

    def _choose_file(self, suffix: str) -> None:
        assert self.session.run is not None
        stem = f"{stem_for(self.session.run)}-{self.views.currentData()}"
        choose_target(self, self.windowTitle(), stem, suffix, partial(self._write, suffix))

    def _write(self, suffix: str, path: Path) -> None:
        if self.figure is None:
            return
        self.stop_work()
        try:
            write = self.figure.capture(suffix)
        except Exception as error:  # shown in place
            self.refuse(error)
            return
        self.status.setText(tr("Saving {path}…", path=path.name))
        self.write(path, write)

    def _stay_paused(self) -> None:
        self._resume = False

    def _on_new_run(self) -> None:
        self._stay_paused()
        self.reject()

    def _finish(self) -> None:
        self._wait()
        if self._resume:
            self.session.set_running(True)
