"""The prediction box's two pictures: the prefix as tokens, and the candidates as bars."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from rnnviz.analysis.prediction import Candidate, Suggestion
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, html, percent, shown, tip
from rnnviz.gui.kit.painting import (
    CENTRE,
    LEFT,
    RIGHT,
    draw_box,
    draw_fitted,
    draw_label,
    ink,
    text_width,
)
from rnnviz.gui.kit.scales import round_up
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.gui.views.common.network_parts import describe_influence, influence_shades
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.text.tokens.vocabulary import BOUNDARY

ROW = 19


class Influence(NamedTuple):
    token: str
    nats: Floats
    rival: str  # empty if the token is set against no other


class TokenStrip(Canvas):
    """The last tokens that fit, each shaded by its influence on the highlighted candidate."""

    def __init__(self) -> None:
        super().__init__(20)
        self.setFixedHeight(theme.px(20))
        self.setAccessibleName(tr("The prefix as tokens"))
        self.suggestion: Suggestion | None = None
        self.lead: tuple[str, ...] = ()  # the boundary, if that is read first
        self.influence: Influence | None = None

    def ready(self) -> bool:
        return self.suggestion is not None

    def chips(self) -> list[tuple[int, str, QRectF]]:
        """Each one's step, token and place."""
        assert self.suggestion is not None
        found = self.suggestion.prediction
        tagged = map("{}/{}".format, found.tokens, found.tags)
        tokens = (*self.lead, *(tagged if found.tags else found.tokens))
        widths: list[float] = []
        for token in reversed(tokens):
            width = min(text_width(shown(token), 11) + 8, self.width() / 2)
            if sum(widths) + 2 * len(widths) + width > self.width() - theme.px(14):
                break
            widths.insert(0, width)
        first = len(tokens) - len(widths)
        chips = []
        left = theme.px(14) if first else 0.5
        for step, width in enumerate(widths, first):
            chips.append((step, tokens[step], QRectF(left, 0.5, width, self.height() - 1)))
            left += width + 2
        return chips

    def draw(self, painter: QPainter) -> None:
        assert self.suggestion is not None
        chips = self.chips()
        shades = influence_shades(self.influence.nats) if self.influence else []
        for step, token, box in chips:
            unknown = step >= len(self.lead) and token in self.suggestion.prediction.unknown
            painter.setPen(theme.colour("wrong" if unknown else "grid"))
            painter.setBrush(shades[step] if shades else theme.colour("card"))
            painter.drawRoundedRect(box, 4, 4)
            painter.setPen(theme.colour("wrong" if unknown else "ink"))
            draw_fitted(painter, box, shown(token), 11)
        if chips and chips[0][0]:
            ink(painter, "muted", 11)
            painter.drawText(QRectF(self.rect()), LEFT, "…")
        key = tr("gold: influence")
        if shades and chips and chips[-1][2].right() + text_width(key, 11) + 8 < self.width():
            ink(painter, "muted", 11)
            painter.drawText(QRectF(self.rect()), RIGHT, key)

    def describe(self, point: QPointF) -> str:
        assert self.suggestion is not None
        prediction = self.suggestion.prediction
        found = self.influence
        for step, token, box in self.chips():
            if box.contains(point):
                unknown = tr("{token} (unknown, read as <unk>)", token=shown(token))
                return tip(
                    html("{token}", token=unknown if token in prediction.unknown else shown(token)),
                    describe_influence(found.nats[step], found.token, found.rival) if found else "",
                )
        return ""


