"""rnnviz generate"""

from argparse import ArgumentParser, Namespace
from typing import Any

from rnnviz.api import load
from rnnviz.cli import options, output


def declare(parser: ArgumentParser) -> None:
    parser.epilog = 'example: rnnviz generate book.rnnviz "one day" --temperature 0.7 --seed 1'
    options.add_run(parser)
    add = parser.add_argument
    add(
        "prefix",
        metavar="PREFIX",
        nargs="?",
        default="",
        help="the text to go on from, or to translate",
    )
    add("--beam", type=int, metavar="N", help="search with a beam this wide, instead of sampling")
    add("--length", type=int, metavar="N", help="tokens to add (default: 50)")
    add("--count", type=int, metavar="N", help="N whole names or lines, each up to its boundary")
    add(
        "--temperature",
        type=float,
        metavar="X",
        help="higher is more varied; 0 takes the likeliest (default: 1, or for a translation 0)",
    )
    add("--top-k", type=int, metavar="N", help="sample only among the N likeliest tokens")
    add("--seed", type=int, metavar="N", help="makes the sample repeatable")
    options.add_json(parser)


def run(arguments: Namespace) -> None:
    saved = load(arguments.run)
    names = ("length", "count", "temperature", "top_k", "seed", "beam", "best")
    values = vars(arguments)
    given = {name: values[name] for name in names if values[name] is not None}
    if arguments.count is None:
        result: dict[str, Any] = {"text": saved.generate(arguments.prefix, **given)}
    else:
        texts = saved.samples(arguments.prefix, **given)
        gap = "\n\n" if any("\n" in text for text in texts) else "\n"
        result = {"text": gap.join(texts), "texts": texts}
    if arguments.json:
        output.show_json(result)
    else:
        output.show(result["text"])
