"""rnnviz dynamics"""

from argparse import ArgumentParser, Namespace
from typing import Any

from rnnviz.analysis.dynamics.words import held_input, kind_name
from rnnviz.api import Point, load
from rnnviz.cli import options, output
from rnnviz.i18n import tr


def declare(parser: ArgumentParser) -> None:
    parser.epilog = "example: rnnviz dynamics reviews.rnnviz --hold the"
    options.add_run(parser)
    add = parser.add_argument
    add("--hold", metavar="TOKEN", help="the input to hold still (default: the commonest token)")
    add("--layer", type=int, metavar="N", help="the highest layer to take in (default: the top)")
    add("--part", choices=("forward", "reverse", "decoder"), help="of a network that has several")
    options.add_json(parser)


def run(arguments: Namespace) -> None:
    found = load(arguments.run).dynamics(
        arguments.hold, layer=arguments.layer, part=arguments.part, best=arguments.best
    )
    if arguments.json:
        points = [_fields(point) for point in found.points]
        slow = [_fields(point) for point in found.slow]
        output.show_json(vars(found) | {"points": points, "slow": slow})
        return
    output.show(held_input(found.hold and output.visible(found.hold)))
    output.show(
        tr(
            "Fixed points: {fixed:,}. Slow points: {slow:,}. Starts tried: {starts:,}.",
            fixed=len(found.points),
            slow=len(found.slow),
            starts=found.starts,
        )
    )
    if rows := [_row(point) for point in found.points + found.slow]:
        heading = (tr("Point"), "q", tr("Unstable modes"), tr("Largest |λ|"), tr("Longest memory"))
        output.show_table([heading, *rows])


def _row(point: Point) -> tuple[object, ...]:
    memories = point.memory[point.unstable :]
    longest = f"{memories[0]:.3g}" if len(memories) else "-"
    return kind_name(point.kind), f"{point.q:.1e}", point.unstable, f"{point.radius:.4f}", longest


def _fields(point: Point) -> dict[str, Any]:
    return {
        "state": point.state,
        "q": point.q,
        "unstable": point.unstable,
        "kind": point.kind,
        "eigenvalues": [[value.real, value.imag] for value in point.eigenvalues.tolist()],
        "memory": point.memory,
    }
