"""The diagram of a cell that draws none of its own."""

from rnnviz.model.cells import diagram as draw
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.diagram import COLUMNS, GATES, MIDDLE, TOP, Diagram, Node, Wire, sub, wire
from rnnviz.model.cells.equations import activations, later_equations
from rnnviz.model.cells.packing import input_names
from rnnviz.model.cells.slopes import paths

_MOST_BLOCKS = 4  # that fit side by side


def diagram_of(cell: Cell, t: int, bias: bool) -> Diagram:
    return cell.diagram(t, bias) or (_blocks(cell, t) if cell.blocks else _one_block(cell, t, bias))


def _one_block(cell: Cell, t: int, bias: bool) -> Diagram:
    old, x, plus, squash = sub("s", t - 1), sub("x", t), (2.6, MIDDLE), (4.42, MIDDLE)
    nodes = {
        "s_before": Node((0, TOP), old),
        "Ws": Node((1.6, TOP), f"W {old}"),
        "Ux": Node((1.6, GATES), f"U {x}"),
        "a": Node((3.45, MIDDLE), sub("a", t)),
        "s": Node((COLUMNS, MIDDLE), sub("s", t)),
    }
    wires = [
        wire((0, TOP), (0.8, TOP)),
        wire((0.8, TOP), (1.6, TOP)),
        Wire(((0, GATES), (0.8, GATES)), "blue"),
        Wire(((0.8, GATES), (1.6, GATES)), "blue"),
        wire((1.6, TOP), (2.6, TOP), plus),
        Wire(((1.6, GATES), (2.6, GATES), plus), "blue"),
        wire(plus, (3.45, MIDDLE)),
        wire((3.45, MIDDLE), squash),
        wire(squash, (COLUMNS, MIDDLE)),
    ]
    if bias:
        nodes["b"] = Node((1.6, MIDDLE), sub("b", "s"))
        wires.append(wire((1.6, MIDDLE), plus))
    # A path that bypasses W starts from a second drawing of the previous state.
    for name in paths(cell).direct:
        level = TOP if name == "s_before" else GATES
        nodes[f"{name} again"] = Node((3.45, level), sub(name[0], t - 1))
        wires.append(Wire(((3.45, level), (4.42, level), squash), "purple", 2.6))
    if "c" in cell.state:
        nodes["c"] = Node((COLUMNS, GATES), sub("c", t))
        wires.append(wire(squash, (4.78, MIDDLE), (4.78, GATES), (COLUMNS, GATES)))
    alone = activations(cell) and not later_equations(cell)
    signs = {(0.8, TOP): "W", (0.8, GATES): "U", plus: "+"}
    signs[squash] = activations(cell)["a"][1] if alone else "step"
    return Diagram(nodes, signs, wires, (0, GATES))


def _blocks(cell: Cell, t: int) -> Diagram:
    """Each block, after its activation if it has one, goes into the step."""
    blocks, step = [name[2:] for name in input_names(cell)[:_MOST_BLOCKS]], (4.3, MIDDLE)
    columns = [4.3 - 1.07 * place for place in range(len(blocks))][::-1]
    nodes = {"s_before": Node((0, GATES), sub("s", t - 1))}
    wires = []
    for block, column in zip(blocks, columns, strict=True):
        if not cell.apart or block != cell.blocks[-1]:
            wires.append(draw.from_state(column - 0.1))
        if block != "recalled":
            wires.append(draw.from_input(column + 0.1))
        symbol, squash = activations(cell).get(f"a_{block}", (f"a_{block}", ""))
        nodes[symbol] = Node((column, GATES), symbol if squash else sub("a", block), squash)
        wires.append(wire(*dict.fromkeys([(column, GATES), (column, MIDDLE), step])))
    direct = paths(cell).direct
    for name, column in zip(direct, (0, 1.1), strict=False):
        nodes[f"{name} again"] = Node((column, TOP), sub(name[0], t - 1))
    if direct:
        wires.append(Wire(((1.1 * (len(direct) - 1), TOP), (4.3, TOP), step), "purple", 2.6))
    for part, level in zip(cell.state, (MIDDLE, TOP), strict=False):
        nodes[part] = Node((COLUMNS, level), sub(part, t))
        wires.append(wire(*dict.fromkeys([step, (4.75, MIDDLE), (4.75, level), (COLUMNS, level)])))
    return Diagram(nodes, {step: "step"}, wires)
