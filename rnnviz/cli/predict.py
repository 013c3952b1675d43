"""rnnviz predict"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from rnnviz.api import load
from rnnviz.cli import options, output


def declare(parser: ArgumentParser) -> None:
    parser.epilog = 'example: rnnviz predict book.rnnviz "the time" --top 5'
    options.add_run(parser)
    parser.add_argument("prefix", metavar="PREFIX", help="the text so far, in quotes; may be empty")
    parser.add_argument("--top", type=int, default=10, metavar="N", help="how many (default: 10)")
    options.add_json(parser)


def run(arguments: Namespace) -> None:
    result = load(arguments.run).predict(arguments.prefix, top=arguments.top, best=arguments.best)
    if arguments.json:
        output.show_json(
            {
                "tokens": result.tokens,
                "unknown": result.unknown,
                "predictions": [asdict(candidate) for candidate in result.predictions],
                "unknown_probability": result.unknown_probability,
            }
        )
        return
    if result.unknown:
        output.say("Not in the vocabulary: " + " ".join(map(output.visible, result.unknown)))
    rows = [(output.visible(c.token), f"{c.probability:7.2%}") for c in result.predictions]
    output.show_table([*rows, ("(any unknown token)", f"{result.unknown_probability:7.2%}")])
