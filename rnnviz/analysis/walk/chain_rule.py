"""The chain rule that the backward pass works through, as four factors."""

from typing import NamedTuple

from rnnviz.analysis.notation import Notation
from rnnviz.analysis.walk.stages import ATTENDING_BACK, Route
from rnnviz.model.cells.diagram import sub


class ChainRule(NamedTuple):
    """gradient = Σ_k loss · head · time · weight, each as rich text."""

    gradient: str
    factors: dict[str, str]


def chain_rule(route: Route, matrix: str) -> ChainRule:
    """The last factor is an immediate derivative, and the one before it counts every path."""
    track = route.track
    shape = track.shape
    notation = Notation(track, route.t)
    dE = f"∂{sub('E', route.t)}"
    guess = sub("ô", route.t)
    read = notation.features
    step_read = track.read_by_head(route.t)
    if step_read is not None and not shape.attention:  # the rest does not depend on this chain
        read = notation.state_of(track.index, step_read)
    # In a cell such as the LSTM the weights also act through c, but always through a.
    through = notation.state_of(track.index, "k", "a" if _has_more_than_s(route) else "s")
    factors = {
        "loss": f"{dE}/∂{guess}",
        "head": f"∂{guess}/∂{read}",
        "time": f"∂{read}/∂{through}",
        "weight": f"∂{through}/∂{matrix}",
    }
    return ChainRule(f"{dE}/∂{matrix}", factors)


def factors_at(route: Route, kind: str) -> tuple[str, ...]:
    """Those that a kind of stage works on."""
    if kind == "top" and route.track.read_by_head(route.t) is None:
        return ("time",)
    if kind in ("error", "top", "to_context"):  # softmax's slope belongs to the second factor
        return ("loss", "head")
    if kind in ("back", *ATTENDING_BACK) or (kind == "term" and _has_more_than_s(route)):
        return ("time",)
    if kind in ("term", "term_W", "term_U"):
        return ("weight",)
    return ()


def _has_more_than_s(route: Route) -> bool:
    return len(route.track.shape.cell.state) > 1
