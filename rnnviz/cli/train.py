"""rnnviz train"""

import contextlib
import time
from argparse import ArgumentParser, Namespace

from rnnviz.bars import progress_bar, reading_bar
from rnnviz.cli import options, output
from rnnviz.cli.summary import show_summary
from rnnviz.errors import CancelledError, RnnvizError
from rnnviz.i18n import tr
from rnnviz.storage.opening import open_source, with_preset
from rnnviz.storage.rescue import TrainingSaves
from rnnviz.training.divergence import DivergedError
from rnnviz.training.interrupts import Interrupts, stop_signals
from rnnviz.training.period import Length, Summary, TrainingPeriod
from rnnviz.training.trainer import Trainer

_GRACE_SECONDS = 0.4  # for the final score after Ctrl-C


def declare(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s SOURCE [options]"
    parser.epilog = (
        "With no end option, training runs the preset's length, or until held-out loss no longer\n"
        "improves. Some defaults adapt to the corpus. Ctrl-C stops and saves.\n\n"
        "example: rnnviz train book.txt --cell lstm --seconds 60 --out book.rnnviz"
    )
    options.add_source(parser, "a saved run to go on with, ")
    options.add_training(parser)


def run(arguments: Namespace) -> int:
    length = Length(arguments.steps, arguments.epochs, arguments.seconds)
    choices, length = with_preset(arguments.preset, options.chosen_settings(arguments), length)
    outputs = options.training_outputs(arguments, arguments.source)
    with reading_bar() as progress:
        trainer, notices, sentence = open_source(arguments.source, choices, progress)
    if arguments.moments:
        trainer.keep_moments()
    period = TrainingPeriod(trainer, length)
    saves = TrainingSaves(lambda: trainer.state(sentence), arguments.out, outputs)
    with Interrupts(*stop_signals()) as interrupts:
        output.say(*notices, _opening_line(trainer))
        if arguments.out is None:
            output.say(tr("Give --out RUN.rnnviz to keep a run for good."))
        try:
            summary = _train(period, interrupts, saves)
        except DivergedError:
            output.say(*saves.finish_diverged(period.seconds))
            raise
        output.say(saves.finish(period.seconds))
    if arguments.json:
        unscored = period.totals() | {"valid_loss": None, "valid_accuracy": None}
        result = output.scores(summary) if summary else unscored
        output.show_json(result | {"notices": list(map(str, notices))})
    elif summary:
        show_summary(summary, trainer)
    return 0 if interrupts.received is None else 128 + interrupts.received


def _train(period: TrainingPeriod, interrupts: Interrupts, saves: TrainingSaves) -> Summary | None:
    """None if it was interrupted, and the held-out text is too long to score in a moment."""

    def report(share: float) -> None:
        progress(share)
        interrupts.check()
        try:
            saves.save_if_due()
        except RnnvizError as error:  # the last save may yet work, or be rescued
            output.say(error)

    def soon_after_interrupt(share: float) -> None:
        if time.monotonic() > interrupts.received_at + _GRACE_SECONDS:
            interrupts.check()

    try:
        with progress_bar(period.status, bool(period.length)) as progress:
            period.run(report)
    except CancelledError:
        output.say(tr("Interrupted after update {update:,}.", update=period.trainer.update))
        period.trainer.require_finite()
    with contextlib.suppress(CancelledError):
        return period.summary(soon_after_interrupt)
    return None


def _opening_line(trainer: Trainer) -> str:
    corpus = trainer.corpus
    network = trainer.settings.summary(trainer.architecture.size)
    if corpus.numbers:
        data = " ".join(trainer.task.corpus_summary().split())  # with plain spaces
        return f"{corpus.name}: {output.visible(data)}; {network}"
    text = tr(
        "layout {layout}, {count:,} {kind} tokens, a vocabulary of {size:,}",
        layout=corpus.layout,
        count=corpus.report.tokens,
        kind=corpus.tokenizer.kind,
        size=len(corpus.vocabulary),
    )
    if corpus.report.column:
        text = tr("column {name}, {text}", name=output.visible(corpus.report.column), text=text)
    if corpus.example_count:
        sizes = {"examples": corpus.example_count, "outputs": len(corpus.outputs)}
        text += tr(", {examples:,} examples, {outputs:,} outputs", **sizes)
    return f"{corpus.name}: {text}; {network}"
