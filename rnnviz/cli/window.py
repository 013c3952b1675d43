"""rnnviz, with no command: the window."""

from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from difflib import get_close_matches
from pathlib import Path

from rnnviz.cli import options, output
from rnnviz.cli.parser import COMMANDS, UsageError, mistyped
from rnnviz.gui.app.launch import Launch
from rnnviz.gui.lessons.built_in import lesson_names
from rnnviz.i18n import Message
from rnnviz.storage.opening import with_preset
from rnnviz.text.corpora import catalogue
from rnnviz.text.corpora.builtin import BUILT_IN
from rnnviz.training.period import Length
from rnnviz.training.recipe import find_preset


class _Version(Action):
    """Looks the version up only when asked, as that is slow."""

    def __call__(self, parser: ArgumentParser, *given: object, **named: object) -> None:
        from importlib.metadata import version

        output.show(f"rnnviz {version('rnnviz')}")
        parser.exit()


def declare(parser: ArgumentParser) -> None:
    parser.usage = "rnnviz [SOURCE] [options]\n       rnnviz COMMAND ..."
    commands = "\n".join(f"  {name:<10}{summary}" for name, summary in COMMANDS.items())
    parser.description = f"{parser.description}\n\ncommands (each has its own --help):\n{commands}"
    options.add_source(parser, "a saved run, ", nargs="?")
    parser.add_argument(
        "--version", action=_Version, nargs=0, default=SUPPRESS, help="show the version and exit"
    )
    parser.add_argument("--paused", action="store_true", help="open without starting to train")
    parser.add_argument(
        "--lesson", metavar="NAME", help=f"open a lesson file, or: {', '.join(lesson_names())}"
    )
    parser.add_argument(
        "--quit-when-done", action="store_true", help="close the window when training ends"
    )
    options.add_training(parser)


def run(arguments: Namespace) -> int:
    launch = launch_for(arguments)
    from rnnviz.gui.app.start import run_window

    summary, notices, status = run_window(launch)
    if summary is not None and arguments.json:
        output.say(*notices)
        output.show_json(output.scores(summary) | {"notices": notices})
    return status


def launch_for(arguments: Namespace) -> Launch:
    source = arguments.source
    if source is not None:
        _require_known(source)
    elif arguments.preset is not None:
        source = find_preset(arguments.preset).source
    asked = Length(arguments.steps, arguments.epochs, arguments.seconds)
    choices, length = with_preset(arguments.preset, options.chosen_settings(arguments), asked)
    options.training_outputs(arguments, source)
    return Launch(
        source=source,
        choices=choices,
        length=length if arguments.quit_when_done else asked,
        out=None if arguments.out is None else Path(arguments.out),
        moments=arguments.moments,
        paused=arguments.paused,
        lesson=arguments.lesson,
        language=arguments.language,
        quit_when_done=arguments.quit_when_done,
        summarise=arguments.json,
    )


def _require_known(source: str) -> None:
    """A mistyped command would otherwise open a window to say that no such file exists."""
    try:
        if source in BUILT_IN or catalogue.find(source) or Path(source).expanduser().exists():
            return
    except (OSError, RuntimeError):
        return  # reading it will give the cause
    if meant := get_close_matches(source, [*COMMANDS, *BUILT_IN, *catalogue.CATALOGUE], 1, 0.65):
        raise UsageError(mistyped(source, meant[0]), "rnnviz")
    problem = Message("There is no file, folder, corpus or command called “{name}”.", name=source)
    raise UsageError(problem, "rnnviz")
