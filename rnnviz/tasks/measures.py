"""The scores that tasks report. A task adds one with a line in MEASURES and a field below."""

import math
from dataclasses import dataclass, field, fields

from rnnviz.i18n import in_context, tr, translatable


@dataclass(frozen=True)
class Measure:
    title: str
    pattern: str = "{value:.1%}"
    lower_is_better: bool = False
    tie: float = 0.0  # a lead of less than this share is too small to count

    def shown(self, value: float) -> str:
        return "-" if math.isnan(value) else tr(self.pattern, value=value)

    def is_better(self, one: float, other: float) -> bool:
        return one < other if self.lower_is_better else one > other


MEASURES = {
    "loss": Measure(translatable("Loss"), translatable("{value:.3f} nats"), lower_is_better=True),
    "accuracy": Measure(translatable("Accuracy")),
    "exact": Measure(translatable("Wholly right")),
    "f1": Measure("F1"),
    "bleu": Measure("BLEU", "{value:.1f}"),
    "chrf": Measure("chrF", "{value:.1f}"),
    "rmse": Measure("RMSE", "{value:,.5g}", lower_is_better=True, tie=0.01),
    "mae": Measure("MAE", "{value:,.5g}", lower_is_better=True),
}


@dataclass(frozen=True)
class ClassScore:
    precision: float  # of the guesses of this class, the share that were right
    recall: float  # of its true cases, the share that were found
    f1: float
    count: int  # its true cases

    def shown(self) -> list[str]:
        """Under `class_headings`, after the class's name."""
        return [f"{self.precision:.1%}", f"{self.recall:.1%}", f"{self.f1:.1%}", f"{self.count:,}"]


def class_headings() -> list[str]:
    recall = in_context("a score", "recall")
    return [tr("class"), tr("precision"), tr(recall), "F1", tr("cases")]


@dataclass(frozen=True, kw_only=True)
class TaskScores:
    """What `Summary` and `Evaluation` share. A score that the task lacks is None."""

    exact: float | None = None  # the share of whole translations that are right
    f1: float | None = None  # the mean over classes, or over whole spans
    bleu: float | None = None  # from 0 to 100
    chrf: float | None = None  # from 0 to 100
    rmse: float | None = None  # the root mean squared error, in the outputs' own units
    mae: float | None = None  # the mean absolute error
    held_out: int | None = None  # how many targets those two are over
    by_class: dict[str, ClassScore] | None = None
    baselines: dict[str, float] = field(default_factory=dict)  # each simpler method's score
    baseline_measure: str = "loss"  # which score that is
    baseline_warning: str | None = None  # a sentence, if the network loses to one of them
    copy_warning: str | None = None  # a sentence, if its forecast is just its input

    def own_scores(self) -> dict[str, float]:
        """Those that the task has, by their names in MEASURES."""
        values = {each.name: getattr(self, each.name) for each in fields(TaskScores)}
        return {name: values[name] for name in MEASURES if values.get(name) is not None}


def baseline_warning(name: str, own: float, baselines: dict[str, float]) -> str | None:
    """Names the best baseline, if it beats the network's `own` score or ties with it."""
    if not baselines:
        return None
    measure = MEASURES[name]
    choose = min if measure.lower_is_better else max
    method = choose(baselines, key=baselines.__getitem__)
    best = baselines[method]
    if measure.is_better(best, own) and measure.shown(best) != measure.shown(own):
        text = tr(
            "The network loses to a simpler method: “{method}” scores {best}, and the network "
            "{own} ({measure})."
        )
    elif measure.tie and abs(best - own) <= measure.tie * abs(best):
        text = tr(
            "The network does not clearly beat a simpler method: “{method}” scores {best}, and "
            "the network {own} ({measure})."
        )
    else:
        return None
    return text.format(
        method=tr(method),
        best=measure.shown(best),
        own=measure.shown(own),
        measure=tr(measure.title),
    )
