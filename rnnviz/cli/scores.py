"""A task's own scores and baselines, as `train` and `eval` print them."""

from rnnviz.cli import output
from rnnviz.i18n import tr
from rnnviz.tasks.measures import MEASURES, TaskScores, class_headings

_MOST_CLASSES = 30


def score_rows(scores: TaskScores) -> list[tuple[str, str]]:
    rows = [
        (tr(MEASURES[name].title), MEASURES[name].shown(value))
        for name, value in scores.own_scores().items()
    ]
    if scores.held_out is not None:
        rows.append((tr("Targets scored"), f"{scores.held_out:,}"))
    measure = MEASURES[scores.baseline_measure]
    for method, value in scores.baselines.items():
        shown = tr("{value} ({measure})", value=measure.shown(value), measure=tr(measure.title))
        rows.append((tr("Baseline: {name}", name=tr(method)), shown))
    return rows


def show_details(scores: TaskScores) -> None:
    """The scores by class, and last of all whether a simpler method wins."""
    if scores.by_class:
        rows = [[output.visible(name), *one.shown()] for name, one in scores.by_class.items()]
        output.show("")
        output.show_table([class_headings(), *rows[:_MOST_CLASSES]])
        if len(rows) > _MOST_CLASSES:
            text = tr("These are the {count} commonest classes. --json gives them all.")
            output.show(text.format(count=_MOST_CLASSES))
    for warning in (scores.baseline_warning, scores.copy_warning):
        if warning:
            output.show("\n" + warning)
