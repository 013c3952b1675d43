"""rnnviz mark"""

from argparse import ArgumentParser, Namespace

from rnnviz.api import mark
from rnnviz.cli import output
from rnnviz.cli.parser import UsageError
from rnnviz.i18n import Message
from rnnviz.storage.marking import marks_summary


def declare(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Students can edit their files, so the marks are no proof against cheating.\n\n"
        'example: rnnviz mark homework --run book.rnnviz --text "the time machine" --csv marks.csv'
    )
    add = parser.add_argument
    add("folder", metavar="FOLDER", help="holds lesson answers (.json), or gradients (.npz)")
    add("--run", metavar="RUN", help="the saved run that the gradients are for")
    add("--text", metavar="TEXT", help="the text that they are for, in quotes")
    add("--best", action="store_true", help="they are for the run's best weights, not its latest")
    add("--csv", metavar="FILE", required=True, help="the table to write, with a row for each file")


def run(arguments: Namespace) -> None:
    if (arguments.run is None) != (arguments.text is None):
        raise UsageError(Message("Give --run and --text together."), "rnnviz mark")
    rows = mark(
        arguments.folder,
        run=arguments.run,
        text=arguments.text,
        csv=arguments.csv,
        best=arguments.best,
    )
    for row in rows:
        if row.problem:
            output.say(f"{output.visible(row.file)}: {output.visible(row.problem)}")
    output.show(marks_summary(rows))
