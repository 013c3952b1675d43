"""rnnviz figure"""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from rnnviz.cli import options, output
from rnnviz.gui.app.headless import SUFFIXES, Request, require_suffix, save_figure
from rnnviz.gui.views.registry import OF_RUN_FILES
from rnnviz.i18n import tr
from rnnviz.storage.kinds import FIGURE_KINDS
from rnnviz.storage.run_file import load_run


def declare(parser: ArgumentParser) -> None:
    parser.epilog = (
        "A .gif of the view walk plays the step-through. A .gif of any other view shows training,\n"
        "and needs a run that was saved with --moments.\n\n"
        'example: rnnviz figure book.rnnviz "the time machine" --view rows --out a.pdf'
    )
    options.add_run(parser)
    options.add_text(parser)
    options.add_layer(parser)
    add = parser.add_argument
    add("--view", required=True, choices=OF_RUN_FILES, metavar="NAME", help=", ".join(OF_RUN_FILES))
    add("--out", required=True, metavar="FILE", help=f"ending in {', '.join(SUFFIXES)}")
    add("--step", type=int, metavar="T", help="the selected step t, counted from 0")
    add("--unit", type=int, metavar="N", help="the unit that the view is about, from 0")
    add("--range", type=int, nargs=2, metavar=("FIRST", "LAST"), help="draw only these steps")
    add("--size", type=int, nargs=2, metavar=("W", "H"), help="in pixels, or in points for a PDF")
    add("--notes", action="store_true", help="keep the help text, and mark the selected step")
    add("--stages", action="store_true", help="for walk: a PDF with a page for each stage")
    add("--compare", nargs="+", default=[], metavar="RUN", help="more runs, for compare or curve")


def run(arguments: Namespace) -> None:
    out = Path(arguments.out)
    require_suffix(out)
    kind = FIGURE_KINDS[out.suffix.lower()]
    outputs = options.outputs_of(arguments, arguments.run, *arguments.compare)
    state = load_run(arguments.run)
    outputs.trained_on(state.corpus.name)
    outputs.check(arguments.out, kind)
    files = [arguments.run, *arguments.compare]
    names = [Path(file).stem for file in files]
    if len(set(names)) < len(names):  # only their folders tell them apart
        names = files
    request = Request(
        arguments.view,
        arguments.text,
        arguments.step,
        arguments.layer,
        arguments.unit,
        arguments.range and tuple(arguments.range),
        arguments.size and tuple(arguments.size),
        arguments.notes,
        names[0],
        dict(zip(names[1:], map(load_run, arguments.compare), strict=True)),
        arguments.best,
        stages=arguments.stages,
    )
    outputs.write(out, kind, partial(save_figure, state, request))
    output.say(tr("Saved {name}.", name=out))
