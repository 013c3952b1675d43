"""rnnviz eval"""

from argparse import ArgumentParser, Namespace

from rnnviz.api import load
from rnnviz.cli import options, output
from rnnviz.i18n import tr
from rnnviz.training.settings import SPECS


def declare(parser: ArgumentParser) -> None:
    parser.epilog = "example: rnnviz eval book.rnnviz sequel.txt --best"
    options.add_run(parser)
    parser.add_argument("file", metavar="FILE", help="a file, a folder, or a corpus by name")
    for name in ("encoding", "column", "label"):
        parser.add_argument(options.flag(name), metavar="NAME", help=SPECS[name].help)
    options.add_json(parser)


def run(arguments: Namespace) -> None:
    result = load(arguments.run).evaluate(
        arguments.file, best=arguments.best, **options.chosen_settings(arguments)
    )
    output.say(*result.notices)
    if arguments.json:
        output.show_json(output.scores(result, without="notices"))
        return
    output.show_table(
        [
            (tr("Tokens scored"), f"{result.tokens:,}"),
            (tr("Loss"), tr("{loss:.4f} nats", loss=result.loss)),
            (tr("Perplexity"), f"{result.perplexity:,.2f}"),
            (tr("Accuracy"), output.percent(result.accuracy)),
            *[(tr("Wholly right"), output.percent(result.exact or 0))] * (result.exact is not None),
            (tr("Unknown"), f"{result.unknown_rate:.1%}"),
        ]
    )
