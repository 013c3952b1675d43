"""Each stage of the walk: its title, and its equation in symbols."""

from rnnviz.analysis.notation import CONTEXT, TRANSPOSED, Notation, state_gradient, transpose
from rnnviz.analysis.walk.stages import AT_EACH_K, UPDATING, Route, Stage
from rnnviz.analysis.walk.updating import updated_matrix
from rnnviz.gui.kit import theme
from rnnviz.gui.session.frame import Frame
from rnnviz.i18n import tr
from rnnviz.model.cells.diagram import sub
from rnnviz.model.cells.equations import activations
from rnnviz.model.cells.slopes import carried_parts, paths

_AND = ",&nbsp; "


def title(route: Route, stage: Stage) -> str:
    colour = theme.colours.gradient
    if stage.forward:
        where = tr("Forward, t = {t}", t=stage.step)
        colour = theme.colours.forward
    elif stage.kind in UPDATING:
        where = tr("The update")
        colour = theme.colours.ink
    elif stage.kind in AT_EACH_K:
        where = tr("Backward, k = {k}", k=stage.step)
    else:
        where = tr("Backward, t = {t}", t=route.t)
    return f"<span style='color:{colour}'>{where}</span>"


def symbols(frame: Frame, route: Route, stage: Stage, matrix: str) -> str:
    """As rich text. `matrix` is the one whose entry is being followed."""
    notation = Notation(route.track, route.column(stage) if stage.kind == "top" else stage.step)
    if stage.forward:
        return _forward(notation)[stage.kind]
    if stage.kind in UPDATING:
        return _update(frame)[stage.kind]
    if stage.kind in AT_EACH_K:
        return _at_each_k(notation, route.t)[stage.kind]
    return _of_the_loss(notation, route.t, matrix)[stage.kind]


def _forward(notation: Notation) -> dict[str, str]:
    k = notation.t
    cell = notation.cell
    x, y, guess, e, alpha = (sub(symbol, k) for symbol in "xyôeα")
    total = f"U {x}{notation.plus_bias('s')}"
    if cell.has_W:
        total = f"W {notation.before()} + {total}"
    state = f"{sub('a', k)} = {total}"
    activated = activations(cell).values()
    functions = {function for _, function in activated}
    if len(functions) == 1:
        symbols = ", ".join(notation.symbol(symbol) for symbol, _ in activated)
        state = f"{symbols} = {functions.pop()}({total})"
    source = f"{x} = {notation.below}" if notation.track.chain.below else x
    z = f"V {notation.features}{notation.plus_bias('o')}"
    chooses = notation.track.shape.head.chooses
    loss = f"−ln {guess}[{y}]" if chooses else f"½‖{guess} − {y}‖²"
    return {
        "handover": f"{sub('s', 'start')} = {' + '.join(notation.last_states().values())}",
        "input": f"{source} → U {x}",
        "state": state,
        "cell": _AND.join(map(notation.equation, cell.state[::-1])),
        "scores": f"{e} = h {notation.query}{_AND}{alpha} = softmax({e})",
        "context": f"{sub(CONTEXT, k)} = {sub('Σ', 'k')} {alpha}[k] {sub('h', 'k')}",
        "output": f"{guess} = softmax({z})" if chooses else f"{guess} = {z}",
        "loss": f"{sub('E', k)} = {loss}",
    }


