"""What caused a prediction: each earlier token, swapped, and each unit, silenced."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats, Ints, norms
from rnnviz.model.batch import Batch
from rnnviz.model.bptt import each_loss
from rnnviz.model.cells.packing import for_U
from rnnviz.model.intervention import Held, Hold
from rnnviz.model.network import Record, read
from rnnviz.model.output import log_probability, prediction
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.passage import Passage

ALTERNATIVES = 10
_VALUES_AT_ONCE = 1 << 20


class Outcome(NamedTuple):
    """How likely is the passage's answer at these steps?"""

    passage: Passage
    steps: Sequence[int]

    @classmethod
    def at(cls, model: Model, passage: Passage, t: int) -> "Outcome":
        """About step t. What comes after it is left out, unless the model reads that too."""
        if passage.numbers is not None:
            raise RnnvizError("This needs a model of tokens, and this one reads numbers.")
        t = max(t, passage.source)
        whole = model.settings.bidirectional and not model.architecture.one_verdict
        return cls(passage if whole else passage.first_steps(t + 1), [t])

    @classmethod
    def about(cls, model: Model, tokens: Sequence[str], answer: str) -> "Outcome":
        """The token after these, their label, the last one's tag, or their whole translation."""
        return cls(*model.task.question(model, tokens, answer))

    def log_probability(self, model: Model, batch: Batch, hold: Hold | None) -> Floats:
        """For each sequence of a batch that was made from the passage."""
        s = read(model.weights, batch, hold).all_features
        y = self.passage.target_ids
        each = [log_probability(model.weights, s[t], int(y[t])) for t in self.steps]
        return np.asarray(np.sum(each, axis=0))


def likeliest_others(probabilities: Floats, real: int) -> tuple[Ints, Floats]:
    """The few tokens that could most easily have stood in the real one's place, and q of each.

    The real token keeps its own share of q. So if it was certain, the swaps count for nothing.
    """
    others = probabilities + np.finfo(float).tiny
    others[real] = 0
    count = min(ALTERNATIVES, len(others) - 1)
    ids = np.argpartition(-others, count - 1)[:count]
    return ids, others[ids] / (others[ids].sum() + probabilities[real])


def influence(
    model: Model,
    question: Outcome,
    progress: Progress = no_progress,
    reach: int | None = None,
) -> Floats:
    """ln P(y | text) − Σ_w q(w) ln P(y | text with w at k), for each token k of the text.

    NaN for the boundary at x_0, and for all but the last `reach` tokens.
    """
    passage = question.passage
    count = question.passage.source or len(question.passage)
    found = np.full(count, np.nan)
    first = max(model.task.lead, count - (reach or count))
    at_once = _copies_at_once(model, len(passage)) // ALTERNATIVES + 1
    with np.errstate(all="ignore"):
        record = model.record_of(passage)
        hold = model.hold(0)
        real = question.log_probability(model, passage.as_batch(), hold)[0]
        for k in range(first, count, at_once):
            progress((k - first) / (count - first))
            places = np.arange(k, min(k + at_once, count))
            others = map(
                likeliest_others, _expected(model, record, places), passage.input_ids[places]
            )
            swaps, q = map(np.array, zip(*others, strict=True))
            batch = passage.as_batch(swaps.size)  # a copy of the text for each swap
            batch.inputs[np.repeat(places, swaps.shape[1]), np.arange(swaps.size)] = swaps.ravel()
            if not model.architecture.is_stack:
                swapped = question.log_probability(model, batch, hold)
            else:  # all that comes before k is as it was
                start = np.repeat(record.state_before(k), swaps.size, axis=1)
                s = model.unroll(batch.inputs[k:], start, k).features[-1]
                swapped = log_probability(model.weights, s, int(passage.target_ids[-1]))
            # The real token's own term is q × 0, as putting it back changes nothing.
            found[places] = (q * (real - swapped.reshape(q.shape))).sum(axis=1)
    return found


def influence_on(
    model: Model,
    tokens: Sequence[str],
    answer: str,
    rather_than: str | None = None,
    progress: Progress = no_progress,
    reach: int | None = None,
) -> Floats:
    """The influence of each token on ln P(answer), or on ln P(answer) − ln P(rather_than)."""
    question = Outcome.about(model, tokens, answer)
    if rather_than is None:
        return influence(model, question, progress, reach)
    rival = Outcome.about(model, tokens, rather_than)
    # q does not depend on the answer, so the influence on a difference is a difference.
    on_answer = influence(model, question, lambda share: progress(share / 2), reach)
    on_rival = influence(model, rival, lambda share: progress(0.5 + share / 2), reach)
    return on_answer - on_rival


def _expected(model: Model, record: Record, places: Ints) -> Floats:
    """What could have stood at each place: by the model's prediction, or else by frequency."""
    if Has.ONE_VOCABULARY in model.has:
        return prediction(model.weights, record.features[places - 1, 0])
    counts = np.bincount(model.corpus.train, minlength=len(model.vocabulary)).astype(float)
    counts[model.vocabulary.boundary] = 0
    return np.broadcast_to(counts, (len(places), len(counts)))


def silencing_effects(
    model: Model, question: Outcome, progress: Progress = no_progress
) -> tuple[float, Floats]:
    """ln P(y), and ln P(y) with each unit silenced in turn, (chains, H)."""
    H = model.settings.hidden
    passage = question.passage
    held = model.hold(0)
    found = np.empty(len(model.chains) * H)
    at_once = _copies_at_once(model, len(passage))
    with np.errstate(all="ignore"):
        for first in range(0, len(found), at_once):
            progress(first / len(found))
            copies = np.arange(first, min(first + at_once, len(found)))

            def hold(chain: int, step: int, copies: Ints = copies) -> Held:
                silenced = copies[:, None] == chain * H + np.arange(H)  # one unit in each copy
                return Held(silenced, 0.0).over(held(chain, step) if held else None)

            found[copies] = question.log_probability(model, passage.as_batch(len(copies)), hold)
        real = question.log_probability(model, passage.as_batch(), held)[0]
    return float(real), found.reshape(-1, H)


def input_gradient(record: Record, t: int, token_id: int) -> Floats:
    """‖∂z_t[token]/∂x_k‖ = ‖Uᵀ δ_k‖ for k = 0 … t. It misses what a saturated unit remembers."""
    first = record.chains[0]
    with np.errstate(all="ignore"):
        gradients = each_loss(record, np.array([t]), record.weights.V[None, token_id])
        deltas = for_U(first.cell, gradients[0].delta[: t + 1, 0])
        # At unit length δ fits U's own precision, which spares a float64 copy of U.
        lengths = norms(deltas)
        U = first.weights.U
        directions = deltas / np.where(lengths > 0, lengths, 1)[:, None]
        return lengths * norms((directions.astype(U.dtype) @ U).astype(np.float64))


def affordable_reach(model: Model) -> int:
    """How many of the latest inputs can be swapped in about a tenth of a second."""
    step_cost = len(model.chains) * (model.architecture.step_cost + 40 * model.architecture.stacked)
    return int(np.clip((1e8 / step_cost / ALTERNATIVES) ** 0.5, 8, 48))


def _copies_at_once(model: Model, steps: int) -> int:
    return max(1, _VALUES_AT_ONCE // (max(1, steps) * model.architecture.stacked))
