"""rnnviz eval"""

from argparse import SUPPRESS, ArgumentParser, Namespace

from rnnviz.api import load
from rnnviz.cli import options, output
from rnnviz.cli.scores import score_rows, show_details
from rnnviz.i18n import tr
from rnnviz.training.settings import SPECS


def declare(parser: ArgumentParser) -> None:
    parser.epilog = "example: rnnviz eval book.rnnviz sequel.txt --best"
    options.add_run(parser)
    parser.add_argument("file", metavar="FILE", help="a file, a folder, or a corpus by name")
    add = parser.add_argument
    add("--encoding", metavar="NAME", help=SPECS["encoding"].help)
    add("--column", metavar="NAME", help="the column of the text (default: the run's)")
    add("--label", metavar="NAME", help="the column of the answers (default: the run's)")
    add("--header", metavar="auto|yes|no", default="auto", help=SPECS["header"].help)
    add("--items", metavar="N", default=SUPPRESS, help=SPECS["items"].help)
    add("--mistakes", metavar="FILE.csv", help="save every wrong answer, with its row and text")
    options.add_json(parser)
    options.add_number_reading(parser)


def run(arguments: Namespace) -> None:
    result = load(arguments.run).evaluate(
        arguments.file,
        mistakes=arguments.mistakes,
        best=arguments.best,
        **options.chosen_settings(arguments),
    )
    if arguments.json:
        output.show_json(output.scores(result, without="notices"))
        return
    columns = (("column", result.column), ("label", result.label))
    rows = [(tr(SPECS[name].label), output.visible(read)) for name, read in columns if read]
    if result.held_out is not None:  # its outputs are numbers
        loss = (tr("Loss"), tr("{loss:.4g} (scaled)", loss=result.loss))
        output.show_table([*rows, loss, *score_rows(result)])
        show_details(result)
        return
    rows += [
        (tr("Tokens scored"), f"{result.tokens:,}"),
        (tr("Loss"), tr("{loss:.4f} nats", loss=result.loss)),
        (tr("Perplexity"), f"{result.perplexity:,.2f}"),
        (tr("Accuracy"), output.percent(result.accuracy)),
    ]
    rows += score_rows(result)
    rows.append((tr("Unknown"), f"{result.unknown_rate:.1%}"))
    output.show_table(rows)
    show_details(result)
