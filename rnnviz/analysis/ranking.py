"""Ranks every unit and gate by how well it tells a property, beside a read-out of them all."""

from dataclasses import dataclass

import numpy as np

from rnnviz.analysis.display import bars
from rnnviz.analysis.model import Model
from rnnviz.analysis.properties import Property
from rnnviz.analysis.scan import STRETCH, Scan, sample, scan
from rnnviz.errors import RnnvizError
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.cells.base import sigmoid
from rnnviz.progress import Progress, no_progress, part_of

_FITTED_TOKENS, _SCORED_TOKENS = 24_000, 8000
_RIDGE, _NEWTON_STEPS = 1.0, 8


@dataclass(frozen=True)
class UnitScore:
    layer: int
    signal: str  # s, c or a gate
    unit: int
    score: float


@dataclass(frozen=True, repr=False)
class Ranking:
    units: tuple[UnitScore, ...]  # best first
    probe: float | None  # the same score for a linear read-out of the whole state

    def __repr__(self) -> str:
        return f"<Ranking of {len(self.units):,}: first {self.units[0]}, probe={self.probe}>"

    def _repr_html_(self) -> str:
        scores = [
            (f"{u.signal}[{u.unit}], {tr('layer {layer}', layer=u.layer)}", u.score)
            for u in self.units[:10]
        ]
        if self.probe is not None:
            scores.insert(0, (tr("the whole state"), self.probe))
        top = max(1, *(score for _, score in scores))
        return bars(tr("The best units"), [(name, s / top, f"{s:.3f}") for name, s in scores])


@dataclass(frozen=True, eq=False)
class Findings:
    """A ranking, and the held-out text to show it on."""

    ranking: Ranking
    scan: Scan
    truth: Floats  # the property, for each row of the scan
    read_out: Floats  # and the probe's opinion of it
    scored: int  # tokens


def rank_units(model: Model, wanted: Property, progress: Progress = no_progress) -> Findings:
    """By AUC, or for a number by correlation. Signs and the probe are fitted on other text."""
    corpus = model.corpus
    truth = wanted.over(model, corpus.valid)
    if wanted.kind == "marked":
        fitted, fit_rows, rows = _marked_halves(model, wanted, progress)
        held_out, known = fitted, truth[fitted.positions]
    else:
        fitted = sample(model, corpus.train, _FITTED_TOKENS, part_of(progress, 0, 0.6))
        held_out = sample(model, corpus.valid, _SCORED_TOKENS, part_of(progress, 0.6, 0.8))
        known = wanted.over(model, corpus.train)[fitted.positions]
        fit_rows, rows = np.arange(len(known)), np.arange(len(held_out.positions))
    truth, known = truth[held_out.positions], known[fit_rows]
    if np.ptp(known) == 0 or np.ptp(truth[rows]) == 0:
        raise RnnvizError(
            "That is always true, or never, in the sample of the training text or of the held-out "
            "text, so no unit can be scored. Choose something commoner."
        )
    score = auc if wanted.yes_or_no else correlation
    units = []
    with np.errstate(all="ignore"):
        for n, (fit, test) in enumerate(zip(fitted.layers, held_out.layers, strict=True)):
            for signal, values in test.items():
                progress(0.8)
                sign = np.where((known - known.mean()) @ fit[signal][fit_rows] < 0, -1, 1)
                scores = score(np.nan_to_num(values[rows] * sign), truth[rows]).tolist()
                units += [UnitScore(n, signal, *each) for each in enumerate(scores)]
        states = (np.nan_to_num(one.state(model.cell.state)) for one in (fitted, held_out))
        read_out = _probe(next(states)[fit_rows], known, next(states), wanted.yes_or_no, progress)
        probe = float(score(read_out[rows, None], truth[rows])[0])
    ranking = Ranking(tuple(sorted(units, key=lambda unit: -unit.score)), probe)
    shown = sigmoid(read_out) if wanted.yes_or_no else read_out
    return Findings(ranking, held_out, truth, shown, len(rows))


def auc(values: Floats, truth: Floats) -> Floats:
    """For each column, the chance that a true place has a higher value than a false one."""
    yes, no = np.sort(values[truth > 0].T), np.sort(values[truth <= 0].T)
    wins = [
        b.searchsorted(a, "left").sum() + b.searchsorted(a, "right").sum()  # a tie is half a win
        for a, b in zip(yes, no, strict=True)
    ]
    return np.asarray(np.divide(wins, 2 * yes.shape[1] * no.shape[1]))


def correlation(values: Floats, truth: Floats) -> Floats:
    values, truth = values - values.mean(axis=0), truth - truth.mean()
    sizes = np.linalg.norm(values, axis=0) * np.linalg.norm(truth)
    return np.asarray(np.nan_to_num(truth @ values / sizes))


def _probe(
    states: Floats, known: Floats, others: Floats, yes_or_no: bool, progress: Progress
) -> Floats:
    """Logistic or linear regression by Newton's method, applied to the `others`."""
    mean, size = states.mean(axis=0), states.std(axis=0) + 1e-9
    X, others = (np.c_[np.nan_to_num((s - mean) / size), np.ones(len(s))] for s in (states, others))
    w = np.zeros(X.shape[1])
    for _ in range(_NEWTON_STEPS if yes_or_no else 1):
        progress(0.9)
        guess = sigmoid(X @ w) if yes_or_no else X @ w
        weighted = X * np.sqrt(guess * (1 - guess) + 1e-6)[:, None] if yes_or_no else X
        curvature = weighted.T @ weighted + _RIDGE * np.eye(len(w))
        w -= np.linalg.solve(curvature, X.T @ (guess - known) + _RIDGE * w)
    return np.asarray(others @ w)


def _marked_halves(model: Model, wanted: Property, progress: Progress) -> tuple[Scan, Ints, Ints]:
    """Only the text up to the last mark has been looked at: half fits, and half scores."""
    spans = sorted(wanted.spans)
    if len(spans) < 2:
        raise RnnvizError(
            "Drag over the text to mark at least two spans, and all like them between."
        )
    middle = (spans[len(spans) // 2 - 1][1] + spans[len(spans) // 2][0] + 1) // 2
    first, last = spans[0][0], max(end for _, end in spans)
    read = scan(model, model.corpus.valid, np.arange(last // STRETCH + 4), progress)
    return read, np.arange(first, middle), np.arange(middle, last + 1)
