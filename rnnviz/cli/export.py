"""rnnviz export"""

from argparse import ArgumentParser, Namespace

from rnnviz.cli import options, output
from rnnviz.i18n import tr
from rnnviz.storage.exports import Export, export_model, format_of
from rnnviz.storage.run_file import load_run


def declare(parser: ArgumentParser) -> None:
    parser.epilog = "example: rnnviz export book.rnnviz book.html --best"
    options.add_run(parser)
    parser.add_argument(
        "file",
        metavar="FILE",
        help="NAME.html for a web page in which the model runs, or NAME.safetensors for PyTorch's "
        "nn.RNN, nn.LSTM or nn.GRU as rnn, and nn.Linear as decoder",
    )


def run(arguments: Namespace) -> None:
    outputs = options.outputs_of(arguments, arguments.run)
    outputs.check(arguments.file, format_of(arguments.file).kind)
    export = Export.of(load_run(arguments.run), arguments.best)
    export_model(export, arguments.file, outputs)
    output.say(tr("Saved {name}.", name=arguments.file))
