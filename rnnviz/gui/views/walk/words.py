"""What each stage of the walk is called, and why it is so."""

import math

from rnnviz.analysis.notation import Notation, from_above, state_gradient, top_state
from rnnviz.analysis.walk.numbers import EntrySum, WeightIndex
from rnnviz.analysis.walk.stages import AT_EACH_K, UPDATING, Stage
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, html, number, shown
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.walk.typeset import Account
from rnnviz.i18n import tr
from rnnviz.model.cells.diagram import sub
from rnnviz.model.cells.equations import activations
from rnnviz.model.cells.slopes import paths
from rnnviz.model.inputs import OneHot

_T = "<sup>T</sup>"
_LONGEST_TOKEN = 16


def title(frame: Frame, stage: Stage, t: int, matrix: str) -> str:
    if stage.forward:
        where, colour = tr("Forward, t = {t}", t=stage.step), "blue"
    elif stage.kind in UPDATING:
        where, colour = tr("The update"), "green"
    elif stage.kind in AT_EACH_K:
        where, colour = tr("Backward, k = {k}", k=stage.step), "orange"
    else:
        where, colour = tr("Backward, t = {t}", t=t), "orange"
    tint = theme.colour(colour).name()
    return (
        f"<span style='color:{tint}'>{where}</span>&nbsp;&nbsp; {_formula(frame, stage, t, matrix)}"
    )


def _formula(frame: Frame, stage: Stage, t: int, matrix: str) -> str:
    k, cell, bias = stage.step, frame.model.cell, frame.model.settings.bias
    x, s, a, c, y, guess, z = (sub(symbol, k) for symbol in "xsacyôz")
    old, dE, error = sub("s", k - 1), f"∂{sub('E', t)}", f"{guess} − {y}"
    total = f"W {old} + U {x}" + bias * f" + {sub('b', 's')}"
    delta, g, earlier = f"δ({t},{k})", state_gradient(cell, t, k), state_gradient(cell, t, k - 1)
    named = " = ".join(dict.fromkeys((g, f"{dE}/∂{s}")))
    decayed = "(1 − ηλ) W" if frame.model.settings.weight_decay else "W"
    delta_W = "δ′" if cell.apart else "δ"
    top = top_state(frame.model, k)
    formulas = {
        "input": f"{x} → U {x}",
        "state": f"{a} = {total}",
        "cell": ",&nbsp; ".join(map(Notation(cell, k, bias).equation, cell.state[::-1])),
        "output": f"{guess} = softmax(V {top}{bias * (' + ' + sub('b', 'o'))})",
        "loss": f"{sub('E', k)} = −ln {guess}[{y}]",
        "error": f"{dE}/∂{z} = {error}",
        "dV": f"{dE}/∂V = ({error}) {top}{_T}",
        "top": f"{named} = V{_T}({error})",
        "term": f"{delta} = {sub('f′', k) if paths(cell).plain else f'∂{s}/∂{a}'} ⊙ {g}",
        "term_W": tr("W's term: {formula}", formula=f"{delta_W}({t},{k}) {old}{_T}"),
        "term_U": tr("U's term: {formula}", formula=f"{delta} {x}{_T}"),
        "clip": "G = κ ∂Ē/∂W,&nbsp; κ = min(1, θ / ‖∇Ē‖)",
        "descend": f"W′ = {decayed} − η G",
        "adam": f"W′ = {decayed} − η m̂ / (√v̂ + ε)",
        "after": "ΔE = E′ − E",
        "back": f"{earlier} = W{_T} {delta_W}({t},{k})",
        "total": f"{dE}/∂W = {sub('Σ', 'k')} {delta_W}({t},k) {sub('s', 'k-1')}{_T}"
        if matrix == "W"
        else f"{dE}/∂U = {sub('Σ', 'k')} δ({t},k) {sub('x', 'k')}{_T}",
    }
    activated = activations(cell).values()
    if len(functions := {function for _, function in activated}) == 1:
        symbols = ", ".join(Notation(cell, k, bias).symbol(symbol) for symbol, _ in activated)
        formulas["state"] = f"{symbols} = {functions.pop()}({total})"
    if "c" in cell.state:
        formulas["term"] = f"{dE}/∂{c},&nbsp; {delta} = {dE}/∂{a}"
    elif not paths(cell).unit_by_unit:
        formulas["term"] = f"{delta} = {dE}/∂{a}"
    if "s_before" in paths(cell).direct:
        formulas["back"] += f" + {cell.keep_gate if cell.notes else f'∂{s}/∂{old}'} ⊙ {g}"
    if not frame.model.at_top:
        formulas["top"] = f"{named} = {from_above(frame.model, t, k)}"
        formulas["back"] += f" + {from_above(frame.model, t, k - 1)}"
    return formulas[stage.kind]


