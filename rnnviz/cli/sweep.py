"""rnnviz sweep"""

import contextlib
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from functools import partial

from rnnviz.bars import progress_bar, reading_bar
from rnnviz.cli import options, output
from rnnviz.errors import CancelledError
from rnnviz.i18n import tr
from rnnviz.progress import Progress
from rnnviz.storage.kinds import CSV
from rnnviz.storage.opening import resume, with_preset
from rnnviz.storage.run_file import is_run, load_run
from rnnviz.storage.tables import Table, save_csv
from rnnviz.training.interrupts import Interrupts, stop_signals
from rnnviz.training.period import Length
from rnnviz.training.recipe import read_corpus, text_settings
from rnnviz.training.settings import SPECS, Choices
from rnnviz.training.sweep import VARIABLE, Sweep, SweepOutcome, SweepResults, checked_values

_STEPS = 500


def declare(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s SOURCE --vary NAME --values A,B,C [options]"
    parser.epilog = "example: rnnviz sweep recall --lag 30 --vary cell --values tanh,gru,lstm"
    options.add_source(parser, "a saved run (for its text and settings), ")
    add = parser.add_argument
    add("--vary", required=True, metavar="NAME", help=f"one of: {', '.join(VARIABLE)}")
    add("--values", required=True, metavar="A,B,C", help="its values, such as 0,2,off for truncate")
    add("--seeds", type=int, default=3, metavar="N", help="runs for each value (default: 3)")
    add("--steps", type=int, metavar="N", help=f"updates a run (default: the preset's or {_STEPS})")
    add("--csv", metavar="FILE", help="write one row for each run")
    options.add_preset(parser)
    options.add_json(parser)
    options.add_settings(parser)


def run(arguments: Namespace) -> int:
    outputs = options.outputs_of(arguments, arguments.source)
    if arguments.csv is not None:
        outputs.check(arguments.csv, CSV)
    with reading_bar() as progress:
        sweep = _plan(arguments, progress)
    output.say(*sweep.corpus.report.notices, *sweep.results.notes)
    if also := sweep.results.also_varied:
        flags = ", ".join(map(options.flag, also))
        output.say(
            tr(
                "These defaults adapt to each value; give them to hold them still: {flags}",
                flags=flags,
            )
        )

    def describe() -> str:
        return tr("{done} of {all} runs done", done=sweep.trials_done, all=sweep.trial_count)

    with Interrupts(*stop_signals()) as interrupts:
        with contextlib.suppress(CancelledError), progress_bar(describe) as progress:
            while not sweep.finished:
                interrupts.check()
                sweep.step(interrupts.check)
                progress(sweep.share_done)
        if not sweep.finished:
            output.say(tr("Interrupted with {done}.", done=describe()))
        results = sweep.results
        baselines = results.baselines
        try:
            if arguments.csv is not None and sweep.trials_done:
                table = Table(results.columns, results.rows)
                outputs.write(arguments.csv, CSV, partial(save_csv, table))
                output.say(tr("Saved {name}.", name=arguments.csv))
        finally:
            if arguments.json:
                outcomes = [_as_json(outcome) for outcome in results.outcomes]
                found = {"vary": results.name, "steps": sweep.steps, "results": outcomes}
                output.show_json(found | {"baseline_losses": baselines} if baselines else found)
            else:
                _show(results)
    return 0 if interrupts.received is None else 128 + interrupts.received


def _plan(arguments: Namespace, progress: Progress) -> Sweep:
    source = arguments.source
    name = arguments.vary.replace("-", "_")
    chosen = options.chosen_settings(arguments)
    choices, length = with_preset(arguments.preset, chosen, Length(arguments.steps))
    steps = _STEPS if length.steps is None else length.steps
    words = [word.strip() for word in arguments.values.split(",") if word.strip()]
    values = checked_values(name, [_value(name, word) for word in words], arguments.seeds, steps)
    if is_run(source):
        state = load_run(source)
        resume(state, _text_only(choices))  # refuses any that differ from the run's
        corpus = state.corpus
        base = state.settings
        vectors = state.vectors
        choices = asdict(base) | dict(choices)
    else:
        for_reading = dict(_text_only(choices))
        if "seed" in choices:  # it picks the held-out examples
            for_reading["seed"] = choices["seed"]
        corpus = read_corpus(source, for_reading, progress)
        base = text_settings(source, _text_only(choices))
        vectors = None
    return Sweep(corpus, base, choices, name, values, arguments.seeds, steps, vectors, progress)


def _value(name: str, word: str) -> object:
    """Reads “on” and “off”, which is how the results show these values."""
    spec = SPECS.get(name)
    if spec and spec.kind is bool:
        return {"on": True, "off": False}.get(word, word)
    return None if spec and spec.optional and word == "off" else word


def _text_only(choices: Choices) -> Choices:
    return {name: value for name, value in choices.items() if name not in VARIABLE}


def _as_json(outcome: SweepOutcome) -> dict[str, object]:
    return {
        "value": outcome.value,
        "valid_loss": outcome.loss and asdict(outcome.loss),
        "valid_accuracy": outcome.accuracy and asdict(outcome.accuracy),
        "runs": [
            {
                "seed": trial.seed,
                "valid_loss": trial.loss,
                "valid_accuracy": trial.accuracy,
                "diverged": trial.diverged,
                "curve": [point._asdict() for point in trial.curve],
            }
            for trial in outcome.trials
        ],
    }


def _show(results: SweepResults) -> None:
    spread = tr("mean held-out loss"), tr("lowest"), tr("highest")
    rows: list[tuple[object, ...]] = [
        (results.name, *spread, tr("accuracy"), tr("runs"), tr("diverged"))
    ]
    for outcome in results.outcomes:
        scores = ["-"] * 4
        if outcome.loss and outcome.accuracy:
            scores = [f"{loss:.4f}" for loss in asdict(outcome.loss).values()]
            scores.append(output.percent(outcome.accuracy.mean))
        rows.append((options.shown(outcome.value), *scores, len(outcome.trials), outcome.diverged))
    for name, simple in results.baselines.items():
        rows.append((tr("Baseline: {name}", name=tr(name)), f"{simple:.4f}", *["-"] * 5))
    output.show_table(rows)
