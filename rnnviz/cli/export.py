"""rnnviz export"""

from argparse import ArgumentParser, Namespace

from rnnviz.analysis.model import Model
from rnnviz.cli import options, output
from rnnviz.i18n import tr
from rnnviz.storage.exports import export_model, format_of
from rnnviz.storage.run_file import load_run


def declare(parser: ArgumentParser) -> None:
    parser.epilog = "example: rnnviz export book.rnnviz book.safetensors --best"
    options.add_run(parser)
    parser.add_argument(
        "file",
        metavar="FILE.safetensors",
        help="for nn.RNN, nn.LSTM or nn.GRU as rnn, and nn.Linear as decoder",
    )


def run(arguments: Namespace) -> None:
    outputs = options.outputs_of(arguments, arguments.run)
    outputs.check(arguments.file, format_of(arguments.file).kind)
    model = Model.of(load_run(arguments.run), arguments.best)
    export_model(model, arguments.file, outputs)
    output.say(tr("Saved {name}.", name=arguments.file))
