"""rnnviz trace"""

from argparse import ArgumentParser, Namespace

from rnnviz.api import Trace, load
from rnnviz.cli import options, output
from rnnviz.cli.parser import UsageError
from rnnviz.i18n import Message, tr
from rnnviz.storage.gradients import save_gradients
from rnnviz.storage.kinds import NPZ

_STEP_KEYS = ("scored", "prediction", "state", "loss")
_TABLE_KEYS = ("grad_state", "grad_W", "grad_U", "grad_cell", "attention")


def declare(parser: ArgumentParser) -> None:
    parser.epilog = 'example: rnnviz trace book.rnnviz "the time machine" --npz numbers.npz'
    options.add_run(parser)
    options.add_text(parser)
    options.add_layer(parser)
    parser.add_argument(
        "--npz",
        metavar="FILE",
        help="write the weights, such as U, and the gradients of E = sum of E_t, such as dU",
    )
    parser.add_argument(
        "--no-answers",
        action="store_true",
        help="leave the gradients out of the .npz, for homework",
    )
    parser.add_argument(
        "--truncate",
        metavar="K",
        help="in the .npz gradients, each loss goes back at most K steps; the tables stay whole",
    )
    options.add_json(parser)


def run(arguments: Namespace) -> None:
    truncate = options.chosen_settings(arguments)["truncate"]
    outputs = options.outputs_of(arguments, arguments.run)
    if arguments.npz is not None:
        outputs.check(arguments.npz, NPZ)
    saved = load(arguments.run)
    text = arguments.text
    best = arguments.best
    trace = saved.trace(text, layer=arguments.layer, best=best)
    read = ("input_ids", "target_ids") if trace.x is None else ("x", "y")
    if arguments.npz is not None:
        gradients = {}
        if not arguments.no_answers:
            gradients = saved.gradients(text, truncate=truncate, best=best)
        steps = {key: getattr(trace, key) for key in read}, trace.scored
        weights = saved.weights(best=best)
        outputs.write(arguments.npz, NPZ, lambda to: save_gradients(to, *steps, weights, gradients))
        output.say(tr("Saved {name}.", name=arguments.npz))
    elif arguments.no_answers:
        raise UsageError(Message("--no-answers goes with --npz."), "rnnviz trace")
    elif truncate is not None:
        output.say(tr("--truncate affects only the gradients that --npz writes."))
    if arguments.json:
        keys = ("inputs", "targets", *read, *_STEP_KEYS, *_TABLE_KEYS)
        values = {key: getattr(trace, key) for key in keys}
        output.show_json({key: value for key, value in values.items() if value is not None})
    else:
        _show_steps(trace)


def _show_steps(trace: Trace) -> None:
    rows: list[tuple[str, ...]] = [
        (
            "t",
            tr("input"),
            tr("target"),
            tr("top guess"),
            tr("p(target)"),
            "E_t",
            "|dE_t/ds_t|",
            "|dE_t/ds_0|",
        )
    ]
    for t, tokens in enumerate(zip(trace.inputs, trace.targets, trace.guesses, strict=True)):
        numbers = [
            f"{trace.target_probability[t]:.4f}",
            f"{trace.loss[t]:.4f}",
            f"{trace.grad_state[t, t]:.2e}",
            f"{trace.grad_state[t, 0]:.2e}",
        ]
        shown = numbers if trace.scored[t] else ["-"] * len(numbers)
        rows.append((str(t), *map(output.visible, tokens), *shown))
    total = tr("E = {loss:.4f} nats, the sum of E_t", loss=trace.loss.sum())
    if trace.x is not None:  # numbers have no probability, and their loss no unit
        rows = [(*row[:4], *row[5:]) for row in rows]
        total = tr("E = {loss:.4f}, the sum of E_t", loss=trace.loss.sum())
    output.show_table(rows)
    output.show(total)