def explanation(frame: Frame, stage: Stage, t: int) -> str:
    k, passage, tokens = stage.step, frame.passage, frame.model.vocabulary.tokens
    x, y = (
        shown(tokens[ids[k]])[:_LONGEST_TOKEN] for ids in (passage.input_ids, passage.target_ids)
    )
    text = _special_case(frame, stage) or _usual_words(stage.kind)
    if stage.kind in ("term", "term_U") and t - k > frame.reach:
        text += " " + tr("Training drops this step's terms: its chains stop at k = {stop}.")
    uniform = number(math.log(len(tokens)))
    return html(
        text,
        t=t,
        k=k,
        before=str(k - 1).replace("-", "−"),
        x=x,
        y=y,
        uniform=uniform,
        stop=t - frame.reach,
    )


def invitation(stage: Stage) -> str:
    """What to do here, for the window but not for a figure."""
    if stage == ("input", 0):
        return tr("Press → for the next stage.")
    return tr("Click any entry.") if stage.kind == "total" else ""


def _usual_words(kind: str) -> str:
    return {
        "input": tr(
            "The input “{x}” is a one-hot vector, so multiplying by U just picks out that "
            "token's column."
        ),
        "state": tr(
            "The new state mixes the previous state, through W, with the input. The same W and "
            "U serve at every step."
        ),
        "output": tr(
            "V gives every token a score z. Softmax turns the scores into probabilities that "
            "add up to 1."
        ),
        "loss": tr(
            "The true next token is “{y}”. The loss, in nats, looks only at the probability "
            "given to it; a uniform guess would cost {uniform}."
        ),
        "error": tr(
            "E<sub>{t}</sub> = ln Σ exp z − z[y]. The first part's slope is ô and the second's "
            "is y, so the error is simply the prediction minus the truth."
        ),
        "dV": tr(
            "V is used once on the way to E<sub>{t}</sub>, so its gradient is a single outer "
            "product, with no sum over time."
        ),
        "top": tr(
            "The error goes back through V into the state. That is how much E<sub>{t}</sub> "
            "changes with s<sub>{k}</sub>; here its journey back in time begins."
        ),
        "cell": tr("The cell's own step turns a, and the previous state, into the new state."),
        "term": tr(
            "The gradient passes back through the cell's own step. δ is how much "
            "E<sub>{t}</sub> changes with a<sub>{k}</sub>."
        ),
        "term_W": tr(
            "What W did at step {k} alone. This is the immediate derivative: "
            "s<sub>{before}</sub> is held fixed, because the earlier steps have terms of their "
            "own."
        ),
        "term_U": tr(
            "What U did at step {k} alone: an immediate derivative too. Only the column of "
            "“{x}” gets anything."
        ),
        "back": tr(
            "One step back in time is one more product with W<sup>T</sup>. Repeated, these "
            "products make a gradient vanish or explode."
        ),
        "total": tr(
            "The terms add up to the gradient of E<sub>{t}</sub> alone; that of E also sums "
            "over t. Moving the one weight by ±ε and running forward again checks it."
        ),
        "clip": tr(
            "Now train on this text alone. Ē is the mean of all its losses, and ∇Ē the gradient "
            "for all the weights. If that is longer than the clip level θ, the factor κ shrinks it."
        ),
        "descend": tr(
            "Gradient descent: each weight moves against its gradient, by the learning rate η. "
            "Any weight decay λ shrinks it a little first."
        ),
        "adam": tr(
            "This run uses Adam. m̂ and v̂ are running means of G and of G², so each weight moves "
            "by about η, whatever the size of its gradient."
        ),
        "after": tr(
            "The text is read again with all the new weights. A negative change is learning. This "
            "was a rehearsal: the run itself has not moved."
        ),
    }[kind]


