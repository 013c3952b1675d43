"""What each stage of the walk means, in words."""

import math

from rnnviz.analysis.track import Track
from rnnviz.analysis.traits import Has
from rnnviz.analysis.walk.numbers import EntrySum, WeightIndex
from rnnviz.analysis.walk.stages import Route, Stage
from rnnviz.gui.kit.formatting import exact, html, number, shown
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.network_parts import decoder_reads
from rnnviz.gui.views.walk.typeset import Account
from rnnviz.i18n import tr
from rnnviz.model.cells.slopes import paths
from rnnviz.model.inputs import OneHot

_LONGEST_TOKEN = 16


def explanation(frame: Frame, route: Route, stage: Stage) -> str:
    model = frame.model
    passage = frame.passage
    t = route.t
    k = route.column(stage) if stage.kind == "top" else stage.step
    x, y = passage.inputs[k], passage.targets[k]
    if Has.TOKENS in model.has:  # as the network sees them, which may be as <unk>
        x = route.track.at(k).vocabulary(model).tokens[passage.x[k]]
        y = model.outputs.tokens[passage.y[k]]
    text = (
        _about_the_moment(frame, route, stage)
        or _about_numbers(frame, route, stage.kind)
        or _about_the_wiring(frame, route, stage)
        or _about_the_cell(frame, stage.kind)
        or _about_the_answer(frame, stage.kind)
        or _usual_words(stage.kind)
    )
    if stage.kind == "input" and route.track.is_decoder:
        text = f"{decoder_reads(frame, k)} {text}"
    if stage.kind in ("term", "term_U") and t - k > frame.reach:
        text += " " + tr("Training drops this step's terms: its chains stop at k = {stop}.")
    return html(
        text,
        t=t,
        k=k,
        before=str(route.track.previous(k)).replace("-", "−"),
        x=shown(x)[:_LONGEST_TOKEN],
        y=shown(y)[:_LONGEST_TOKEN],
        uniform=number(math.log(model.architecture.outputs)),
        stop=t - frame.reach,
    )


