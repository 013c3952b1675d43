"""What flows along each wire of a cell's diagram at one step: the values, and a loss's gradient."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rnnviz.analysis.step import cell_values, from_input
from rnnviz.analysis.track import Track
from rnnviz.model.arrays import Floats, norms
from rnnviz.model.bptt import Gradients, each_loss
from rnnviz.model.cells.base import Named
from rnnviz.model.cells.diagram import Diagram, Part, Wire
from rnnviz.model.cells.equations import constants
from rnnviz.model.cells.packing import run_step_back, split_state
from rnnviz.model.chain import ChainRecord
from rnnviz.model.inputs import OneHot
from rnnviz.model.network import Record
from rnnviz.model.output import read_out


@dataclass(frozen=True, eq=False)
class CellFlow:
    """A part or a wire is left out if it has no row for each unit to show, as x has not."""

    parts: dict[Part, Floats]  # at what comes out of each
    wires: dict[Wire, Floats]
    peak: float = 0.0  # the largest norm that this loss's gradient has at any step's state


def forward_flow(diagram: Diagram, chain: ChainRecord, k: int) -> CellFlow:
    """k counts the chain's own steps."""
    state = split_state(chain.cell, chain.after[:, k, 0])
    values = _values(chain, k)
    parts: dict[Part, Floats] = {}
    wires: dict[Wire, Floats] = {}
    with np.errstate(all="ignore"):
        for part in diagram.parts:
            if part.term is not None:
                parts[part] = np.atleast_1d(part.term.value(values))
            elif part.kind == "before":
                parts[part] = values[f"{part.symbol}_before"]
            elif part.kind == "after":
                parts[part] = getattr(state, part.symbol)
        for wire in diagram.wires:
            if wire.source.kind == "U":
                wires[wire] = from_input(chain, k, _rows(chain, wire.target))
            elif wire.source.kind == "W" and chain.weights.W is not None:
                wires[wire] = chain.weights.W[_rows(chain, wire.target)] @ values["s_before"]
            elif wire.source.kind == "step":
                wires[wire] = values[wire.target.symbol]
            elif wire.source in parts:
                wires[wire] = parts[wire.source]
    return CellFlow(parts, wires)


def backward_flow(diagram: Diagram, record: Record, track: Track, step: int, loss: int) -> CellFlow:
    """The gradient of E_loss, never truncated. `step` and `loss` are columns of the time axis."""
    chain = record.chains[track.index]
    k = track.own_step(step)
    here = slice(loss, loss + 1)
    passage = track.passage
    with np.errstate(all="ignore"):
        features = record.all_features[here, 0]
        readout = read_out(record.weights, features, passage.y[here], passage.scored[here])
        gradients = each_loss(record, np.array([loss - record.first_output]), readout.gradient)
        arriving = _arriving(gradients, track, step)
        parts, wires = _through_the_cell(diagram, chain, k, arriving)
        peak = max(float(norms(gradient.state).max()) for gradient in gradients)

    for V in diagram.of_kind("V"):
        from_V = np.zeros(track.shape.hidden)
        if track.read_by_head(loss) == step:
            shares = readout.gradient.reshape(-1, track.shape.hidden)
            from_V = shares[track.shape.head_chains.index(track.index)]
        wires[diagram.into(V)[0]] = from_V
    return CellFlow(parts, wires, peak)


def _values(chain: ChainRecord, k: int) -> dict[str, Any]:
    """By symbol. The state is as the cell worked it out, before any unit was held."""
    computed = {symbol: signal[k, 0] for symbol, signal in chain.computed.items()}
    return constants(chain.cell) | cell_values(chain, k) | computed


def _rows(chain: ChainRecord, block: Part) -> slice:
    """Those of U and of W that feed a block."""
    blocks = chain.cell.blocks
    H = chain.s.shape[-1]
    if block.block == "a":
        return slice(0, H)
    name = blocks[-1] if block.block == "a_recalled" else block.block.removeprefix("a_")
    first = blocks.index(name) * H
    return slice(first, first + H)


def _arriving(gradients: Gradients, track: Track, step: int) -> Floats:
    """The gradient that comes to the state from outside the cell, (P, H).

    The walk's own gradient at c will not do, as it has the path through s added already.
    """
    own = gradients[track.index]
    k = track.own_step(step)
    arriving = np.zeros_like(own.state[:, k, 0])
    if step != track.steps[-1]:
        arriving += own.earlier[:, k + track.direction, 0]
    else:
        for chain, gradient in zip(track.shape.chains, gradients, strict=True):
            if track.index in chain.starts_from:
                arriving += gradient.earlier[:, 0, 0]
    arriving[0] = own.state[0, k, 0]
    return arriving


def _through_the_cell(
    diagram: Diagram, chain: ChainRecord, k: int, arriving: Floats
) -> tuple[dict[Part, Floats], dict[Wire, Floats]]:
    """The chain rule, one part at a time from the last."""
    cell = chain.cell
    values = _values(chain, k)
    passing = arriving if chain.held is None else np.where(chain.held[k, 0], 0, arriving)
    parts: dict[Part, Floats] = {}
    wires: dict[Wire, Floats] = {}
    for part in reversed(diagram.parts):
        inputs = diagram.into(part)
        outputs = diagram.out_of(part)
        if part.kind == "after":
            parts[part] = getattr(split_state(cell, arriving), part.symbol)
            wires[inputs[0]] = getattr(split_state(cell, passing), part.symbol)
        elif part.kind == "step":
            found = _step_back(chain, k, passing)
            for wire in inputs:
                wires[wire] = found[wire.source.block or f"{wire.source.symbol}_before"]
        elif part.kind in ("U", "W"):
            if part.kind == "U" and isinstance(chain.x, OneHot):
                continue  # the gradient stops at U
            matrix = getattr(chain.weights, part.kind)
            shares = [wires[wire] @ matrix[_rows(chain, wire.target)] for wire in outputs]
            wires[inputs[0]] = np.sum(shares, axis=0)
        elif part.kind in ("before", "block", "parameter", "operation"):
            parts[part] = np.sum([wires[wire] for wire in outputs], axis=0)
            at_operands: tuple[Floats, ...] = (parts[part],)
            if inputs and part.term is not None and part.term.operands:
                at_operands = part.term.back(values, parts[part])
            wires |= {wire: at_operands[wire.operand] for wire in inputs}
    return parts, wires


def _step_back(chain: ChainRecord, k: int, at_state: Floats) -> Named:
    now, before = chain.at(np.array([k]), np.array([0]))
    found = run_step_back(chain.cell, now, before, at_state[:, None]).own
    return {name: gradient[0] for name, gradient in found.items()}
