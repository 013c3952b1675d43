"""rnnviz units"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from rnnviz.api import load
from rnnviz.cli import options, output
from rnnviz.i18n import tr

_LISTED = 10


def declare(parser: ArgumentParser) -> None:
    parser.epilog = "example: rnnviz units book.rnnviz --between '(' ')'"
    options.add_run(parser)
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--between", nargs=2, metavar=("OPEN", "CLOSE"), help="by AUC for being between the two")
    add("--position", action="store_true", help="by correlation with the position in the line")
    add("--effect", nargs=2, metavar=("PREFIX", "TOKEN"), help="by the nats that silencing costs")
    parser.add_argument(
        "--encoder", action="store_true", help="rank a translator's encoder, and not its decoder"
    )
    options.add_json(parser)


def run(arguments: Namespace) -> None:
    ranking = load(arguments.run).units(
        between=arguments.between,
        position=arguments.position,
        effect=arguments.effect,
        encoder=arguments.encoder,
        best=arguments.best,
    )
    if arguments.json:
        output.show_json(
            {key: value for key, value in asdict(ranking).items() if value is not None}
        )
        return
    if arguments.between:
        score = "AUC"
    elif arguments.position:
        score = tr("correlation")
    else:
        score = tr("nats")
    rows = [(u.layer, u.signal, u.unit, f"{u.score:.3f}") for u in ranking.units[:_LISTED]]
    output.show_table([(tr("Layer"), tr("Signal"), tr("Unit"), score), *rows])
    if ranking.probe is not None:
        output.show(tr("A linear read-out of the whole state: {score:.3f}", score=ranking.probe))
