"""The options that several commands share. The settings' options are made from SPECS."""

import argparse
from collections.abc import Iterable
from typing import Any

from rnnviz.errors import RnnvizError
from rnnviz.storage.kinds import RUN
from rnnviz.storage.outputs import Outputs
from rnnviz.training.settings import SPECS, Settings, checked
from rnnviz.training.spec import Spec

GROUPS = ("text", "model", "training")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def shown(value: object) -> str:
    """A setting's value as a person would type it."""
    if value is None or isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g}" if isinstance(value, float) else str(value)


def add_source(parser: argparse.ArgumentParser, also: str = "", **details: Any) -> None:
    from rnnviz.text.corpora.builtin import BUILT_IN
    from rnnviz.text.corpora.catalogue import CATALOGUE

    parser.add_argument(
        "source",
        metavar="SOURCE",
        help=f"a file, a folder, {also}a built-in corpus ({', '.join(BUILT_IN)}) or one to "
        f"download ({', '.join(CATALOGUE)})",
        **details,
    )


def add_settings(parser: argparse.ArgumentParser, groups: Iterable[str] = GROUPS) -> None:
    for group in groups:
        section = parser.add_argument_group(f"{group} options")
        for name, spec in SPECS.items():
            if spec.group == group:
                section.add_argument(flag(name), default=argparse.SUPPRESS, **_details(name, spec))


def _details(name: str, spec: Spec) -> dict[str, Any]:
    default = getattr(Settings, name)
    text = spec.help.replace("%", "%%")
    if default is not None:
        text += f" (default: {shown(default)})"
    if spec.kind is bool:
        return {"action": argparse.BooleanOptionalAction, "help": text}
    value = "FILE" if spec.path else {int: "N", float: "X", str: "NAME"}[spec.kind]
    return {"metavar": "|".join(spec.options) or value, "help": text}


def chosen_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """Only the flags that were given: the rest are left to the preset and the corpus."""
    chosen = {}
    for name, value in vars(arguments).items():
        if name in SPECS:
            try:
                chosen[name] = checked(name, value)
            except RnnvizError as error:
                raise RnnvizError("{flag}: {problem}", flag=flag(name), problem=error) from None
    return chosen


def add_preset(parser: argparse.ArgumentParser) -> None:
    from rnnviz.training.recipe import presets

    parser.add_argument(
        "--preset",
        metavar="NAME",
        help=f"tuned settings, which other options override: {', '.join(presets())}",
    )


def add_training(parser: argparse.ArgumentParser) -> None:
    """Every option of `train`, which the window takes too."""
    add_preset(parser)
    add_json(parser)
    add_settings(parser)
    end = parser.add_argument_group("end options (counted from where this command starts)")
    end.add_argument("--steps", type=int, metavar="N", help="stop after N updates")
    end.add_argument("--epochs", type=float, metavar="N", help="stop after N passes of the text")
    end.add_argument("--seconds", type=float, metavar="N", help="stop after N seconds of training")
    end.add_argument("--out", metavar="RUN", help="save the run to this .rnnviz file")
    end.add_argument(
        "--moments", action="store_true", help="save earlier moments too, to rewind or animate"
    )


def add_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a saved run (.rnnviz)")
    parser.add_argument(
        "--best",
        action="store_true",
        help="take the best weights instead of the latest: those with the lowest held-out loss, "
        "or for a series those that did best on training targets that were set aside",
    )


def add_text(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", help="the text to read, in quotes")


def add_number_reading(parser: argparse.ArgumentParser) -> None:
    """How a further file of numbers is read."""
    section = parser.add_argument_group("options for a file of numbers")
    for name in ("inputs", "time", "missing", "decimal"):
        section.add_argument(
            flag(name), default=getattr(Settings, name), **_details(name, SPECS[name])
        )


def add_layer(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--layer", type=int, metavar="N", help="from 0 (default: the top one)")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def outputs_of(arguments: argparse.Namespace, *inputs: str | None) -> Outputs:
    """For a command that reads these files, and any that its settings or --cell-file name."""
    return Outputs.of_training(None, vars(arguments), arguments.cell_file, *inputs)


def training_outputs(arguments: argparse.Namespace, source: str | None) -> Outputs:
    """Refuses a bad --out at once. A saved run may be trained on in place."""
    outputs = Outputs.of_training(source, vars(arguments), arguments.cell_file)
    if arguments.out is not None:
        outputs.check(arguments.out, RUN)
    return outputs
