"""A matrix with its gradient, the names of its rows and columns, and an overview that fits."""

from dataclasses import dataclass

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.analysis.passage import Passage
from rnnviz.analysis.trace import text_gradient
from rnnviz.i18n import translatable
from rnnviz.model.arrays import Floats
from rnnviz.progress import Progress

_VIVID = 0.995  # the share of the non-zero entries that the colours must tell apart


@dataclass(frozen=True)
class Axis:
    title: str  # to be translated
    length: int
    tokens: tuple[str, ...] = ()
    gates: tuple[str, ...] = ("",)

    @property
    def block(self) -> int:
        """The length of one gate's part."""
        return self.length // len(self.gates)

    def name(self, index: int) -> str:
        if self.tokens:
            return self.tokens[index]
        return f"{self.gates[index // self.block]} {index % self.block}".lstrip()


@dataclass(frozen=True, eq=False)
class MatrixPair:
    name: str
    rows: Axis
    columns: Axis
    entries: tuple[Floats, Floats]  # the matrix, then its gradient
    truncate: int | None
    what_if: bool
    group: tuple[int, int]  # how many rows and columns share a cell of the overview
    overviews: tuple[Floats, ...]
    typical: tuple[float, ...]  # the magnitudes that nearly all of each overview stays under


def matrix_pair(
    model: Model, passage: Passage, name: str, room: tuple[int, int], progress: Progress
) -> MatrixPair:
    """`room` is the most rows and columns that the overviews may have."""
    architecture, truncate = model.weights.architecture, model.settings.truncate
    chain, outputs, hidden = (
        model.chains[model.chain],
        model.outputs.tokens,
        architecture.hidden,
    )
    tokens = outputs if chain.role == "decoder" else model.vocabulary.tokens
    inputs = Axis(translatable("input token, commonest first"), len(tokens), tokens)
    if architecture.input_size(chain):
        inputs = Axis(translatable("entry of the input vector"), model.matrix("U").shape[1])
    gates = model.cell.blocks or ("",)
    title = translatable("to gate and unit") if len(gates) > 1 else translatable("to unit")
    driven = Axis(title, architecture.stacked, gates=gates)
    rows, columns = {
        "U": (driven, inputs),
        "W": (driven, Axis(translatable("from unit, a step earlier"), hidden)),
        "V": (
            Axis(translatable("predicted token, commonest first"), len(outputs), outputs),
            Axis(translatable("from unit"), model.stored.V.shape[1]),
        ),
    }[name]
    gradient = text_gradient(model, passage, truncate)
    entries = model.matrix(name), gradient.named[model.parameter(name)]
    progress(0.5)
    group = -(-rows.length // room[0]), -(-columns.length // room[1])
    overviews = tuple(strongest(matrix, group) for matrix in entries)
    typical = tuple(map(_typical, overviews))
    return MatrixPair(
        name, rows, columns, entries, truncate, bool(model.intervention), group, overviews, typical
    )


def strongest(matrix: Floats, group: tuple[int, int]) -> Floats:
    """Each group's entry of largest magnitude, with its sign. A mean would blur to nothing."""
    if matrix.flags.f_contiguous and not matrix.flags.c_contiguous:
        return strongest(matrix.T, group[::-1]).T
    down, across = (np.arange(0, n, step) for n, step in zip(matrix.shape, group, strict=True))
    high, low = (
        pick.reduceat(pick.reduceat(matrix, across, axis=1), down, axis=0)
        for pick in (np.maximum, np.minimum)
    )
    return np.where(high >= -low, high, low).astype(np.float64)


def _typical(values: Floats) -> float:
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.quantile(sizes, _VIVID, method="higher")) if sizes.size else 0.0
