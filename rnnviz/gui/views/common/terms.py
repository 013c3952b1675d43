"""Which gradient the bars and the triangle show, and how to name and explain it."""

from rnnviz.gui.kit.formatting import exact, html
from rnnviz.gui.kit.scales import LogScale
from rnnviz.gui.session.inspection import Frame, Inspection
from rnnviz.i18n import tr

COLUMNS = {"s": "grad_state", "c": "grad_cell", "W": "grad_W", "U": "grad_U"}  # in CSV


def term_choices() -> dict[str, tuple[str, str]]:
    return {
        "s": (tr("state s"), tr("The gradient that reaches each state.")),
        "c": (tr("cell c"), tr("The gradient that reaches the LSTM's cell, its long memory.")),
        "W": (
            tr("weights W"),
            tr("Each step's term of the gradient of W. The norms do not add up to the sum's."),
        ),
        "U": (
            tr("weights U"),
            tr("Each step's term of the gradient of U. The norms do not add up to the sum's."),
        ),
    }


def chosen_term(inspection: Inspection) -> str:
    term: str = inspection.options.term
    has_cell = inspection.frame is not None and inspection.frame.trace.grad_cell is not None
    return "s" if term == "c" and not has_cell else term


def term_scale(inspection: Inspection) -> LogScale:
    return inspection.gradient_scale(chosen_term(inspection))


def symbol(term: str, t: object, k: object) -> str:
    if term in "sc":
        return f"‖∂E<sub>{t}</sub>/∂{term}<sub>{k}</sub>‖"
    before = k - 1 if isinstance(k, int) else f"{k}−1"
    other = f"s<sub>{before}</sub>" if term == "W" else f"x<sub>{k}</sub>"
    return f"‖δ({t},{k}) {other}<sup>T</sup>‖".replace("-", "−")


def starts_from_zero(frame: Frame) -> bool:
    backward = frame.model.chains[frame.model.chain].role == "reverse"
    return not backward and (frame.passage.start is None or not frame.passage.start[0].any())


def limit_text(frame: Frame) -> str:
    """What cuts the gradient short in training."""
    if frame.reach == frame.model.settings.truncate:
        return tr("dropped by truncation")
    return tr("beyond the window T")


def describe_term(frame: Frame, term: str, t: int, k: int) -> list[str]:
    if not frame.passage.scored[t]:
        return [tr("This step has no output.")]
    terms = "sc" if term in "sc" and frame.trace.grad_cell is not None else term
    lines = [f"{symbol(each, t, k)} = {exact(frame.gradients(each)[t, k])}" for each in terms]
    if term in "WU":
        note = tr("Step {k}'s term of ∂E<sub>{t}</sub>/∂{term}, from the immediate derivative.")
        lines.append(html(note, k=k, t=t, term=term))
    if term == "W" and k == 0 and starts_from_zero(frame):
        lines.append(tr("Exactly zero because s<sub>−1</sub> = 0. This is not vanishing."))
    settings = frame.model.settings
    if t - k > frame.reach and settings.truncate is not None and t - k > settings.truncate:
        lines.append(tr("Training drops this term: K is {limit}.", limit=settings.truncate))
    elif t - k > frame.reach:
        lines.append(
            tr("Training drops this term: the window is {size} steps.", size=settings.window)
        )
    return lines