def _special_case(frame: Frame, stage: Stage) -> str | None:
    if stage == ("term_W", 0) and frame.passage.start is None:
        return tr(
            "W's term at k = 0 is exactly zero, because s<sub>−1</sub> = 0 and W had nothing to "
            "act on. This is not a vanishing gradient."
        )
    cell = frame.model.cell
    if stage.kind == "descend" and frame.model.settings.optimizer == "adam":
        return tr(
            "Plain gradient descent would move each weight against its gradient, by the learning "
            "rate η. This run uses Adam's version, which comes next."
        )
    if stage.kind in ("state", "cell", "term") and frame.chain.held is not None:
        return tr(
            "A what-if sets some units, whatever these equations give. No gradient passes those."
        )
    if stage.kind in ("top", "back") and not frame.model.at_top:
        return tr(
            "This layer's state feeds the layer above as well as the next step. So at every step "
            "a gradient comes down through that layer's U, and joins any that comes back in time."
        )
    if stage.kind == "input" and frame.model.chain:
        return tr("This layer's input x is the state that the layer below has just worked out.")
    if stage.kind in cell.notes:
        return tr(cell.notes[stage.kind])
    if stage.kind == "back" and paths(cell).direct:
        return tr(
            "Two paths lead back. One goes through W<sup>T</sup>. The other bypasses W, and "
            "lasts while its slope is near 1."
        )
    if not isinstance(frame.chain.x, OneHot) and stage.kind == "input":
        return tr("The input “{x}” is that token's vector, and U takes that into the cell.")
    if not isinstance(frame.chain.x, OneHot) and stage.kind == "term_U":
        return tr("What U did at step {k} alone: an immediate derivative too.")
    if stage == ("state", 0) and frame.passage.start is None:
        return tr("The state starts as s<sub>−1</sub> = 0, so at the first step W adds nothing.")
    return None


def entry_name(frame: Frame, entry: WeightIndex) -> str:
    """As plain text."""
    by_token = entry.matrix == "U" and isinstance(frame.chain.x, OneHot)
    column = (
        shown(frame.model.vocabulary.tokens[entry.column])[:_LONGEST_TOKEN]
        if by_token
        else entry.column
    )
    return f"{entry.matrix}[{entry.row}, {column}]"


def accounts(frame: Frame, t: int, entry: WeightIndex, found: EntrySum | None) -> list[Account]:
    """The sum of the terms beside the finite difference."""
    heading = Account(
        html("∂E<sub>{t}</sub>/∂{name}", t=t, name=entry_name(frame, entry)), "", "orange"
    )
    if found is None:
        return [heading, Account(tr("Working out the numbers…"), "", "muted")]
    if not math.isfinite(found.total):
        verdict = Account(tr("The numbers have overflowed."), "", "red")
    elif found.too_small:
        verdict = Account(tr("Too small for a finite difference to measure."), "", "muted")
    elif found.agrees:
        verdict = Account(
            tr("✓ They agree (ε = {nudge}).", nudge=number(found.nudge, 1)), "", "green"
        )
    else:
        verdict = Account(tr("They differ: the loss bends too sharply here."), "", "red")
    lines = [
        heading,
        Account(tr("sum of the terms"), exact(found.total)),
        Account(tr("finite difference"), exact(found.finite_difference)),
        verdict,
    ]
    if t > frame.reach:
        stop = t - frame.reach
        lines.append(
            Account(tr("truncated, k ≥ {stop}", stop=stop), exact(found.running[stop]), "muted")
        )
    return lines
