"""rnnviz predict"""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rnnviz.api import load
from rnnviz.cli import options, output
from rnnviz.cli.forecast import READING_OPTIONS, show_forecast
from rnnviz.cli.parser import UsageError
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message, tr
from rnnviz.model.arrays import Floats
from rnnviz.storage.answers import answers_saved
from rnnviz.storage.tables import TABLE_SUFFIXES
from rnnviz.tasks.registry import TASKS
from rnnviz.training.settings import SPECS


def declare(parser: ArgumentParser) -> None:
    parser.epilog = 'example: rnnviz predict book.rnnviz "the time" --top 5'
    options.add_run(parser)
    add = parser.add_argument
    add("prefix", metavar="PREFIX", nargs="?", help="the text so far, in quotes; may be empty")
    add("--top", type=int, metavar="N", help="how many (default: 10)")
    add("--file", metavar="FILE", help="answer every row of this file, in place of a PREFIX")
    add("--horizon", type=int, metavar="N", help="forecast a series for this many steps")
    add("--out", metavar="FILE.csv", help="with --file or --horizon: where to write the result")
    add("--column", metavar="NAME", help="with --file: the column of the text (default: the run's)")
    add("--encoding", metavar="NAME", help="with --file: its encoding (default: detected)")
    add("--header", choices=("auto", "yes", "no"), default="auto", help=SPECS["header"].help)
    add("--silence", type=_units, default=(), metavar="UNIT,…", help="hold these units at zero")
    options.add_layer(parser)
    add("--influence", metavar="TOKEN", help="how much each token of the prefix causes this one")
    add("--rather-than", metavar="TOKEN", help="with --influence: why that token and not this one")
    options.add_json(parser)
    options.add_number_reading(parser)


def run(arguments: Namespace) -> None:
    if arguments.horizon is not None:
        _refuse_options_of_a_prefix(arguments, "--horizon")
        show_forecast(load(arguments.run), arguments)
    elif arguments.file is None:
        _answer_prefix(arguments)
    else:
        _answer_file(arguments)


def _refuse_options_of_a_prefix(arguments: Namespace, other: str) -> None:
    for name in ("top", "influence", "rather_than"):
        if getattr(arguments, name) is not None:
            raise RnnvizError(
                "{flag} is for a PREFIX, and not for {other}.", flag=options.flag(name), other=other
            )


def _answer_file(arguments: Namespace) -> None:
    if arguments.prefix is not None:
        raise RnnvizError("Give either a PREFIX or --file, but not both.")
    if arguments.out is None:
        raise RnnvizError("--file needs --out FILE.csv, to say where the answers go.")
    _refuse_options_of_a_prefix(arguments, "--file")
    names = (*READING_OPTIONS, "silence", "layer", "best")
    given = {name: getattr(arguments, name) for name in names}
    result = load(arguments.run).predict_file(arguments.file, arguments.out, **given)
    if arguments.json:
        output.show_json(output.scores(result))
    else:
        output.show(str(answers_saved(result.answered, result.column, arguments.out)))


def _require_prefix(arguments: Namespace) -> None:
    prefix = arguments.prefix
    if prefix is None:
        problem = Message(
            "Give a PREFIX in quotes, or --file FILE --out FILE.csv, or for a series --horizon N."
        )
        raise UsageError(problem, "rnnviz predict")
    suffix = Path(prefix).suffix
    if suffix and os.path.isfile(prefix):  # noqa: PTH113 (never raises)
        raise RnnvizError(
            "“{name}” is a file. To answer its rows, give --file {name} --out answers.csv. To ask "
            "about the name itself, put a space before it.",
            name=prefix,
        )
    for name in ("out", "column", "encoding"):
        if getattr(arguments, name) is not None:
            raise RnnvizError("{flag} needs --file.", flag=options.flag(name))
    if suffix.lower() in TABLE_SUFFIXES:
        output.say(tr("This was read as a text. To answer the rows of a file, give --file."))


def _answer_prefix(arguments: Namespace) -> None:
    _require_prefix(arguments)
    if arguments.rather_than is not None and arguments.influence is None:
        raise RnnvizError("--rather-than needs --influence, to name the token to compare it with.")
    saved = load(arguments.run)
    prefix = arguments.prefix
    given = {name: getattr(arguments, name) for name in ("silence", "layer", "best")}
    result = saved.predict(prefix, top=arguments.top, **given)
    if result.values is not None and arguments.influence is None:
        _show_numbers(result.values[-1], saved.outputs, arguments.json)
        return
    found: dict[str, Any] = {
        "tokens": result.tokens,
        "unknown": result.unknown,
        "predictions": [asdict(candidate) for candidate in result.predictions],
        "unknown_probability": result.unknown_probability,
    }
    if result.tags:
        found["tags"] = result.tags
    if arguments.influence is not None:
        found["influence"] = saved.influence(
            prefix, arguments.influence, rather_than=arguments.rather_than, **given
        )
    if arguments.json:
        output.show_json(found)
        return
    if result.unknown:
        output.say(
            tr(
                "Not in the vocabulary: {tokens}",
                tokens=" ".join(map(output.visible, result.unknown)),
            )
        )
    rows = [(output.visible(c.token), f"{c.probability:7.2%}") for c in result.predictions]
    unknown_name = TASKS[saved.settings["task"]].unknown_name
    if unknown_name:
        rows.append((tr(unknown_name), f"{result.unknown_probability:7.2%}"))
    if result.tags:
        tagged = zip(result.tokens, result.tags, strict=True)
        rows = [(output.visible(token), output.visible(tag)) for token, tag in tagged]
    output.show_table(rows)
    if "influence" in found:
        output.show("\n" + _influence_heading(arguments.influence, arguments.rather_than))
        pairs = zip(result.tokens, found["influence"], strict=True)
        output.show_table((output.visible(token), f"{nats:+.3f}") for token, nats in pairs)


def _show_numbers(values: Floats, names: Sequence[str], as_json: bool) -> None:
    if as_json:
        output.show_json({"outputs": names, "values": values})
    else:
        pairs = zip(names, values, strict=True)
        output.show_table((output.visible(name), f"{value:.7g}") for name, value in pairs)


def _influence_heading(token: str, rival: str | None) -> str:
    if rival is None:
        return tr("Influence on “{token}”, in nats:", token=token)
    return tr("Influence on “{token}” rather than “{rival}”, in nats:", token=token, rival=rival)


def _units(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(word) for word in text.replace(",", " ").split())
    except ValueError:
        raise ArgumentTypeError(tr("give the units' numbers, such as 3,17")) from None
