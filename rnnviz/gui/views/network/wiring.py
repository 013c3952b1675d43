"""Where the arrows of U, W and V run at one step, for any chain of any network."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainterPath

from rnnviz.analysis.model import Model
from rnnviz.analysis.track import Track
from rnnviz.gui.views.common.network_parts import RowLayout

Arrow = tuple[QPointF, QPointF]
_ASIDE = 4  # how far from a state an arrow passes when it has to go round it


class Wiring:
    """`state_box` gives the place of the state at a step in a row."""

    def __init__(
        self, model: Model, rows: RowLayout, state_box: Callable[[int, RowLayout], QRectF]
    ) -> None:
        self._model = model
        self._rows = rows
        self._state_box = state_box
        self._aside = rows.px(_ASIDE)

    def box(self, index: int, t: int) -> QRectF:
        """That of a chain's state."""
        if not self._rows.tops:  # narrow columns have just one row
            return self._state_box(t, self._rows)
        return self._state_box(t, self._rows.at_layer(self._model.row_of(index)))

    def from_previous(self, track: Track, t: int, height: float = 0.28) -> Arrow:
        """From the previous state, at that share of the way down the boxes."""
        here = self.box(track.index, t)
        before = self.box(track.index, t - track.direction)
        y = here.top() + here.height() * height
        if track.is_reverse:
            return QPointF(before.left() - 1, y), QPointF(here.right() + 1, y)
        return QPointF(before.right() + 1, y), QPointF(here.left() - 1, y)

    def from_below(self, track: Track, t: int) -> Arrow:
        """From the input, or the layer below. A reverse chain's goes round the forward chain."""
        here = self.box(track.index, t)
        below = track.chain.below
        start = self.box(below[-1], t).top() if below else self._rows.input_top
        if track.is_reverse:
            x = here.left() - self._aside
            return QPointF(x, start), QPointF(here.left() + 1, here.bottom() + 1)
        x = here.center().x()
        return QPointF(x, start), QPointF(x, here.bottom() + 1)

    def round_the_reverse_chain(self, track: Track, t: int) -> Arrow:
        """From a forward chain's state, past its reverse twin, to whatever reads them both."""
        here = self.box(track.index, t)
        end = self.box(track.above[0], t).bottom() if track.above else self._rows.guess_bottom
        return QPointF(here.right() + self._aside, here.top()), QPointF(here.right(), end + 1)

    def to_output(self, t: int) -> Arrow:
        """From the highest state that V reads at this step."""
        shape = self._model.architecture
        index = shape.head_chains[0 if shape.one_verdict else -1]
        if shape.one_verdict and shape.bidirectional:
            top = self.box(index, t)
            start = QPointF(top.right() + self._aside, top.top())
            return start, QPointF(top.right(), self._rows.guess_bottom + 1)
        return self._straight_up(index, t)

    def wires(self, track: Track, t: int) -> list[tuple[str, Arrow]]:
        """The arrows into a chain's state and from it to the output, each with its matrix."""
        wires = [("U", self.from_below(track, t)), ("W", self.from_previous(track, t))]
        shape = track.shape
        if track.passage.scored[t] and track.read_by_head(t) == t:
            passes_its_twin = shape.bidirectional and track.chain.role == "forward"
            if passes_its_twin:
                wires.append(("V", self.round_the_reverse_chain(track, t)))
            else:
                wires.append(("V", self._straight_up(track.index, t)))
        return wires

    def _straight_up(self, index: int, t: int) -> Arrow:
        top = self.box(index, t)
        x = top.center().x()
        return QPointF(x, top.top() - 1), QPointF(x, self._rows.guess_bottom + 1)

    def arc_to_output(self, k: int, t: int) -> QPainterPath:
        """From the top row's state at k to the output at t."""
        rows = self._rows
        start = QPointF(self._state_box(k, rows).center().x(), rows.stack_top - 1)
        end = QPointF(self._state_box(t, rows).center().x() - 3, rows.guess_bottom + 2)
        rise = min(1.2 * (rows.stack_top - rows.guess_bottom), abs(end.x() - start.x()) / 2)
        path = QPainterPath(start)
        path.cubicTo(start - QPointF(0, rise), QPointF(end.x() - 30, rows.stack_top - 2), end)
        return path

    def reverse_to_decoder(self, track: Track) -> QPainterPath:
        """From a reverse encoder's last state, at step 0, over its row to the decoder's first."""
        last = self.box(track.index, 0)
        first = self.box(track.index - 1, track.passage.source)
        y = last.top() + min(-3, 0.28 * last.height() - self._rows.px(17))  # above the letter W
        path = QPainterPath(QPointF(last.right() - 3, last.top()))
        path.lineTo(last.right(), y)
        path.lineTo(first.left() - self._aside, y)
        path.lineTo(first.left() + 2, first.top() - 1)
        return path