def invitation(route: Route, stage: Stage) -> str:
    """What to do here, for the window but not for a figure."""
    if stage == route.stages[0]:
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
        "handover": tr(
            "The decoder starts from the state in which the encoder finished. From here on, the "
            "weights are the decoder's own."
        ),
        "scores": tr(
            "Each row of h is the encoder's state at one step. Its score is its dot product with "
            "the decoder's state, and softmax turns the scores into weights α that add up to 1."
        ),
        "context": tr(
            "The context ĥ is the average of the encoder's states, weighted by α. V reads it "
            "together with the decoder's state."
        ),
        "to_context": tr(
            "Half of V's columns read the context. The error goes back through those, and so "
            "into attention."
        ),
        "to_scores": tr(
            "The gradient goes back to each weight α, and then through the softmax. The weights "
            "must add up to 1, so only its difference from the weighted mean m counts."
        ),
        "to_encoder": tr(
            "Each encoder state was used twice, in the context and in its score, so it gets two "
            "parts, straight from this step. The scores also send a part to the decoder's state."
        ),
        "term_own": tr(
            "The cell has learned parameters of its own. They serve at every step, so each step "
            "adds a term to their gradient too."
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
            "Now train on these steps alone. Ē is the mean of their losses, and ∇Ē the gradient "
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


def _about_the_moment(frame: Frame, route: Route, stage: Stage) -> str | None:
    """A chain's first step, a what-if, or an update that is not the run's own."""
    track = route.track
    from_zero = frame.passage.start is None and not track.is_decoder
    at_zero_state = from_zero and stage.step == track.steps[0]
    if stage.kind == "term_W" and at_zero_state:
        return tr(
            "W's term at k = {k} is exactly zero, because s<sub>{before}</sub> = 0 and W had "
            "nothing to act on. This is not a vanishing gradient."
        )
    if stage.kind == "descend" and frame.model.settings.optimizer == "adam":
        return tr(
            "Plain gradient descent would move each weight against its gradient, by the learning "
            "rate η. This run uses Adam's version, which comes next."
        )
    if stage.kind in ("state", "cell", "term") and frame.chain.held is not None:
        return tr(
            "A what-if sets some units, whatever these equations give. No gradient passes those."
        )
    cell = frame.model.cell
    if stage.kind == "state" and at_zero_state and cell.has_W and "state" not in cell.notes:
        return tr(
            "The state starts as s<sub>{before}</sub> = 0, so at the first step W adds nothing."
        )
    return None


def _about_the_wiring(frame: Frame, route: Route, stage: Stage) -> str | None:
    if stage.kind == "top":
        return _about_the_first_gradient(route)
    if stage.kind == "back":
        return _about_the_step_back(route, stage.step)
    track = route.track
    shape = track.shape
    if stage.kind == "input" and len(track.chain.below) > 1:
        return tr("This layer's input x joins the states of both directions in the layer below.")
    if stage.kind == "input" and track.chain.below:
        return tr("This layer's input x is the state that the layer below has just worked out.")
    if stage.kind == "input" and not isinstance(frame.chain.x, OneHot):
        return tr("The input “{x}” is that token's vector, and U takes that into the cell.")
    if stage.kind == "term_U" and not isinstance(frame.chain.x, OneHot):
        return tr("What U did at step {k} alone: an immediate derivative too.")
    if stage.kind == "state" and track.is_reverse and not shape.cell.blocks and shape.cell.has_W:
        return tr(
            "This chain reads from right to left, so its previous state is s<sub>{before}</sub>. "
            "It has a W and a U of its own."
        )
    if stage.kind == "handover" and shape.bidirectional:
        return tr(
            "The decoder starts from the sum of the states in which the encoder's two directions "
            "finished. From here on, the weights are the decoder's own."
        )
    if stage.kind == "scores" and shape.bidirectional:
        return tr(
            "Each row of h is the sum of the encoder's two directions at one step. Its score is "
            "its dot product with the decoder's state, and softmax turns the scores into weights α."
        )
    if stage.kind == "output" and shape.bidirectional and shape.one_verdict:
        return tr(
            "V reads each direction's last state, so both have seen the whole text. It gives "
            "every label a score z, and softmax turns the scores into probabilities."
        )
    return None


def _about_the_first_gradient(route: Route) -> str | None:
    track = route.track
    shape = track.shape
    if shape.decoder and not track.is_decoder:
        return tr(
            "The gradient has gone back through the decoder, which started from this state, and "
            "now crosses into the encoder. It joins any that comes from attention or from above."
        )
    if track.above and not track.answers_as_it_goes:
        return tr(
            "The layer above reads this one in both directions, so E<sub>{t}</sub> depends on "
            "every step here. The way back starts at this chain's last step, k = {k}."
        )
    if track.above:
        return _from_the_layer_above()
    if shape.attention:
        return tr(
            "The decoder's state acts in two ways: V reads it, and it sets attention's scores. "
            "So its gradient has two parts."
        )
    if track.is_reverse:
        return tr(
            "The error goes back through the half of V that reads this direction, into "
            "s<sub>{k}</sub>. This chain read from the right, so the gradient goes to the right."
        )
    return None


def _about_the_step_back(route: Route, k: int) -> str | None:
    track = route.track
    shape = track.shape
    if track.previous(k) == "start":
        return tr(
            "The decoder started from the encoder's last state, so here the gradient crosses into "
            "the encoder. Choose the encoder as the layer to follow it there."
        )
    if track.above:
        return _from_the_layer_above()
    if shape.attention and track.index in shape.encoder_top:
        return tr(
            "Besides what comes back in time, each encoder state gets a gradient straight from "
            "attention. That part does not fade with distance."
        )
    return None


def _from_the_layer_above() -> str:
    return tr(
        "This layer's state feeds the layer above as well as the next step. So at every step "
        "a gradient comes down through that layer's U, and joins any that comes back in time."
    )


def _about_the_cell(frame: Frame, kind: str) -> str | None:
    cell = frame.model.cell
    if kind in cell.notes:
        return tr(cell.notes[kind])
    if cell.has_W:
        if kind == "back" and paths(cell).direct:
            return tr(
                "Two paths lead back. One goes through W<sup>T</sup>. The other bypasses W, and "
                "lasts while its slope is near 1."
            )
        return None
    direct = paths(cell).direct
    if kind == "back" and direct and "s_before" not in direct:
        return tr(
            "This cell does not read its previous s, so nothing goes back along s. The gradient "
            "goes back along the other parts of the state."
        )
    return {
        "state": tr(
            "In this cell, a depends on the input alone. The previous state comes in only "
            "through the cell's own step."
        ),
        "term_U": tr(
            "What U did at step {k} alone. This is the immediate derivative: the previous state "
            "is held fixed, because the earlier steps have terms of their own."
        ),
        "back": tr(
            "The only way back in time is through the cell's own step. What that step keeps of "
            "the state decides how long the gradient lasts."
        ),
    }.get(kind)


def _about_numbers(frame: Frame, route: Route, kind: str) -> str | None:
    if Has.NUMBERS not in frame.model.has or (kind == "input" and route.track.chain.below):
        return None
    return {
        "input": tr(
            "The input “{x}” reaches the network as the vector x, after any scaling. U x adds "
            "up U's columns, each times its own entry of x."
        ),
        "output": tr("V turns the state into the output numbers ô. No softmax follows."),
        "loss": tr(
            "The target is “{y}”, which is y after any scaling. The loss is half the squared "
            "distance from ô to y."
        ),
        "error": tr(
            "E<sub>{t}</sub> = ½‖ô − y‖², so its slope is the prediction minus the truth, just "
            "as it is with softmax."
        ),
    }.get(kind)


def _about_the_answer(frame: Frame, kind: str) -> str | None:
    labels = Has.LABELS in frame.model.has
    if kind == "output" and labels:
        return tr(
            "V gives every label a score z. Softmax turns the scores into probabilities that "
            "add up to 1."
        )
    if kind == "loss" and frame.passage.own:
        return tr(
            "No answer was given, so the model's own, “{y}”, stands in for the truth. The loss, "
            "in nats, looks only at its probability; a uniform guess would cost {uniform}."
        )
    if kind == "loss" and labels:
        return tr(
            "The true label is “{y}”. The loss, in nats, looks only at the probability given to "
            "it; a uniform guess would cost {uniform}."
        )
    return None


def entry_name(frame: Frame, entry: WeightIndex) -> str:
    """As plain text."""
    column = str(entry.column)
    if entry.matrix == "U" and isinstance(frame.chain.x, OneHot):
        tokens = Track.of(frame.model, frame.passage).vocabulary(frame.model).tokens
        column = shown(tokens[entry.column])[:_LONGEST_TOKEN]
        if column.isdigit():  # or it would pass for the column's number
            column = f"“{column}”"
    return f"{entry.matrix}[{entry.row}, {column}]"


def accounts(frame: Frame, t: int, entry: WeightIndex, found: EntrySum | None) -> list[Account]:
    """The sum of the terms beside the finite difference."""
    heading = Account(
        html("∂E<sub>{t}</sub>/∂{name}", t=t, name=entry_name(frame, entry)), "", "gradient"
    )
    if found is None:
        return [heading, Account(tr("Working out the numbers…"), "", "muted")]
    if not math.isfinite(found.total):
        verdict = Account(tr("The numbers have overflowed."), "", "wrong")
    elif found.too_small:
        verdict = Account(tr("Too small for a finite difference to measure."), "", "muted")
    elif found.agrees:
        verdict = Account(
            tr("✓ They agree (ε = {nudge}).", nudge=number(found.nudge, 1)), "", "right"
        )
    else:
        verdict = Account(tr("They differ: the loss bends too sharply here."), "", "wrong")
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
