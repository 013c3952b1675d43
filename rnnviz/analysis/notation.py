"""The symbols and equations of one chain at one step, as rich text."""

from dataclasses import dataclass

from rnnviz.analysis.track import Track
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.diagram import sub
from rnnviz.model.cells.equations import equations_of
from rnnviz.model.cells.packing import input_names

TRANSPOSED = "<sup>T</sup>"
CONTEXT = "ĥ"  # attention's average of the encoder's states h. The LSTM has taken the letter c.


def state_gradient(cell: Cell, t: object, k: object) -> str:
    """g(t,k), written out for a cell that has a g of its own."""
    if "g" in cell.signals:
        return f"∂{sub('E', t)}/∂{sub('s', k)}"
    return f"g({t},{k})"


def transpose(symbol: str) -> str:
    """In brackets, where the mark might seem to belong to only a part of it."""
    if "/" in symbol.replace("</", "") or symbol.endswith("</sup>"):
        symbol = f"({symbol})"
    return symbol + TRANSPOSED


def joined(parts: list[str]) -> str:
    """Vectors, one under another."""
    return parts[0] if len(parts) == 1 else f"[{' ; '.join(parts)}]"


@dataclass(frozen=True)
class Notation:
    """A symbol with no mark belongs to the track's own chain."""

    track: Track
    t: int

    @property
    def cell(self) -> Cell:
        return self.track.shape.cell

    def mark(self, index: int) -> str:
        """The superscript that gives a chain's layer and direction, where they are in doubt."""
        shape = self.track.shape
        chain = shape.chains[index]
        text = "" if chain.layer == self.track.chain.layer else f"({chain.layer})"
        if shape.bidirectional and chain.role != "decoder":
            text += "←" if chain.role == "reverse" else "→"
        return f"<sup>{text}</sup>" if text else ""

    def state_of(self, index: int, step: object, part: str = "s") -> str:
        return sub(part, step) + self.mark(index)

    def before(self, part: str = "s") -> str:
        """The state that this step starts from."""
        return sub(part, self.track.previous(self.t))

    def plus_bias(self, subscript: str) -> str:
        return f" + {sub('b', subscript)}" if self.track.shape.bias else ""

    @property
    def below(self) -> str:
        """What x is, above the first layer."""
        return joined([self.state_of(index, self.t) for index in self.track.chain.below])

    @property
    def features(self) -> str:
        """What V reads."""
        shape = self.track.shape
        parts = [
            self.state_of(index, self.track.with_chain(index).read_by_head(self.t))
            for index in shape.head_chains
        ]
        if shape.attention:
            parts.append(sub(CONTEXT, self.t))
        return joined(parts)

    @property
    def query(self) -> str:
        """The decoder's state, which attention compares with the encoder's."""
        return self.state_of(self.track.shape.head_chains[0], self.t)

    def last_states(self, part: str = "s") -> dict[int, str]:
        """Those of this layer's encoder, by chain. The decoder starts from their sum."""
        encoder = self.track.shape.encoder_layer(self.track.chain.layer)
        return {i: self.state_of(i, self.track.with_chain(i).steps[-1], part) for i in encoder}

    @property
    def own_part_of_V(self) -> str:
        """V, or the columns of it that read this chain."""
        shape = self.track.shape
        if shape.attention:
            return sub("V", "s")
        if len(shape.head_chains) > 1:
            return sub("V", "←" if self.track.is_reverse else "→")
        return "V"

    def arrivals(self, loss: int) -> dict[str, str]:
        """By source, what a loss sends to this step's state other than from the chain's next step.

        The sources are those of `Walk.arrivals`.
        """
        track = self.track
        shape = track.shape
        k = self.t
        found = {}
        if track.read_by_head(loss) == k:
            error = f"{sub('ô', loss)} − {sub('y', loss)}"
            found["head"] = f"{self.own_part_of_V}{TRANSPOSED}({error})"
            if shape.attention:
                found["query"] = f"h{TRANSPOSED} ∂{sub('E', loss)}/∂{sub('e', loss)}"
        for index in track.above:
            if k in track.with_chain(index).steps_back(loss):
                mark = self.mark(index)
                U = f"U{mark}"
                if len(shape.chains[index].below) > 1:  # the half that reads this direction
                    U = sub("U", "←" if track.is_reverse else "→") + mark
                found[f"above {index}"] = f"{U}{TRANSPOSED} δ{mark}({loss},{k})"
        if shape.decoder and not track.is_decoder:
            if k == track.steps[-1]:
                found["decoder"] = f"∂{sub('E', loss)}/∂{sub('s', 'start')}"
            if shape.attention and track.index in shape.encoder_top:
                found["attention"] = f"∂{sub('E', loss)}/∂{sub('h', k)}"
        return found

    def symbol(self, name: str) -> str:
        """A state has its step, and a gate goes without. `a` is written out."""
        if name in input_names(self.cell):
            return self._written_out(name.removeprefix("a").removeprefix("_"))
        if name.endswith("_before"):
            return self.before(name.removesuffix("_before"))
        return sub(name, self.t) if name in self.cell.state else name

    def right_side(self, name: str) -> str:
        if name in equations_of(self.cell):
            return equations_of(self.cell)[name].text(self.symbol)
        before = ", ".join(self.before(part) for part in self.cell.state)
        return f"step({sub('a', self.t)}, {before})"

    def equation(self, name: str) -> str:
        return f"{self.symbol(name)} = {self.right_side(name)}"

    @property
    def total(self) -> str:
        """The right-hand side of a = …"""
        return self._written_out("")

    def _written_out(self, block: str) -> str:
        apart = self.cell.blocks[-1] if self.cell.apart else None
        if block == "recalled":
            return f"{sub('W', apart)} {self.before()}{self.plus_bias('n')}"
        U, W = (sub(matrix, block) if block else matrix for matrix in "UW")
        text = f"{U} {sub('x', self.t)}"
        if self.cell.has_W and block != apart:
            text += f" + {W} {self.before()}"
        return text + self.plus_bias("s")
