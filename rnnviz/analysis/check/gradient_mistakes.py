"""Recognises the usual ways of getting a gradient wrong."""

import math
from functools import partial, reduce
from itertools import product

import numpy as np

from rnnviz.analysis.check.answers import OUTPUT_LAYER
from rnnviz.analysis.check.course_layouts import CS231N_GATES, gate_sorter
from rnnviz.analysis.check.wrong_passes import Gradient, truncated_gradients, wrong_gradients
from rnnviz.analysis.model import Model
from rnnviz.i18n import Message
from rnnviz.model.arrays import Floats, norms
from rnnviz.model.cells.base import Cell
from rnnviz.progress import Progress
from rnnviz.tasks.passage import Passage

ANSWER_TOLERANCE = 1e-4  # leaves room for a student who works in float32
_CLIP = 5  # min-char-rnn's


def relative_error(a: Floats, b: Floats, floor: float = 0.0) -> float:
    """‖a - b‖ / max(‖a‖, ‖b‖, floor). Infinite if the two cannot be compared."""
    if a.shape != b.shape:
        return math.inf
    gap, *sizes = (float(norms(array.reshape(-1))) for array in (a - b, a, b))
    if not all(map(math.isfinite, (gap, *sizes, floor))):
        return math.inf
    return gap / max(*sizes, floor) if gap else 0.0


def find_mistakes(
    model: Model, passage: Passage, true: Gradient, wrong: Gradient, progress: Progress
) -> dict[str, Message]:
    """For each wrong answer, the mistakes that would give it."""
    closest = partial(_closest, int(passage.scored.sum()), model.cell)
    found = {name: closest(answer, true[name]) for name, answer in wrong.items()}
    open_cases = {name for name, (error, _) in found.items() if error > ANSWER_TOLERANCE}

    def closer(name: str, gradient: Gradient, mistake: Message) -> bool:
        error, mistakes = closest(wrong[name], gradient[name])
        is_closer = error < found[name][0]
        if is_closer:
            found[name] = error, [*mistakes, mistake]
        return is_closer

    if open_cases:
        for mistake, gradient in wrong_gradients(model, passage):
            progress(0)
            for name in open_cases:
                closer(name, gradient, mistake)
    open_cases = {name for name in open_cases if found[name][0] > ANSWER_TOLERANCE}
    open_cases -= set(OUTPUT_LAYER)  # truncation does not touch those
    truncations = truncated_gradients(model, passage) if open_cases else ()
    for limit, truncated in enumerate(truncations):
        progress(min(1, limit / len(passage)))
        mistake = Message(
            "It is truncated at K = {limit}: each loss goes back only that many steps.", limit=limit
        )
        for name in sorted(open_cases):
            if not closer(name, truncated, mistake) and found[name][0] <= ANSWER_TOLERANCE:
                open_cases.discard(name)
            if relative_error(truncated[name], true[name]) < ANSWER_TOLERANCE / 100:
                open_cases.discard(name)  # longer limits all look like the full gradient
        if not open_cases:
            break
    return {
        name: reduce(_joined, mistakes)
        if error <= ANSWER_TOLERANCE
        else _unexplained(wrong[name], true[name])
        for name, (error, mistakes) in found.items()
    }


def _closest(
    losses: int, cell: Cell, answer: Floats, reference: Floats
) -> tuple[float, list[Message]]:
    """The least error over every mix of the simple mistakes, and that mix."""
    turns = [(answer, []), (answer.T, [Message("It is transposed.")])]
    turns = [turn for turn in turns if turn[0].shape == reference.shape]
    if (sort := gate_sorter(cell, CS231N_GATES)) and len(reference) % len(CS231N_GATES) == 0:
        order = Message("Its gates are in the order i, f, o, g, where ours is i, f, g, o.")
        turns += [(sort(turned), [*turn, order]) for turned, turn in turns]
    mean = Message("It is the mean over the {count} losses, where E is their sum.", count=losses)
    sign = Message("Its sign is wrong: ∂E/∂z is ô − y, not y − ô.")
    factors = [(1, []), (-1, [sign]), (losses, [mean]), (-losses, [mean, sign])]
    clips: list[tuple[Floats, list[Message]]] = [(reference, [])]
    if np.abs(answer).max() == _CLIP:
        clip = Message("Each entry is clipped to ±5. Compare the gradient from before clipping.")
        clips.append((reference.clip(-_CLIP, _CLIP), [clip]))
    mixes = (
        (relative_error(turned * factor, clipped), [*turn, *scaling, *clipping])
        for (turned, turn), (factor, scaling), (clipped, clipping) in product(turns, factors, clips)
    )
    return min(mixes, key=lambda mix: mix[0])


def _unexplained(answer: Floats, true: Floats) -> Message:
    if answer.shape != true.shape:
        return Message("Its shape is transposed, and its values differ too.")
    return Message("It matches none of the usual mistakes.")


def _joined(first: Message, second: Message) -> Message:
    return Message("{first} {second}", first=first, second=second)