class CandidateBars(Canvas):
    def __init__(self, accept: Callable[[str], object]) -> None:
        super().__init__(4 * ROW)
        self._accept = accept
        self.setAccessibleName(tr("Likely next tokens"))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.candidates: Sequence[Candidate] = ()
        self.trigram: Sequence[Candidate] = ()
        self.chances: Mapping[str, float] = {}  # that Continue takes each, at its temperature
        self.highlighted = 0
        # The probability of a full bar. It only grows, until the text changes.
        self.full_scale = 0.0
        self.whole_texts = self.acceptable = False  # what kind of candidates they are

    @property
    def room(self) -> int:
        """How many candidates fit."""
        rows = (self.height() + 3) // theme.px(ROW)
        if self.trigram:
            rows -= 1  # for the two headings
        return max(3, rows)

    def show_candidates(
        self,
        candidates: Sequence[Candidate],
        trigram: Sequence[Candidate],
        chances: Mapping[str, float],
    ) -> None:
        self.candidates = candidates
        self.trigram = trigram
        self.chances = chances
        best = max((c.probability for c in (*candidates[:1], *trigram[:1])), default=0)
        best = max([best, *chances.values()])
        if best > self.full_scale:
            self.full_scale = min(1, round_up(max(best, 0.05)))
        self.setAccessibleDescription(", ".join(c.token for c in candidates))
        self.redraw()

    def places(self) -> list[tuple[Candidate, QRectF, bool]]:
        """Each candidate, its row, and whether it is the network's."""
        lists = (self.candidates, self.trigram) if self.trigram else (self.candidates,)
        width = self.width() / len(lists)
        height = theme.px(ROW)
        return [
            (
                candidate,
                QRectF(side * width, (i + len(lists) - 1) * height, width, height),
                not side,
            )
            for side, candidates in enumerate(lists)
            for i, candidate in enumerate(candidates[: self.room])
        ]

    def draw(self, painter: QPainter) -> None:
        if self.trigram:
            ink(painter, "muted", 11)
            half = QRectF(0, 0, self.width() / 2, theme.px(ROW))
            painter.drawText(half, CENTRE, tr("network"))
            painter.drawText(half.translated(half.width(), 0), CENTRE, tr("trigram"))
        for index, (candidate, box, ours) in enumerate(self.places()):
            if self.pointer is not None and box.contains(self.pointer):
                draw_box(painter, box, "grid")
            elif ours and index == self.highlighted:
                draw_box(painter, box, "selected_soft")
            left = box.x()
            top = box.y()
            width = box.width()
            height = box.height()
            word = width * 0.62 if self.whole_texts else min(theme.px(96), width * 0.42)
            figure = theme.px(44)
            name = (left + 2, top, word - 2, height)
            self.stamp(painter, name, draw_label, shown(candidate.token), "ink", 12, RIGHT)
            scale = (width - word - figure - 12) / (self.full_scale or 1)
            length = max(1, scale * candidate.probability)
            bar = QRectF(left + word + 6, top + height * 0.2, length, height * 0.6)
            if ours and self.chances:
                bar.adjust(0, -height * 0.08, 0, -height * 0.15)
                length = scale * self.chances[candidate.token]
                thin = QRectF(bar.left(), bar.bottom() + 1, length, theme.px(3))
                painter.fillRect(thin, theme.colour("ink"))
            painter.fillRect(bar, theme.colour("forward" if ours else "muted"))
            place = (left + width - figure - 4, top, figure, height)
            share = candidate.probability
            self.stamp(painter, place, draw_label, percent(share, 1), "muted", 11, RIGHT)

    def candidate_at(self, point: QPointF) -> Candidate | None:
        return next((c for c, box, _ in self.places() if box.contains(point)), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (
            hit := self.candidate_at(event.position())
        ):
            self._accept(hit.token)

    def pointed(self, point: QPointF | None) -> None:
        self.update()

    def describe(self, point: QPointF) -> str:
        if (hit := self.candidate_at(point)) is None:
            return ""
        chance = ""
        if self.chances and hit in self.candidates:
            text = tr("Thin bar: at this temperature, Continue takes it with probability {p}.")
            chance = html(text, p=exact(self.chances[hit.token]))
        return tip(
            html(tr("{token}: probability {p}"), token=shown(hit.token), p=exact(hit.probability)),
            chance,
            tr("The boundary: the sentence or line ends here.") if hit.token == BOUNDARY else "",
            tr("Click, or press Tab for the highlighted one.") if self.acceptable else "",
        )
