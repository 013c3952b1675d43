"""The cause, in a cell whose memory is linear: the product of its factors A, or its fixed λ."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rnnviz.analysis.model import Model
from rnnviz.gui.kit.formatting import exact, fixed, number
from rnnviz.gui.views.common.chart import Axis, Chart, Dots, Line, Series
from rnnviz.gui.views.vanishing import words
from rnnviz.gui.views.vanishing.charts import unit_circle
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.linear import has_fixed_factor, table_form

Factors = NDArray[np.complex128]
_MOST_UNITS = 64  # that get a line


def product_chart(model: Model, kept: Floats, log: bool) -> Chart:
    """`kept` is by distance and unit."""
    distances = np.arange(len(kept))
    order = np.argsort(kept[-1])
    some = order[np.linspace(0, len(order) - 1, min(len(order), _MOST_UNITS)).astype(int)]
    # One line with gaps, as a line for each unit would be slow to draw.
    gaps = np.vstack((kept[:, some], np.full(len(some), np.nan))).T.ravel()
    across = np.tile(np.append(distances, np.nan), len(some))
    best = int(order[-1])
    series = [
        Line("", across, gaps, "dropped", width=1),
        Line(tr("each unit"), [], [], "dropped"),  # for the key alone
        Line(tr("their mean"), distances, kept.mean(axis=1), "forward"),
        Line(tr("unit {unit}, which keeps most", unit=best), distances, kept[:, best], "gradient"),
    ]
    if has_fixed_factor(model.cell):
        cause = tr("Every step multiplies a unit by the same λ, so what is kept is a power of |λ|.")
    elif table_form(model.cell):
        cause = tr(
            "Each step multiplies a row of the matrix by a factor. The lines show what the "
            "product leaves of a random row. What lies along the keys written since may be gone."
        )
    else:
        cause = tr("Each step multiplies a unit by a factor that its gate takes from the input.")
    same = tr("The gradient goes back through the same product.")
    share = Axis(tr("share that is kept"), limits=(0, None))
    if log:
        share = Axis(share.name, log=True, held="kept")
    x = Axis(words.distance_label(model), whole=True)
    title = tr("The product of the steps' factors, for each unit")
    return Chart(x, share, series, title=title, note=f"{cause} {same}")


def circle_chart(now: Factors, first: Factors, first_update: int) -> Chart:
    then = tr("at update {update:,}", update=first_update)
    notes = [f"|λ| = {exact(abs(value))}" for value in now.tolist()]
    series: list[Series] = [
        unit_circle(),
        Dots(then, first.real, first.imag, "card", outline="muted"),
        Dots(tr("now"), now.real, now.imag, "forward", notes=notes),
    ]
    sizes = np.abs(now)
    reach = 1.1 * float(sizes[sizes < 1e100].max(initial=1))
    note = tr(
        "Each step multiplies the state by λ: its angle turns it, and its size shrinks it. "
        "The nearer to the circle, the longer the memory."
    )
    return Chart(
        Axis(tr("real part"), limits=(-reach, reach)),
        Axis(tr("imaginary part"), limits=(-reach, reach)),
        series,
        title=tr("Each unit's λ, and the unit circle"),
        note=note,
        same_scale=True,
    )


def close_up(circle: Chart, now: Factors, first: Factors) -> Chart:
    """The same, cut down to where the dots are. The lower half only mirrors the upper."""
    both = np.concatenate((now, first))
    both = both[np.abs(both) < 1e100]
    left = np.floor(10 * both.real.min(initial=0.9) - 0.1) / 10
    top = np.ceil(10 * both.imag.max(initial=0.1) + 0.1) / 10
    largest = float(np.abs(now).max())
    note = tr("The largest |λ| is {size}.", size=fixed(largest, 4))
    if 0 < largest < 1:
        steps = number(np.log(0.5) / np.log(largest))
        note += " " + tr("It takes {steps} steps to halve a state, or a gradient.", steps=steps)
    return replace(
        circle,
        x=replace(circle.x, limits=(left, both.real.max(initial=1) + 0.02)),
        y=replace(circle.y, limits=(-0.02, top)),
        title=tr("Close up"),
        note=note,
    )
