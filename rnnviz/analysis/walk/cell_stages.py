"""The stages of a walk that lie inside the cell, written from the cell's own description."""

import numpy as np

from rnnviz.analysis.walk.blocks import Block, Blocks, Equation, added, axis, column, transposed
from rnnviz.model.cells.base import Named
from rnnviz.model.cells.diagram import sub
from rnnviz.model.cells.equations import (
    Term,
    activations,
    constants,
    equations_of,
    function_name,
    later_equations,
)
from rnnviz.model.cells.linear import linear_part
from rnnviz.model.cells.packing import for_U, input_names
from rnnviz.model.cells.slopes import paths, s_is_only_output, slopes


class CellStages(Blocks):
    """One method for each kind of stage."""

    def state(self) -> list[Equation]:
        """From the previous state and the input to `a`, and through any activations."""
        if self.shape.cell.apart:
            return self._state_with_a_block_apart()
        summands: list[Equation] = []
        if self.shape.cell.has_W:
            summands.append([self.matrix("W"), "·", self.before("s")])
        summands.append([self.from_input()])
        if (b_s := self.walk.chain.weights.b_s) is not None:
            summands.append([column(sub("b", "s"), b_s, self.stacked)])
        return [[*added(summands), "=", self._a(), *self._activated()]]

    def cell(self) -> list[Equation]:
        """The rest of the cell's equations. Without any, it goes straight to the state."""
        cell = self.shape.cell
        equations = later_equations(cell)
        if not cell.equations:
            return [[self._a(), "step", self.now(part)] for part in cell.state[::-1]]
        if not all(term.unit_by_unit for term in equations.values()):  # too much to show it all
            equations = {
                part: term for part, term in equations_of(cell).items() if part in cell.state
            }
        return [self._worked_out(symbol, term) for symbol, term in equations.items()]

    def _worked_out(self, symbol: str, term: Term) -> Equation:
        function, inside = term.call or ("=", term)
        known = term.symbols <= {*self.values, *constants(self.shape.cell)}
        if not known or function in ("first", "second"):
            return [self._a(), "step", self.now(symbol)]
        parts = inside.parts()
        if inside.operands and inside.operation == "·":
            parts = [inside.operands[0], "·", inside.operands[1]]
        blocks = [part if isinstance(part, str) else self._factor(part) for part in parts]
        return [*blocks, function_name(function), self.now(symbol)]

    def term(self) -> list[Equation]:
        """From the gradient at the state to δ."""
        cell = self.shape.cell
        k = self.k
        g = self.g(k)
        ways = paths(cell)
        if not ways.unit_by_unit or None in ways.through:
            return [[self._gradient_at(self._memory()), "step_back", self.delta("U")]]
        slopes_of = self._slopes()
        found: list[Equation] = []
        if "c" in slopes_of["s"]:
            along_c = self.unit(self._along("c", k), self.walk.from_next_step(k)[1])
            through_s = self.unit(f"∂{sub('s', k)}/∂{sub('c', k)}", slopes_of["s"]["c"])
            found.append([along_c, "+", through_s, "⊙", g, "=", self._gradient_at("c")])

        # Each block of `a` acts through one part of the state.
        through = dict(zip(input_names(cell), map(str, ways.through), strict=True))
        recalled = through.pop("a_recalled", None)
        parts = f"({', '.join(through.values())})"
        if ways.plain:
            name = sub("f′", k)
        elif set(through.values()) == {"s"}:
            name = f"∂{sub('s', k)}/∂{sub('a', k)}"
        else:
            name = f"∂{parts}/∂{sub('a', k)}"
        slope = np.concatenate([slopes_of[part][block] for block, part in through.items()])
        arriving = np.concatenate([self.walk.at_state(k)[part] for part in through.values()])
        at_state = g if parts == "(s)" else column(f"{self.dE}/∂{parts}", arriving, self.stacked)
        found.append([column(name, slope, self.stacked), "⊙", at_state, "=", self.delta("U")])
        if recalled is not None:
            found.append(self._recalled_delta(slopes_of[recalled]))
        return found

    def term_own(self) -> list[Equation]:
        """This step's term for each of the cell's own parameters."""
        found: list[Equation] = []
        for name, terms in self.walk.gradient.own.items():
            values = terms[self.own_k, 0].ravel()
            term = column(f"{self.dE}/∂{name}, k = {self.k}", values, axis(len(values)))
            found.append([self._gradient_at(self._memory()), "step_back", term])
        return found

    def back(self) -> list[Equation]:
        """From δ, and any direct paths, to the gradient at the previous state."""
        cell = self.shape.cell
        direct = paths(cell).direct
        handed_back = self.walk.handed_back(self.k)
        summands: list[Equation] = []
        if cell.has_W:
            summands.append([transposed(self.matrix("W")), "·", self.delta("W")])
        if "s_before" in direct:
            summands.append(self._direct("s"))
        previous = self.walk.track.previous(self.k)
        if isinstance(previous, int):
            summands += self.arrivals(previous).values()
            result = self.g(previous)
        else:  # this is what crosses into the encoder
            result = self.unit(f"{self.dE}/∂{self.notation.before()}", handed_back["s"])
        found: list[Equation] = [[*added(summands), "=", result] if summands else [result]]
        if direct and not summands:  # nothing goes back along s
            found = []
        for part in cell.state[1:]:
            if f"{part}_before" in direct:
                source = linear_part(cell) or part
                name = f"{self.notation.before(part)} ← {sub(source, self.k)}"
                carried = self.unit(name, handed_back[part])
                if paths(cell).unit_by_unit:
                    found.append([*self._direct(part), "=", carried])
                else:
                    found.append([self._gradient_at(source), "step_back", carried])
        return found

    def _state_with_a_block_apart(self) -> list[Equation]:
        Ws = self.walk.from_state(self.k)
        Ws_name = f"W {self.notation.before()}"
        product = column(Ws_name, Ws, self.stacked)
        found: list[Equation] = [[self.matrix("W"), "·", self.before("s"), "=", product]]
        whole = self.whole_blocks
        if whole.size:
            Ux = self.walk.from_input(self.k)
            if (b_s := self.walk.chain.weights.b_s) is not None:
                Ux = Ux + b_s
            Ux_name = f"U {sub('x', self.k)}{self.notation.plus_bias('s')}"
            a = column(sub("a", self.k), (Ws + Ux)[: whole.size], whole)
            left = column(Ws_name, Ws[: whole.size], whole)
            right = column(Ux_name, Ux[: whole.size], whole)
            found.append([left, "+", right, *(self._activated() or ["=", a])])
        return found

    def _a(self) -> Block:
        a = for_U(self.shape.cell, self.walk.chain.a[self.own_k, 0])
        return column(sub("a", self.k), a, self.stacked)

    def _activated(self) -> Equation:
        if not (found := activations(self.shape.cell)):
            return []
        symbols, functions = zip(*found.values(), strict=True)
        values = np.concatenate([self.values[symbol] for symbol in symbols])
        name = ", ".join(symbols) if self.shape.cell.blocks else sub(symbols[0], self.k)
        return [", ".join(dict.fromkeys(functions)), column(name, values, self.whole_blocks)]

    def _factor(self, term: Term) -> Block:
        def show(symbol: str) -> str:
            if symbol in self.walk.chain.signals or symbol == "a":
                return sub(symbol, self.k)
            return self.notation.symbol(symbol)

        value = term.value(constants(self.shape.cell) | self.values)
        if np.size(value) == 1:
            value = np.broadcast_to(value, self.shape.hidden)
        name = term.text(show, inside=1)
        if len(value) != self.shape.hidden:  # such as a query that is shorter than the state
            return column(name, value, axis(len(value)))
        return self.unit(name, value)

    def _recalled_delta(self, slopes: Named) -> Equation:
        """The last block of δ′: as a gate times that of δ, if it is one."""
        cell = self.shape.cell
        H = self.shape.hidden
        for_W = self.unit(sub("δ′", cell.blocks[-1]), self.walk.deltas["W"][self.own_k, -H:])
        for_U = self.unit(sub("δ", cell.blocks[-1]), self.walk.deltas["U"][self.own_k, -H:])
        usual_slope = slopes[input_names(cell)[-1]]
        for gate in self.walk.chain.signals:
            scaled = usual_slope * self.values[gate]
            if gate not in cell.state and np.allclose(slopes["a_recalled"], scaled):
                return [self.now(gate), "⊙", for_U, "=", for_W]
        return [self.g(self.k), "step_back", for_W]

    def _direct(self, part: str) -> Equation:
        """The path to `part` that is not through W: as a slope times its gradient, if it is one."""
        cell = self.shape.cell
        before = self.notation.before(part)
        carried = self.walk.direct(self.k)[f"{part}_before"]
        unexplained: Equation = [self.unit(f"{before} ← step_back", carried)]
        if not paths(cell).unit_by_unit:
            return unexplained
        slope = np.broadcast_to(self._slopes()[part][f"{part}_before"], self.shape.hidden)
        product = slope * self.walk.at_state(self.k)[part]
        if not np.allclose(product, carried, rtol=1e-9, atol=0, equal_nan=True):
            return unexplained
        if cell.keep_gate and np.allclose(slope, self.values[cell.keep_gate], equal_nan=True):
            factor = self.now(cell.keep_gate)
        else:
            factor = self.unit(f"∂{sub(part, self.k)}/∂{before}", slope)
        return [factor, "⊙", self._gradient_at(part)]

    def _memory(self) -> str:
        """The part to show `step_back` starting from. An s that no step reads has no gradient."""
        cell = self.shape.cell
        if not s_is_only_output(cell):
            return "s"
        return linear_part(cell) or cell.state[1]

    def _gradient_at(self, part: str) -> Block:
        if part == "s":
            return self.g(self.k)
        return self.unit(f"{self.dE}/∂{sub(part, self.k)}", self.walk.at_state(self.k)[part])

    def _along(self, part: str, k: int) -> str:
        """The name of what the next step hands back to that part of step k's state."""
        track = self.walk.track
        before_decoder = track.shape.decoder and not track.is_decoder and k == track.steps[-1]
        following = "start" if before_decoder else k + track.direction
        return f"{sub(part, k)} ← {sub(part, following)}"

    def _slopes(self) -> dict[str, Named]:
        """Of each part of the state, by what it depends on."""
        chain = self.walk.chain
        now, before = chain.at(np.array([self.own_k]), np.array([0]))
        found = {part: slopes(chain.cell, now, before, part) for part in chain.cell.state}
        return {part: {name: v[0] for name, v in by.items()} for part, by in found.items()}
