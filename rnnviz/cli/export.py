"""rnnviz export"""

from argparse import ArgumentParser, Namespace

from rnnviz.api import load
from rnnviz.cli import options, output
from rnnviz.i18n import tr


def declare(parser: ArgumentParser) -> None:
    parser.epilog = "example: rnnviz export book.rnnviz book.safetensors --best"
    options.add_run(parser)
    parser.add_argument(
        "file",
        metavar="FILE.safetensors",
        help="for nn.RNN, nn.LSTM or nn.GRU as rnn, and nn.Linear as decoder",
    )


def run(arguments: Namespace) -> None:
    options.require_output(arguments.file, arguments.run)
    load(arguments.run).export(arguments.file, best=arguments.best)
    output.say(tr("Saved {name}.", name=arguments.file))
