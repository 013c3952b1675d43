"""The diagram of a cell that draws none of its own."""

from rnnviz.analysis.notation import Notation
from rnnviz.model.cells import diagram as draw
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.diagram import (
    COLUMNS,
    GATES,
    MIDDLE,
    TOP,
    Diagram,
    Node,
    Place,
    Wire,
    sub,
    wire,
)
from rnnviz.model.cells.equations import activations, later_equations
from rnnviz.model.cells.packing import input_names
from rnnviz.model.cells.slopes import paths

_MOST_BLOCKS = 4  # that fit side by side


def diagram_of(notation: Notation) -> Diagram:
    """The cell's own diagram, or else a general one."""
    cell = notation.cell
    t = notation.t
    bias = notation.track.shape.bias
    drawing = cell.diagram(t, bias)
    if drawing is None:
        drawing = _blocks(cell, t) if cell.blocks else _one_block(cell, t, bias)
    # A diagram calls the previous step t - 1, which a reverse chain's or a decoder's may not be.
    usual = sub("", t - 1)
    nodes = {
        symbol: node._replace(name=node.name.replace(usual, notation.before("")))
        for symbol, node in drawing.nodes.items()
    }
    return drawing._replace(nodes=nodes)


def _one_block(cell: Cell, t: int, bias: bool) -> Diagram:
    plus = (2.6, MIDDLE)
    squash = (4.42, MIDDLE)
    nodes = {
        "Ux": Node((1.6, GATES), f"U {sub('x', t)}"),
        "a": Node((3.45, MIDDLE), sub("a", t)),
        "s": Node((COLUMNS, MIDDLE), sub("s", t)),
    }
    signs = {(0.8, GATES): "U", plus: "+", squash: "step"}
    wires = [
        Wire(((0, GATES), (0.8, GATES)), "forward"),
        Wire(((0.8, GATES), (1.6, GATES)), "forward"),
        Wire(((1.6, GATES), (2.6, GATES), plus), "forward"),
        wire(plus, (3.45, MIDDLE)),
        wire((3.45, MIDDLE), squash),
        wire(squash, (COLUMNS, MIDDLE)),
    ]
    if activations(cell) and not later_equations(cell):
        signs[squash] = activations(cell)["a"][1]
    if cell.has_W:
        nodes["s_before"] = Node((0, TOP), sub("s", t - 1))
        nodes["Ws"] = Node((1.6, TOP), f"W {sub('s', t - 1)}")
        signs[0.8, TOP] = "W"
        wires.append(wire((0, TOP), (0.8, TOP)))
        wires.append(wire((0.8, TOP), (1.6, TOP)))
        wires.append(wire((1.6, TOP), (2.6, TOP), plus))
    if bias:
        nodes["b"] = Node((1.6, MIDDLE), sub("b", "s"))
        wires.append(wire((1.6, MIDDLE), plus))
    # A direct path starts from a second drawing of the previous state.
    for name, level in zip(paths(cell).direct, (TOP, GATES), strict=False):
        nodes[f"{name} again"] = Node((3.45, level), sub(name.removesuffix("_before"), t - 1))
        wires.append(Wire(((3.45, level), (4.42, level), squash), "W", 2.6))
    for part, level in zip(cell.state[1:], (GATES, TOP), strict=False):
        nodes[part] = Node((COLUMNS, level), sub(part, t))
        wires.append(wire(squash, (4.78, MIDDLE), (4.78, level), (COLUMNS, level)))
    return Diagram(nodes, signs, wires, (0, GATES))


def _blocks(cell: Cell, t: int) -> Diagram:
    """Each block, after its activation if it has one, goes into the step."""
    blocks = [name.removeprefix("a_") for name in input_names(cell)[:_MOST_BLOCKS]]
    step = (4.3, MIDDLE)
    columns = [4.3 - 1.07 * place for place in range(len(blocks))][::-1]
    apart = cell.blocks[-1] if cell.apart else None
    nodes = {"s_before": Node((0, GATES), sub("s", t - 1))} if cell.has_W else {}
    wires = []
    for block, column in zip(blocks, columns, strict=True):
        if cell.has_W and block != apart:
            wires.append(draw.from_state(column - 0.1))
        if block != "recalled":
            wires.append(draw.from_input(column + 0.1))
        symbol, squash = activations(cell).get(f"a_{block}", (f"a_{block}", ""))
        nodes[symbol] = Node((column, GATES), symbol if squash else sub("a", block), squash)
        wires.append(_wire_through((column, GATES), (column, MIDDLE), step))
    for name, column in zip(paths(cell).direct, (0, 1.1, 2.2), strict=False):
        nodes[f"{name} again"] = Node((column, TOP), sub(name.removesuffix("_before"), t - 1))
        # The last one's wire runs on to the step. Any others' join it from behind that box.
        wires.append(Wire(((column, TOP), (4.3, TOP), step), "W", 2.6))
    for part, level in zip(cell.state, (MIDDLE, TOP, GATES), strict=False):
        nodes[part] = Node((COLUMNS, level), sub(part, t))
        wires.append(_wire_through(step, (4.85, MIDDLE), (4.85, level), (COLUMNS, level)))
    return Diagram(nodes, {step: "step"}, wires)


def _wire_through(*places: Place) -> Wire:
    """Leaves out a corner that coincides with the next."""
    return wire(*dict.fromkeys(places))
