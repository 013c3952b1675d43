"""What "Why it vanishes" says of the chain that it measures."""

import math

from rnnviz.analysis.flow import Flow, feeds_decoder
from rnnviz.analysis.model import Model
from rnnviz.gui.kit.formatting import percent, tick_text
from rnnviz.gui.views.common.terms import rest_of_state
from rnnviz.i18n import plural, tr
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.slopes import s_is_only_output

_NEAR = 10  # steps
_NOTABLE = 2  # a factor


def distance_label(model: Model) -> str:
    reverse = model.chains[model.chain].role == "reverse"
    if feeds_decoder(model) or (reverse and model.architecture.one_verdict):
        return tr("steps from the text's start") if reverse else tr("steps from the text's end")
    return tr("distance k − t, in steps") if reverse else tr("distance t − k, in steps")


def truncation_cuts_by_distance(model: Model) -> bool:
    """Whether all that arrives at a distance has gone back just that many steps."""
    if model.architecture.is_stack or model.chains[model.chain].role == "decoder":
        return True
    return model.at_top


def hint(model: Model, flow: Flow) -> str:
    chain = model.chains[model.chain]
    sentences = [
        tr(
            plural(
                "{count:,} held-out loss, followed back without truncation.",
                "The mean over {count:,} held-out losses, each followed back without truncation.",
                int(flow.counts[0]),
            )
        )
    ]
    if flow.counts[-1] < flow.counts[0]:
        far = plural(
            "Only {count:,} of them goes as far as the last distance.",
            "Only {count:,} of them go as far as the last distance.",
            int(flow.counts[-1]),
        )
        sentences.append(tr(far))
        sentences.append(tr("The curve allows for how large those began."))
    if chain.role == "reverse":
        sentences.append(tr("This chain reads backward, so its gradient travels to later tokens."))
    if chain.role == "decoder":
        sentences.append(
            tr("These are the decoder's steps. The gradient then crosses into the encoder.")
        )
    elif feeds_decoder(model):
        sentences.append(tr("Distance 0 is where the gradient crosses over from the decoder."))
    return " ".join(sentences)


def fall(model: Model, flow: Flow) -> str:
    """How much of the gradient is left ten steps back, and at the last distance."""
    sizes = flow.by_distance
    last = len(sizes) - 1
    if not last or not 0 < sizes[0] < math.inf:
        return ""
    sentences = []
    for steps in sorted({min(_NEAR, last), last}):
        sentences.append(_change(steps, float(sizes[steps]) / float(sizes[0])))
        if not 0 < sizes[steps] < math.inf:
            break
    if s_is_only_output(model.cell):
        only = tr("It goes back along {rest}, as no step reads s.", rest=rest_of_state(model.cell))
        sentences.append(only)
    elif flow.cell is not None:
        sentences.append(tr("This counts s and {rest} together.", rest=rest_of_state(model.cell)))
    return " ".join(sentences)


def _change(steps: int, ratio: float) -> str:
    if not math.isfinite(ratio):
        return tr("At distance {steps}, the gradient overflows.", steps=steps)
    if ratio < 1e-300:
        return tr("At distance {steps}, nothing is left of the gradient.", steps=steps)
    if ratio < 1 / _NOTABLE:
        return tr(
            "At distance {steps}, the gradient is {times} times smaller.",
            steps=steps,
            times=_times(1 / ratio),
        )
    if ratio > _NOTABLE:
        return tr(
            "At distance {steps}, the gradient is {times} times larger.",
            steps=steps,
            times=_times(ratio),
        )
    return tr(
        "At distance {steps}, the gradient has {share} of its first size.",
        steps=steps,
        share=percent(ratio),
    )


def _times(ratio: float) -> str:
    """To two significant figures."""
    return tick_text(float(f"{ratio:.2g}"))


def factor_note(model: Model, flow: Flow) -> str:
    sentences = [tr("Each step back multiplies the gradient by this factor.")]
    if model.chains[model.chain].layer < model.architecture.layers - 1:
        sentences.append(
            tr("The layer above adds gradient at each step, which the factors leave out.")
        )
    elif flow.without_attention is not None:
        sentences.append(tr("Attention adds gradient at each step, which the factors leave out."))
    return " ".join(sentences)


def eigenvalue_note(cell: Cell) -> str:
    names = tr("ρ is the spectral radius, and σ₁ the largest singular value.")
    meaning = tr("The cell's gates and slopes, as much as W, decide what survives.")
    if cell.flat_means:  # a plain cell, whose slope is at most 1
        meaning = tr(
            "A largest singular value below 1 guarantees vanishing; one above 1 only allows "
            "exploding. The spectral radius is the guide to the long run."
        )
    return f"{names} {meaning}"
