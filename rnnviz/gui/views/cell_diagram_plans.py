"""Where each part of a cell goes. A place is a column, from 0 to `COLUMNS`, and a level."""

from itertools import pairwise
from typing import NamedTuple

from rnnviz.analysis.walk_equations import sub
from rnnviz.i18n import tr

COLUMNS = 5.4
TOP, MIDDLE, GATES, STATE_RAIL, INPUT_RAIL = range(5)
Place = tuple[float, int]


class Node(NamedTuple):
    """A vector."""

    place: Place
    name: str  # rich text, as is `formula`
    formula: str = ""
    squash: str = ""  # a gate's activation


class Wire(NamedTuple):
    places: tuple[Place, ...]
    colour: str = "muted"
    width: float = 1.2


class Plan(NamedTuple):
    nodes: dict[str, Node]  # by their names in `cell_values`
    signs: dict[Place, str]
    wires: list[Wire]
    token: Place = (0, INPUT_RAIL)


def plan(cell: str, t: int, bias: bool) -> Plan:
    if cell == "lstm":
        return _lstm(t, bias)
    return _gru(t, bias) if cell == "gru" else _plain("tanh" if cell == "tanh" else "ReLU", t, bias)


def _wire(*places: Place) -> Wire:
    return Wire(places)


def _highway(*columns: float) -> list[Wire]:
    """The path along the top that never meets W."""
    return [Wire(((a, TOP), (b, TOP)), "purple", 2.6) for a, b in pairwise(columns)]


def _feed(column: float, rail: int, shift: float) -> Wire:
    """From the previous state or from the input, along its rail and up into a gate."""
    up = (column + shift, rail), (column + shift, GATES)
    if rail == INPUT_RAIL:
        return Wire(((0, rail), *up), "blue")
    return _wire((0, GATES), (0.53, GATES), (0.53, rail), *up)


def _feeds(*columns: float) -> list[Wire]:
    return [w for c in columns for w in (_feed(c, STATE_RAIL, -0.1), _feed(c, INPUT_RAIL, 0.1))]


def _gate(column: float, symbol: str, name: str, t: int, bias: bool, f: str = "σ") -> Node:
    added = f"{sub('W', symbol)} {sub('s', t - 1)} + {sub('U', symbol)} {sub('x', t)}"
    return Node((column, GATES), name, f"{symbol} = {f}({added}{' + b' * bias})", f)


def _plain(f: str, t: int, bias: bool) -> Plan:
    old, x, a, s = sub("s", t - 1), sub("x", t), sub("a", t), sub("s", t)
    plus, squash = (2.6, MIDDLE), (4.42, MIDDLE)
    nodes = {
        "s_before": Node((0, TOP), old),
        "Ws": Node((1.6, TOP), f"W {old}"),
        "Ux": Node((1.6, GATES), f"U {x}"),
        "a": Node((3.45, MIDDLE), a, f"{a} = W {old} + U {x}" + bias * f" + {sub('b', 's')}"),
        "s": Node((COLUMNS, MIDDLE), s, f"{s} = {f}({a})"),
    }
    wires = [
        _wire((0, TOP), (0.8, TOP)),
        _wire((0.8, TOP), (1.6, TOP)),
        Wire(((0, GATES), (0.8, GATES)), "blue"),
        Wire(((0.8, GATES), (1.6, GATES)), "blue"),
        _wire((1.6, TOP), (2.6, TOP), plus),
        Wire(((1.6, GATES), (2.6, GATES), plus), "blue"),
        _wire(plus, (3.45, MIDDLE)),
        _wire((3.45, MIDDLE), squash),
        _wire(squash, (COLUMNS, MIDDLE)),
    ]
    if bias:
        nodes["b"] = Node((1.6, MIDDLE), sub("b", "s"))
        wires.append(_wire((1.6, MIDDLE), plus))
    return Plan(
        nodes, {(0.8, TOP): "W", (0.8, GATES): "U", plus: "+", squash: f}, wires, (0, GATES)
    )


def _lstm(t: int, bias: bool) -> Plan:
    c, s, old = sub("c", t), sub("s", t), sub("c", t - 1)
    nodes = {
        "c_before": Node((0, TOP), old),
        "s_before": Node((0, GATES), sub("s", t - 1)),
        "f": _gate(1.1, "f", tr("forget f"), t, bias),
        "i": _gate(2.15, "i", tr("input i"), t, bias),
        "g": _gate(3.2, "g", tr("candidate g"), t, bias, "tanh"),
        "o": _gate(4.3, "o", tr("output o"), t, bias),
        "c": Node((COLUMNS, TOP), c, f"{c} = f ⊙ {old} + i ⊙ g"),
        "s": Node((COLUMNS, GATES), s, f"{s} = o ⊙ tanh {c}"),
    }
    keep, add, write, squash, show = (
        (1.1, TOP),
        (3.2, TOP),
        (3.2, MIDDLE),
        (3.75, MIDDLE),
        (4.3, MIDDLE),
    )
    wires = [
        *_feeds(1.1, 2.15, 3.2, 4.3),
        _wire((1.1, GATES), keep),
        _wire((2.15, GATES), (2.15, MIDDLE), write),
        _wire((3.2, GATES), write),
        _wire(write, add),
        _wire((3.75, TOP), squash),
        _wire(squash, show),
        _wire((4.3, GATES), show),
        _wire(show, (COLUMNS, MIDDLE), (COLUMNS, GATES)),
        *_highway(0, 1.1, 3.2, COLUMNS),
    ]
    return Plan(nodes, {keep: "⊙", add: "+", write: "⊙", squash: "tanh", show: "⊙"}, wires)


def _gru(t: int, bias: bool) -> Plan:
    s, old = sub("s", t), sub("s", t - 1)
    recalled = f"{sub('W', 'n')} {old}" + bias * f" + {sub('b', 'n')}"
    candidate = f"n = tanh({sub('U', 'n')} {sub('x', t)}{' + b' * bias} + r ⊙ ({recalled}))"
    nodes = {
        "s_before": Node((0, TOP), old),
        "z": _gate(1.2, "z", tr("update z"), t, bias),
        "r": _gate(2.4, "r", tr("reset r"), t, bias),
        "n": Node((4.1, GATES), tr("candidate n"), candidate, "tanh"),
        "s": Node((COLUMNS, TOP), s, f"{s} = (1 − z) ⊙ n + z ⊙ {old}"),
    }
    keep, add, flip, write, reset = (
        (1.2, TOP),
        (4.1, TOP),
        (2.4, MIDDLE),
        (4.1, MIDDLE),
        (3.25, GATES),
    )
    wires = [
        Wire(((0, TOP), (0, GATES), *_feed(3.25, STATE_RAIL, 0).places[1:])),
        *_feeds(1.2, 2.4),
        _feed(4.1, INPUT_RAIL, 0),
        _wire((1.2, GATES), keep),
        _wire((1.2, MIDDLE), flip),
        _wire(flip, write),
        _wire((2.4, GATES), reset),
        _wire(reset, (4.1, GATES)),
        _wire((4.1, GATES), write),
        _wire(write, add),
        *_highway(0, 1.2, 4.1, COLUMNS),
    ]
    return Plan(nodes, {keep: "⊙", add: "+", flip: "1 − z", write: "⊙", reset: "⊙"}, wires)
