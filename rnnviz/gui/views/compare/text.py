"""The compared runs on one text, a band for each: E_t on the left, its guesses on the right."""

import math

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from rnnviz.analysis.comparison import TOP, TextScore
from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, html, number, percent, shown, tip
from rnnviz.gui.kit.painting import CENTRE, LEFT, RIGHT, draw_fitted, draw_rule, ink
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.i18n import tr
from rnnviz.storage.tables import Table

_LINE = 15
_GUTTER = 26
_GUESSES = 170
_BAND = (62, 200)  # the least and the greatest height


class TextBands(Canvas):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.scores: dict[LiveRun, TextScore | RnnvizError] = {}
        self.prefix = ""
        self.setAccessibleName(tr("Each run's losses and guesses"))

    def show_scores(self, scores: dict[LiveRun, TextScore | RnnvizError], prefix: str) -> None:
        self.scores = scores
        self.prefix = prefix
        self.setMinimumHeight(theme.px(_LINE + _BAND[0] * len(scores)))

    def table(self) -> Table:
        rows: list[tuple[object, ...]] = []
        for run, score in self.scores.items():
            if isinstance(score, TextScore):
                steps = enumerate(zip(score.passage.targets, score.loss, strict=True))
                rows += [(run.name, t, *s, None, None) for t, s in steps if score.passage.scored[t]]
                rows += [(run.name, *[None] * 3, g.token, g.probability) for g in score.guesses]
        return Table(("run", "t", "target", "loss", "guess", "probability"), rows)

    def draw(self, painter: QPainter) -> None:
        ink(painter, "muted", 11)
        if not self.scores:
            painter.drawText(QRectF(self.rect()), CENTRE, tr("Working it out…"))
            return
        line = theme.px(_LINE)
        (bars, guesses) = self._boxes(0)
        heading = tr("loss at each step (nats); E is their sum")
        of_tokens = Has.TOKENS in next(iter(self.scores)).snapshot.model.has
        if not of_tokens:
            heading = tr("loss at each step; E is their sum")
        draw_fitted(painter, QRectF(0, 0, bars.width(), line), heading, 11, LEFT)
        heading = tr("guesses at the selected step")
        if self.prefix:
            tail = " ".join(self.prefix.split())
            heading = tr("after “{prefix}”", prefix=tail if len(tail) < 20 else "…" + tail[-17:])
        if of_tokens:
            draw_fitted(
                painter, QRectF(guesses.left(), 0, guesses.width(), line), heading, 11, LEFT
            )
        ceiling = self._session.inspection.ceilings["compare"]
        for run, score in self.scores.items():
            if isinstance(score, TextScore):
                ceiling.include(score.loss, math.ceil(run.snapshot.model.task.blind_loss))
        for index, (run, score) in enumerate(self.scores.items()):
            bars, guesses = self._boxes(index)
            colour = QColor(self._session.runs.colour_of(run))
            title = run.name
            if isinstance(score, TextScore):
                self._draw_losses(painter, bars, score, colour, ceiling.top)
                self._draw_guesses(painter, guesses, score, colour)
                title += f"    E = {number(float(score.loss.sum()))}"
            else:
                ink(painter, "muted")
                draw_fitted(painter, bars, str(score), 11)
            painter.setPen(colour)
            draw_fitted(painter, QRectF(0, guesses.top(), bars.width(), line), title, 11, LEFT)
            draw_rule(painter, 0, self.width(), guesses.top() - 2)

    def describe(self, point: QPointF) -> str:
        for index, score in enumerate(self.scores.values()):
            if isinstance(score, TextScore) and self._boxes(index)[1].contains(point):
                guesses = ((shown(g.token), exact(g.probability)) for g in score.guesses)
                return tip(*(html("{token}: {p}", token=token, p=p) for token, p in guesses))
        if (found := self._step_at(point)) is None:
            return ""
        score, t = found
        token = html("t = {t}: {token}", t=t, token=shown(score.passage.targets[t]))
        loss = html(tr("E<sub>{t}</sub> = {v} nats"), t=t, v=exact(score.loss[t]))
        if score.passage.numbers is not None:
            loss = f"E<sub>{t}</sub> = {exact(score.loss[t])}"
        return tip(token, loss if score.passage.scored[t] else "")

    def pressed(self, point: QPointF) -> None:
        frame = self._session.inspection.frame
        found = self._step_at(point)
        if frame and found and found[0].passage.targets == frame.passage.targets:
            self._session.inspection.select(found[1])

    def _boxes(self, index: int) -> tuple[QRectF, QRectF]:
        """Where a band's bars go, and its guesses."""
        line = theme.px(_LINE)
        side = theme.px(_GUESSES)
        gutter = theme.px(_GUTTER)
        height = min(theme.px(_BAND[1]), (self.height() - line) / len(self.scores))
        top = line + 4 + index * height
        left = self.width() - side
        bars = QRectF(gutter, top + line + 3, left - gutter - 12, height - 2 * line - 7)
        return bars, QRectF(left, top, side, height - 4)

    def _step_at(self, point: QPointF) -> tuple[TextScore, int] | None:
        for index, score in enumerate(self.scores.values()):
            box = self._boxes(index)[0].adjusted(0, -theme.px(_LINE), -1, theme.px(_LINE))
            if isinstance(score, TextScore) and box.contains(point):
                return score, int((point.x() - box.left()) / (box.width() + 1) * len(score.loss))
        return None

    def _draw_losses(
        self, painter: QPainter, box: QRectF, score: TextScore, colour: QColor, top: float
    ) -> None:
        width = box.width() / len(score.loss)
        line = theme.px(_LINE)
        ink(painter, "muted", 10)
        for value, y in ((0, box.bottom() - 3), (top, box.top() + 3)):
            place = QRectF(0, y - line / 2, box.left() - 4, line)
            draw_fitted(painter, place, f"{value:.3g}", 10, RIGHT)
        for t, loss in enumerate(score.loss.tolist()):
            place = QRectF(box.left() + t * width, box.top(), width, box.height() + line)
            if t == score.step:
                painter.fillRect(place, theme.colour("selected_soft"))
            if score.passage.scored[t]:
                height = max(1, box.height() * (loss / top if loss < top else 1))
                bar = QRectF(place.left() + 0.18 * width, box.bottom(), 0.64 * width, -height)
                painter.fillRect(bar.normalized(), colour)
            token = shown(score.passage.targets[t])
            if width >= theme.px(7 if len(token) == 1 and token.isascii() else 12):
                place = QRectF(place.left(), box.bottom(), width, line)
                if len(token) == 1:
                    painter.setFont(theme.font(10))
                    painter.drawText(place, CENTRE, token)
                else:
                    draw_fitted(painter, place, token, 10)
        draw_rule(painter, box.left(), box.right(), box.bottom(), "line")

    def _draw_guesses(
        self, painter: QPainter, box: QRectF, score: TextScore, colour: QColor
    ) -> None:
        count = min(TOP, int(box.height() // theme.px(_LINE - 1)))
        line = min(theme.px(20), box.height() / max(1, count))
        third = box.width() * 0.38
        for index, guess in enumerate(score.guesses[:count]):
            place = QRectF(box.left(), box.top() + index * line, third - 5, line)
            bar = QRectF(box.left() + third, place.top() + line * 0.2, third, line * 0.6)
            painter.fillRect(bar, theme.colour("grid"))
            painter.fillRect(bar.adjusted(0, 0, (guess.probability - 1) * third, 0), colour)
            ink(painter)
            draw_fitted(painter, place, shown(guess.token), 11, RIGHT)
            place.moveRight(box.right())
            ink(painter, "muted")
            draw_fitted(painter, place, percent(guess.probability, 1), 10, RIGHT)
