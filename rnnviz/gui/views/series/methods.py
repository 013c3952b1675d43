"""How the network and each simpler method are drawn, wherever they stand together."""

from numpy.typing import ArrayLike

from rnnviz.analysis.forecasting import NETWORK
from rnnviz.gui.kit import theme
from rnnviz.gui.views.common.chart import Line
from rnnviz.i18n import tr


def method_line(name: str, x: ArrayLike = (), y: ArrayLike = ()) -> Line:
    if name == NETWORK:
        return Line(tr(name), x, y, column=name)
    if name == "naive":
        return Line(tr(name), x, y, "muted", column=name, width=1.5, stroke="dotted")
    colour = theme.colours.series[2 if name == "linear" else 3]
    return Line(tr(name), x, y, colour, column=name, width=1.2, stroke="dashed")


def real_line(x: ArrayLike = (), y: ArrayLike = ()) -> Line:
    return Line(tr("real"), x, y, "ink", column="real", width=1.5)
