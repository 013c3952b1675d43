"""Takes a figure through a run's moments, or through the step-through, a picture at a time."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtGui import QImage, QPainter

from rnnviz.analysis.walk.stages import UPDATING, Route
from rnnviz.errors import RnnvizError
from rnnviz.gui.files import gif, pdf
from rnnviz.gui.files.figures import Figure
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.painting import RIGHT, ink
from rnnviz.gui.session.session import Session
from rnnviz.i18n import tr
from rnnviz.storage.atomic import write_bytes

_MOST_MOMENTS = 40
_MOST_STAGES = 240
_MOST_PAGES = 1000
_MOMENT_MS = 250
_STAGE_MS = 1200
_MOST_PIXELS = 3e8  # in all the pictures, which are held until they are written


class Animation(QObject):
    """Starts from a figure that is ready, and leaves the session as it found it.

    It makes a GIF, or for the step-through a PDF with a page for each stage.
    """

    progressed = Signal(float)
    finished = Signal(object)  # with what writes the file, on any thread

    def __init__(self, session: Session, figure: Figure, suffix: str = ".gif") -> None:
        super().__init__(figure)
        self._session = session
        self._figure = figure
        self._pictures: list[QImage] = []
        self._walking = figure.name == "walk"
        self._taken = 0
        self._pages = pdf.PdfDocument(figure.view, figure.page) if suffix == ".pdf" else None
        self._moves = self._stages() if self._walking else self._moments()
        self._check_size()
        self._rewound_before = session.rewound
        self._stage_before = session.inspection.options.walk_stage
        self._running = True
        if not self._walking:
            figure.leave_room_at_foot()
        figure.ready.connect(self._take)
        figure.failed.connect(self.stop)
        self._move()

    def stop(self) -> None:
        if self._running:
            self._running = False
            if self._pages:
                self._pages.finish()
            rewound = self._rewound_before
            self._session.rewind(rewound.update if rewound else None)
            self._session.inspection.set_option("walk_stage", self._stage_before)

    def _check_size(self) -> None:
        count = len(self._moves)
        if self._pages:
            if count > _MOST_PAGES:
                raise RnnvizError(
                    "That PDF would have {count:,} pages, and the limit is {most:,}. Choose "
                    "fewer steps.",
                    count=count,
                    most=_MOST_PAGES,
                )
            return
        page = self._figure.page
        if count > _MOST_STAGES or count * page.width() * page.height() > _MOST_PIXELS:
            raise RnnvizError("That animation is too large. Choose a smaller size or fewer steps.")

    def _moments(self) -> list[Callable[[], object]]:
        live = self._session.live
        assert live is not None
        updates = sorted({moment.update for moment in live.checkpoints} | {live.update})
        if len(updates) < 2:
            raise RnnvizError(
                "This run has no earlier moments to animate. Train on, or save it with its "
                "moments (--moments)."
            )
        picked = np.linspace(0, len(updates) - 1, min(len(updates), _MOST_MOMENTS)).round()
        return [partial(self._session.rewind, updates[int(index)]) for index in picked]

    def _stages(self) -> list[Callable[[], object]]:
        inspection = self._session.inspection
        frame = inspection.frame
        assert frame is not None
        route = Route(frame.model, frame.passage, inspection.selected)
        stages = route.stages
        if not self._pages or frame.snapshot.checkpoint is None:
            stages = [stage for stage in stages if stage.kind not in UPDATING]
        first, last = inspection.options.figure_steps or (0, len(frame.passage))
        stages = [stage for stage in stages if first <= stage.step <= last]
        if not stages:
            raise RnnvizError("The step-through has no stage at those steps. Choose other steps.")
        return [partial(inspection.set_option, "walk_stage", stage) for stage in stages]

    def _move(self) -> None:
        self._moves[self._taken]()
        self._figure.redraw()

    def _take(self) -> None:
        if not self._running:
            return
        if self._pages:
            self._pages.add_page()
        else:
            picture = self._figure.image(1)
            self._pictures.append(picture if self._walking else self._dated(picture))
        self._taken += 1
        self.progressed.emit(self._taken / len(self._moves))
        if self._taken < len(self._moves):
            self._move()
            return
        self.stop()
        if self._pages:
            self.finished.emit(partial(write_bytes, self._pages.finish()))
        else:
            pace = _STAGE_MS if self._walking else _MOMENT_MS
            self.finished.emit(partial(gif.save, self._pictures, pace))

    def _dated(self, picture: QImage) -> QImage:
        """In the margin that the figure leaves at its foot."""
        assert self._session.shown is not None
        with QPainter(picture) as painter:
            ink(painter, "ink", 12, bold=True)
            foot = QRectF(0, picture.height() - theme.px(19), picture.width() - 12, theme.px(16))
            text = tr("update {update:,}", update=self._session.shown.update)
            painter.drawText(foot, RIGHT, text)
        return picture
