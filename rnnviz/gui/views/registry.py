"""Every view by name. Free of Qt, so that --help can list them."""

from typing import NamedTuple

from rnnviz.i18n import translatable


class ViewSpec(NamedTuple):
    label: str
    path: str  # of its class, within views/
    first_screen: bool = False


VIEWS = {
    "network": ViewSpec(translatable("Unrolled network"), "network.view.NetworkView", True),
    "states": ViewSpec(translatable("Hidden states"), "states.StatesView", True),
    "loss": ViewSpec(translatable("Loss per step"), "loss.LossView", True),
    "gradient": ViewSpec(translatable("Gradient per step"), "gradient.GradientView", True),
    "triangle": ViewSpec(translatable("Every loss, every step"), "triangle.TriangleView", True),
    "maths": ViewSpec(translatable("The maths"), "maths.MathsView", True),
    "curve": ViewSpec(translatable("Learning curve"), "curve.CurveView", True),
    "norms": ViewSpec(translatable("Gradient norms"), "norms.NormsView", True),
    "walk": ViewSpec(translatable("Step through"), "walk.view.WalkView"),
    "vanishing": ViewSpec(translatable("Why it vanishes"), "vanishing.view.VanishingView"),
    "truncation": ViewSpec(translatable("What truncation costs"), "truncation.TruncationView"),
    "units": ViewSpec(translatable("Units"), "units.view.UnitsView"),
    "weights": ViewSpec(translatable("Weights"), "weights.view.WeightsView"),
    "compare": ViewSpec(translatable("Compare runs"), "compare.view.CompareView"),
    "sweep": ViewSpec(translatable("Sweep"), "sweep.view.SweepView"),
}
# These show other runs than the current one, so one run file cannot draw them.
ACROSS_RUNS = ("compare", "sweep")
