"""The table that `rnnviz train` ends with."""

from rnnviz.cli import output
from rnnviz.cli.scores import score_rows, show_details
from rnnviz.i18n import tr
from rnnviz.training.evaluation import MUCH_UNKNOWN, perplexity
from rnnviz.training.period import Summary
from rnnviz.training.trainer import Trainer


def show_summary(summary: Summary, trainer: Trainer) -> None:
    time_taken = tr(
        "{seconds:.1f} s, {rate:,.0f} tokens a second",
        seconds=summary.seconds,
        rate=summary.tokens_per_second,
    )
    of_tokens = trainer.architecture.head.chooses
    if not of_tokens:
        time_taken = tr("{seconds:.1f} s", seconds=summary.seconds)
    rows = [(tr("Updates"), f"{summary.steps:,}"), (tr("Time"), time_taken)]
    if summary.train_loss is not None:
        rows.append((tr("Training loss"), _loss(summary.train_loss, of_tokens)))
    loss = summary.valid_loss
    held_out = _loss(loss, of_tokens)
    if of_tokens:
        held_out += f", {tr('perplexity')} {perplexity(loss):,.1f}"
    rows.append((tr("Held-out loss"), held_out))
    if of_tokens:
        rows.append((tr("Held-out accuracy"), output.percent(summary.valid_accuracy)))
    rows += score_rows(summary)
    if (unknown := trainer.corpus.held_out_unknown) >= MUCH_UNKNOWN:
        share = tr("{share:.1%} of the tokens, which flatters the loss", share=unknown)
        rows.append((tr("Held-out unknown"), share))
    output.show_table([*rows, *_best_and_latest(summary, trainer)])
    show_details(summary)


def _best_and_latest(summary: Summary, trainer: Trainer) -> list[tuple[str, str]]:
    """Both scores, where they are not of the same weights, and which of them the run has."""
    if trainer.has_best_weights and not summary.went_back:
        return []

    def scores(update: int, loss: float, accuracy: float) -> str:
        if not trainer.architecture.head.chooses:
            return tr("update {update:,}, held-out loss {loss:.4g}", update=update, loss=loss)
        return tr(
            "update {update:,}, {loss}, accuracy {accuracy}",
            update=update,
            loss=_loss(loss),
            accuracy=output.percent(accuracy),
        )

    best = scores(summary.best_update, summary.best_valid_loss, summary.best_valid_accuracy)
    latest = scores(summary.steps, summary.latest_valid_loss, summary.latest_valid_accuracy)
    if summary.went_back:
        best = tr("{scores} (the run ends on these)", scores=best)
    else:
        best = tr("{scores} (use --best)", scores=best)
        latest = tr("{scores} (the run ends on these)", scores=latest)
    rows = [(tr("Best weights"), best), (tr("Latest weights"), latest)]
    if trainer.task.stopping_data() is not None:
        why = tr(
            "The best weights are chosen without the held-out rows, so they may do worse there."
        )
        rows.append(("", why))
    return rows


def _loss(loss: float, in_nats: bool = True) -> str:
    return (tr("{loss:.3f} nats") if in_nats else tr("{loss:.4g} (scaled)")).format(loss=loss)
