"""One step of one chain, opened: its numbers, and the words for each part of its diagram."""

import html as markup
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnviz.analysis.cell_flow import CellFlow, backward_flow, forward_flow
from rnnviz.analysis.notation import Notation
from rnnviz.analysis.track import Track
from rnnviz.gui.kit.formatting import exact, html, tip
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common import network_parts
from rnnviz.gui.views.network.cell_layout import CellLayout, layout_of
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats, norms
from rnnviz.model.cells.diagram import Part, Wire, diagram_of, sub
from rnnviz.model.cells.equations import constants, equations_of, function_name

_FULL_VALUE = 2  # from which a wire gets no wider
_SIGNS = {"outer": "⊗", "·": "@"}  # a dot in a circle would look like ⊙


def by_unit(values: Floats) -> Floats:
    """A matrix gives each unit the norm of its row."""
    return norms(values) if values.ndim > 1 else values


@dataclass(frozen=True, eq=False)
class OpenedCell:
    frame: Frame
    notation: Notation
    layout: CellLayout
    values: CellFlow
    loss: int | None  # the step whose loss is going back, in the backward pass
    gradients: CellFlow | None

    @classmethod
    def of(cls, frame: Frame, track: Track, step: int, loss: int | None) -> "OpenedCell":
        chain = frame.record.chains[track.index]
        with_V = bool(frame.guessed[step]) and track.read_by_head(step) == step
        diagram = diagram_of(track.shape.cell, with_V)
        values = forward_flow(diagram, chain, track.own_step(step))
        gradients = None
        if loss is not None:
            gradients = backward_flow(diagram, frame.record, track, step, loss)
        return cls(frame, Notation(track, step), layout_of(diagram), values, loss, gradients)

    @property
    def flow(self) -> CellFlow:
        """Whichever pass is on show."""
        return self.gradients or self.values

    @property
    def is_truncated(self) -> bool:
        """Whether training would drop the gradient before it came this far."""
        return self.loss is not None and self.loss - self.notation.t > self.frame.reach

    def number(self, values: Floats, unit: int) -> float:
        """The unit's value, or in the backward pass the gradient's norm over all the units."""
        if self.gradients is not None:
            return float(norms(values.ravel()))
        numbers = by_unit(values)
        return float(numbers[unit % len(numbers)])  # half a vector has a number for each pair

    def carried(self, wires: tuple[Wire, ...], unit: int) -> float | None:
        """The number for wires that run together."""
        if wires[0] not in self.flow.wires:
            return None
        vectors = [self.flow.wires[wire] for wire in wires]
        if len(wires) == 1:
            return self.number(vectors[0], unit)
        if wires[0].source.kind in ("U", "W"):  # a rail has a different block for each
            return math.hypot(*(self.number(vector, unit) for vector in vectors))
        if self.gradients is None:
            return self.number(vectors[0], unit)
        return self.number(np.sum(vectors, axis=0), unit)

    def share(self, number: float) -> float:
        """How full a wire is, from 0 to 1. A gradient's scale is the same at every step."""
        full = _FULL_VALUE if self.gradients is None else self.gradients.peak
        if math.isnan(number) or not 0 < full < math.inf:
            return 0.0
        return min(1.0, abs(number) / full)

    def opening(self, gate: Part, unit: int) -> float:
        """From 0 for shut to 1 for open. In the backward pass it is the mean of the units."""
        values = self.values.parts[gate]
        share = self.number(values, unit) if self.gradients is None else float(values.mean())
        return share if 0 <= share <= 1 else 0.0

    @cached_property
    def names(self) -> dict[Part, str]:
        """What is written on each part, as rich text."""
        return {part: self._name(part) for part in self.layout.places}

    def activation(self, part: Part) -> str:
        """The last thing done to a signal that has a name."""
        if part.symbol and part.term is not None and part.kind != "parameter":
            return self._sign(part) if part.term.operands else ""
        return ""

    def caption(self, part: Part) -> str:
        """Plain text."""
        signals = self.notation.cell.signals
        if part.symbol in signals:
            return tr(signals[part.symbol][0])
        if part.kind == "parameter":
            return tr("learned")
        if part.kind == "block" and not part.symbol:
            wires = self.layout.diagram.into(part)
            products = ["Ws" if wire.source.kind == "W" else "Ux" for wire in wires]
            if self.notation.track.shape.bias:
                products.append("b")
            return "+".join(products)
        return ""

    def describe_part(self, part: Part, unit: int) -> str:
        notation = self.notation
        if part.kind in ("U", "W", "V"):
            return network_parts.describe_matrix(self.frame, part.kind, notation.track)
        if part.kind == "x" and notation.track.chain.below:
            return tip(tr("This layer's input x is the state of the layer below."))
        if part.kind in ("x", "output"):
            return tip(*network_parts.describe_step(self.frame, notation.t))
        if part.kind == "step":
            return tip(tr("Give the cell its equations in full, and this box opens."))
        lines = [self._formula(part), self._reading(self.flow.parts[part], unit)]
        if self.gradients is None and self.values.parts[part].ndim > 1:
            lines.append(tr("This is a matrix. Each unit shows the norm of its row."))
        if self.gradients is not None and part.kind == "after" and part.symbol != "s":
            lines.append(tr("This is only what comes back from the next step."))
        return tip(*lines)

    def describe_wires(self, wires: tuple[Wire, ...], unit: int) -> str:
        number = self.carried(wires, unit)
        return "" if number is None else tip(self._reading(np.array([number]), unit))

    def _reading(self, values: Floats, unit: int) -> str:
        value = exact(self.number(values, unit))
        if self.loss is None:
            return html(tr("unit {unit}: {value}"), unit=unit, value=value)
        return html(
            tr("norm of the gradient of E<sub>{t}</sub> here: {value}"), t=self.loss, value=value
        )

    def _formula(self, part: Part) -> str:
        notation = self.notation
        if part.kind == "before":
            return notation.before(part.symbol)
        if part.symbol in equations_of(notation.cell) or part.term is None:
            return notation.equation(part.symbol)
        formula = part.term.text(notation.symbol)
        return f"{self.names[part]} = {formula}" if part.term.symbol else formula

    def _name(self, part: Part) -> str:
        notation = self.notation
        if part.kind in ("before", "after"):
            step = notation.t if part.kind == "after" else notation.track.previous(notation.t)
            name = sub(part.symbol, step)
            return f"‖{name}‖" if self.values.parts[part].ndim > 1 else name
        if part.symbol:
            return part.symbol
        if part.term is None:
            transposed = self.loss is not None and part.kind in ("U", "W", "V")
            return f"{part.kind}<sup>T</sup>" if transposed else part.kind
        if part.kind == "operation":
            return self._sign(part)
        return part.term.text(_short_name, times=" ")

    def _sign(self, part: Part) -> str:
        """With any operand that is just a number, as in “1 −” or “× 0.7”."""
        assert part.term is not None
        operation = part.term.operation
        operands = part.term.operands
        if operation == "negative":
            return "× −1"
        wires = self.layout.diagram.into(part)
        if operation == "−" and len(wires) == 2:
            return "+"  # the wire that is taken away is marked, as their places do not tell
        sign = _SIGNS.get(operation, function_name(operation))
        if len(operands) == 1 or len(wires) == 2:
            return sign
        fixed = operands[1 - wires[0].operand]
        number = f"{fixed.value(constants(self.notation.cell)):.3g}".replace("-", "−")
        if operation == "⊙":
            return f"× {number}"
        return f"{number} {sign}" if wires[0].operand == 1 else f"{sign} {number}"


def _short_name(symbol: str) -> str:
    if symbol == "a_recalled":
        return sub("a", "rec")
    return sub("a", symbol[2:]) if symbol.startswith("a_") else markup.escape(symbol)
