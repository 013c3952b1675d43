"""Picks the command, and turns every mistake into one message."""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from keyword import iskeyword

from rnnviz import streams
from rnnviz.cli import output
from rnnviz.cli.parser import COMMANDS, Parser, UsageError
from rnnviz.errors import RnnvizError
from rnnviz.i18n import set_language, system_language, tr

# The exit statuses that a shell reports for these signals.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def without_console() -> int:
    """The `rnnviz-window` launcher, which on Windows has nowhere to print a mistake."""
    from rnnviz.gui.app.display import alert

    return main(complain=alert if sys.stderr is None else output.say)


def main(argv: Sequence[str] | None = None, complain: Callable[[str], None] = output.say) -> int:
    streams.prepare()
    set_language(system_language())
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        output.flush()
    except RnnvizError as error:
        complain(f"rnnviz: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except MemoryError:
        message = tr("The computer ran out of memory. Use a smaller text, model or batch.")
        complain(f"rnnviz: {message}")
        return 1
    except KeyboardInterrupt:
        output.say(tr("Interrupted."))
        return _INTERRUPTED
    except BrokenPipeError:
        return _PIPE_CLOSED
    return status


def _dispatch(words: list[str]) -> int:
    if words[:1] == ["help"]:
        words = [*words[1:2], "--help"]
    if words and words[0] in COMMANDS:
        name = words.pop(0)
        parser = Parser(f"rnnviz {name}", COMMANDS[name])
    else:
        name = "window"
        parser = Parser("rnnviz", "Watch a recurrent network learn, in a window.")
    module = f"{name}_" if iskeyword(name) else name
    command = import_module(f"rnnviz.cli.{module}")
    command.declare(parser)
    try:
        arguments = parser.parse(words)
    except SystemExit:  # --help or --version has been printed
        return 0
    if arguments.language:
        set_language(arguments.language)
    if arguments.cell_file is not None:
        from rnnviz.api import load_cell

        cell = load_cell(arguments.cell_file)
        if "preset" in arguments:  # a command that starts models
            vars(arguments).setdefault("cell", cell)
    return int(command.run(arguments) or 0)
