"""Where the walk stands on the time axis."""

from PySide6.QtGui import QPainter

from rnnviz.analysis.walk.stages import CLOSING, Route, Stage
from rnnviz.gui.kit import theme
from rnnviz.gui.views.common.time_axis import StepCanvas
from rnnviz.gui.views.walk.scaling import ScaledAxis


class Position(ScaledAxis):
    """A time axis that knows the walk's stage, and keeps it in sight."""

    stage = Stage("input", 0)
    route: Route | None = None

    @property
    def t(self) -> int:
        """The step of the loss that the backward pass follows."""
        return self.route.t if self.route else 0

    @property
    def step(self) -> int:
        """Where the walk stands."""
        return self.route.column(self.stage) if self.route else 0

    @property
    def tint(self) -> str:
        return "forward" if self.stage.forward else "gradient"

    @property
    def lit_steps(self) -> range:
        if self.route and self.stage.kind in CLOSING:
            return range(min(self.route.steps_back), max(self.route.steps_back) + 1)
        return range(self.step, self.step + 1)

    def has_reached(self, kind: str, step: int) -> bool:
        return bool(self.route and self.route.has_reached(Stage(kind, step), self.stage))

    def move(self, route: Route, stage: Stage) -> None:
        before = self.stage, self.step, self.t
        self.route = route
        self.stage = stage
        if (self.stage, self.step, self.t) != before:
            self.reveal()

    def reveal(self) -> None:
        margin = min(3 * self.column, (self.room - self.column) / 2)
        left = self.step * self.column
        self.scroll_to(
            max(min(self.offset, left - margin), left + self.column + margin - self.room)
        )


def draw_band(canvas: StepCanvas, painter: QPainter, position: Position) -> None:
    band = canvas.cell(position.lit_steps.start, 0, canvas.height())
    band.setWidth(len(position.lit_steps) * position.column)
    painter.save()
    canvas.clip_to_columns(painter)
    painter.fillRect(band, theme.colour(f"{position.tint}_soft"))
    painter.restore()
