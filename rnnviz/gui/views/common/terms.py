"""Which gradient the gradient row and the triangle show, and how to name and explain it."""

from rnnviz.analysis.gradient_samples import reads_running_text
from rnnviz.gui.kit.formatting import exact, html
from rnnviz.gui.kit.scales import LogScale
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.inspection import Inspection
from rnnviz.i18n import tr
from rnnviz.model.cells.base import Cell

COLUMNS = {"s": "grad_state", "c": "grad_cell", "W": "grad_W", "U": "grad_U"}  # in CSV


def term_choices() -> dict[str, tuple[str, str]]:
    return {
        "s": (tr("state s"), tr("The gradient that reaches each state.")),
        "c": (tr("cell c"), tr("The gradient that reaches what the cell keeps besides s.")),
        "W": (
            tr("weights W"),
            tr("Each step's term of the gradient of W. The norms do not add up to the sum's."),
        ),
        "U": (
            tr("weights U"),
            tr("Each step's term of the gradient of U. The norms do not add up to the sum's."),
        ),
    }


def axis_choices() -> dict[str, tuple[str, str]]:
    return {
        "linear": (tr("Linear"), tr("Sizes as they are, so a vanishing gradient disappears.")),
        "log": (tr("Log"), tr("Equal steps for each factor of ten, so tiny values can be read.")),
    }


def offered_terms(frame: Frame) -> list[str]:
    """Those that the cell has. "c" stands for all of its state but s."""
    found = [term for term, table in COLUMNS.items() if getattr(frame.trace, table) is not None]
    return found[found.index(frame.carried_term) :]  # without an s that no step reads


def chosen_term(inspection: Inspection) -> str:
    term: str = inspection.options.term
    if (frame := inspection.frame) is None:
        return "s"
    return term if term in offered_terms(frame) else frame.carried_term


def rest_of_state(cell: Cell) -> str:
    """The symbol for what it keeps besides s: c, or several parts in brackets."""
    parts = ", ".join(cell.state[1:])
    return f"({parts})" if len(cell.state) > 2 else parts


def term_name(cell: Cell, term: str) -> str:
    if term == "c" and rest_of_state(cell) != "c":
        return tr("state {name}", name=rest_of_state(cell))
    return term_choices()[term][0]


def training_limit(frame: Frame) -> int | None:
    """The most steps that training follows a loss back. None if it goes all the way."""
    return frame.reach if reads_running_text(frame.model) else frame.model.settings.truncate


def term_scale(inspection: Inspection) -> LogScale:
    return inspection.gradient_scale(chosen_term(inspection))


def symbol(cell: Cell, term: str, t: object, k: object, reverse: bool = False) -> str:
    if term in "sc":
        part = "s" if term == "s" else rest_of_state(cell)
        return f"‖∂E<sub>{t}</sub>/∂{part}<sub>{k}</sub>‖"
    step = 1 if reverse else -1
    before = k + step if isinstance(k, int) else f"{k}{step:+}"
    other = f"s<sub>{before}</sub>" if term == "W" else f"x<sub>{k}</sub>"
    return f"‖δ({t},{k}) {other}<sup>T</sup>‖".replace("-", "−")


def reads_backward(frame: Frame) -> bool:
    return frame.model.chains[frame.model.chain].role == "reverse"


def steps_reached(frame: Frame, t: int) -> int:
    """How many steps, from the first, the loss at t can depend on."""
    shape = frame.model.architecture
    return len(frame.passage) if shape.bidirectional and not shape.decoder else t + 1


def starts_from_zero(frame: Frame) -> bool:
    return not reads_backward(frame) and first_state_is_zero(frame)


def first_state_is_zero(frame: Frame) -> bool:
    """That of the forward chains, which a training batch may carry over from the last one."""
    start = frame.passage.start
    return start is None or not start[0].any()


def dropped(frame: Frame, t: int, k: int) -> int | None:
    """For CSV: 1 if training drops the term. None where it may drop only some of its paths."""
    if not frame.model.architecture.is_stack and frame.model.settings.truncate is not None:
        return None
    return int(t - k > frame.reach)


def limit_text(frame: Frame) -> str:
    """What cuts the gradient short in training."""
    if frame.reach == frame.model.settings.truncate:
        return tr("dropped by truncation")
    return tr("beyond the window T")


def describe_term(frame: Frame, term: str, t: int, k: int) -> list[str]:
    if not frame.passage.scored[t]:
        return [tr("This step has no output.")]
    terms = "sc" if term in "sc" and frame.trace.grad_cell is not None else term
    lines = []
    for each in terms:
        name = symbol(frame.model.cell, each, t, k, reads_backward(frame))
        lines.append(f"{name} = {exact(frame.gradients(each)[t, k])}")
    if term in "WU":
        note = tr("Step {k}'s term of ∂E<sub>{t}</sub>/∂{term}, from the immediate derivative.")
        lines.append(html(note, k=k, t=t, term=term))
    if term == "W" and k == 0 and starts_from_zero(frame):
        lines.append(tr("Exactly zero because s<sub>−1</sub> = 0. This is not vanishing."))
    last_input = (frame.passage.source or len(frame.passage)) - 1
    if term == "W" and k == last_input and reads_backward(frame):
        lines.append(tr("Exactly zero because this chain starts here. This is not vanishing."))
    settings = frame.model.settings
    if t - k > frame.reach and settings.truncate is not None and t - k > settings.truncate:
        lines.append(tr("Training drops this term: K is {limit}.", limit=settings.truncate))
    elif t - k > frame.reach:
        lines.append(
            tr("Training drops this term: the window is {size} steps.", size=settings.window)
        )
    return lines