def _of_the_loss(notation: Notation, t: int, matrix: str) -> dict[str, str]:
    cell = notation.cell
    dE = f"∂{sub('E', t)}"
    error = f"{sub('ô', t)} − {sub('y', t)}"
    alpha = sub("α", t)
    at_alpha, at_scores, at_context = (f"{dE}/∂{sub(symbol, t)}" for symbol in ("α", "e", CONTEXT))
    g = state_gradient(cell, t, notation.t)
    written_out = f"{dE}/∂{sub('s', notation.t)}"
    if g != written_out:
        g += f" = {written_out}"
    factor = sub("x", "k")
    if matrix == "W":
        factor = sub("s", "k+1" if notation.track.is_reverse else "k-1")
    delta = "δ′" if cell.apart and matrix == "W" else "δ"
    return {
        "error": f"{dE}/∂{sub('z', t)} = {error}",
        "dV": f"{dE}/∂V = ({error}) {transpose(notation.features)}",
        "to_context": f"{at_context} = {sub('V', CONTEXT)}{TRANSPOSED}({error})",
        "to_scores": f"{at_scores} = {alpha} ⊙ ({at_alpha} − m){_AND}m = {alpha} · {at_alpha}",
        "to_encoder": f"{dE}/∂{sub('h', 'k')} = {alpha}[k] {at_context}"
        f" + {at_scores}[k] {notation.query}",
        "top": f"{g} = {' + '.join(notation.arrivals(t).values())}",
        "total": f"{dE}/∂{matrix} = {sub('Σ', 'k')} {delta}({t},k) {factor}{TRANSPOSED}",
    }


def _at_each_k(notation: Notation, t: int) -> dict[str, str]:
    k = notation.t
    cell = notation.cell
    ways = paths(cell)
    dE = f"∂{sub('E', t)}"
    delta = f"δ({t},{k})"
    delta_for_W = f"δ′({t},{k})" if cell.apart else delta
    s = sub("s", k)
    a = sub("a", k)
    g = state_gradient(cell, t, k)

    if not ways.unit_by_unit:
        term = f"{delta} = {dE}/∂{a}"
    elif "c" in cell.state:
        term = f"{dE}/∂{sub('c', k)}{_AND}{delta} = {dE}/∂{a}"
    elif ways.plain:
        term = f"{delta} = {sub('f′', k)} ⊙ {g}"
    else:
        term = f"{delta} = ∂{s}/∂{a} ⊙ {g}"

    summands = [f"W{TRANSPOSED} {delta_for_W}"] if cell.has_W else []
    if "s_before" in ways.direct:
        if not ways.unit_by_unit or len(cell.state) > 1:
            summands.append(f"({notation.before()} ← step_back)")
        elif cell.keep_gate and cell.notes:
            summands.append(f"{cell.keep_gate} ⊙ {g}")
        else:
            summands.append(f"∂{s}/∂{notation.before()} ⊙ {g}")
    previous = notation.track.previous(k)
    earlier = f"{dE}/∂{notation.before()}"
    if isinstance(previous, int):
        earlier = state_gradient(cell, t, previous)
        summands += Notation(notation.track, previous).arrivals(t).values()

    back = f"{earlier} = {' + '.join(summands) or '0'}"
    if ways.direct and not summands:  # it goes back along the other parts of the state alone
        part = carried_parts(cell)[0]
        back = f"{dE}/∂{sub(part, k)} → {dE}/∂{notation.before(part)}"

    def term_of(name: str) -> str:
        return sub(f"({dE}/∂{name})", f"k = {k}")

    return {
        "term": term,
        "term_W": f"{term_of('W')} = {delta_for_W} {notation.before()}{TRANSPOSED}",
        "term_U": f"{term_of('U')} = {delta} {sub('x', k)}{TRANSPOSED}",
        "term_own": _AND.join(map(term_of, notation.track.shape.own_parameters)),
        "back": back,
    }


def _update(frame: Frame) -> dict[str, str]:
    matrix = updated_matrix(frame.model.cell)
    decayed = f"(1 − ηλ) {matrix}" if frame.model.settings.weight_decay else matrix
    return {
        "clip": f"G = κ ∂Ē/∂{matrix}{_AND}κ = min(1, θ / ‖∇Ē‖)",
        "descend": f"{matrix}′ = {decayed} − η G",
        "adam": f"{matrix}′ = {decayed} − η m̂ / (√v̂ + ε)",
        "after": "ΔE = E′ − E",
    }
