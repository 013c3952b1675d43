"""The list of commands, and an argument parser whose complaints are one helpful message."""

import argparse
from difflib import get_close_matches
from typing import NoReturn

from rnnviz.errors import RnnvizError
from rnnviz.i18n import LANGUAGES, Message

COMMANDS = {
    "train": "Train a model with no window.",
    "corpus": "Show how a source is read and cut into tokens.",
    "predict": "List the likeliest tokens after a prefix.",
    "generate": "Sample text onward from a prefix.",
    "eval": "Score a run on a text.",
    "trace": "Give the states, losses and gradients for one text.",
    "units": "Rank the units by what they keep track of, or by what silencing them does.",
    "dynamics": "Find the fixed and slow points of the state, with their eigenvalues.",
    "check": "Check BPTT against finite differences, or your own gradient against BPTT.",
    "mark": "Turn a folder of lesson answers, or of gradient homework, into one table.",
    "figure": "Save a view as PNG, SVG, PDF or an animated GIF, or its numbers as CSV.",
    "export": "Save a model as a web page, or as a PyTorch state dict.",
    "import": "Make a run from an export, or from a model that was trained elsewhere.",
    "sweep": "Train with several values of one setting, and compare them.",
}


class UsageError(RnnvizError):
    """The command line itself is wrong."""

    def __init__(self, problem: Message | str, command: str) -> None:
        super().__init__("{problem} See “{command} --help”.", problem=problem, command=command)


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str) -> None:
        super().__init__(
            prog,
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # a later option would change what an abbreviation means
        )
        self.add_argument(
            "--language",
            choices=LANGUAGES,
            help="of the window and of all messages (default: the system's)",
        )
        self.add_argument(
            "--cell-file",
            metavar="FILE.py",
            help="run this file, and use the cell that it defines",
        )

    def parse(self, words: list[str]) -> argparse.Namespace:
        arguments, extra = self.parse_known_args(words)
        if extra and "--" not in words:  # perhaps an optional positional that follows an option
            arguments, extra = self.parse_known_intermixed_args(words)
        if extra:
            raise UsageError(self._diagnose(words, extra), self.prog)
        return arguments

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}.", self.prog)

    def _diagnose(self, words: list[str], extra: list[str]) -> Message:
        if self.prog == "rnnviz":
            if meant := get_close_matches(words[0], COMMANDS, 1):
                return mistyped(words[0], meant[0])
            if late := [word for word in words if word in COMMANDS]:
                return Message("The command {command} must come first.", command=late[0])
        flag = next((word.partition("=")[0] for word in extra if word.startswith("-")), None)
        if flag is None:
            return Message(
                "“{word}” is one argument too many. Put quotes round a text that has spaces.",
                word=extra[0],
            )
        if meant := get_close_matches(flag, self._option_string_actions, 1, 0.7):
            return mistyped(flag, meant[0])
        return Message("There is no option {flag}.", flag=flag)


def mistyped(word: str, meant: str) -> Message:
    return Message("“{word}” is not known here. Did you mean “{meant}”?", word=word, meant=meant)
