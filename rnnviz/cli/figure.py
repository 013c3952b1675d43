"""rnnviz figure"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rnnviz.cli import options, output
from rnnviz.errors import RnnvizError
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
    parser.add_argument(
        "text", nargs="?", metavar="TEXT", help="in quotes; by default the run's own"
    )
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
    add(
        "--compare",
        nargs="+",
        default=[],
        metavar="RUN",
        help="more runs, for compare, curve or lengths",
    )
    add("--names", nargs="+", metavar="NAME", help="what to call RUN and each compared run")
    add("--signal", metavar="NAME", help="the values to show: s, c or a gate, such as f")
    add("--title", metavar="TEXT", help="a title in place of the view's own")
    for flag, axis in (("--xlim", "horizontal"), ("--ylim", "vertical")):
        add(flag, type=float, nargs=2, metavar=("LOW", "HIGH"), help=f"the {axis} axis's limits")


def run(arguments: Namespace) -> None:
    out = Path(arguments.out)
    require_suffix(out)
    kind = FIGURE_KINDS[out.suffix.lower()]
    outputs = options.outputs_of(arguments, arguments.run, *arguments.compare)
    state = load_run(arguments.run)
    outputs.trained_on(state.corpus.name)
    outputs.check(arguments.out, kind)
    names = _run_names([arguments.run, *arguments.compare], arguments.names)
    request = Request(
        view=arguments.view,
        text=arguments.text,
        step=arguments.step,
        layer=arguments.layer,
        unit=arguments.unit,
        steps=arguments.range and tuple(arguments.range),
        size=arguments.size and tuple(arguments.size),
        notes=arguments.notes,
        name=names[0],
        others=dict(zip(names[1:], map(load_run, arguments.compare), strict=True)),
        best=arguments.best,
        stages=arguments.stages,
        signal=arguments.signal,
        title=arguments.title,
        x_limits=arguments.xlim and tuple(arguments.xlim),
        y_limits=arguments.ylim and tuple(arguments.ylim),
    )
    outputs.write(out, kind, lambda path: output.say(*save_figure(state, request, path)))
    output.say(tr("Saved {name}.", name=out))


def _run_names(files: list[str], chosen: list[str] | None) -> list[str]:
    if chosen is None:
        stems = [Path(file).stem for file in files]
        return stems if len(set(stems)) == len(stems) else files  # or only their folders differ
    if len(chosen) != len(files) or len(set(chosen)) < len(chosen) or not all(chosen):
        raise RnnvizError(
            "--names needs a different name for each run, in this order: {files}.",
            files=", ".join(files),
        )
    return chosen
