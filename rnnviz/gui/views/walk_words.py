"""What each stage of the walk is called, and why it is so."""

import math

from rnnviz.analysis.walk import Entry, EntrySum
from rnnviz.analysis.walk_equations import sub
from rnnviz.analysis.walk_stages import AT_EACH_K, Stage
from rnnviz.gui import theme
from rnnviz.gui.formatting import exact, html, number, shown
from rnnviz.gui.inspection import Frame
from rnnviz.gui.views.walk_typeset import Account
from rnnviz.i18n import tr

_T = "<sup>T</sup>"
_LONGEST_TOKEN = 16


def title(frame: Frame, stage: Stage, t: int, matrix: str) -> str:
    if stage.forward:
        where, colour = tr("Forward, t = {t}", t=stage.step), "blue"
    elif stage.kind in AT_EACH_K:
        where, colour = tr("Backward, k = {k}", k=stage.step), "orange"
    else:
        where, colour = tr("Backward, t = {t}", t=t), "orange"
    tint = theme.colour(colour).name()
    return (
        f"<span style='color:{tint}'>{where}</span>&nbsp;&nbsp; {_formula(frame, stage, t, matrix)}"
    )


def _formula(frame: Frame, stage: Stage, t: int, matrix: str) -> str:
    k, cell, bias = stage.step, frame.model.settings.cell, frame.model.settings.bias
    x, s, a, c, y, guess, z = (sub(symbol, k) for symbol in "xsacyôz")
    old, dE, error = sub("s", k - 1), f"∂{sub('E', t)}", f"{guess} − {y}"
    total = f"W {old} + U {x}" + bias * f" + {sub('b', 's')}"
    delta, g, prime = f"δ({t},{k})", f"g({t},{k})", "′" * (cell == "gru")
    formulas = {
        "input": f"{x} → U {x}",
        "state": f"{s} = {'tanh' if cell == 'tanh' else 'ReLU'}({total})",
        "output": f"{guess} = softmax(V {s}{bias * (' + ' + sub('b', 'o'))})",
        "loss": f"{sub('E', k)} = −ln {guess}[{y}]",
        "error": f"{dE}/∂{z} = {error}",
        "dV": f"{dE}/∂V = ({error}) {s}{_T}",
        "top": f"{g} = {dE}/∂{s} = V{_T}({error})",
        "term": f"{delta} = {sub('f′', k)} ⊙ {g}",
        "term_W": tr("W's term: {formula}", formula=f"δ{prime}({t},{k}) {old}{_T}"),
        "term_U": tr("U's term: {formula}", formula=f"{delta} {x}{_T}"),
        "back": f"g({t},{k - 1}) = W{_T} δ{prime}({t},{k})",
        "total": f"{dE}/∂W = {sub('Σ', 'k')} δ{prime}({t},k) {sub('s', 'k-1')}{_T}"
        if matrix == "W"
        else f"{dE}/∂U = {sub('Σ', 'k')} δ({t},k) {sub('x', 'k')}{_T}",
    }
    if cell == "lstm":
        formulas["state"] = f"{a} = {total}"
        formulas["cell"] = f"{c} = f ⊙ {sub('c', k - 1)} + i ⊙ g,&nbsp; {s} = o ⊙ tanh {c}"
        formulas["term"] = f"{dE}/∂{c},&nbsp; {delta} = {dE}/∂{a}"
    elif cell == "gru":
        formulas["state"] = f"r, z = σ({total})"
        formulas["cell"] = f"{s} = (1 − z) ⊙ n + z ⊙ {old}"
        formulas["term"] = f"{delta} = ∂{s}/∂{a} ⊙ {g}"
        formulas["back"] += f" + z ⊙ {g}"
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
            "The error goes back through V into the state. g({t},k) is how much E<sub>{t}</sub> "
            "changes with s<sub>k</sub>; here its journey back in time begins."
        ),
        "term": tr(
            "The gradient passes back through tanh, whose slope is f′ = 1 − s². A unit near ±1 "
            "lets almost nothing through."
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
    }[kind]


def _special_case(frame: Frame, stage: Stage) -> str | None:
    if stage == ("term_W", 0) and frame.passage.start is None:
        return tr(
            "W's term at k = 0 is exactly zero, because s<sub>−1</sub> = 0 and W had nothing to "
            "act on. This is not a vanishing gradient."
        )
    cell = frame.model.settings.cell
    cases = {
        ("relu", "term"): tr(
            "The gradient passes back through ReLU, whose slope f′ is 1 for an active unit and "
            "0 for the others."
        ),
        ("lstm", "state"): tr(
            "W and U stack four blocks, for the input gate i, the forget gate f, the candidate "
            "g and the output gate o. The gates go through σ, and g through tanh."
        ),
        ("lstm", "cell"): tr(
            "f decides how much of the old cell is kept, i how much of the candidate is "
            "written, and o how much of the cell the state shows."
        ),
        ("lstm", "term"): tr(
            "The cell's gradient is what came back along c plus what comes through "
            "s<sub>{k}</sub>. It feeds the δ of i, f and g; the state's feeds that of o."
        ),
        ("lstm", "back"): tr(
            "Two paths lead back. The state's goes through W<sup>T</sup>. The cell's never "
            "meets W: it is only scaled by the forget gate, so it lasts while f is near 1."
        ),
        ("gru", "state"): tr(
            "W and U stack three blocks, for the reset gate r, the update gate z and the "
            "candidate n. The two gates come first."
        ),
        ("gru", "cell"): tr(
            "r decides how much of the old state the candidate n sees. z blends the old state "
            "with the candidate."
        ),
        ("gru", "term"): tr(
            "Each block's δ is the gradient times that block's slope. W gets δ′, which is δ "
            "with its n block scaled by the reset gate."
        ),
        ("gru", "back"): tr(
            "Two paths lead back. One goes through W<sup>T</sup>. The other is only scaled by "
            "the update gate, so it lasts while z is near 1."
        ),
    }
    if frame.model.stored.architecture.vector_size:
        cases[cell, "input"] = tr(
            "The input “{x}” is its pre-trained vector, and U takes that into the cell."
        )
        cases[cell, "term_U"] = tr("What U did at step {k} alone: an immediate derivative too.")
    elif stage == ("state", 0) and frame.passage.start is None and cell in ("tanh", "relu"):
        return tr("The state starts as s<sub>−1</sub> = 0, so at the first step W adds nothing.")
    return cases.get((cell, stage.kind))


def entry_name(frame: Frame, entry: Entry) -> str:
    """As plain text."""
    by_token = entry.matrix == "U" and not frame.model.stored.architecture.vector_size
    column = (
        shown(frame.model.vocabulary.tokens[entry.column])[:_LONGEST_TOKEN]
        if by_token
        else entry.column
    )
    return f"{entry.matrix}[{entry.row}, {column}]"


def accounts(frame: Frame, t: int, entry: Entry, found: EntrySum | None) -> list[Account]:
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
