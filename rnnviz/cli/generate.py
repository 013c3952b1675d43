"""rnnviz generate"""

from argparse import ArgumentParser, Namespace

from rnnviz.api import load
from rnnviz.cli import options, output


def declare(parser: ArgumentParser) -> None:
    parser.epilog = 'example: rnnviz generate book.rnnviz "one day" --temperature 0.7 --seed 1'
    options.add_run(parser)
    add = parser.add_argument
    add("prefix", metavar="PREFIX", nargs="?", default="", help="the text to go on from")
    add("--length", type=int, default=50, metavar="N", help="tokens to add (default: 50)")
    add(
        "--temperature",
        type=float,
        default=1.0,
        metavar="X",
        help="higher is more varied, and 0 always takes the likeliest token (default: 1)",
    )
    add("--top-k", type=int, metavar="N", help="sample only among the N likeliest tokens")
    add("--seed", type=int, metavar="N", help="makes the sample repeatable")
    options.add_json(parser)


def run(arguments: Namespace) -> None:
    text = load(arguments.run).generate(
        arguments.prefix,
        length=arguments.length,
        temperature=arguments.temperature,
        top_k=arguments.top_k,
        seed=arguments.seed,
        best=arguments.best,
    )
    if arguments.json:
        output.show_json({"text": text})
    else:
        output.show(text)
