"""The parts of a cell's diagram. A place is a column, from 0 to `COLUMNS`, and a level."""

from itertools import pairwise
from typing import NamedTuple

COLUMNS = 5.4
TOP, MIDDLE, GATES, STATE_RAIL, INPUT_RAIL = range(5)
Place = tuple[float, int]


class Node(NamedTuple):
    """A vector."""

    place: Place
    name: str  # rich text
    squash: str = ""  # a gate's activation


class Wire(NamedTuple):
    places: tuple[Place, ...]
    colour: str = "muted"
    width: float = 1.2


class Diagram(NamedTuple):
    nodes: dict[str, Node]  # by symbol
    signs: dict[Place, str]
    wires: list[Wire]
    token: Place = (0, INPUT_RAIL)


def sub(symbol: str, index: object) -> str:
    return f"{symbol}<sub>{index}</sub>".replace("-", "−")


def wire(*places: Place) -> Wire:
    return Wire(places)


def highway(*columns: float) -> list[Wire]:
    """The path along the top that never meets W."""
    return [Wire(((a, TOP), (b, TOP)), "W", 2.6) for a, b in pairwise(columns)]


def from_state(column: float) -> Wire:
    """Along its rail and up into a gate."""
    rail = (0.53, STATE_RAIL), (column, STATE_RAIL)
    return wire((0, GATES), (0.53, GATES), *rail, (column, GATES))


def from_input(column: float) -> Wire:
    return Wire(((0, INPUT_RAIL), (column, INPUT_RAIL), (column, GATES)), "forward")


def feeds(*columns: float) -> list[Wire]:
    return [w for column in columns for w in (from_state(column - 0.1), from_input(column + 0.1))]
