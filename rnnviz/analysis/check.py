"""Checks BPTT against finite differences, and a student's own gradient against BPTT."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from rnnviz.analysis.language_model import LanguageModel, Passage
from rnnviz.analysis.slips import ANSWER_TOLERANCE, find_slips, read_answers, relative_error
from rnnviz.analysis.trace import text_gradient
from rnnviz.i18n import Message
from rnnviz.model.arrays import Floats, Ints, Scratch
from rnnviz.model.network import forward, input_drive
from rnnviz.model.output import read_out
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress

TOLERANCE = 1e-5
_NUDGES = (1e-4, 1e-6, 1e-8)  # a sharply curved loss needs a short one
_DIRECTIONS = 3
_ENTRIES_MOVED = 1 << 17
_PRODUCTS_A_PASS = 5e7  # a longer text is cut short, so that the check takes seconds
_FEWEST_STEPS = 4


@dataclass(frozen=True)
class MatrixCheck:
    name: str  # U, W, V, a bias, or vectors
    relative_error: float  # infinite where there is nothing to compare
    passed: bool
    note: Message | None = None  # the likely slip, or how the check was limited


def check_gradient(
    model: LanguageModel, passage: Passage, progress: Progress = no_progress
) -> tuple[MatrixCheck, ...]:
    """Compares untruncated BPTT with central differences along random directions."""
    weights = model.weights
    # W is read afresh at every step, and V once for all of them.
    affordable = int(_PRODUCTS_A_PASS / (weights.W.size + weights.V.size / 4))
    steps = min(len(passage), max(_FEWEST_STEPS, affordable))
    while True:
        with np.errstate(all="ignore"):
            errors, settled = _errors(model, _first_steps(passage, steps), progress)
        if settled or steps == 1:
            break
        steps //= 2  # where gradients explode, no nudge is short enough over a long text
    note = None
    if steps < len(passage):
        note = Message(
            "Only the first {steps:,} steps were checked: over more, finite differences would "
            "be too slow or too rough.",
            steps=steps,
        )
    return tuple(MatrixCheck(n, error, error <= TOLERANCE, note) for n, error in errors.items())


def compare_with(
    model: LanguageModel, passage: Passage, path: str | Path, progress: Progress = no_progress
) -> tuple[MatrixCheck, ...]:
    """Compares dU, dW and dV in an .npz file, and any biases' gradients there, with BPTT."""
    true = text_gradient(model, passage).named
    answers, problems = read_answers(Path(path), {name: g.shape for name, g in true.items()})
    with np.errstate(all="ignore"):
        errors = {name: relative_error(answer, true[name]) for name, answer in answers.items()}
        wrong = {name: answers[name] for name in answers if errors[name] > ANSWER_TOLERANCE}
        notes = problems | find_slips(model, passage, true, wrong, progress)
    return tuple(
        MatrixCheck(name, errors.get(name, math.inf), name not in notes, notes.get(name))
        for name in true
        if name in answers or name in problems
    )


class _Probe:
    """E for a private float64 copy of the weights, with table rows only for the tokens read."""

    def __init__(self, model: LanguageModel, passage: Passage) -> None:
        self.passage, self._scratch = passage, Scratch(np.float64)
        self.rows, ids = np.unique(passage.input_ids, return_inverse=True)
        self._inputs = ids[:, None]
        self.weights = self.compact(model.weights)
        s = model.read(passage.input_ids, passage.start).after[0]
        self._active = s > 0 if model.weights.architecture.cell == "relu" else None
        output = read_out(self.weights, s[passage.scored], passage.target_ids[passage.scored])
        size = output.largest_logit.sum() + output.loss.sum()
        self.rounding = 4 * float(np.finfo(np.float64).eps * size)  # E's own uncertainty

    def compact(self, weights: Weights) -> Weights:
        table = weights.table[self.rows].astype(np.float64)
        return Weights(weights.architecture, table, weights.dense.copy())

    def loss(self) -> float:
        scored = self.passage.scored
        s, y = self._states()[scored], self.passage.target_ids[scored]
        return float(read_out(self.weights, s, y).loss.sum())

    def slope(self, name: str, rows: Ints, direction: Floats, nudge: float) -> float:
        matrix = self.weights.named[name]
        original = matrix[rows]
        matrix[rows] = original + nudge * direction
        above = self.loss()
        matrix[rows] = original - nudge * direction
        below = self.loss()
        matrix[rows] = original
        return (above - below) / (2 * nudge)

    def _states(self) -> Floats:
        weights, start = self.weights, self.passage.start
        if self._active is None:
            states: Floats = forward(weights, self._inputs, start, self._scratch).after[0]
            return states
        # Each ReLU is held on the side of its kink where it stands: across it there is no slope.
        states = input_drive(weights, self._inputs, self._scratch)
        if weights.b_s is not None:
            states += weights.b_s
        s = np.zeros(len(weights.W)) if start is None else start[0, 0]
        for t, active in enumerate(self._active):
            s = states[t] = active * (states[t] + weights.W @ s)
        return states


def _errors(
    model: LanguageModel, passage: Passage, progress: Progress
) -> tuple[dict[str, float], bool]:
    """Each matrix's error, and whether the finite differences are steady enough to judge by."""
    probe, rng = _Probe(model, passage), np.random.default_rng(0)
    gradients = probe.compact(text_gradient(model, passage)).named
    # A slope under this is lost in rounding, so it is compared absolutely.
    floor = probe.rounding / _NUDGES[0] / TOLERANCE
    errors: dict[str, float] = {}
    for name, gradient in gradients.items():
        rows = np.arange(len(gradient))
        if gradient.size > _ENTRIES_MOVED:
            rows = rng.choice(rows, max(1, _ENTRIES_MOVED // gradient[0].size), replace=False)
            if name in ("V", "b_o"):
                rows = np.union1d(rows, passage.target_ids)
        directions = rng.standard_normal((_DIRECTIONS, *gradient[rows].shape))
        directions /= math.sqrt(directions[0].size)
        expected = np.tensordot(directions, gradient[rows], gradient.ndim)
        measured, errors[name] = [], math.inf
        for nudge in _NUDGES:
            slopes = []
            for direction in directions:
                progress((len(errors) - 1) / len(gradients))
                slopes.append(probe.slope(name, rows, direction, nudge))
            measured.append(np.array(slopes))
            errors[name] = min(errors[name], relative_error(measured[-1], expected, floor))
            if errors[name] <= TOLERANCE:
                break
        else:
            steady = any(relative_error(a, b, floor) <= TOLERANCE for a, b in pairwise(measured))
            if not steady and len(passage) > 1:
                return errors, False
    return errors, True


def _first_steps(passage: Passage, steps: int) -> Passage:
    return replace(
        passage,
        inputs=passage.inputs[:steps],
        targets=passage.targets[:steps],
        input_ids=passage.input_ids[:steps],
        target_ids=passage.target_ids[:steps],
        scored=passage.scored[-steps:],  # a last-step output stays last
    )
