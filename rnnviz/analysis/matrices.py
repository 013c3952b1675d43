"""A matrix with its gradient, the names of its rows and columns, and an overview that fits."""

import math
from dataclasses import dataclass

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.analysis.trace import text_gradient
from rnnviz.analysis.traits import Has
from rnnviz.i18n import in_context, translatable
from rnnviz.model.architecture import Architecture
from rnnviz.model.arrays import Floats
from rnnviz.progress import Progress
from rnnviz.tasks.passage import Passage

_VIVID = 0.995  # the share of the non-zero entries that the colours must tell apart


@dataclass(frozen=True)
class MatrixAxis:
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
    rows: MatrixAxis
    columns: MatrixAxis
    entries: tuple[Floats, Floats]  # the matrix, then its gradient
    truncate: int | None
    what_if: bool
    group: tuple[int, int]  # how many rows and columns share a cell of the overview
    overviews: tuple[Floats, ...]
    typical: tuple[float, ...]  # the magnitudes that nearly all of each overview stays under


def shown_parameters(shape: Architecture) -> tuple[str, ...]:
    """Those that the views draw for one chain: the matrices, and the cell's own parameters."""
    matrices = ("U", "W", "V") if shape.cell.has_W else ("U", "V")
    return (*matrices, *shape.own_parameters)


def as_matrix(values: Floats) -> Floats:
    """A vector becomes one column."""
    return values[:, None] if values.ndim == 1 else values


def group_to_fit(shape: tuple[int, ...], room: tuple[int, int]) -> tuple[int, int]:
    """How many rows and columns must share a cell, for at most `room` of each."""
    return math.ceil(shape[0] / room[0]), math.ceil(shape[1] / room[1])


def matrix_pair(
    model: Model, passage: Passage, name: str, room: tuple[int, int], progress: Progress
) -> MatrixPair:
    """`room` is the most rows and columns that the overviews may have."""
    truncate = model.settings.truncate
    rows, columns = axes_of(model, name)
    gradient = text_gradient(model, passage, truncate).named[model.parameter(name)]
    entries = as_matrix(model.matrix(name)), as_matrix(gradient)
    progress(0.5)
    group = group_to_fit(entries[0].shape, room)
    overviews = tuple(strongest(matrix, group) for matrix in entries)
    typical = tuple(map(_typical, overviews))
    return MatrixPair(
        name, rows, columns, entries, truncate, bool(model.intervention), group, overviews, typical
    )


def axes_of(model: Model, name: str) -> tuple[MatrixAxis, MatrixAxis]:
    """Of its rows and its columns."""
    shape = model.architecture
    rows, columns = as_matrix(model.matrix(name)).shape
    if name in shape.own_parameters:
        down = MatrixAxis(translatable(in_context("matrix", "row")), rows)
        return down, MatrixAxis(translatable(in_context("matrix", "column")), columns)
    if name == "V":
        outputs = translatable("predicted token, commonest first")
        if Has.LABELS in model.has:
            outputs = translatable("predicted label")
        elif Has.NUMBERS in model.has:
            outputs = translatable("output")
        features = translatable("from unit")
        if shape.attention:
            features = translatable("from unit: the state, then the context")
        elif len(shape.head_chains) > 1:
            features = translatable("from unit: forward, then backward")
        return MatrixAxis(outputs, rows, model.outputs.tokens), MatrixAxis(features, columns)

    gates = model.cell.blocks or ("",)
    title = translatable("to gate and unit") if len(gates) > 1 else translatable("to unit")
    units = MatrixAxis(title, rows, gates=gates)
    chain = model.chains[model.chain]
    if name == "W":
        return units, MatrixAxis(translatable("from unit, a step earlier"), columns)
    if shape.input_size(chain):
        return units, MatrixAxis(translatable("entry of the input vector"), columns)
    vocabulary = model.outputs if chain.role == "decoder" else model.vocabulary
    return units, MatrixAxis(
        translatable("input token, commonest first"), columns, vocabulary.tokens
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
