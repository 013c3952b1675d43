"""Every view by name. Free of Qt, so that --help can list them; a view loads when first shown."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from rnnviz.i18n import translatable

if TYPE_CHECKING:
    from rnnviz.gui.views.base import View


class Entry(NamedTuple):
    label: str
    class_name: str  # in the module that has the view's name
    first_screen: bool = False


VIEWS = {
    "network": Entry(translatable("Unrolled network"), "NetworkView", True),
    "states": Entry(translatable("Hidden states"), "StatesView", True),
    "loss": Entry(translatable("Loss per step"), "LossView", True),
    "gradient": Entry(translatable("Gradient per step"), "GradientView", True),
    "triangle": Entry(translatable("Every loss, every step"), "TriangleView", True),
    "maths": Entry(translatable("The maths"), "MathsView", True),
    "curve": Entry(translatable("Learning curve"), "CurveView", True),
    "norms": Entry(translatable("Gradient norms"), "NormsView", True),
    "walk": Entry(translatable("Step through"), "WalkView"),
    "vanishing": Entry(translatable("Why it vanishes"), "VanishingView"),
    "truncation": Entry(translatable("What truncation costs"), "TruncationView"),
    "units": Entry(translatable("Units"), "UnitsView"),
    "weights": Entry(translatable("Weights"), "WeightsView"),
    "compare": Entry(translatable("Compare runs"), "CompareView"),
    "sweep": Entry(translatable("Sweep"), "SweepView"),
}
# These show other runs than the current one, so one run file cannot draw them.
ACROSS_RUNS = ("compare", "sweep")


def view_class(name: str) -> "type[View]":
    found: type[View] = getattr(import_module(f"rnnviz.gui.views.{name}"), VIEWS[name].class_name)
    return found
