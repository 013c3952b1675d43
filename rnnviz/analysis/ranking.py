"""Ranks every unit and gate by how well it tells a property, beside a read-out of them all."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnnviz.analysis.chain_text import ChainText
from rnnviz.analysis.display import bars
from rnnviz.analysis.model import Model
from rnnviz.analysis.properties import Property
from rnnviz.analysis.scan import STRETCH, Scan, sample, scan
from rnnviz.errors import RnnvizError
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.cells.base import sigmoid
from rnnviz.progress import Progress, no_progress, part_of

_FITTED_TOKENS = 24_000
_SCORED_TOKENS = 8000
_RIDGE = 1.0
_NEWTON_STEPS = 8


@dataclass(frozen=True)
class UnitScore:
    layer: int
    signal: str  # s, c or a gate
    unit: int  # a reverse chain's units are numbered on from H
    score: float


class ChainUnitScore(NamedTuple):
    """A unit by its chain and its number there, as the window names it."""

    chain: int
    signal: str
    unit: int
    score: float

    def by_layer(self, model: Model) -> UnitScore:
        chain = model.chains[self.chain]
        first = model.architecture.hidden if chain.role == "reverse" else 0
        return UnitScore(chain.layer, self.signal, first + self.unit, self.score)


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
    units: tuple[ChainUnitScore, ...]  # the same units, in the same order
    scan: Scan
    truth: Floats  # the property, for each row of the scan
    read_out: Floats  # and the probe's opinion of it
    scored: int  # tokens


def rank_units(model: Model, wanted: Property, progress: Progress = no_progress) -> Findings:
    """Ranks all the chains that read the same tokens as the inspected one.

    The score is the AUC, or for a number the correlation. Signs and the probe are fitted on other
    text than they are scored on.
    """
    text = ChainText(model, held_out=True)
    truth = wanted.over(text)
    if wanted.kind == "marked":
        held_out, fit_rows, rows = _marked_halves(text, wanted, progress)
        fitted = held_out
        known = truth[fitted.positions[fit_rows]]
    else:
        fitted = sample(ChainText(model), _FITTED_TOKENS, part_of(progress, 0, 0.6))
        held_out = sample(text, _SCORED_TOKENS, part_of(progress, 0.6, 0.8))
        known = wanted.over(fitted.text)[fitted.positions]
        fit_rows = np.arange(len(known))
        rows = np.arange(len(held_out.positions))
    truth = truth[held_out.positions]
    if len(np.unique(known)) < 2 or len(np.unique(truth[rows])) < 2:
        raise RnnvizError(
            "That is always true, or never, in the sample of the training text or of the held-out "
            "text, so no unit can be scored. Choose something commoner."
        )
    score = auc if wanted.yes_or_no else correlation
    units = []
    with np.errstate(all="ignore"):
        for chain, signals in held_out.chains.items():
            for signal, values in signals.items():
                progress(0.8)
                covariance = (known - known.mean()) @ fitted.chains[chain][signal][fit_rows]
                sign = np.where(covariance < 0, -1, 1)
                scores = score(np.nan_to_num(values[rows] * sign), truth[rows]).tolist()
                units += [ChainUnitScore(chain, signal, *each) for each in enumerate(scores)]
        fit_states = np.nan_to_num(fitted.state())[fit_rows]
        states = np.nan_to_num(held_out.state())
        read_out = _probe(fit_states, known, states, wanted.yes_or_no, progress)
        probe = float(score(read_out[rows, None], truth[rows])[0])
    units.sort(key=lambda unit: -unit.score)
    ranking = Ranking(tuple(unit.by_layer(model) for unit in units), probe)
    shown = sigmoid(read_out) if wanted.yes_or_no else read_out
    return Findings(ranking, tuple(units), held_out, truth, shown, len(rows))


def auc(values: Floats, truth: Floats) -> Floats:
    """For each column, the chance that a true place has a higher value than a false one."""
    yes = np.sort(values[truth > 0].T)
    no = np.sort(values[truth <= 0].T)
    wins = [
        b.searchsorted(a, "left").sum() + b.searchsorted(a, "right").sum()  # a tie is half a win
        for a, b in zip(yes, no, strict=True)
    ]
    return np.asarray(np.divide(wins, 2 * yes.shape[1] * no.shape[1]))


def correlation(values: Floats, truth: Floats) -> Floats:
    values = values - values.mean(axis=0)
    truth = truth - truth.mean()
    sizes = np.linalg.norm(values, axis=0) * np.linalg.norm(truth)
    return np.asarray(np.nan_to_num(truth @ values / sizes))


def _probe(
    states: Floats, known: Floats, others: Floats, yes_or_no: bool, progress: Progress
) -> Floats:
    """Logistic or linear regression by Newton's method, applied to the `others`."""
    mean = states.mean(axis=0)
    size = states.std(axis=0) + 1e-9

    def standardised(values: Floats) -> Floats:
        """With a column of ones, for the bias."""
        return np.column_stack((np.nan_to_num((values - mean) / size), np.ones(len(values))))

    X = standardised(states)
    w = np.zeros(X.shape[1])
    for _ in range(_NEWTON_STEPS if yes_or_no else 1):
        progress(0.9)
        guess = sigmoid(X @ w) if yes_or_no else X @ w
        weighted = X * np.sqrt(guess * (1 - guess) + 1e-6)[:, None] if yes_or_no else X
        curvature = weighted.T @ weighted + _RIDGE * np.eye(len(w))
        w -= np.linalg.solve(curvature, X.T @ (guess - known) + _RIDGE * w)
    return np.asarray(standardised(others) @ w)


def _marked_halves(
    text: ChainText, wanted: Property, progress: Progress
) -> tuple[Scan, Ints, Ints]:
    """The rows to fit on and those to score on, which are the two halves of the marked text."""
    spans = sorted(wanted.spans)
    if len(spans) < 2:
        raise RnnvizError(
            "Drag over the text to mark at least two spans, and all like them between."
        )
    half = len(spans) // 2
    middle = (spans[half - 1][1] + spans[half][0] + 1) // 2
    last = max(end for _, end in spans)
    read = scan(text, np.arange(last // STRETCH + 4), progress)
    start, split, stop = np.searchsorted(read.positions, (spans[0][0], middle, last + 1))
    return read, np.arange(start, split), np.arange(split, stop)
