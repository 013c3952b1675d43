"""rnnviz figure"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rnnviz.cli import options, output
from rnnviz.errors import RnnvizError
from rnnviz.gui.app.launch import VIEW_NAMES
from rnnviz.i18n import tr
from rnnviz.storage.run_file import load_run

_SUFFIXES = (".png", ".svg", ".csv")


def declare(parser: ArgumentParser) -> None:
    parser.epilog = (
        f'example: rnnviz figure book.rnnviz "the time machine" --view {VIEW_NAMES[0]} --out a.svg'
    )
    options.add_run(parser, best=False)
    options.add_text(parser)
    options.add_layer(parser)
    add = parser.add_argument
    add("--view", required=True, choices=VIEW_NAMES, metavar="NAME", help=", ".join(VIEW_NAMES))
    add("--out", required=True, metavar="FILE", help="a .png, .svg or .csv file")
    add("--step", type=int, metavar="T", help="the selected step t, counted from 0")


def run(arguments: Namespace) -> None:
    out = Path(arguments.out)
    if out.suffix.lower() not in _SUFFIXES:
        raise RnnvizError("The figure's name must end in .png, .svg or .csv: {path}", path=out)
    options.require_output(arguments.out, arguments.run)
    state = load_run(arguments.run)
    from rnnviz.gui.app.headless import save_figure

    save_figure(state, arguments.text, arguments.view, out, arguments.step, arguments.layer)
    output.say(tr("Saved {name}.", name=out))
