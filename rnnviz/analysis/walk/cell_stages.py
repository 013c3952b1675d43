"""The stages of a walk that lie inside the cell, written from the cell's own description."""

import numpy as np

from rnnviz.analysis.notation import Notation
from rnnviz.analysis.step import cell_values
from rnnviz.analysis.walk.blocks import Block, Blocks, Equation, column, transposed
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Named
from rnnviz.model.cells.diagram import sub
from rnnviz.model.cells.equations import (
    Term,
    activations,
    constants,
    function_name,
    later_equations,
)
from rnnviz.model.cells.packing import for_U, input_names
from rnnviz.model.cells.slopes import paths, slopes


class CellStages(Blocks):
    """One method for each kind of stage."""

    def state(self) -> list[Equation]:
        """From the previous state and the input to `a`, and through any activations."""
        walk, k, b_s = self.walk, self.k, self.walk.layer.weights.b_s
        product: Equation = [self.matrix("W"), "·", self.before("s")]
        recurrent, Ws = walk.from_state(k), f"W {sub('s', k - 1)}"
        Ux_and_bias = walk.from_input(k) + (0 if b_s is None else b_s)
        if self.kind.apart:
            n, Ux = self.whole_blocks.size, f"U {sub('x', k)}" + self.bias * f" + {sub('b', 's')}"
            found = [[*product, "=", column(Ws, recurrent, self.stacked)]]
            if n:
                parts = column(Ws, recurrent[:n], self.whole_blocks)
                added: Equation = [parts, "+", column(Ux, Ux_and_bias[:n], self.whole_blocks)]
                a = column(sub("a", k), (recurrent + Ux_and_bias)[:n], self.whole_blocks)
                found.append(added + (self._activated() or ["=", a]))
            return found
        added = [*product, "+", self.from_input()]
        if b_s is not None:
            added += ["+", column(sub("b", "s"), b_s, self.stacked)]
        a = column(sub("a", k), recurrent + Ux_and_bias, self.stacked)
        return [[*added, "=", a, *self._activated()]]

    def cell(self) -> list[Equation]:
        """The rest of the cell's equations. Without any, it goes straight to the state."""
        if not self.kind.equations:
            a = column(
                sub("a", self.k), for_U(self.kind, self.walk.layer.a[self.k, 0]), self.stacked
            )
            return [[a, "step", self.now(part)] for part in self.kind.state[::-1]]
        found = []
        for symbol, term in later_equations(self.kind).items():
            function, inside = term.call or ("=", term)
            parts = [p if isinstance(p, str) else self._factor(p) for p in inside.parts()]
            found.append([*parts, function_name(function), self.now(symbol)])
        return found

    def term(self) -> list[Equation]:
        """From the gradient at the state to δ."""
        cell, k, g, ways = self.kind, self.k, self.g(self.k), paths(self.kind)
        if not ways.unit_by_unit or None in ways.through:
            return [[g, "step_back", self.delta("U")]]
        by, found = self._slopes(), list[Equation]()
        if "c" in by["s"]:
            through = self.unit(f"∂{sub('s', k)}/∂{sub('c', k)}", by["s"]["c"])
            found.append([self._along_cell(k), "+", through, "⊙", g, "=", self.grad_c()])
        blocks = dict(zip(input_names(cell), map(str, ways.through), strict=True))
        recalled = blocks.pop("a_recalled", None)
        slope = np.concatenate([by[part][name] for name, part in blocks.items()])
        arriving = self.walk.grad[[cell.state.index(part) for part in blocks.values()], k].ravel()
        parts = f"({', '.join(blocks.values())})"
        name = f"∂{sub('s', k) if set(blocks.values()) == {'s'} else parts}/∂{sub('a', k)}"
        slopes_ = column(sub("f′", k) if ways.plain else name, slope, self.stacked)
        at_state = g if parts == "(s)" else column(f"{self.E}/∂{parts}", arriving, self.stacked)
        found.append([slopes_, "⊙", at_state, "=", self.delta("U")])
        if recalled is not None:
            inner = self.unit(sub("δ′", cell.blocks[-1]), self.walk.deltas["W"][k, -self.H :])
            outer = self.unit(sub("δ", cell.blocks[-1]), self.walk.deltas["U"][k, -self.H :])
            ratio = by[recalled]["a_recalled"], by[recalled][input_names(cell)[-1]]
            gates = [s for s in self._signals() if np.allclose(ratio[0], ratio[1] * self._at(s))]
            if gates:
                found.append([self.now(gates[0]), "⊙", outer, "=", inner])
            else:
                found.append([g, "step_back", inner])
        return found

    def back(self) -> list[Equation]:
        """From δ, and any direct paths, to the gradient at the previous state."""
        k, direct = self.k, paths(self.kind).direct
        parts: Equation = [transposed(self.matrix("W")), "·", self.delta("W")]
        if "s_before" in direct:
            parts += ["+", *self._direct("s", self.g(k))]
        if not self.walk.model.at_top:
            parts += ["+", self.from_above(k - 1)]
        found = [[*parts, "=", self.g(k - 1)]]
        if "c_before" in direct:
            found.append([*self._direct("c", self.grad_c()), "=", self._along_cell(k - 1)])
        return found

    def _activated(self) -> Equation:
        if not (found := activations(self.kind)):
            return []
        symbols, functions = zip(*found.values(), strict=True)
        values = np.concatenate([self._at(symbol) for symbol in symbols])
        name = ", ".join(symbols) if self.kind.blocks else sub(symbols[0], self.k)
        return [", ".join(dict.fromkeys(functions)), column(name, values, self.whole_blocks)]

    def _factor(self, term: Term) -> Block:
        notation = Notation(self.kind, self.k, self.bias)

        def show(symbol: str) -> str:
            stepped = symbol == "a" or symbol in self.walk.layer.signals
            return sub(symbol, self.k) if stepped else notation.symbol(symbol)

        values = constants(self.kind) | cell_values(self.walk.layer, self.k)
        name = term.text(show, inside=1)
        return self.unit(name, np.broadcast_to(term.value(values), self.H))

    def _direct(self, part: str, arriving: Block) -> Equation:
        """The path to `part` that bypasses W: as a slope times `arriving`, if it is one."""
        name, k, index = f"{part}_before", self.k, self.kind.state.index(part)
        carried = self.walk.direct(k)[name]
        slope = np.broadcast_to(self._slopes()[part][name], self.H)
        if not np.allclose(slope * self.walk.grad[index, k], carried, 1e-9, 0, equal_nan=True):
            return [self.unit(f"{sub(part, k - 1)} ← step_back", carried)]
        gate = self.kind.keep_gate
        if gate and np.allclose(slope, self._at(gate), equal_nan=True):
            return [self.now(gate), "⊙", arriving]
        return [self.unit(f"∂{sub(part, k)}/∂{sub(part, k - 1)}", slope), "⊙", arriving]

    def _along_cell(self, k: int) -> Block:
        """The part of ∂E_t/∂c_k that comes from step k + 1."""
        carried = self.walk.direct(k + 1).get("c_before") if k < self.t else None
        values = np.zeros(self.H) if carried is None else carried
        return self.unit(f"{sub('c', k)} ← {sub('c', k + 1)}", values)

    def _slopes(self) -> dict[str, Named]:
        step = self.walk.layer.at(np.array([self.k]), np.array([0]))
        found = {part: slopes(self.walk.layer.cell, *step, part) for part in self.kind.state}
        return {part: {name: v[0] for name, v in by.items()} for part, by in found.items()}

    def _signals(self) -> list[str]:
        return [symbol for symbol in self.walk.layer.signals if symbol not in self.kind.state]

    def _at(self, symbol: str) -> Floats:
        values: Floats = self.walk.layer.signals[symbol][self.k, 0]
        return values
