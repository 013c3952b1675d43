"""A cell's equations at one step, as rich text."""

from dataclasses import dataclass

from rnnviz.analysis.model import Model
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.diagram import sub
from rnnviz.model.cells.equations import equations_of
from rnnviz.model.cells.packing import input_names


def top_state(model: Model, t: int) -> str:
    """A symbol with no layer belongs to the inspected one."""
    return sub("s", t) + ("" if model.at_top else f"<sup>({len(model.chains) - 1})</sup>")


def state_gradient(cell: Cell, t: object, k: object) -> str:
    """g(t,k), written out for a cell that has a g of its own."""
    return f"∂{sub('E', t)}/∂{sub('s', k)}" if "g" in cell.signals else f"g({t},{k})"


def from_above(model: Model, t: int, k: int) -> str:
    """What the next layer up sends down to s_k."""
    layer = f"<sup>({model.chain + 1})</sup>"
    return f"U{layer}<sup>T</sup> δ{layer}({t},{k})"


@dataclass(frozen=True)
class Notation:
    cell: Cell
    t: int
    bias: bool

    def symbol(self, name: str) -> str:
        """A state has its step, and a gate goes without. `a` is written out."""
        if name in input_names(self.cell):
            return self._written_out(name.removeprefix("a").removeprefix("_"))
        if name.endswith("_before"):
            return sub(name.removesuffix("_before"), self.t - 1)
        return sub(name, self.t) if name in self.cell.state else name

    def right_side(self, name: str) -> str:
        if name in equations_of(self.cell):
            return equations_of(self.cell)[name].text(self.symbol)
        before = ", ".join(sub(part, self.t - 1) for part in self.cell.state)
        return f"step({sub('a', self.t)}, {before})"

    def equation(self, name: str) -> str:
        return f"{self.symbol(name)} = {self.right_side(name)}"

    @property
    def total(self) -> str:
        """The right-hand side of a = …"""
        return self._written_out("")

    def _written_out(self, block: str) -> str:
        last = self.cell.blocks[-1] if self.cell.apart else None
        U, W = (sub(m, block.replace("recalled", last or "")) if block else m for m in "UW")
        from_input, from_state = f"{U} {sub('x', self.t)}", f"{W} {sub('s', self.t - 1)}"
        if block == "recalled":
            return from_state + self.bias * f" + {sub('b', 'n')}"
        added = from_input if block == last else f"{from_input} + {from_state}"
        return added + self.bias * f" + {sub('b', 's')}"
