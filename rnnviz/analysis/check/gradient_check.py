"""Checks BPTT against finite differences, and a student's own gradient against BPTT."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from rnnviz.analysis.check.answers import read_answers
from rnnviz.analysis.check.gradient_mistakes import (
    ANSWER_TOLERANCE,
    find_mistakes,
    relative_error,
)
from rnnviz.analysis.model import Model
from rnnviz.analysis.trace import text_gradient
from rnnviz.i18n import Message, plural
from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.cells.packing import split, split_state
from rnnviz.model.network import Record, read
from rnnviz.model.output import Readout, read_out
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.passage import Passage

TOLERANCE = 1e-5
_NUDGES = (1e-4, 1e-6, 1e-8)  # a sharply curved loss needs a short one
_DIRECTIONS = 3
_ENTRIES_MOVED = 1 << 17
_PRODUCTS_A_PASS = 5e7  # a longer text is cut short, so that the check takes seconds
_FEWEST_STEPS = 4


@dataclass(frozen=True)
class MatrixCheck:
    name: str  # of the parameter
    relative_error: float  # infinite where there is nothing to compare
    passed: bool
    note: Message | None = None  # the likely mistake, or how the check was limited


def check_gradient(
    model: Model, passage: Passage, progress: Progress = no_progress
) -> tuple[MatrixCheck, ...]:
    """Compares untruncated BPTT with central differences along random directions."""
    weights = model.weights
    # V multiplies all the steps at once, so it costs less for each step than the other matrices.
    affordable = int(_PRODUCTS_A_PASS / (weights.matrices.size - weights.V.size * 0.75))
    steps = min(len(passage), passage.source + max(_FEWEST_STEPS, affordable))
    while True:
        with np.errstate(all="ignore"):
            errors, settled = _errors(model, passage.first_steps(steps), progress)
        if settled or steps // 2 <= passage.source:
            break
        steps //= 2  # where gradients explode, no nudge is short enough over a long text
    note = None
    if steps < len(passage):
        note = Message(
            plural(
                "Only the first step was checked: over more, finite differences would be too "
                "slow or too rough.",
                "Only the first {count:,} steps were checked: over more, finite differences would "
                "be too slow or too rough.",
                steps,
            )
        )
    return tuple(MatrixCheck(n, error, error <= TOLERANCE, note) for n, error in errors.items())


def compare_with(
    model: Model, passage: Passage, path: str | Path, progress: Progress = no_progress
) -> tuple[MatrixCheck, ...]:
    """Compares the gradients in an .npz file, such as dU and dV, with BPTT."""
    true = text_gradient(model, passage).named
    shapes = {name: gradient.shape for name, gradient in true.items()}
    answers, problems, course = read_answers(Path(path), shapes, model.architecture)
    read_as = Message("It was read in the layout of {course}.", course=course) if course else None
    with np.errstate(all="ignore"):
        errors = {name: relative_error(answer, true[name]) for name, answer in answers.items()}
        wrong = {name: answers[name] for name in answers if errors[name] > ANSWER_TOLERANCE}
        notes = problems | find_mistakes(model, passage, true, wrong, progress)
    return tuple(
        MatrixCheck(name, errors.get(name, math.inf), name not in notes, notes.get(name, read_as))
        for name in true | problems
        if name in answers or name in problems
    )


class _Probe:
    """E for a private float64 copy of the weights, with table rows only for the tokens read."""

    def __init__(self, model: Model, passage: Passage) -> None:
        self.passage = passage
        self._batch = passage.as_batch()
        self._hold = model.hold(0)
        self.rows = np.arange(len(model.stored.table))
        if len(self.rows) and model.architecture.is_stack and not model.architecture.tied:
            self.rows, ids = np.unique(passage.input_ids, return_inverse=True)
            self._batch = replace(self._batch, inputs=ids[:, None])
        self.weights = self.compact(model.weights)
        record = model.record_of(passage)
        self._offsets = _off_the_kinks(record)
        output = self._read_out(record)
        size = output.largest_logit.sum() + output.loss.sum()
        self.rounding = 4 * float(np.finfo(np.float64).eps * size)  # E's own uncertainty

    def compact(self, weights: Weights) -> Weights:
        table = weights.table[self.rows].astype(np.float64)
        return Weights(weights.architecture, table, weights.dense.copy())

    def loss(self) -> float:
        record = read(self.weights, self._batch, self._hold, self._offsets)
        return float(self._read_out(record).loss.sum())

    def _read_out(self, record: Record) -> Readout:
        scored = self.passage.scored
        features = record.all_features[scored, 0]
        return read_out(self.weights, features, self.passage.y[scored])

    def slope(self, name: str, rows: Ints, direction: Floats, nudge: float) -> float:
        matrix = self.weights.named[name]
        original = matrix[rows]
        matrix[rows] = original + nudge * direction
        above = self.loss()
        matrix[rows] = original - nudge * direction
        below = self.loss()
        matrix[rows] = original
        return (above - below) / (2 * nudge)


def _off_the_kinks(record: Record) -> list[Floats]:
    """An offset on `a` that moves it further below zero, if the cell is flat there.

    It changes no value. But a ReLU that stands at exactly 0 can then be nudged either way.
    """
    offsets = []
    for chain in record.chains:
        offset = np.where(chain.a <= 0, -1.0, 0.0)
        lowered = split(chain.cell, (chain.a + offset)[:, 0])
        found = chain.cell.step(lowered, split_state(chain.cell, chain.before[:, :, 0]))
        flat = all(np.array_equal(found[name], v[:, 0]) for name, v in chain.computed.items())
        offsets.append(offset if flat else np.zeros_like(offset))
    return offsets


def _errors(model: Model, passage: Passage, progress: Progress) -> tuple[dict[str, float], bool]:
    """Each matrix's error, and whether the finite differences are steady enough to judge by."""
    probe = _Probe(model, passage)
    rng = np.random.default_rng(0)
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
        measured = []
        errors[name] = math.inf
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
            if not steady and len(passage) // 2 > passage.source:
                return errors, False
    return errors, True
