"""What the two charts over training share: the update axis, marks, and rewinding."""

from itertools import groupby

import numpy as np

from rnnviz.gui.kit.formatting import value_text
from rnnviz.gui.kit.scales import round_up
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.common.chart import Axis, Mark
from rnnviz.gui.views.common.chart_widget import ChartWidget
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.training import history
from rnnviz.training.history import Curves
from rnnviz.training.settings import SPECS

_MOST_POINTS = 500
_MOST_MARKS = 24
_AXIS_ENDS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)


def thinned(curves: Curves, name: str, peaks: bool = False) -> tuple[Floats, Floats]:
    """A column in at most a few hundred points: each the mean, or the peak, of its updates."""
    x, y = curves.column("update"), curves.column(name)
    group = _rows_per_point(curves)
    if group == 1:
        return x, y
    starts = np.arange(0, len(x), group)
    sizes = np.minimum(group, len(x) - starts)
    merged = np.fmax.reduceat(y, starts) if peaks else np.add.reduceat(y, starts) / sizes
    return x[starts + sizes - 1], merged


def thinning_notes(curves: Curves, peaks: bool = False) -> list[str]:
    """For the tooltip of each point that `thinned` gives."""
    count = _rows_per_point(curves) * curves.stride
    if count == 1:
        return []
    if peaks:
        return [tr("the peak of up to {count:,} updates", count=count)] * _MOST_POINTS
    return [tr("the mean of up to {count:,} updates", count=count)] * _MOST_POINTS


def _rows_per_point(curves: Curves) -> int:
    """A power of two, so that it seldom changes."""
    return 1 << (len(curves.column("update")) // _MOST_POINTS).bit_length()


def update_axis(last: int, remark: str = "") -> Axis:
    """It grows in small jumps, and leaves room for a dot at the `last` update."""
    end = 1.015 * round_up(max(20, last), _AXIS_ENDS)
    return Axis(tr("update"), remark, limits=(0, end), whole=True, column="update")


def mark_text(mark: history.Milestone) -> str:
    if mark.name == "typed":
        return str(mark.value)
    if mark.name == "weights":
        return tr("weights of update {update:,}", update=mark.value)
    return f"{tr(SPECS[mark.name].label)} {value_text(mark.name, mark.value)}"


class HistoryView(View):
    hint_is_key = True
    hint_below = True
    dims_when_stale = False
    interval = 200

    def build(self) -> None:
        self.chart = ChartWidget(self, captioned=False)
        self.chart.pressed.connect(lambda update, _: self.session.rewind(update))
        self.body.addWidget(self.chart, 1)
        self.session.controls_changed.connect(self.request_refresh)

    def x_axis(self, last: int) -> Axis:
        return update_axis(last, "" if self.figure else tr("drag to rewind"))

    def marks(self, curves: Curves) -> list[Mark]:
        """Where a setting was changed, and where the run is rewound to."""
        marks = []
        for update, changes in groupby(curves.marks[-_MOST_MARKS:], lambda mark: mark.update):
            words = ", ".join(map(mark_text, changes))
            marks.append(Mark(x=update, stroke="dotted", label=words))
        if (rewound := self.session.rewound) is not None:
            marks.append(Mark(x=rewound.update, colour="selected", stroke="solid", width=2))
        return marks
